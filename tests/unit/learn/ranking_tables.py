"""A synthetic classification table for the tests of the estimators."""

import numpy as np
import polars as pl
from scipy.special import softmax


def insert_nulls(values, is_missing):
    return pl.Series(values).scatter(np.flatnonzero(is_missing), None)


def make_classification_table(row_count, class_count=2, seed=0):
    """Return `row_count` rows of numbers and text with missing values, and their class labels.

    There are `class_count` classes, which depend on every column but `noise`.
    """
    rng = np.random.default_rng(seed)
    age, spend, noise = rng.normal(size=(3, row_count)).round(1)
    region = rng.choice(list("abcdef"), row_count, p=[0.3, 0.3, 0.2, 0.1, 0.09, 0.01])
    is_spend_missing, is_region_missing = rng.random((2, row_count)) < [[0.6], [0.2]]
    effects = np.stack(
        [age, np.where(is_spend_missing, -0.5, abs(spend)), (region == "b") & ~is_region_missing]
    )
    coefficients = np.array([[0, 0, 0], [1, 1.2, 1.5], [-1, 0.5, 0], [0, -1.5, 1]])[:class_count]
    probabilities = softmax(effects.T @ coefficients.T - (np.arange(class_count) > 0), axis=1)
    y = (probabilities.cumsum(axis=1)[:, :-1] < rng.random((row_count, 1))).sum(axis=1)
    columns = {
        "age": age,
        "spend": insert_nulls(spend, is_spend_missing),
        "region": insert_nulls(region, is_region_missing),
        "noise": noise,
    }
    return pl.DataFrame(columns), y
