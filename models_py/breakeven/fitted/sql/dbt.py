"""Rendering of a query as a model for the user's own dbt project."""

import json
import re
from collections.abc import Collection, Mapping
from uuid import uuid4

from sqlglot import exp

from breakeven.fitted.sql.export import render


def dbt_model(
    tree: exp.Query,
    dialect: str,
    refs: Collection[str] = (),
    jinja: Mapping[str, str] | None = None,
) -> str:
    """Render a query as the text of a dbt model that is materialized as a table.

    Parameters
    ----------
    tree : sqlglot.exp.Query
        The query, as from `query`. It is not modified.
    dialect : {"duckdb", "postgres", "spark", "snowflake", "bigquery"}
        The dialect for which `tree` was built.
    refs : collection of str, default=()
        The unqualified table names to read through dbt's `ref`. Other tables are left unchanged.
    jinja : mapping of str to str, optional
        For each placeholder in `tree`, from `make_placeholder`, the Jinja expression to put there.

    Returns
    -------
    str
        SQL with Jinja, in which braces in names and categories are escaped.

    Raises
    ------
    InputError
        If the text exceeds the dialect's length limit.
    """
    tree = tree.copy()
    placeholders = {name: make_placeholder() for name in refs}
    for table in list(tree.find_all(exp.Table)):
        if table.name in placeholders and not table.db:
            table.set("alias", table.args.get("alias") or exp.TableAlias(this=table.this))
            table.set("this", exp.to_identifier(placeholders[table.name]))
    # Jinja would evaluate braces in the user's text, and normalize a carriage return.
    text = re.sub(r"[{\r]", lambda match: _to_jinja(json.dumps(match[0])), render(tree, dialect))
    calls = {placeholder: format_call("ref", [name]) for name, placeholder in placeholders.items()}
    for placeholder, expression in (calls | dict(jinja or {})).items():
        text = text.replace(placeholder, _to_jinja(expression))
    # Postgres would spend longer on JIT compilation of so many expressions than on running them.
    hook = ', pre_hook="set local jit = off"' if dialect == "postgres" else ""
    config = _to_jinja(f'config(materialized="table"{hook})')
    return f"{config}\n\n{text}\n"


def make_placeholder() -> str:
    """Return a random identifier, which cannot occur in the user's names or categories."""
    return f"ref_{uuid4().hex}"


def format_call(function: str, arguments: list[str]) -> str:
    """Return the Jinja expression that calls `function` with the strings `arguments`."""
    literals = (json.dumps(argument, ensure_ascii=False) for argument in arguments)
    return f"{function}({', '.join(literals)})"


def _to_jinja(expression: str) -> str:
    return "{{ " + expression + " }}"
