"""Traversal of an expression graph, and common subexpression elimination."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import fields, replace
from typing import Any, Protocol, TypeVar

import numpy as np

from breakeven.fitted.expressions import Expression


class _HasInputs(Protocol):
    @property
    def inputs(self) -> tuple[Any, ...]: ...


_Node = TypeVar("_Node", bound=_HasInputs)


def sort_topologically(outputs: Iterable[_Node]) -> list[_Node]:
    """Return `outputs` and every node that they depend on, once each and after its inputs."""
    visited: dict[_Node, None] = {}
    stack = [(output, False) for output in outputs][::-1]
    while stack:
        node, is_expanded = stack.pop()
        if is_expanded:
            visited[node] = None
        elif node not in visited:
            stack.append((node, True))
            stack.extend((source, False) for source in reversed(node.inputs))
    return list(visited)


def count_references(outputs: Sequence[Expression]) -> Counter[Expression]:
    """Return the number of times that each expression is an input or one of the `outputs`."""
    sources = (source for expression in sort_topologically(outputs) for source in expression.inputs)
    return Counter([*outputs, *sources])


def merge_common_subexpressions(outputs: Sequence[Expression]) -> list[Expression]:
    """Return `outputs` on a graph in which structurally equal expressions are one object.

    Duplicates arise when, for example, two stages of a model read the same column.
    """
    merged: dict[Expression, Expression] = {}
    by_key: dict[tuple[Any, ...], Expression] = {}
    for expression in sort_topologically(outputs):
        inputs = tuple(merged[source] for source in expression.inputs)
        field_values = (getattr(expression, field.name) for field in fields(expression)[1:])
        key = type(expression).__name__, inputs, *map(_to_hashable, field_values)
        if key not in by_key:
            is_unchanged = inputs == expression.inputs
            by_key[key] = expression if is_unchanged else replace(expression, inputs=inputs)
        merged[expression] = by_key[key]
    return [merged[output] for output in outputs]


def _to_hashable(value: Any) -> Hashable:
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, float | int):
        return float(value).hex()  # As a float, NaN would not equal itself.
    return value if isinstance(value, str | tuple) else id(value)
