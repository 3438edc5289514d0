"""The dbt project's portable macros, loaded without dbt so that every command runs the same SQL."""

from functools import cache
from typing import Any

import jinja2

from breakeven.common.paths import DBT_PROJECT_DIRECTORY


@cache
def load_macros() -> Any:
    """Return an object with an attribute for each Jinja macro under `macros/portable`."""
    paths = sorted((DBT_PROJECT_DIRECTORY / "macros" / "portable").glob("*.sql"))
    return jinja2.Template("\n".join(path.read_text("utf-8") for path in paths)).module


def quote_identifier(name: str) -> str:
    """Return `name` as a double-quoted SQL identifier."""
    return str(load_macros().quote_identifier(name))


def quote_literal(value: object) -> str:
    """Return the text of `value` as a SQL string literal, or `null` if `value` is None."""
    return str(load_macros().quote_literal(value))
