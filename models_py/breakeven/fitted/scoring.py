"""Evaluation of an expression graph on batches of rows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from breakeven.fitted.categories import Categories, CategoryDictionary, EncodedText, factorize_text
from breakeven.fitted.expressions import Curve, Expression, Lookup, Steps, Substring, Sum
from breakeven.fitted.graph import count_references, merge_common_subexpressions, sort_topologically
from breakeven.fitted.trees import Trees

# A batch has as many rows as keep rows * expressions within MAX_BATCH_CELLS, between these bounds.
MAX_BATCH_CELLS = 2**25
MIN_BATCH_ROWS = 1024
MAX_BATCH_ROWS = 32_768


class GraphEvaluator:
    """An evaluation plan for `outputs`, prepared once and shared by all batches.

    Attributes
    ----------
    outputs : list of Expression
        The outputs, after common subexpression elimination.
    expressions : list of Expression
        Every expression of that merged graph, in topological order.
    """

    def __init__(self, outputs: Sequence[Expression]) -> None:
        self.outputs = merge_common_subexpressions(outputs)
        self.expressions = sort_topologically(self.outputs)
        self._dictionaries = _build_dictionaries(self.expressions)
        self._substrings_by_source = _group_terminal_substrings(self.expressions)
        self._terminal_substrings = {
            substring for group in self._substrings_by_source.values() for substring in group
        }
        reference_counts = count_references(self.outputs)
        # A sum consumes these terms one at a time, while each is still in the CPU cache.
        self._streamed_terms = {
            term
            for expression in self.expressions
            if isinstance(expression, Sum)
            for term in expression.inputs
            if reference_counts[term] == 1 and isinstance(term, Lookup | Curve | Steps)
        }

    def generate_batches(self, row_count: int) -> Iterator[slice]:
        """Return the slices that split `row_count` rows into batches of bounded memory."""
        batch_size = MAX_BATCH_CELLS // max(len(self.expressions), 1)
        batch_size = min(max(batch_size, MIN_BATCH_ROWS), MAX_BATCH_ROWS)
        return (slice(start, start + batch_size) for start in range(0, row_count, batch_size))

    def evaluate_expressions(
        self, frame: pl.DataFrame, keep_all: bool = True
    ) -> dict[Expression, Any]:
        """Return each expression's values on `frame`, with text as `EncodedText`.

        If `keep_all` is false, the terms that only one sum uses may be left out of the result.
        """
        values: dict[Expression, Any] = {}
        texts: dict[Expression, pl.Series] = {}
        streamed_terms = () if keep_all else self._streamed_terms

        def resolve_input(source: Expression) -> Any:
            if source in streamed_terms:
                return source.compute_values([values[source.inputs[0]]], frame)
            return values[source]

        for expression in self.expressions:
            if expression in streamed_terms or expression in self._terminal_substrings:
                continue
            if expression.is_text:
                text = expression.compute_values(
                    [texts[source] for source in expression.inputs], frame
                )
                texts[expression] = text
                values |= self._encode_with_substrings(expression, text, frame)
            else:
                input_values: Any = map(resolve_input, expression.inputs)
                if not isinstance(expression, Sum):
                    input_values = list(input_values)
                values[expression] = expression.compute_values(input_values, frame)
        return values

    def _encode_with_substrings(
        self, source: Expression, text: pl.Series, frame: pl.DataFrame
    ) -> dict[Expression, EncodedText]:
        """Encode `text`, which is the value of `source`, and its terminal substrings.

        The substrings are computed on the distinct values of `text` rather than on every row.
        """
        substrings, indices = self._substrings_by_source.get(source, []), None
        if substrings:
            text, indices = factorize_text(text)
        texts = {source: text} | {
            substring: substring.compute_values([text], frame) for substring in substrings
        }
        return {
            expression: self._dictionaries[expression].encode_text(value, indices)
            for expression, value in texts.items()
            if expression in self._dictionaries
        }


def _build_dictionaries(expressions: list[Expression]) -> dict[Expression, CategoryDictionary]:
    """Return a dictionary for each text that a lookup or a tree in `expressions` reads."""
    category_lists: dict[Expression, list[Categories]] = defaultdict(list)
    for expression in expressions:
        if isinstance(expression, Lookup):
            category_lists[expression.inputs[0]].append(expression.levels)
        elif isinstance(expression, Trees):
            for source, categories in zip(expression.inputs, expression.levels, strict=True):
                category_lists[source].append(categories)
    return {
        source: CategoryDictionary(lists)
        for source, lists in category_lists.items()
        if source.is_text
    }


def _group_terminal_substrings(expressions: list[Expression]) -> dict[Expression, list[Expression]]:
    """Return the substrings in `expressions` that no other text depends on, by their input."""
    text_inputs = {source for text in expressions if text.is_text for source in text.inputs}
    groups: dict[Expression, list[Expression]] = defaultdict(list)
    for expression in expressions:
        if isinstance(expression, Substring) and expression not in text_inputs:
            groups[expression.inputs[0]].append(expression)
    return groups
