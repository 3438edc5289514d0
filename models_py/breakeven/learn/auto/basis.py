"""The basis expansion of an additive model: its candidate terms, and their evaluation on rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from breakeven.common.arrays import BoolArray, Float32Array, FloatArray
from breakeven.common.compilation import compile_function
from breakeven.fitted import Expression, Product
from breakeven.learn.auto.features import MAX_BINS, BasisFeature, BlockKind, encode_features
from breakeven.learn.core.histogram import accumulate_table

Indices = NDArray[np.intp]

NO_TERMS = np.empty(0, dtype=np.intp)
NO_PAIRS = np.empty((0, 2), dtype=np.intp)
CHUNK_ROW_COUNT = 4_096


@dataclass(frozen=True)
class Basis:
    """The candidate terms of one table.

    A feature has blocks of terms, and a term has a value at each code of its feature. Code c of
    feature j is bin `bin_offsets[j] + c`, so one sparse matrix holds every term.
    """

    features: list[BasisFeature]
    codes: NDArray[np.uint16]  # (features, rows)
    bin_offsets: Indices  # (features + 1,)
    terms: sparse.csc_array  # (bins, terms)
    term_feature: Indices  # (terms,)
    term_block: Indices  # (terms,)
    block_kind: Indices  # (blocks,): values of `BlockKind`

    @cached_property
    def term_kind(self) -> Indices:
        return self.block_kind[self.term_block]

    @cached_property
    def is_high_cardinality(self) -> BoolArray:
        """Whether each feature has high cardinality. Such a feature has exactly one block."""
        return np.bincount(self.term_feature, self.term_kind == BlockKind.HIGH_CARDINALITY) > 0

    @cached_property
    def _squared_terms(self) -> sparse.csc_array:
        return self.terms.power(2)

    def _get_bin_slice(self, feature: int) -> slice:
        return slice(self.bin_offsets[feature], self.bin_offsets[feature + 1])

    def sum_term_derivatives(
        self, rows: Indices, gradient: FloatArray, hessian: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """Return each term's sums over `rows` of term * `gradient` and term ** 2 * `hessian`."""
        sums, stats = np.zeros((self.bin_offsets[-1], 2)), np.column_stack([gradient, hessian])
        accumulate_table(self.codes, self.bin_offsets, rows.astype(np.uint32), stats, sums)
        return sums[:, 0] @ self.terms, sums[:, 1] @ self._squared_terms

    def combine_terms(self, coefficients: FloatArray, rows: Indices) -> FloatArray:
        """Return the linear combination of the terms with `coefficients`, on `rows`."""
        bin_effects, total = self.terms @ coefficients, np.zeros(len(rows))
        for feature in np.unique(self.term_feature[coefficients != 0]):
            total += bin_effects[self._get_bin_slice(feature)].take(self.codes[feature].take(rows))
        return total

    def iterate_term_values(
        self, terms: Indices, pairs: Indices, rows: Indices
    ) -> Iterator[tuple[slice, Float32Array]]:
        """Yield the slice of each chunk of `rows`, and values of shape (terms + pairs, chunk rows).

        The values are those of `terms`, followed by the products of `pairs`.
        """
        first_factors = self._build_lookup_tables(np.append(terms, pairs[:, 0]))
        second_factors = self._build_lookup_tables(pairs[:, 1])
        for start in range(0, len(rows), CHUNK_ROW_COUNT):
            chunk = slice(start, start + CHUNK_ROW_COUNT)
            values = _gather_term_values(self.codes, *first_factors, rows[chunk])
            values[len(terms) :] *= _gather_term_values(self.codes, *second_factors, rows[chunk])
            yield chunk, values

    def _build_lookup_tables(self, terms: Indices) -> tuple[Indices, Float32Array]:
        """Return the feature of each of `terms`, and its value at each code of that feature.

        No term may belong to a high-cardinality feature.
        """
        entries, features = self.terms[:, terms].tocoo(), self.term_feature[terms]
        tables = np.zeros((len(terms), MAX_BINS + 1), dtype=np.float32)
        tables[entries.col, entries.row - self.bin_offsets[features[entries.col]]] = entries.data
        return features, tables

    def build_effects(self, coefficients: FloatArray) -> list[Expression]:
        """Return an expression per feature with non-zero `coefficients`; see `combine_terms`."""
        bin_effects = self.terms @ coefficients
        return [
            self.features[feature].build_effect(bin_effects[self._get_bin_slice(feature)])
            for feature in np.unique(self.term_feature[coefficients != 0])
        ]

    def build_products(self, pairs: Indices) -> list[Expression]:
        """Return an expression for the product of each of `pairs` of terms."""
        all_terms = np.arange(len(self.term_block))
        factors = {
            term: self.build_effects(1.0 * (all_terms == term))[0] for term in np.unique(pairs)
        }
        return [Product((factors[first], factors[second])) for first, second in pairs]


def build_basis(frame: pl.DataFrame) -> Basis | None:
    """Return the basis of `frame`, or None if every column is constant. It uses no outcome."""
    encodings = [encoding for column in frame for encoding in encode_features(column)]
    if not encodings:
        return None
    bin_offsets = np.cumsum([0, *(encoding.code_count for encoding in encodings)])
    blocks = [block for encoding in encodings for block in encoding.blocks]
    block_counts = [len(encoding.blocks) for encoding in encodings]
    block_feature = np.repeat(np.arange(len(encodings)), block_counts)
    term_counts = [block.term[-1] + 1 for block in blocks]
    entry_counts = [len(block.term) for block in blocks]
    term_offsets = np.cumsum([0, *term_counts])
    entry_bins = np.concatenate([block.code for block in blocks]) + np.repeat(
        bin_offsets[block_feature], entry_counts
    )
    entry_terms = np.concatenate([block.term for block in blocks]) + np.repeat(
        term_offsets[:-1], entry_counts
    )
    entry_values = np.concatenate([block.value for block in blocks])
    return Basis(
        features=[encoding.feature for encoding in encodings],
        codes=np.stack([encoding.codes for encoding in encodings]),
        bin_offsets=bin_offsets,
        terms=sparse.csc_array(
            (entry_values, (entry_bins, entry_terms)), shape=(bin_offsets[-1], term_offsets[-1])
        ),
        term_feature=np.repeat(block_feature, term_counts),
        term_block=np.repeat(np.arange(len(blocks)), term_counts),
        block_kind=np.array([block.kind for block in blocks], dtype=np.intp),
    )


@compile_function()
def _gather_term_values(
    codes: NDArray[np.uint16], features: Indices, tables: Float32Array, rows: Indices
) -> Float32Array:
    values = np.empty((len(features), len(rows)), dtype=np.float32)
    for term in range(len(features)):
        table, column = tables[term], codes[features[term]]
        for i in range(len(rows)):
            values[term, i] = table[column[np.uint64(rows[i])]]
    return values
