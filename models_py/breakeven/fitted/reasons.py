"""Reason codes: each column's contribution to a row's difference from the baseline output."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
import polars.selectors as cs
from joblib import Parallel, delayed
from numpy.typing import NDArray

from breakeven.common.arrays import FloatArray
from breakeven.common.compilation import compile_function
from breakeven.common.threads import MAX_THREADS
from breakeven.fitted.attribution import AttributionBaseline, GraphExplainer, compute_baseline
from breakeven.fitted.model import Model

MAX_BASELINE_ROWS = 10_000
# Columns with at least this absolute rank correlation measure one thing, such as a person's giving.
MIN_GROUP_CORRELATION = 0.8


class TopContributions(NamedTuple):
    """Each row's largest contributions, in descending order of magnitude.

    Attributes
    ----------
    columns : list of str
        The sorted names of the columns to which the output is attributed.
    positions : ndarray of shape (n_rows, count)
        The index in `columns` of each contribution.
    contributions : ndarray of shape (n_rows, count)
        The signed contributions, in the output's units. A contribution of 0 is not a reason.
    mean_absolute : ndarray of shape (n_columns,)
        Each column's mean absolute contribution over all rows, before any grouping.
    """

    columns: list[str]
    positions: NDArray[np.int32]
    contributions: FloatArray
    mean_absolute: FloatArray


def typical_of(
    model: Model, output: str, history: pl.DataFrame, weight: FloatArray | None = None
) -> AttributionBaseline:
    """Compute the baseline from which an output's contributions are measured.

    Parameters
    ----------
    model : Model
        The fitted model.
    output : str
        The name of the output.
    history : polars.DataFrame
        The reference rows. Above 10,000 rows, a sample with a fixed seed is used.
    weight : array-like of shape (n_rows,), optional
        The sampling weight of each row of `history`. By default, all are 1.

    Returns
    -------
    AttributionBaseline
        JSON data that holds no row of `history`. Its `"output"` is the baseline output, which is
        near the mean output but not equal to it.
    """
    rows = np.arange(history.height)
    if history.height > MAX_BASELINE_ROWS:
        rows = np.sort(np.random.default_rng(0).choice(rows, MAX_BASELINE_ROWS, replace=False))
        history = history[rows]
    sample_weight = np.ones(len(rows)) if weight is None else np.asarray(weight)[rows]
    return compute_baseline(model.outputs[output], history, sample_weight)


def contributions(
    model: Model, output: str, frame: pl.DataFrame, typical: AttributionBaseline
) -> tuple[list[str], FloatArray]:
    """Compute every column's contribution to each row's output.

    Parameters
    ----------
    model : Model
        The fitted model.
    output : str
        The name of the output.
    frame : polars.DataFrame
        The rows to explain.
    typical : AttributionBaseline
        The result of `typical_of` for the same `model` and `output`.

    Returns
    -------
    columns : list of str
        The sorted names of the columns to which the output is attributed.
    contributions : ndarray of shape (n_rows, n_columns)
        In the output's units. Each row sums to its output minus `typical["output"]`.

    References
    ----------
    Shrikumar, Greenside and Kundaje (2017). Learning important features through propagating
    activation differences. ICML.

    Saabas (2014). Interpreting random forests.
    """
    explainer = GraphExplainer(model.outputs[output], typical)
    result = np.empty((frame.height, len(explainer.columns)))
    for batch, batch_contributions in _explain_batches(explainer, frame):
        result[batch] = batch_contributions.T
    return explainer.columns, result


def alike_columns(sample: pl.DataFrame) -> list[list[str]]:
    """Group the numeric columns that rank the rows in nearly the same, or the opposite, order.

    The groups come from complete-linkage clustering on the absolute Spearman correlation.

    Parameters
    ----------
    sample : polars.DataFrame
        The rows on which to compute correlations. Constant and non-numeric columns are ignored.

    Returns
    -------
    list of list of str
        Groups of two or more names, in which every pair has an absolute correlation of at least
        0.8. They can be passed to `strongest` as `alike`.
    """
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    ranks = sample.select(
        cs.numeric().cast(pl.Float64).fill_nan(None).rank().fill_null(strategy="mean")
    )
    ranks = ranks.select(column for column in ranks if column.n_unique() > 1)
    if ranks.width < 2:
        return []
    distances = squareform(1 - abs(np.corrcoef(ranks.to_numpy().T)), checks=False)
    labels = fcluster(linkage(distances, "complete"), 1 - MIN_GROUP_CORRELATION, "distance")
    groups = [np.array(ranks.columns)[labels == label].tolist() for label in np.unique(labels)]
    return [group for group in groups if len(group) > 1]


def strongest(
    model: Model,
    output: str,
    frame: pl.DataFrame,
    typical: AttributionBaseline,
    count: int = 3,
    alike: Sequence[Sequence[str]] = (),
) -> TopContributions:
    """Find each row's largest `contributions` by magnitude, in batches of bounded memory.

    Parameters
    ----------
    model : Model
        The fitted model.
    output : str
        The name of the output.
    frame : polars.DataFrame
        The rows to explain.
    typical : AttributionBaseline
        The result of `typical_of` for the same `model` and `output`.
    count : int, default=3
        The number of contributions to keep for each row, or all if there are fewer columns.
    alike : sequence of sequence of str, default=()
        Groups of correlated columns, as from `alike_columns`. A model may give such columns
        offsetting contributions, which are uninformative about the row. So each group's total is
        assigned to the member with the largest contribution in the direction of that total.

    Returns
    -------
    TopContributions
        A named tuple of `columns`, `positions`, `contributions` and `mean_absolute`.
    """
    explainer = GraphExplainer(model.outputs[output], typical)
    groups = [np.flatnonzero(np.isin(explainer.columns, group)) for group in alike]
    shape = frame.height, min(count, len(explainer.columns))
    top_columns, top_values = np.empty(shape, dtype=np.int32), np.empty(shape)
    absolute_total = np.zeros(len(explainer.columns))
    for batch, values in _explain_batches(explainer, frame):
        absolute_total += np.abs(values).sum(axis=1)
        for group in filter(len, groups):
            group_total = values[group].sum(axis=0)
            dominant_member = (values[group] * group_total).argmax(axis=0)
            values[group] = (np.arange(len(group))[:, None] == dominant_member) * group_total
        _select_top_contributions(values, top_columns[batch], top_values[batch])
    mean_absolute = absolute_total / max(frame.height, 1)
    return TopContributions(explainer.columns, top_columns, top_values, mean_absolute)


def _explain_batches(
    explainer: GraphExplainer, frame: pl.DataFrame
) -> Iterator[tuple[slice, FloatArray]]:
    """Return each batch's slice of `frame` with its contributions, as (n_columns, n_rows)."""
    batches = list(explainer.evaluator.generate_batches(frame.height))
    # Only one batch for each thread is dispatched ahead, because each result is large.
    pool = Parallel(MAX_THREADS, "threading", return_as="generator", pre_dispatch="n_jobs")
    results = pool(delayed(explainer.compute_contributions)(frame[batch]) for batch in batches)
    return zip(batches, results, strict=True)


@compile_function()
def _select_top_contributions(
    values: FloatArray, top_columns: NDArray[np.int32], top_values: FloatArray
) -> None:
    """Fill `top_columns` and `top_values` from `values`, by a stable insertion sort of each row."""
    count = top_columns.shape[1]
    for column in range(values.shape[0]):
        for row in range(values.shape[1]):
            value = values[column, row]
            rank = min(column, count)
            while rank > 0 and abs(value) > abs(top_values[row, rank - 1]):
                if rank < count:
                    top_values[row, rank] = top_values[row, rank - 1]
                    top_columns[row, rank] = top_columns[row, rank - 1]
                rank -= 1
            if rank < count:
                top_values[row, rank] = value
                top_columns[row, rank] = column
