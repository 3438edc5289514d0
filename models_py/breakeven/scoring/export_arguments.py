"""Parse the tables and the date of `breakeven export`, which may be calls of dbt's functions."""

import ast
import re
from collections.abc import Mapping
from datetime import date

from sqlglot import exp

from breakeven.errors import InputError
from breakeven.fitted.sql import parse_table
from breakeven.fitted.sql.dbt import format_call, make_placeholder
from breakeven.scoring.saved_model import build_date_sql

# The numbers of arguments that each function takes.
_TABLE_FUNCTIONS = {"ref": (1, 2), "source": (2,)}
_DATE_FUNCTIONS = {"var": (1,)}
_TABLE_FORMS = "ref('model'), ref('package', 'model') or source('name', 'table')"
_DBT_CALL_PATTERN = re.compile(r"\s*(\{|(ref|source|var)\s*\()", re.IGNORECASE)
# These Jinja filters keep the value of a var inside a SQL string literal.
_LITERAL_FILTERS = r""" | string | replace("'", "") | replace("\\", "")"""


def _parse_call(text: str, functions: Mapping[str, tuple[int, ...]]) -> str | None:
    """Return `text` as a Jinja expression if it calls one of `functions` with names, or None."""
    try:
        call = ast.parse(
            re.sub(r"(?s)^\{\{(.*)\}\}$", r"\1", text.strip()).strip(), mode="eval"
        ).body
    except (SyntaxError, ValueError):
        return None
    if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name)) or call.keywords:
        return None
    values = [node.value if isinstance(node, ast.Constant) else None for node in call.args]
    names = [value for value in values if isinstance(value, str) and value.strip()]
    is_valid = names == values and len(names) in functions.get(call.func.id, ())
    return format_call(call.func.id, names) if is_valid else None


class ExportArgumentParser:
    """Parses arguments for a query in `dialect`, which is a dbt model if `as_dbt`.

    A call of dbt's functions becomes a placeholder, and `jinja` maps each to its expression.
    """

    def __init__(self, dialect: str, as_dbt: bool) -> None:
        self._dialect, self._as_dbt = dialect, as_dbt
        self.jinja: dict[str, str] = {}

    def _add_placeholder(self, text: str, expression: str) -> str:
        if not self._as_dbt:
            raise InputError(f"{text} works only in a dbt model. Add --dbt.")
        placeholder = make_placeholder()
        self.jinja[placeholder] = expression
        return placeholder

    def parse_table(self, text: str) -> exp.Table:
        """Return the table that `text` names. In a dbt model, a name with no schema is a `ref`."""
        if not (call := _parse_call(text, _TABLE_FUNCTIONS)):
            table = None if _DBT_CALL_PATTERN.match(text) else parse_table(text, self._dialect)
            if table is None or (self._as_dbt and not (table.name and table.name.strip())):
                raise InputError(
                    f"{text!r} names no table. Write a name or, with --dbt, {_TABLE_FORMS}."
                )
            if table.db or not self._as_dbt:
                return table
            call = format_call("ref", [table.name])
        return exp.Table(this=exp.to_identifier(self._add_placeholder(text, call)))

    def parse_date(self, text: str) -> str:
        """Return DuckDB SQL for `text`: an ISO date, `current_date`, or a call of `var`."""
        if text.strip().lower() == "current_date":
            return "current_date"
        if call := _parse_call(text, _DATE_FUNCTIONS):
            return build_date_sql(self._add_placeholder(text, call + _LITERAL_FILTERS))
        try:
            return build_date_sql(date.fromisoformat(text))
        except ValueError:
            raise InputError(
                f"--as-of {text!r} is no date. Write YYYY-MM-DD, current_date or, with --dbt, "
                "var('name')."
            ) from None
