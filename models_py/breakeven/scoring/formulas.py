"""Turn the dbt project's pricing formulas into a model's graph, so that each is defined once."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import sqlglot
from sqlglot import exp

from breakeven.fitted import Expression, Product, Sum


class _LinearForm(NamedTuple):
    """A weighted sum of expressions. Folding constants into it keeps exported SQL short."""

    terms: tuple[Expression, ...]
    weights: tuple[float, ...]
    intercept: float = 0.0

    def scale_by(self, factor: float) -> "_LinearForm":
        weights = tuple(factor * weight for weight in self.weights)
        return _LinearForm(self.terms, weights, factor * self.intercept)

    def to_expression(self) -> Expression:
        if self.weights == (1.0,) and not self.intercept:
            return self.terms[0]
        return Sum(self.terms, np.array(self.weights, dtype=np.float64), self.intercept)


def compile_formula(sql: str, inputs: Mapping[str, Expression | float]) -> Expression:
    """Return the graph of `sql`, which adds, subtracts and multiplies the named `inputs`."""

    def compile_node(node: exp.Expr) -> _LinearForm:
        node = node.unnest()
        if isinstance(node, exp.Column):
            value = inputs[node.name]
            if isinstance(value, Expression):
                return _LinearForm((value,), (1.0,))
            return _LinearForm((), (), value)
        if not isinstance(node, exp.Add | exp.Sub | exp.Mul):
            raise ValueError(f"sql={sql!r} has the unsupported operation {node.sql()!r}.")
        left, right = compile_node(node.left), compile_node(node.right)
        if isinstance(node, exp.Mul):
            if not left.terms:
                return right.scale_by(left.intercept)
            return _LinearForm((Product((left.to_expression(), right.to_expression())),), (1.0,))
        if isinstance(node, exp.Sub):
            right = right.scale_by(-1.0)
        return _LinearForm(
            left.terms + right.terms, left.weights + right.weights, left.intercept + right.intercept
        )

    return compile_node(sqlglot.parse_one(sql, dialect="duckdb")).to_expression()
