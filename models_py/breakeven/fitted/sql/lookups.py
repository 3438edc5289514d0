"""Translation of lookups to SQL: a CASE for a few categories, and a hash join for many."""

from sqlglot import exp

from breakeven.fitted.expressions import Lookup
from breakeven.fitted.sql import syntax
from breakeven.fitted.sql.ctes import CteChain
from breakeven.fitted.sql.syntax import Sql

MAX_CASE_CATEGORIES = 64
# Snowflake limits the rows of one VALUES clause.
MAX_VALUES_ROWS = 16_000


def build_lookup_case(lookup: Lookup, text: Sql, dialect: str) -> Sql:
    """Return a CASE in `dialect` that applies `lookup` to `text`."""
    branches = [
        (syntax.build_string_literal(category, dialect), syntax.build_double(value, dialect))
        for category, value in zip(lookup.levels, lookup.values, strict=True)
        if value != lookup.unseen
    ]
    unseen = syntax.build_double(lookup.unseen, dialect)
    missing = syntax.build_double(lookup.missing, dialect)
    if_not_null = syntax.build_case(branches, unseen, subject=text.copy())
    return syntax.build_case([(syntax.build_null_test(text), missing)], if_not_null)


def add_lookup_join(lookups: list[Lookup], text: Sql, ctes: CteChain) -> dict[Lookup, Sql]:
    """Add one joined table to `ctes` for `lookups` of the same `text`, and return their values."""
    dialect = ctes.dialect
    value_columns = [f"number_{index}" for index in range(len(lookups))]
    mappings = [dict(zip(lookup.levels, lookup.values, strict=True)) for lookup in lookups]
    rows = [
        exp.Tuple(
            expressions=[syntax.build_string_literal(category, dialect)]
            + [
                syntax.build_float_literal(mapping.get(category, lookup.unseen))
                for mapping, lookup in zip(mappings, lookups, strict=True)
            ]
        )
        for category in dict.fromkeys(category for lookup in lookups for category in lookup.levels)
    ]
    chunks = [
        _build_values_query(rows[start : start + MAX_VALUES_ROWS], value_columns)
        for start in range(0, len(rows), MAX_VALUES_ROWS)
    ]
    query = exp.union(*chunks, distinct=False, copy=False) if len(chunks) > 1 else chunks[0]
    table_name = ctes.add_constant_table(query)
    key = exp.column("level_text", table_name)
    join = exp.Join(this=exp.table_(table_name), side="LEFT", on=text.eq(key))
    references: dict[Lookup, Sql] = {}
    for lookup, value_column in zip(lookups, value_columns, strict=True):
        branches = [
            (syntax.build_null_test(text), syntax.build_double(lookup.missing, dialect)),
            (syntax.build_null_test(key), syntax.build_double(lookup.unseen, dialect)),
        ]
        value = syntax.build_case(branches, exp.column(value_column, table_name))
        references[lookup] = ctes.add_value(value, join)
    return references


def _build_values_query(rows: list[exp.Tuple], value_columns: list[str]) -> exp.Select:
    names = [exp.to_identifier(name) for name in ["level_text", *value_columns]]
    alias = exp.TableAlias(this=exp.to_identifier("listed"), columns=names)
    doubles = [syntax.build_cast(exp.column(name), "number").as_(name) for name in value_columns]
    values = exp.Values(expressions=rows, alias=alias)
    return exp.select(exp.column("level_text"), *doubles).from_(values, copy=False)
