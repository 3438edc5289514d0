"""Translation of each type of expression to SQL, with NULL for a missing value."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import numpy as np
from sqlglot import exp

from breakeven.fitted import expressions as ex
from breakeven.fitted.graph import count_references, merge_common_subexpressions, sort_topologically
from breakeven.fitted.model import Model
from breakeven.fitted.sql import lookups, syntax
from breakeven.fitted.sql.ctes import CteChain
from breakeven.fitted.sql.syntax import CaseBranch, Sql, build_case, build_comparison_literal
from breakeven.fitted.sql.trees import build_tree_cases
from breakeven.fitted.trees import Trees

# Sums are split into named chunks, to bound parser depth and the size of Spark's generated methods.
MAX_CHUNK_OPERANDS = 32
# Postgres raises an error on underflow, so x is clipped where e^x * e^x is still a nonzero double.
MIN_EXPONENT = -300.0
MAX_EXPONENT = 709.78
# Spark's asinh squares its argument, which overflows, and suffers cancellation below zero.
MAX_SPARK_ASINH_ARGUMENT = 1e150
# The characters in a bin index, and in one branch of the search for it excluding the threshold.
BIN_INDEX_LENGTH, SEARCH_BRANCH_LENGTH = 4, 15


def translate_model(
    model: Model, ctes: CteChain, columns: Mapping[str, Sql]
) -> dict[str, exp.Column]:
    """Add `model` to `ctes`, and return a reference to each output's value, by name.

    `columns` gives SQL for any of the input columns. The others are read by name.
    """
    outputs = merge_common_subexpressions(list(model.outputs.values()))
    expressions = sort_topologically(outputs)
    reference_counts = count_references(outputs)
    translator = _ExpressionTranslator(expressions, ctes, columns)
    translated: dict[ex.Expression, Sql] = {}
    for expression in expressions:
        inputs = [translated[source] for source in expression.inputs]
        sql = translator.translate_expression(expression, inputs)
        translated[expression] = ctes.add_value(sql) if reference_counts[expression] > 1 else sql
    return {
        name: ctes.add_value(translated[output])
        for name, output in zip(model.outputs, outputs, strict=True)
    }


class _ExpressionTranslator:
    """Translates the `expressions` of one graph, which share joins and bin indices in `ctes`."""

    def __init__(
        self, expressions: list[ex.Expression], ctes: CteChain, columns: Mapping[str, Sql]
    ) -> None:
        self.ctes, self.dialect, self.columns = ctes, ctes.dialect, columns
        self.joined_lookups: dict[ex.Lookup, Sql] = {}
        self.large_lookups: dict[ex.Expression, list[ex.Lookup]] = defaultdict(list)
        self.bin_indices: dict[ex.Expression, Sql] = {}
        # Binning slows the query, so it is used only for dialects that limit a statement's length.
        has_length_limit = self.dialect in syntax.STATEMENT_LIMITS
        self.bin_edges = _select_bin_edges(expressions) if has_length_limit else {}
        for lookup in expressions:
            if isinstance(lookup, ex.Lookup) and len(lookup.levels) > lookups.MAX_CASE_CATEGORIES:
                self.large_lookups[lookup.inputs[0]].append(lookup)

    def translate_expression(self, expression: ex.Expression, inputs: list[Sql]) -> Sql:
        """Return SQL for `expression`, given the SQL of its `inputs`."""
        # Only sums and products inline their inputs, and their results are named, so that the
        # nesting depth is bounded.
        match expression:
            case ex.Column():
                return self.translate_column(expression.name, expression.kind)
            case ex.Sum():
                return self.build_weighted_sum(inputs, expression.weights, expression.intercept)
            case ex.Product():
                return self.reduce_operands(exp.Mul, [_copy_if_reference(sql) for sql in inputs])
        references: list[Sql] = [self.ctes.add_value(sql) for sql in inputs]
        match expression:
            case ex.Substring():
                start, length = map(exp.Literal.number, (expression.start + 1, expression.length))
                return exp.Substring(this=references[0], start=start, length=length)
            case ex.Lookup():
                return self.translate_lookup(expression, references[0])
            case ex.Curve():
                return self.translate_curve(expression, references[0])
            case ex.Steps():
                return self.translate_steps(expression, references[0])
            case ex.Apply():
                return self.translate_function(expression.function, references[0])
            case ex.Fill():
                return exp.Coalesce(this=references[0], expressions=references[1:])
            case ex.Choose():
                branches = [
                    (build_comparison_literal(index), option)
                    for index, option in enumerate(references[1:])
                ]
                return build_case(branches, subject=references[0])
            case ex.Layers():
                return self.translate_layers(expression, references)
            case Trees():
                return self.translate_trees(expression, references)
        raise TypeError(f"`expression` has the type {type(expression).__name__}, which has no SQL.")

    def build_double(self, value: float) -> Sql:
        return syntax.build_double(value, self.dialect)

    def translate_column(self, name: str, kind: ex.InputKind) -> Sql:
        override = self.columns.get(name)
        source = syntax.quote_column(name) if override is None else override.copy()
        value = syntax.build_cast(source, kind)
        if kind == "text":
            return self.ctes.add_source_value(value)
        if override is None:
            return self.ctes.add_source_value(syntax.nullify_non_finite(value))
        # The override is named first, because `nullify_non_finite` evaluates its argument twice.
        return syntax.nullify_non_finite(self.ctes.add_source_value(value))

    def reduce_operands(self, operator: type[exp.Binary], operands: list[Sql]) -> Sql:
        """Combine `operands` with `operator` in named chunks, and return the final reference."""
        while True:
            starts = range(0, len(operands), MAX_CHUNK_OPERANDS)
            chunks = [operands[start : start + MAX_CHUNK_OPERANDS] for start in starts]
            operands = [
                self.ctes.add_value(syntax.chain_operands(operator, chunk)) for chunk in chunks
            ]
            if len(operands) == 1:
                return operands[0]

    def build_weighted_sum(
        self, inputs: list[Sql], weights: Iterable[float], intercept: float
    ) -> Sql:
        terms = [self.build_double(intercept)] if intercept or not inputs else []
        for term, weight in zip(map(_copy_if_reference, inputs), weights, strict=True):
            if weight == 1:
                terms.append(term)
            else:
                terms.append(exp.Mul(this=self.build_double(weight), expression=term))
        return self.reduce_operands(exp.Add, terms)

    def translate_lookup(self, lookup: ex.Lookup, text: Sql) -> Sql:
        if len(lookup.levels) <= lookups.MAX_CASE_CATEGORIES:
            return lookups.build_lookup_case(lookup, text, self.dialect)
        if lookup not in self.joined_lookups:
            siblings = self.large_lookups[lookup.inputs[0]]
            self.joined_lookups |= lookups.add_lookup_join(siblings, text, self.ctes)
        return self.joined_lookups[lookup]

    def translate_trees(self, trees: Trees, inputs: list[Sql]) -> Sql:
        """Return SQL for the sum of `trees` over `inputs`.

        An input that has `bin_edges` is binned once, and its tests compare bin indices.
        """
        thresholds = trees.cut.copy()
        for index, source in enumerate(trees.inputs):
            if (edges := self.bin_edges.get(source)) is not None:
                if source not in self.bin_indices:
                    bin_index = self.build_binary_search(
                        inputs[index], exp.LTE, edges, build_comparison_literal, math.nan
                    )
                    self.bin_indices[source] = self.ctes.add_value(bin_index)
                inputs[index], uses_input = self.bin_indices[source], trees.test_input == index
                thresholds[uses_input] = np.searchsorted(edges, thresholds[uses_input])
        cases = build_tree_cases(replace(trees, cut=thresholds), inputs, self.dialect)
        return self.reduce_operands(exp.Add, cases or [self.build_double(0)])

    def translate_steps(self, steps: ex.Steps, x: Sql) -> Sql:
        def build_step(index: int) -> Sql:
            return self.build_double(steps.values[index])

        return self.build_binary_search(x, exp.LTE, steps.cuts, build_step, steps.missing)

    def translate_curve(self, curve: ex.Curve, x: Sql) -> Sql:
        knots, values = curve.knots.tolist(), curve.values.tolist()

        def build_segment(right: int) -> Sql:
            left = max(right - 1, 0)
            left_value = self.build_double(values[left])
            if right == len(knots) or values[left] == values[right]:
                return left_value
            if knots[left] == knots[right]:  # At a discontinuity, the segment contains no number.
                return left_value
            slope = (values[right] - values[left]) / (knots[right] - knots[left])
            return left_value + self.build_double(slope) * (x - self.build_double(knots[left]))

        return self.build_binary_search(x, exp.LT, curve.knots, build_segment, curve.missing)

    def build_binary_search(
        self,
        x: Sql,
        comparison: type[exp.Binary],
        edges: ex.FloatArray,
        build_result: Callable[[int], Sql],
        missing: float,
    ) -> Sql:
        """Return nested CASEs that give `build_result(i)`, or `missing` if `x` is NULL.

        `i` is the first index at which `comparison(x, edges[i])` holds, or else `len(edges)`.
        """

        def search_range(low: int, high: int, branches: list[CaseBranch]) -> Sql:
            while low < high:
                middle = (low + high - 1) // 2
                edge = build_comparison_literal(edges[middle])
                is_below = comparison(this=x.copy(), expression=edge)
                branches.append((is_below, search_range(low, middle, [])))
                low = middle + 1
            return build_case(branches, build_result(low))

        null_branch = syntax.build_null_test(x), self.build_double(missing)
        return search_range(0, len(edges), [null_branch])

    def translate_function(self, name: str, x: Sql) -> Sql:
        """Return the function `name` of `x`, with NumPy's result where an engine would raise."""
        one, infinity = self.build_double(1), self.build_double(math.inf)
        match name:
            case "exp":
                overflow = x > build_comparison_literal(MAX_EXPONENT), infinity
                return build_case([self.build_underflow_branch(x), overflow], exp.Exp(this=x))
            case "logistic":
                saturation = x > build_comparison_literal(-MIN_EXPONENT), one.copy()
                branches = [self.build_underflow_branch(x), saturation]
                return build_case(branches, _build_division(one, one + exp.Exp(this=-x)))
            case "log":
                zero_branch = x.eq(0), self.build_double(-math.inf)
                return build_case([(x > 0, exp.Ln(this=x)), zero_branch])
            case "reciprocal":
                return build_case([(x.eq(0), infinity)], _build_division(one, x))
            case "asinh" if self.dialect == "spark":
                magnitude, sign = exp.Abs(this=x.copy()), exp.Sign(this=x)
                asymptote = exp.Ln(this=magnitude.copy()) + self.build_double(math.log(2))
                is_large = magnitude > build_comparison_literal(MAX_SPARK_ASINH_ARGUMENT)
                return sign * build_case([(is_large, asymptote)], exp.Asinh(this=magnitude))
            case "asinh":
                return exp.Asinh(this=x)
        raise ValueError(f"`name` is {name!r}, which is not a function that has SQL.")

    def build_underflow_branch(self, x: Sql) -> CaseBranch:
        return x < build_comparison_literal(MIN_EXPONENT), self.build_double(math.exp(MIN_EXPONENT))

    def translate_layers(self, layers: ex.Layers, inputs: list[Sql]) -> Sql:
        activations = []
        for weights, bias in zip(layers.hidden.T, layers.bias, strict=True):
            unit = self.build_weighted_sum(inputs, weights, bias)
            # ReLU is a CASE, because GREATEST ignores NULL on some engines.
            activations.append(build_case([(unit < 0, self.build_double(0))], unit))
        return self.build_weighted_sum(activations, layers.output, 0)


def _select_bin_edges(expressions: list[ex.Expression]) -> dict[ex.Expression, ex.FloatArray]:
    """Return the distinct tree thresholds of each input whose binning shortens the SQL."""
    thresholds_by_input: dict[ex.Expression, list[float]] = defaultdict(list)
    for trees in (expression for expression in expressions if isinstance(expression, Trees)):
        for index, threshold in zip(trees.test_input, trees.cut.tolist(), strict=True):
            if not math.isnan(threshold):
                thresholds_by_input[trees.inputs[index]].append(threshold)
    return {
        source: np.unique(thresholds)
        for source, thresholds in thresholds_by_input.items()
        if sum(len(str(threshold)) - BIN_INDEX_LENGTH for threshold in thresholds)
        > sum(len(str(threshold)) + SEARCH_BRANCH_LENGTH for threshold in set(thresholds))
    }


def _copy_if_reference(sql: Sql) -> Sql:
    """Copy `sql` if it is a reference: a node has one parent, and only references are reused."""
    return sql.copy() if isinstance(sql, exp.Column) else sql


def _build_division(numerator: Sql, denominator: Sql) -> Sql:
    if isinstance(denominator, exp.Binary):
        denominator = exp.Paren(this=denominator)
    return exp.Div(this=numerator, expression=denominator)
