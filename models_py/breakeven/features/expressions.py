"""Parse a recipe's SQL expressions, validate them against an allowlist, and make them portable."""

import re
from collections.abc import Callable, Collection
from functools import cache
from typing import Any

import sqlglot
from sqlglot import exp

from breakeven.errors import InputError

MAX_NODES = 5_000

OPERATORS = {
    *(exp.Column, exp.Identifier, exp.Literal, exp.Boolean, exp.Null, exp.Paren, exp.Neg),
    *(exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.DPipe, exp.And, exp.Or, exp.Not),
    *(exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE, exp.NullSafeEQ, exp.NullSafeNEQ),
    *(exp.Is, exp.In, exp.Between, exp.Like, exp.ILike, exp.Case),
    *(exp.DataType, exp.DataTypeParam, exp.Interval, exp.Var),
}
FUNCTIONS = {
    **{"abs": exp.Abs, "sign": exp.Sign, "floor": exp.Floor, "ceil": exp.Ceil, "round": exp.Round},
    **{"sqrt": exp.Sqrt, "exp": exp.Exp, "ln": exp.Ln, "power": exp.Pow, "least": exp.Least},
    **{"greatest": exp.Greatest, "if": exp.If, "coalesce": exp.Coalesce, "nullif": exp.Nullif},
    **{"cast": exp.Cast, "upper": exp.Upper, "lower": exp.Lower, "length": exp.Length},
    **{"trim": exp.Trim, "left": exp.Left, "right": exp.Right, "substring": exp.Substring},
    **{"split_part": exp.SplitPart, "replace": exp.Replace, "concat": exp.Concat},
    **{"strpos": exp.StrPosition, "contains": exp.Contains, "starts_with": exp.StartsWith},
    **{"ends_with": exp.EndsWith, "regexp_matches": exp.RegexpLike, "year": exp.Year},
    **{"month": exp.Month, "day": exp.Day, "extract": exp.Extract, "date_diff": exp.DateDiff},
}
AGGREGATES = {
    *(exp.Count, exp.Sum, exp.Avg, exp.Min, exp.Max),
    *(exp.Star, exp.Distinct, exp.Filter, exp.Where),
}
_CAST_TYPES = {"TEXT", "VARCHAR", "DOUBLE", "FLOAT", "DECIMAL", "INT", "BIGINT", "DATE"}
_COMPARISONS = (exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ, exp.Like, exp.ILike, exp.In)
_TEXT_SEARCHES = (exp.Contains, exp.StartsWith, exp.EndsWith)
# The regular expressions that all engines support: no flags, and no escapes but \d, \s, \w and
# escaped punctuation.
_PORTABLE_REGEX = r"(?:[^\\(]|\((?!\?)|\\[dsw\W])*"
# Rewrites of the operations whose rounding, division or null handling differs between engines.
# `:a` and `:b` are the operands.
_PORTABLE_TEMPLATES: dict[type[exp.Expr], str] = {
    exp.Div: "(:a) / nullif(:b, 0)",
    exp.Mod: "((:a) - sign(:a) * abs(:b) * floor(abs(:a) / nullif(abs(:b), 0)))",
    exp.Round: "(sign(:a) * floor(abs(:a) * power(1e1, :b) + 0.5e0) / power(1e1, :b))",
    exp.Contains: "(strpos(:a, :b) > 0)",
    exp.StartsWith: "(left(:a, length(:b)) = (:b))",
    exp.EndsWith: "(right(:a, length(:b)) = (:b))",
    exp.Upper: "fold(:a)",
    exp.Lower: "fold_lower(:a)",
}


def _describe_disallowed_node(node: Any, is_aggregate: bool) -> str | None:
    """Return the name of `node` for an error message, or None if it is allowed."""
    node_type = type(node)
    if node_type in AGGREGATES and is_aggregate:
        return None
    if node_type not in OPERATORS and node_type not in FUNCTIONS.values():
        name = node.sql_name() if isinstance(node, exp.Func) else node.key
        return (node.name if node_type is exp.Anonymous else name).lower()
    has_disallowed_arguments = {
        exp.Column: lambda: node.table,
        exp.In: lambda: not node.expressions,
        exp.DataType: lambda: node.this.name not in _CAST_TYPES,
        exp.Var: lambda: node.name.upper().removesuffix("S") not in ("DAY", "MONTH", "YEAR"),
        exp.DateDiff: lambda: node.text("unit").upper() != "DAY",
        exp.RegexpLike: lambda: (
            node.args.get("flag")
            or not (
                node.expression.is_string and re.fullmatch(_PORTABLE_REGEX, node.expression.name)
            )
        ),
    }.get(node_type, lambda: False)
    return node.sql("duckdb") if has_disallowed_arguments() else None


def parse_expression(text: str, is_aggregate: bool = False) -> exp.Expr:
    """Return the syntax tree of the expression `text`, which may aggregate if `is_aggregate`.

    Raise `InputError`, with the name of the construct, for anything outside the allowlist.
    """
    try:
        [tree] = sqlglot.parse(text, dialect="duckdb")
    except (sqlglot.errors.SqlglotError, ValueError, RecursionError):
        tree = None
    if tree is None:
        raise InputError(f"{text!r} is neither a column nor one SQL expression.")
    for node in tree.walk():
        if name := _describe_disallowed_node(node, is_aggregate):
            raise InputError(
                f"{name} is not allowed in {text!r}. An expression takes columns, numbers, text, "
                f"operators, case, and the functions {', '.join(sorted(FUNCTIONS))}."
            )
    return tree


def canonicalize_expression(
    text: str, resolve_column: Callable[[str, bool], str], is_aggregate: bool = False
) -> str:
    """Return the user's expression `text` in the canonical form that a recipe stores.

    `resolve_column` receives each column's name and whether it is an operand of a product, a
    quotient or a negation, and returns the name as the file spells it.
    """
    tree = parse_expression(text, is_aggregate)
    for column in tree.find_all(exp.Column):
        name = resolve_column(column.name, isinstance(column.parent, exp.Mul | exp.Div | exp.Neg))
        column.set("this", exp.to_identifier(name, quoted=True))
    # Text comparisons ignore case, so that status = 'paid' also matches an export with 'Paid'.
    for predicate in list(tree.find_all(*_COMPARISONS, *_TEXT_SEARCHES)):
        operands = [predicate.this, *(predicate.expressions or [predicate.expression])]
        if any(map(_is_cased_literal, operands)):
            for operand in operands:
                as_text = operand.copy() if operand.is_string else exp.cast(operand, "text")
                operand.replace(exp.Upper(this=as_text))
    return tree.sql("duckdb", comments=False)


def _is_cased_literal(node: exp.Expr) -> bool:
    return node.is_string and node.name.upper() != node.name.lower()


def list_string_literals(text: str) -> list[str]:
    """Return the string literals in the expression `text`, which must be valid."""
    literals = sqlglot.parse_one(text, dialect="duckdb").find_all(exp.Literal)
    return [literal.name for literal in literals if literal.is_string]


def list_column_references(text: str) -> list[str]:
    """Return the name of each column reference in the expression `text`."""
    return _compile_expression(text, True)[1]


def map_compared_literals(text: str) -> dict[str, list[str]]:
    """Return, for each column of the condition `text`, the literals that it is tested to equal."""
    literals: dict[str, list[str]] = {}
    for comparison in parse_expression(text).find_all(*_COMPARISONS):
        names = [literal.name for literal in comparison.find_all(exp.Literal)]
        for column in comparison.find_all(exp.Column):
            literals.setdefault(column.name, []).extend(names)
    return literals


def list_value_predicates(text: str) -> list[str]:
    """Return each equality, list, pattern or text search in the condition `text`."""
    predicates = parse_expression(text).find_all(*_COMPARISONS, *_TEXT_SEARCHES, exp.RegexpLike)
    return [predicate.sql("duckdb") for predicate in predicates]


def is_value_list(predicate: str) -> bool:
    """Return whether `predicate`, from `list_value_predicates`, is an `in`."""
    return isinstance(parse_expression(predicate), exp.In)


def bind_as_of(sql: str, day_sql: str) -> str:
    """Return the expression `sql`, from `to_sql`, with `day_sql` in place of `__as_of`."""
    if "__as_of" not in sql:
        return sql
    tree, day = (sqlglot.parse_one(text, dialect="duckdb") for text in (sql, day_sql))
    for column in list(tree.find_all(exp.Column)):
        if column.name == "__as_of":
            column.replace(day.copy())
    return tree.sql("duckdb")


def to_sql(text: str, columns: Collection[str], is_aggregate: bool = False) -> str:
    """Return portable SQL for the expression `text`, which may read only `columns`."""
    sql, referenced_columns = _compile_expression(text, is_aggregate)
    if unknown := [name for name in referenced_columns if name not in columns]:
        raise InputError(f"{text!r} reads {unknown[0]!r}, which is not one of its table's columns.")
    return sql


@cache
def _compile_expression(text: str, is_aggregate: bool) -> tuple[str, list[str]]:
    """Return portable SQL for `text`, and the columns that it references."""
    tree: Any = exp.Paren(this=parse_expression(text, is_aggregate))
    referenced_columns = [column.name for column in tree.find_all(exp.Column)]
    for node in reversed(list(tree.dfs())):
        if (portable := _rewrite_node(node)) is not None:
            # A template repeats its operands, so nested rewrites grow exponentially.
            if sum(1 for _ in portable.walk()) > MAX_NODES:
                raise InputError(f"{text!r} is too long an expression. Simplify it.")
            node.replace(portable)
    return tree.sql("duckdb", identify=True, comments=False), referenced_columns


@cache
def _parse_template(template: str) -> exp.Expr:
    return sqlglot.parse_one(re.sub(r":([ab])", r"$\1", template), dialect="duckdb")


def _rewrite_node(node: Any) -> exp.Expr | None:
    """Return a portable equivalent of `node`, or None if it is portable already."""
    if isinstance(node, exp.Least | exp.Greatest):
        values = [node.this, *node.expressions]
        first, *rest = (exp.func("coalesce", value, *values) for value in values)
        return type(node)(this=first, expressions=rest, ignore_nulls=True)
    template = _PORTABLE_TEMPLATES.get(type(node))
    second_operand = node.args.get("decimals") or node.expression
    if isinstance(node, exp.Cast) and node.to.is_type("int", "bigint"):
        rounded = _PORTABLE_TEMPLATES[exp.Round].replace(":a", "cast(:a as double)")
        template = f"cast({rounded} as bigint)"
    if isinstance(node, exp.Div) and second_operand.is_number and second_operand.to_py() != 0:
        return None
    if template is None:
        return None
    operands = {"a": node.this, "b": second_operand or exp.Literal.number(0)}
    return _parse_template(template).transform(
        lambda child: operands[child.name].copy() if isinstance(child, exp.Placeholder) else child
    )
