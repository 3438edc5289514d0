"""Attribution of an output's difference from its baseline to the input columns.

The difference, or delta, is backpropagated through the graph, as in DeepLIFT (Shrikumar, Greenside
and Kundaje, 2017). A term is an expression of one column, and its baseline is its mean. Every other
expression passes its delta to its inputs in one of two ways, both exact: as a multiplier on each
input's own delta, or, where no multiplier exists (a tree's path, a missing value), as a direct
contribution.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, TypedDict

import numpy as np
import polars as pl

from breakeven.common.arrays import FloatArray
from breakeven.fitted import Choose, Column, Expression, Fill, Foreign, Layers, Product, Sum
from breakeven.fitted.graph import sort_topologically
from breakeven.fitted.scoring import GraphEvaluator
from breakeven.fitted.trees import Trees

_ONE_ROW = pl.DataFrame({"row": [0]})


class AttributionBaseline(TypedDict):
    """The reference values of one output's graph, as JSON data.

    A baseline stays valid after its model is saved and loaded.

    Attributes
    ----------
    output : float
        The output's baseline value.
    values : list of float
        The baseline value of each expression, in evaluation order.
    choices : list of list of float
        For each `Choose`, the weighted frequency with which it selects each option.
    """

    output: float
    values: list[float]
    choices: list[list[float]]


def _find_attributed_columns(expressions: list[Expression]) -> dict[Expression, frozenset[str]]:
    """Return the names of the columns to which each of `expressions` is attributed.

    An imputed column is attributed only to itself, and not to the columns that it is imputed from.
    """
    columns: dict[Expression, frozenset[str]] = {}
    for expression in expressions:
        if isinstance(expression, Column):
            columns[expression] = frozenset([expression.name])
        elif isinstance(expression, Fill) and len(columns[expression.inputs[0]]) == 1:
            columns[expression] = columns[expression.inputs[0]]
        else:
            input_columns = (columns[source] for source in expression.inputs)
            columns[expression] = frozenset().union(*input_columns)
    return columns


def compute_baseline(
    output: Expression, sample: pl.DataFrame, weight: FloatArray
) -> AttributionBaseline:
    """Return the baseline of `output` on `sample`, whose rows have the weights `weight`."""
    evaluator = GraphEvaluator([output])
    expressions = evaluator.expressions
    columns = _find_attributed_columns(expressions)
    values = evaluator.evaluate_expressions(sample)
    baselines: dict[Expression, float] = {}
    option_frequencies = []
    for expression in expressions:
        input_baselines = [baselines[source] for source in expression.inputs]
        if isinstance(expression, Choose):
            selected = values[expression.inputs[0]].astype(np.intp)
            option_weights = np.bincount(selected, weight, len(input_baselines) - 1)
            option_frequencies.append((option_weights / weight.sum()).tolist())
        if expression.is_text:
            value = 0.0
        elif len(columns[expression]) <= 1:
            is_finite = np.isfinite(values[expression])
            total = weight[is_finite].sum()
            value = values[expression][is_finite] @ weight[is_finite] / total if total else 0.0
        elif isinstance(expression, Trees):
            value = expression.value[expression.roots].sum()
        elif isinstance(expression, Choose):
            value = np.dot(option_frequencies[-1], input_baselines[1:])
        else:
            input_values = [np.array([baseline]) for baseline in input_baselines]
            value = expression.compute_values(input_values, _ONE_ROW)[0]
        baselines[expression] = float(value) if np.isfinite(value) else 0.0
    return {
        "output": baselines[expressions[-1]],
        "values": list(baselines.values()),
        "choices": option_frequencies,
    }


class GraphExplainer:
    """The graph of `output` with the reference values in `baseline`.

    Attributes
    ----------
    columns : list of str
        The sorted names of the columns to which the output is attributed.
    column_indices : dict of Expression to list of int
        The indices in `columns` to which each expression is attributed.
    """

    def __init__(self, output: Expression, baseline: AttributionBaseline) -> None:
        self.evaluator = GraphEvaluator([output])
        self.expressions = self.evaluator.expressions
        if len(baseline["values"]) != len(self.expressions):
            raise ValueError(
                f"`typical` has {len(baseline['values'])} values, but the output has "
                f"{len(self.expressions)} expressions. It was computed for another model or "
                "another output."
            )
        self.baselines = dict(zip(self.expressions, baseline["values"], strict=True))
        choices = [choice for choice in self.expressions if isinstance(choice, Choose)]
        self.option_frequencies = dict(zip(choices, baseline["choices"], strict=True))
        attributed_columns = _find_attributed_columns(self.expressions)
        self.columns = sorted(attributed_columns[self.expressions[-1]])
        index_by_name = {name: index for index, name in enumerate(self.columns)}
        self.column_indices = {
            expression: sorted(index_by_name[name] for name in names if name in index_by_name)
            for expression, names in attributed_columns.items()
        }

    def compute_contributions(self, frame: pl.DataFrame) -> FloatArray:
        """Return each column's contribution to each row of `frame`, as (n_columns, n_rows)."""
        return _BackwardPass(self, frame).compute_contributions(self.expressions[-1])


# Each item is an input, its multiplier and its direct contribution. None stands for zero.
_InputAttributions = Iterator[tuple[Expression, Any, FloatArray | None]]


class _BackwardPass:
    """The backpropagation of deltas for one batch of rows."""

    def __init__(self, explainer: GraphExplainer, frame: pl.DataFrame) -> None:
        self.explainer, self.frame = explainer, frame
        self.baselines, self.column_indices = explainer.baselines, explainer.column_indices
        self.values = explainer.evaluator.evaluate_expressions(frame)
        self.column_proportions: dict[Expression, FloatArray] = {}

    def compute_delta(self, expression: Expression) -> FloatArray:
        """Return the value of `expression` minus its baseline, with 0 where that is not finite."""
        delta = self.values[expression] - self.baselines[expression]
        delta[~np.isfinite(delta)] = 0
        return delta

    def compute_contributions(self, output: Expression) -> FloatArray:
        """Return each column's contribution to the delta of `output`, as (n_columns, n_rows)."""
        contributions = np.zeros((len(self.explainer.columns), self.frame.height))
        multipliers: dict[Expression, Any] = {output: 1.0}
        for expression in reversed(self.explainer.expressions):
            indices, multiplier = self.column_indices[expression], multipliers.pop(expression, None)
            if multiplier is None or not indices:
                continue
            if len(indices) == 1:
                contributions[indices[0]] += multiplier * self.compute_delta(expression)
                continue
            is_finite = np.isfinite(self.values[expression])
            if not is_finite.all():
                multiplier = multiplier * is_finite
            for source, local_multiplier, direct in self.attribute_to_inputs(expression):
                if local_multiplier is not None:
                    chained = multiplier * local_multiplier
                    if source in multipliers:
                        chained = multipliers[source] + chained
                    multipliers[source] = chained
                if direct is not None:
                    self.distribute_contribution(multiplier * direct, source, contributions)
        return contributions

    def distribute_contribution(
        self, direct: FloatArray, source: Expression, contributions: FloatArray
    ) -> None:
        """Add `direct` to `contributions`, divided among the columns of `source`."""
        indices = self.column_indices[source]
        if len(indices) == 1:
            contributions[indices[0]] += direct
        elif indices:
            if source not in self.column_proportions:
                self.column_proportions[source] = self.compute_column_proportions(source)
            contributions[indices] += direct * self.column_proportions[source]

    def compute_column_proportions(self, source: Expression) -> FloatArray:
        """Return the proportion of a direct contribution that each column of `source` receives.

        A column is weighted by its contribution in the direction of the delta of `source`. Where
        `source` is missing, the missing columns are weighted. If no column is, all are equal.
        """
        signed = self.compute_contributions(source) * np.sign(self.compute_delta(source))
        weights = np.maximum(signed, 0)
        is_missing = np.isnan(self.values[source])
        if is_missing.any():
            for column in sort_topologically([source]):
                if isinstance(column, Column) and not column.is_text:
                    is_cause = is_missing & np.isnan(self.values[column])
                    weights[self.column_indices[column]] += is_cause
        weights = weights[self.column_indices[source]]
        weights[:, ~weights.any(axis=0)] = 1
        return weights / weights.sum(axis=0)

    def attribute_to_inputs(self, expression: Expression) -> _InputAttributions:
        """Divide the delta of `expression` among its inputs, by the rule for its type."""
        match expression:
            case Sum():
                terms = zip(expression.inputs, expression.weights, strict=True)
                return ((source, weight, None) for source, weight in terms)
            case Product():
                return self.attribute_product(expression)
            case Trees():
                return self.attribute_trees(expression)
            case Choose():
                return self.attribute_choice(expression)
            case Layers():
                return self.attribute_layers(expression)
            case Foreign():
                return self.attribute_foreign(expression)
            case _:
                return self.apply_rescale_rule(expression)

    def apply_rescale_rule(self, expression: Expression) -> _InputAttributions:
        """Yield the secant slope of `expression` from its first input's baseline to its value."""
        source = expression.inputs[0]
        input_delta, output_delta = self.compute_delta(source), self.compute_delta(expression)
        # An input delta that is only rounding error does not determine a slope.
        is_negligible = np.abs(input_delta) <= 1e-12 * max(abs(self.baselines[source]), 1)
        multiplier = np.divide(
            output_delta, input_delta, out=np.zeros_like(input_delta), where=~is_negligible
        )
        direct = output_delta * is_negligible
        yield source, multiplier, direct if direct.any() else None

    def attribute_product(self, product: Product) -> _InputAttributions:
        """Return the multipliers that give each factor of `product` its Shapley value.

        A factor's multiplier is the mean product of the other factors on the line from the baseline
        to the row, which Gauss-Legendre quadrature integrates exactly.
        """
        points, weights = np.polynomial.legendre.leggauss((len(product.inputs) + 1) // 2)
        deltas = [self.compute_delta(source) for source in product.inputs]
        multipliers: list[Any] = [0.0] * len(deltas)
        for fraction, weight in zip((points + 1) / 2, weights / 2, strict=True):
            factors = [
                self.baselines[source] + fraction * delta
                for source, delta in zip(product.inputs, deltas, strict=True)
            ]
            for index in range(len(factors)):
                other_factors = factors[:index] + factors[index + 1 :]
                multipliers[index] += math.prod(other_factors, start=weight)
        pairs = zip(product.inputs, multipliers, strict=True)
        return ((source, multiplier, None) for source, multiplier in pairs)

    def attribute_trees(self, trees: Trees) -> _InputAttributions:
        """Return each input's path contributions in `trees` as its direct contribution."""
        input_values = [self.values[source] for source in trees.inputs]
        contributions = trees.compute_path_contributions(input_values, self.frame.height)
        pairs = zip(trees.inputs, contributions, strict=True)
        return ((source, None, direct) for source, direct in pairs)

    def attribute_choice(self, choice: Choose) -> _InputAttributions:
        """Yield a multiplier of 1 for the option that `choice` selects, and 0 for the others.

        The selector receives the selected option's baseline minus the baseline of `choice`.
        """
        selector, *options = choice.inputs
        selected = self.values[selector].astype(np.intp)
        for index, option in enumerate(options):
            yield option, (selected == index).astype(np.float64), None
        option_baselines = np.array([self.baselines[option] for option in options])
        if isinstance(selector, Trees) and len(selector.roots) == 1 and selector.left.max() >= 0:
            frequencies = self.explainer.option_frequencies[choice]
            node_means = _compute_node_means(selector, option_baselines, frequencies)
            node_means[selector.roots] = self.baselines[choice]
            yield from self.attribute_trees(replace(selector, value=node_means))
        else:
            yield selector, None, option_baselines[selected] - self.baselines[choice]

    def attribute_layers(self, layers: Layers) -> _InputAttributions:
        """Return the multipliers from applying the rescale rule to each hidden unit of `layers`."""
        input_baselines = np.array([self.baselines[source] for source in layers.inputs])
        input_deltas = np.array([self.compute_delta(source) for source in layers.inputs])
        # The baseline and the delta of each unit's pre-activation.
        baseline = input_baselines @ layers.hidden + layers.bias
        delta = input_deltas.T @ layers.hidden
        activation_delta = np.maximum(baseline + delta, 0) - np.maximum(baseline, 0)
        slopes = np.divide(activation_delta, delta, out=np.zeros_like(delta), where=delta != 0)
        multipliers = layers.hidden @ (slopes * layers.output).T
        pairs = zip(layers.inputs, multipliers, strict=True)
        return ((source, multiplier, None) for source, multiplier in pairs)

    def attribute_foreign(self, foreign: Foreign) -> _InputAttributions:
        """Yield the change in `foreign` as each input in turn moves from baseline to value."""
        input_baselines = [self.baselines[source] for source in foreign.inputs]
        features = np.tile(input_baselines, (self.frame.height, 1))
        previous: Any = self.baselines[foreign]
        for index, source in enumerate(foreign.inputs):
            features[:, index] = self.values[source]
            prediction = np.array(foreign.predict(features))
            yield source, None, prediction - previous
            previous = prediction


def _compute_node_means(
    tree: Trees, option_values: FloatArray, frequencies: list[float]
) -> FloatArray:
    """Return the mean of `option_values` below each node of `tree`, weighted by `frequencies`.

    The value of each leaf of `tree` is the index of an option.
    """
    means, weights = np.zeros((2, len(tree.left)))
    for node in reversed(range(len(tree.left))):
        if tree.left[node] < 0:
            option = int(tree.value[node])
            # The epsilon defines the mean above options that the sample never selected.
            means[node], weights[node] = option_values[option], frequencies[option] + 1e-12
        else:
            children = [tree.left[node], tree.right[node]]
            weights[node] = weights[children].sum()
            means[node] = means[children] @ weights[children] / weights[node]
    return means
