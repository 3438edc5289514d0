"""The scorecard: the sum of all stumps on each column, as points for its ranges or categories."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from breakeven.common.arrays import FloatArray
from breakeven.fitted import Column, Expression, Lookup, Steps, Sum
from breakeven.learn.core.binary_features import BinaryFeatures
from breakeven.learn.core.encoding import MISSING_CODE

ENTRY_SCHEMA = pl.Schema(
    {
        "column_name": pl.String(),
        "kind": pl.String(),
        "above": pl.Float64(),
        "up_to": pl.Float64(),
        "level": pl.String(),
        "rows": pl.Int64(),
    }
)


@dataclass(frozen=True)
class ColumnPoints:
    """The points of one column's entries.

    The entries are its ranges, or its categories and then one for all other categories. The last
    entry is for missing values.
    """

    source: Column
    thresholds: FloatArray
    categories: tuple[str, ...]
    row_counts: FloatArray  # (entries,)
    points: FloatArray  # (classes, entries)

    def to_expression(self, class_index: int) -> Expression:
        """Return this column's term in the score of the class at `class_index`."""
        points = self.points[class_index, :-1].copy()
        missing_points = float(self.points[class_index, -1])
        if self.source.is_text:
            other_points = float(points[-1])
            return Lookup(
                (self.source,), self.categories, points[:-1], other_points, missing_points
            )
        return Steps((self.source,), self.thresholds, points, missing_points)

    def iterate_entries(self) -> Iterator[tuple[object, ...]]:
        """Yield each entry as a row of `ENTRY_SCHEMA`."""
        conditions: list[tuple[object, ...]]
        if self.source.is_text:
            conditions = [("level", None, None, category) for category in self.categories]
            conditions.append(("other", None, None, None))
        else:
            edges = [None, *self.thresholds.tolist(), None]
            conditions = [("range", *bounds, None) for bounds in pairwise(edges)]
        conditions.append(("missing", None, None, None))
        for condition, row_count in zip(conditions, self.row_counts, strict=True):
            yield self.source.name, *condition, int(row_count)


@dataclass(frozen=True)
class Scorecard:
    """Each class's log-odds: its intercept, plus the points of the row's entry in each column."""

    intercepts: FloatArray
    columns: tuple[ColumnPoints, ...]

    def to_expressions(self) -> list[Expression]:
        """Return each class's uncalibrated score."""
        return [
            Sum(
                tuple(column.to_expression(class_index) for column in self.columns),
                np.ones(len(self.columns)),
                intercept,
            )
            for class_index, intercept in enumerate(self.intercepts.tolist())
        ]

    def to_frame(
        self, labels: Sequence[object], calibrations: Sequence[tuple[float, float]]
    ) -> pl.DataFrame:
        """Return the entries of each class in `labels`, with calibrated points.

        `calibrations` holds each class's slope and intercept.
        """
        row_count = int(self.columns[0].row_counts.sum()) if self.columns else None
        entries: list[tuple[object, ...]] = [(None, "base", None, None, None, row_count)]
        entries += [entry for column in self.columns for entry in column.iterate_entries()]
        table = pl.DataFrame(entries, ENTRY_SCHEMA, orient="row")
        points = np.hstack([self.intercepts[:, None], *(column.points for column in self.columns)])
        frames = []
        for label, (slope, intercept), class_points in zip(
            labels, calibrations, points, strict=True
        ):
            calibrated = slope * class_points
            calibrated[0] += intercept
            frames.append(table.select(pl.lit(label).alias("class"), pl.all(), points=calibrated))
        return pl.concat(frames)


def _merge_equal_bins(features: BinaryFeatures, column: int, points: FloatArray) -> ColumnPoints:
    """Return the entries of `column`, from its `points` of shape (classes, codes).

    Adjacent ranges with equal points are merged, and so are the categories whose points equal
    those of the pooled rare categories.
    """
    encoded = features.encoded
    bin_row_counts, source = (
        features.row_counts[encoded.get_bin_slice(column)],
        encoded.sources[column],
    )
    if source.is_text:
        codes = np.flatnonzero((points[:, 1:] != points[:, -1:]).any(axis=0)) + 1
        thresholds = np.empty(0)
        categories = tuple(encoded.categories[column][code - 1] for code in codes)
        other_row_count = bin_row_counts[1:].sum() - bin_row_counts[codes].sum()
        row_counts = np.append(bin_row_counts[codes], other_row_count)
    else:
        codes = np.flatnonzero(np.diff(points[:, 1:]).any(axis=0)) + 1
        thresholds, categories = encoded.values[encoded.get_bin_slice(column)][codes], ()
        row_counts = np.add.reduceat(bin_row_counts, np.append(1, codes + 1))
    row_counts = np.append(row_counts, bin_row_counts[MISSING_CODE])
    entry_points = points[:, [*codes, -1, MISSING_CODE]]
    return ColumnPoints(source, thresholds, categories, row_counts, entry_points)


def build_scorecard(
    features: BinaryFeatures, intercepts: FloatArray, points: FloatArray
) -> Scorecard:
    """Return the scorecard of `intercepts` and of `points`, which has shape (classes, bins).

    Each column's points are centred on their mean over the training rows. Columns without points
    are omitted.
    """
    intercepts, columns = intercepts.copy(), []
    for column in range(len(features.encoded.sources)):
        bins = features.encoded.get_bin_slice(column)
        column_points, row_counts = points[:, bins], features.row_counts[bins]
        if column_points.any():
            mean = np.average(column_points, axis=1, weights=row_counts)
            intercepts += mean
            centred = column_points - mean[:, None]
            if row_counts[MISSING_CODE] == 0:  # Missing values not seen in training get the mean.
                centred[:, MISSING_CODE] = 0
            columns.append(_merge_equal_bins(features, column, centred))
    return Scorecard(intercepts, tuple(columns))
