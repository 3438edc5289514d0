"""Overlap: find the people in the audience who are unlike anybody who was ever contacted."""

from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestRegressor

from breakeven.common.arrays import BoolArray
from breakeven.common.sampling import subsample_rows
from breakeven.fitted import Column, Curve, Expression, Fill, Model, Product, Trees, build_constant
from breakeven.forecasting.limits import MAX_SAMPLE_ROWS
from breakeven.learn.core.tree_import import from_forest
from breakeven.learn.trees.estimator import find_leaf_indices

RECENCY_FEATURE, TENURE_FEATURE = "log_recency_days", "log_tenure_days"
# The features by which selections are usually made.
SELECTION_FEATURES = (
    RECENCY_FEATURE,
    "log_frequency",
    "log_mean_amount",
    "log_greatest_amount",
    "log_regular_count_100_days",
)
# A leaf lacks past contacts if they are below this count, and below this share both of its audience
# and of what random sampling would give it.
MIN_CONTACT_SHARE, MIN_CONTACT_COUNT = 0.03, 100
# An odds penalty for out-of-support rows: past selection may depend on unobserved variables.
OUT_OF_SUPPORT_ODDS_RATIO = 2 / 3


def mark_latest_selection(
    history: pl.DataFrame, audience: pl.DataFrame, tenure_days: pl.Series | None
) -> pl.Series:
    """Return whether the latest campaign of `history` went to each person of `audience`.

    Both have `id` and `as_of_date`. A campaign under half the mean size is passed over. The result
    is null for a person whose `tenure_days` show that they joined after that campaign.
    """
    size = pl.len().over("campaigns_ago")
    large = history.filter(2 * size * pl.col("campaigns_ago").n_unique() >= pl.len())
    latest = large.filter(pl.col("campaigns_ago") == pl.col("campaigns_ago").min())
    was_selected = audience["id"].is_in(latest["id"].implode())
    if tenure_days is None:
        return was_selected
    elapsed_days = (audience["as_of_date"] - latest["as_of_date"].min()).dt.total_days()
    return was_selected.set((tenure_days <= elapsed_days).fill_null(False), None)


def find_unsupported_leaves(
    contact_leaves: NDArray[np.intp],
    audience_leaves: NDArray[np.intp],
    was_selected: pl.Series,
    leaf_count: int,
) -> BoolArray:
    """Mark the leaves that lack past contacts for a reason other than sampling or elapsed time.

    `contact_leaves` and `audience_leaves` are each row's leaf, and `was_selected` is as in
    `fit_overlap_model`.
    """
    contact_counts, audience_counts, eligible_counts, selected_counts = (
        np.bincount(leaves, minlength=leaf_count)
        for leaves in (
            contact_leaves,
            audience_leaves,
            audience_leaves[was_selected.is_not_null().to_numpy()],
            audience_leaves[was_selected.fill_null(False).to_numpy()],
        )
    )
    expected_counts = audience_counts * len(contact_leaves) / len(audience_leaves)
    # Adding 1 keeps an empty leaf from counting where few contacts are expected in it.
    is_sparse = (contact_counts + 1 < MIN_CONTACT_SHARE * expected_counts) & (
        contact_counts < np.minimum(MIN_CONTACT_SHARE * audience_counts, MIN_CONTACT_COUNT)
    )
    # Recency and frequency grow with the log, so people can leave the range of all past contacts
    # although they were selected as often as the others.
    selection_rate = selected_counts[~is_sparse].sum() / max(eligible_counts[~is_sparse].sum(), 1)
    is_selected_alike = 2 * selected_counts > selection_rate * eligible_counts
    return is_sparse & ~is_selected_alike


def fit_overlap(
    history: pl.DataFrame, history_X: pl.DataFrame, audience: pl.DataFrame, audience_X: pl.DataFrame
) -> Model | None:
    """Return the model of `fit_overlap_model` for the next campaign, or for a forward test.

    `history` and `audience` are as in `mark_latest_selection`, and each has its features beside it.
    """
    columns = [name for name in SELECTION_FEATURES if name in history_X]
    if not columns:
        return None
    tenure_days = audience_X.get_column(TENURE_FEATURE, default=None)
    was_selected = mark_latest_selection(history, audience, tenure_days)
    return fit_overlap_model(history_X[columns], audience_X[columns], was_selected)


def fit_overlap_model(
    contacted: pl.DataFrame, audience: pl.DataFrame, was_selected: pl.Series
) -> Model | None:
    """Fit a tree that separates the features of the `audience` from those of the `contacted`.

    `was_selected` says for each row of `audience` whether the latest campaign went to that person,
    and is null for somebody who joined after it.

    The outputs are `is_outside`, 1 in a leaf that is out of support, and `log_odds_penalty`, to add
    to the log-odds there. Return None if no leaf is out of support.
    """
    samples = [subsample_rows(table, MAX_SAMPLE_ROWS) for table in (contacted, audience)]
    row_counts = [sample.height for sample in samples]
    # Poisson deviance separates no contacts from a few, which squared error hardly does.
    forest = RandomForestRegressor(
        1,
        criterion="poisson",
        bootstrap=False,
        min_samples_leaf=25,
        max_leaf_nodes=24,
        random_state=0,
    )
    forest.fit(
        pl.concat(samples).fill_null(-1).to_numpy(),
        np.repeat([1.0, 1e-6], row_counts),
        np.repeat(np.divide(1, row_counts), row_counts),
    )
    inputs = [Fill((Column((), name, "number"), build_constant(-1))) for name in contacted.columns]
    if not isinstance(tree := from_forest(forest, inputs), Trees):
        return None
    contact_leaves, audience_leaves = (find_leaf_indices(tree, X) for X in (contacted, audience))
    is_outside = find_unsupported_leaves(
        contact_leaves, audience_leaves, was_selected, len(tree.left)
    )
    if not is_outside.any():
        return None

    indicator = replace(tree, value=is_outside.astype(np.float64))
    penalty: Expression = build_constant(np.log(OUT_OF_SUPPORT_ODDS_RATIO))
    if RECENCY_FEATURE in contacted and (max_recency := contacted[RECENCY_FEATURE].quantile(0.999)):
        # A model is constant beyond the greatest recency that it saw, but the odds keep falling.
        days = max_recency * 2 ** np.arange(0, 5.5, 0.5)
        penalty = Curve(
            (Column((), RECENCY_FEATURE, "number"),),
            days,
            np.log(OUT_OF_SUPPORT_ODDS_RATIO * max_recency / days),
            np.log(OUT_OF_SUPPORT_ODDS_RATIO),
        )
    return Model({"is_outside": indicator, "log_odds_penalty": Product((indicator, penalty))})
