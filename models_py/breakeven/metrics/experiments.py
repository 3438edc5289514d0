"""The standard error and the power of a comparison of two randomized groups."""

from statistics import NormalDist
from typing import NamedTuple

import polars as pl

from breakeven.metrics.estimates import Z90, sum_squared_cluster_totals

# The minimum size of a group that has a variance.
MIN_GROUP_SIZE = 2
TARGET_POWER = 0.8
# The minimum detectable effect in standard errors, for a two-sided test at the 10% level.
DETECTABLE_Z = Z90 + NormalDist().inv_cdf(TARGET_POWER)


class GroupMoments(NamedTuple):
    """An outcome in one group. `sum_of_squares` is the variance of the group's total."""

    person_count: int
    mean: float
    sum_of_squares: float


def compute_group_moments(people: pl.DataFrame, outcome: pl.Expr) -> GroupMoments:
    """Return the moments of `outcome` over `people`, clustered by their column `cluster`."""
    values = people.select("cluster", value=outcome.cast(pl.Float64))
    mean = values.select(pl.col("value").mean()).item() or 0.0
    residuals, cluster_index = values["value"].to_numpy() - mean, values["cluster"].rank("dense")
    variance = sum_squared_cluster_totals(residuals, cluster_index.to_numpy())
    return GroupMoments(people.height, mean, variance)


def compute_difference_se(first: GroupMoments, second: GroupMoments) -> float:
    """Return the standard error of the difference between the means of `first` and `second`.

    It is the larger of the unpooled and the pooled error, because a small group that has drawn no
    large gift understates its own variance.
    """
    unpooled = sum(group.sum_of_squares / group.person_count**2 for group in (first, second))
    pooled = (first.sum_of_squares + second.sum_of_squares) / (
        first.person_count * second.person_count
    )
    return float(max(unpooled, pooled) ** 0.5)


def compute_power(difference: float, standard_error: float) -> float:
    """Return the probability that the 90% interval excludes 0 on the side of `difference`."""
    if not standard_error:
        return float(difference != 0)
    return NormalDist().cdf(abs(difference) / standard_error - Z90)
