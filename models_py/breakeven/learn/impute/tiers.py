"""The assignment of an imputation method, or tier, to each column."""

import numpy as np
import polars as pl

from breakeven.common.arrays import BoolArray
from breakeven.fitted.expressions import to_float_array
from breakeven.learn.core.base import is_text

# Below this fraction of missing values, a column is imputed with its mean or mode.
MIN_MISSING_FRACTION_FOR_MODEL = 0.05
# These are the lowest missing value ratios of the tiers "svm" and "tree".
MIN_SVM_RATIO = 3
MIN_TREE_RATIO = 1


def is_present(column: pl.Series) -> BoolArray:
    """Return whether each value of `column` is observed. NaN and infinities count as missing."""
    return column.is_not_null().to_numpy() if is_text(column) else ~np.isnan(to_float_array(column))


def imputation_tiers(frame: pl.DataFrame) -> pl.DataFrame:
    """Return the imputation tier of each column of `frame`.

    Parameters
    ----------
    frame : polars.DataFrame
        The table to impute.

    Returns
    -------
    polars.DataFrame
        One row per column, with `column_name` and:

        - `missing_ratio`: the fraction of missing values.
        - `missing_value_ratio`: observed rows / (distinct values * (columns - 1)). It is null for
          an empty column, and in a table of one column.
        - `tier`: "mean", "mode", "svm", "tree" or "fiml". It is null if no value, or every value,
          is missing.
    """
    observed = [column.filter(is_present(column)) for column in frame]
    counts = {
        "column_name": frame.columns,
        "is_text": [is_text(column) for column in frame],
        "missing_ratio": [(frame.height - len(column)) / frame.height for column in observed],
        "present_rows": [len(column) for column in observed],
        "distinct_values": [column.n_unique() for column in observed],
    }
    return assign_tiers(pl.DataFrame(counts), frame.width)


def assign_tiers(counts: pl.DataFrame, column_count: int) -> pl.DataFrame:
    """Return `imputation_tiers` for a table of `column_count` columns, from its profile `counts`.

    `counts` has `column_name`, `is_text`, `missing_ratio`, `present_rows` and `distinct_values`.
    """
    missing_fraction = pl.col("missing_ratio")
    cell_count = pl.col("distinct_values") * (column_count - 1)
    ratio = pl.when(cell_count > 0).then(pl.col("present_rows") / cell_count)
    tier = (
        pl.when((missing_fraction == 0) | (missing_fraction == 1))
        .then(None)
        .when((missing_fraction < MIN_MISSING_FRACTION_FOR_MODEL) | ratio.is_null())
        .then(pl.when("is_text").then(pl.lit("mode")).otherwise(pl.lit("mean")))
        .when(ratio >= MIN_SVM_RATIO)
        .then(pl.lit("svm"))
        .when(ratio >= MIN_TREE_RATIO)
        .then(pl.lit("tree"))
        .otherwise(pl.lit("fiml"))
    )
    return counts.select("column_name", missing_fraction, missing_value_ratio=ratio, tier=tier)
