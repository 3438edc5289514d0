"""Conditional inference trees and CART, which share one tree grower."""

from breakeven.learn.trees.cart import CartClassifier, CartRegressor
from breakeven.learn.trees.conditional import ConditionalTreeClassifier, ConditionalTreeRegressor

__all__ = [
    "CartClassifier",
    "CartRegressor",
    "ConditionalTreeClassifier",
    "ConditionalTreeRegressor",
]
