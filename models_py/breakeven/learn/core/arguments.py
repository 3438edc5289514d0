"""Validation of an estimator's parameters. Each error names the parameter and its value."""

import math
from collections.abc import Callable, Sequence
from numbers import Integral, Real
from typing import Any

from breakeven.errors import HyperparameterError


def check_integer(name: str, value: Any, minimum: int = 1) -> int:
    """Return parameter `name`'s `value` as an int; raise unless it is an integer >= `minimum`."""
    if not isinstance(value, Integral) or int(value) < minimum:
        raise HyperparameterError(
            f"{name} must be a whole number of at least {minimum}, not {value!r}."
        )
    return int(value)


def check_number(name: str, value: Any, requirement: str, is_valid: Callable[[Any], bool]) -> None:
    """Raise unless parameter `name`'s `value` is a real number that satisfies `is_valid`.

    `requirement` describes the valid values in the error message.
    """
    if not (isinstance(value, Real) and is_valid(value)):
        raise HyperparameterError(f"{name} must be {requirement}, not {value!r}.")


def check_choice(name: str, value: Any, choices: Sequence[object]) -> None:
    """Raise unless parameter `name`'s `value` is one of `choices`."""
    if value not in choices:
        raise HyperparameterError(
            f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}."
        )


def to_row_count(name: str, value: Any, row_count: int) -> int:
    """Return parameter `name`'s `value` as a number of rows.

    An integer is returned unchanged. A fraction is multiplied by `row_count` and rounded up.
    """
    if isinstance(value, Integral) and int(value) >= 1:
        return int(value)
    if isinstance(value, Real) and 0 < float(value) <= 1:
        return max(1, math.ceil(round(float(value) * row_count, 6)))
    raise HyperparameterError(
        f"{name} must be a whole number of rows from 1, or a share above 0 and up to 1, "
        f"not {value!r}."
    )
