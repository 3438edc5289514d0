"""The features of a column (itself, and substrings of codes), encoded with their basis terms."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from itertools import compress
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import ndtri

from breakeven.common.arrays import BoolArray, FloatArray
from breakeven.fitted import Column, Curve, Expression, Lookup, Steps, Substring
from breakeven.learn.core.base import is_text, to_column_expression
from breakeven.learn.core.design_matrix import build_asinh_expression, compute_asinh_scale
from breakeven.learn.core.encoding import MISSING_CODE, Codes, encode_numbers, encode_text

MAX_BINS = 254
KNOT_COUNT = 10
MAX_NONLINEAR_TERMS = 6
MAX_LOW_CARDINALITY = 64
MAX_CATEGORIES = 20_000
MIN_CATEGORY_ROWS = 3
# A numeric column's transform is chosen from these quantiles, and it is clipped at the outer two.
QUANTILE_PROBABILITIES = np.linspace(0.0005, 0.9995, 500)
NORMAL_QUANTILES = ndtri(QUANTILE_PROBABILITIES)
MAX_PREFIX_LENGTH = 4
# Each character of a fixed-width code is a candidate feature if the code is at most this long.
MAX_CODE_WIDTH = 6


class BlockKind(IntEnum):
    """The kinds of block. Blocks of one kind share a prior on the variance of coefficients."""

    LINEAR = 0
    NONLINEAR = 1
    CATEGORICAL = 2
    INTERACTION = 3
    HIGH_CARDINALITY = 4


@dataclass(frozen=True)
class TermBlock:
    """Terms that share a prior variance. Term `term[i]` is `value[i]` at code `code[i]`, else 0."""

    kind: BlockKind
    code: NDArray[np.intp]
    term: NDArray[np.intp]
    value: FloatArray

    @classmethod
    def from_dense(cls, kind: BlockKind, table: FloatArray) -> "TermBlock":
        """Return a block of `kind` with the values in `table`, of shape (codes, terms)."""
        term, code = np.indices(table.T.shape).reshape(2, -1)
        return cls(kind, code, term, table[code, term])

    @classmethod
    def from_indicators(cls, kind: BlockKind, codes: NDArray[np.intp]) -> "TermBlock":
        """Return a block of `kind` with one indicator term for each of `codes`."""
        return cls(kind, codes, np.arange(len(codes)), np.ones(len(codes)))


@dataclass(frozen=True)
class CurveFeature:
    """A numeric column, finely binned on the scale of `transformed`. The last code is missing."""

    source: Column
    transformed: Expression
    bin_centers: FloatArray
    knot_bins: NDArray[np.intp]

    def build_effect(self, code_effects: FloatArray) -> Expression:
        """Return the piecewise-linear curve through `code_effects`, which has a value per code."""
        knots, values = self.bin_centers[self.knot_bins], code_effects[self.knot_bins]
        is_linear = np.allclose(values, np.interp(knots, knots[[0, -1]], values[[0, -1]]), 0, 1e-9)
        if is_linear:
            endpoints = np.unique([0, len(knots) - 1])
            knots, values = knots[endpoints], values[endpoints]
        return Curve((self.transformed,), knots, values, float(code_effects[-1]))


@dataclass(frozen=True)
class TextLookupFeature:
    """Text as categories. The last two codes are any other category, and a missing value."""

    source: Expression
    categories: tuple[str, ...]

    def build_effect(self, code_effects: FloatArray) -> Expression:
        """Return the lookup of `code_effects`, which has a value per code."""
        other_effect, missing_effect = code_effects[-2:].tolist()
        codes = np.flatnonzero(code_effects[:-2] != other_effect)
        categories = tuple(self.categories[code] for code in codes)
        return Lookup((self.source,), categories, code_effects[codes], other_effect, missing_effect)


@dataclass(frozen=True)
class IntegerLookupFeature:
    """Integers as categories, since they may be identifiers. Coded like `TextLookupFeature`."""

    source: Column
    categories: FloatArray

    def build_effect(self, code_effects: FloatArray) -> Expression:
        """Return the step function of `code_effects`, which has a value per code."""
        other_effect, missing_effect = code_effects[-2:].tolist()
        thresholds = np.union1d(self.categories - 0.5, self.categories + 0.5)
        values = np.full(len(thresholds) + 1, other_effect)
        values[np.searchsorted(thresholds, self.categories)] = code_effects[:-2]
        is_step = np.diff(values) != 0
        step_values = values[np.append(True, is_step)]
        return Steps((self.source,), thresholds[is_step], step_values, missing_effect)


BasisFeature = CurveFeature | TextLookupFeature | IntegerLookupFeature


@dataclass(frozen=True)
class FeatureEncoding:
    """A feature, its code in each row, and its blocks of terms."""

    feature: BasisFeature
    codes: NDArray[np.uint16]  # (rows,), each below `code_count`
    code_count: int
    blocks: list[TermBlock]


def encode_features(column: pl.Series) -> list[FeatureEncoding]:
    """Return the encoding of each non-constant feature of `column`."""
    return list(_encode_text_column(column) if is_text(column) else _encode_numeric_column(column))


def _choose_asinh_scale(quantiles: FloatArray) -> float | None:
    """Return the asinh scale that makes `quantiles` most nearly normal, or None for no transform.

    The criterion is the correlation of the normal probability plot.
    """
    if np.ptp(quantiles) == 0:
        return None
    scales = compute_asinh_scale(quantiles) * np.array([0.25, 1, 4])
    untransformed = quantiles / np.abs(quantiles).max()
    candidates = np.vstack([untransformed, np.arcsinh(quantiles / scales[:, None])])
    normality = (candidates - candidates.mean(axis=1, keepdims=True)) @ NORMAL_QUANTILES
    normality /= np.maximum(candidates.std(axis=1), 1e-300)
    return float(scales[normality.argmax() - 1]) if normality.max() > 1.01 * normality[0] else None


def _encode_numeric_column(column: pl.Series) -> Iterator[FeatureEncoding]:
    """Yield `column` as a curve, and also as categories if it holds many repeated integers."""
    source, value_codes = to_column_expression(column), np.empty(len(column), dtype=np.uint32)
    distinct = encode_numbers(column, value_codes)
    if len(distinct) == 0:
        return
    code_counts = np.bincount(value_codes)
    counts = code_counts[1:]
    quantiles = distinct[np.searchsorted(counts.cumsum(), QUANTILE_PROBABILITIES * counts.sum())]
    values = distinct.clip(*quantiles[[0, -1]]) if np.ptp(quantiles) > 0 else distinct
    transformed: Expression = source
    if scale := _choose_asinh_scale(quantiles):
        values, transformed = np.arcsinh(values / scale), build_asinh_expression(source, scale)
    grid = np.rint((values - values[0]) / (np.ptp(values) or 1) * (MAX_BINS - 1))
    is_bin_start = np.diff(grid, prepend=-1) > 0
    bins = is_bin_start.cumsum() - 1
    bin_counts, bin_minima = np.bincount(bins, counts), values[is_bin_start]
    centers = bin_minima + np.bincount(bins, counts * (values - bin_minima[bins])) / bin_counts
    bin_fractions = bin_counts / counts.sum()
    knot_bins = _choose_knot_bins(bin_fractions)
    blocks = [
        TermBlock.from_dense(kind, table)
        for kind, table in _generate_curve_terms(centers, bin_fractions, knot_bins)
    ]
    if missing_fraction := 1 - counts.sum() / len(column):
        missing_indicator = np.append(np.zeros(len(centers)), 1.0) - missing_fraction
        blocks.append(TermBlock.from_dense(BlockKind.LINEAR, 2 * missing_indicator[:, None]))
    if len(centers) + bool(missing_fraction) > 1:
        codes = np.append(len(centers), bins).astype(np.uint16).take(value_codes)
        curve = CurveFeature(source, transformed, centers, knot_bins)
        yield FeatureEncoding(curve, codes, len(centers) + 1, blocks)

    is_frequent = counts >= MIN_CATEGORY_ROWS
    if KNOT_COUNT < is_frequent.sum() <= MAX_CATEGORIES and _is_integer_valued(distinct):
        feature = IntegerLookupFeature(source, distinct[is_frequent])
        yield from _encode_categories(
            feature, BlockKind.HIGH_CARDINALITY, is_frequent, value_codes, code_counts
        )


def _is_integer_valued(values: FloatArray) -> bool:
    return bool(np.all(values == np.rint(values)) and np.abs(values).max() < 2**50)


def _encode_categories(
    feature: TextLookupFeature | IntegerLookupFeature,
    kind: BlockKind,
    is_frequent: BoolArray,
    value_codes: Codes,
    code_counts: NDArray[Any],
) -> Iterator[FeatureEncoding]:
    """Yield the encoding of `feature` with one block of `kind`, unless it is constant.

    `value_codes` holds each row's code (0 for missing, then the distinct values), and `code_counts`
    the rows per code. `is_frequent` marks the distinct values that are the feature's categories.
    """
    category_count = len(feature.categories)
    code_mapping = np.append(
        category_count + 1, np.where(is_frequent, is_frequent.cumsum() - 1, category_count)
    )
    observed_codes = np.flatnonzero(np.bincount(code_mapping, code_counts))
    if len(observed_codes) > 1:
        codes = code_mapping.astype(np.uint16).take(value_codes)
        block = TermBlock.from_indicators(kind, observed_codes)
        yield FeatureEncoding(feature, codes, category_count + 2, [block])


def _choose_knot_bins(bin_fractions: FloatArray) -> NDArray[np.intp]:
    """Return the bins that are knots, given the fraction of the rows in each, `bin_fractions`.

    Their spacing is a compromise between equal width and equal frequency. A bin with over a fifth
    of the rows, and its successor, are always knots.
    """
    bin_count = len(bin_fractions)
    if bin_count <= KNOT_COUNT:
        return np.arange(bin_count)
    cumulative = np.sqrt(bin_fractions).cumsum()
    spaced = np.searchsorted(cumulative, np.linspace(cumulative[0], cumulative[-1], KNOT_COUNT))
    point_masses = np.flatnonzero(bin_fractions > 0.2)
    candidates = np.concatenate([spaced, point_masses, point_masses + 1])
    return np.unique(candidates.clip(0, bin_count - 1))


def _generate_curve_terms(
    centers: FloatArray, bin_fractions: FloatArray, knot_bins: NDArray[np.intp]
) -> Iterator[tuple[BlockKind, FloatArray]]:
    """Yield the linear and nonlinear terms of a curve, as tables of shape (bins, terms).

    The nonlinear terms are the leading principal components of a random walk over `knot_bins`,
    orthogonal to the linear term. The bins are at `centers`, and weighted by `bin_fractions`.
    """
    if len(centers) < 2:
        return
    linear = (centers - centers[0]) / np.ptp(centers)
    linear -= bin_fractions @ linear
    linear /= np.sqrt(bin_fractions @ linear**2)
    # The range is capped: at variance 1, a rare indicator would have a huge prior effect.
    yield BlockKind.LINEAR, linear[:, None] * min(1, 8 / np.ptp(linear))
    knot_count = len(knot_bins)
    if knot_count < 3:
        return
    knot_position = np.interp(centers, centers[knot_bins], np.arange(knot_count))
    ramps = np.clip(knot_position[:, None] - np.arange(knot_count - 1), 0, 1)
    ramps -= bin_fractions @ ramps
    ramps -= np.outer(linear, (bin_fractions * linear) @ ramps)
    eigenvalues, eigenvectors = np.linalg.eigh(ramps.T @ (bin_fractions[:, None] * ramps))
    leading = slice(-min(MAX_NONLINEAR_TERMS, knot_count - 2), None)
    components = ramps @ eigenvectors[:, leading]
    yield BlockKind.NONLINEAR, components / np.sqrt(max(eigenvalues.sum(), 0.05))


def _choose_substrings(distinct: pl.Series) -> list[tuple[int, int]]:
    """Return the (start, length) of the substrings of the codes `distinct` to use as features."""
    # Twelve categories or fewer, such as months, are estimated well enough without substrings.
    if len(distinct) <= 12:
        return []
    length_counts = np.bincount(distinct.str.len_chars().to_numpy())
    width = int(length_counts.argmax())
    is_fixed_width = length_counts[width] >= 0.8 * len(distinct)
    if not is_fixed_width and len(distinct) <= MAX_LOW_CARDINALITY:
        return []
    spans = [(0, length) for length in range(1, min(width - 1, MAX_PREFIX_LENGTH) + 1)]
    if is_fixed_width and width <= MAX_CODE_WIDTH:
        spans += [(start, 1) for start in range(1, width)]
    return [span for span in spans if distinct.str.slice(*span).n_unique() < 0.7 * len(distinct)]


def _encode_text_column(column: pl.Series) -> Iterator[FeatureEncoding]:
    """Yield the chosen substrings of `column`, and then the whole text."""
    source, value_codes = to_column_expression(column), np.empty(len(column), dtype=np.uint32)
    categories = encode_text(column, value_codes)
    distinct = pl.Series(categories, dtype=pl.String)
    for span in _choose_substrings(distinct):
        substring_codes = np.full(len(categories) + 1, MISSING_CODE, dtype=np.uint32)
        substrings = encode_text(distinct.str.slice(*span), substring_codes[1:])
        yield from _encode_text_feature(
            Substring((source,), *span), substrings, substring_codes.take(value_codes)
        )
    yield from _encode_text_feature(source, categories, value_codes)


def _encode_text_feature(
    source: Expression, distinct: tuple[str, ...], value_codes: Codes
) -> Iterator[FeatureEncoding]:
    code_counts = np.bincount(value_codes)
    is_frequent = code_counts[1:] >= MIN_CATEGORY_ROWS
    is_frequent[np.argsort(-code_counts[1:], kind="stable")[MAX_CATEGORIES:]] = False
    categories = tuple(compress(distinct, is_frequent))
    is_low_cardinality = len(categories) <= MAX_LOW_CARDINALITY
    kind = BlockKind.CATEGORICAL if is_low_cardinality else BlockKind.HIGH_CARDINALITY
    feature = TextLookupFeature(source, categories)
    return _encode_categories(feature, kind, is_frequent, value_codes, code_counts)
