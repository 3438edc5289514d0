"""The grower's settings, and their construction from an estimator's parameters."""

from typing import Any, NamedTuple

from breakeven.learn.core.arguments import check_integer, to_row_count


class GrowerSettings(NamedTuple):
    """The split criterion and the stopping rules of one tree. Size limits are row counts."""

    criterion: int
    min_samples_split: int
    min_samples_leaf: int
    max_depth: int
    max_surrogates: int
    alpha: float = 1.0  # The significance level, for the `TWO_SAMPLE` criterion.
    max_tries: int = 1  # How many columns are searched for a valid split, best first.
    min_risk: float = 0.0  # A node whose risk is at most this is a leaf.
    # Whether a classifier's risk is the misclassified weight instead of the squared error.
    uses_misclassification: bool = False


def build_grower_settings(
    estimator: Any, criterion: int, row_count: int, max_surrogates: int
) -> GrowerSettings:
    """Validate the size limits of `estimator`, and return the settings common to all trees.

    Limits given as fractions are fractions of `row_count`.
    """
    max_depth = estimator.max_depth
    return GrowerSettings(
        criterion,
        min_samples_split=to_row_count("min_samples_split", estimator.min_samples_split, row_count),
        min_samples_leaf=to_row_count("min_samples_leaf", estimator.min_samples_leaf, row_count),
        max_depth=row_count if max_depth is None else check_integer("max_depth", max_depth, 0),
        max_surrogates=check_integer("max_surrogates", max_surrogates, 0),
    )
