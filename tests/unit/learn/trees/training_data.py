"""The training data and the default estimators that the tree tests share."""

from breakeven import (
    CartClassifier,
    CartRegressor,
    ConditionalTreeClassifier,
    ConditionalTreeRegressor,
)
from tests.unit.learn.trees.simulated_table import simulate_tree_table

TABLE = simulate_tree_table(seed=7)
X, AMOUNT, WEIGHT = TABLE.select("^x.*$"), TABLE["amount"].to_numpy(), TABLE["weight"].to_numpy()
TREES = [CartRegressor(), CartClassifier(), ConditionalTreeRegressor(), ConditionalTreeClassifier()]
