"""Export a saved model as one SQL query that computes scores from raw tables on any engine."""

from typing import Any

import sqlglot
from sqlglot import exp

from breakeven.common.macros import load_macros, quote_identifier
from breakeven.features.normalization import SQL_FUNCTION_BUILDERS, build_uppercase_sql
from breakeven.features.recipe import LOG_TABLE, PEOPLE_TABLE, Recipe
from breakeven.fitted.sql import query, syntax
from breakeven.scoring.saved_model import CARRIED_COLUMNS, SavedModel

# The characters that are trimmed from both ends of a cell when a file is read.
UNICODE_WHITESPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)
# The nodes under which a string literal can be a user's text, rather than a date or a pattern.
_TEXT_LITERAL_PARENTS = (exp.Predicate, exp.Anonymous, exp.If)
# BigQuery has no SPLIT_PART. A negative index counts from the end.
_BIGQUERY_SPLIT_PART = """
    if(@this is null, null, coalesce(if(
        @part_index < 0,
        array_reverse(split(@this, @delimiter))[safe_ordinal(abs(@part_index))],
        split(@this, @delimiter)[safe_ordinal(@part_index)]
    ), ''))
"""
# Postgres casts `money` to a double only through `numeric`, which would round a double.
_POSTGRES_NUMBER_CAST = """
    case
        when pg_typeof(@this) = cast('money' as regtype) then cast(cast(@this as numeric) as float8)
        else cast(cast(@this as text) as float8)
    end
"""

# These engines have no Unicode classes. The ranges hold the letters beyond ASCII, and few symbols.
_DIALECTS_WITHOUT_CLASSES = ("postgres", "snowflake")
_LETTER_RANGES = "0-9A-Za-z\xc0-\u1fff\u3040-\ud7a3"
# The Latin, Greek and Cyrillic letters beyond ASCII, whose case Postgres ignores in the C locale.
_CASED_LETTERS = "".join(
    map(chr, (*range(0xC0, 0x180), *range(0x386, 0x3AC), *range(0x400, 0x430)))
)


def _translate_regexp_replace(node: exp.RegexpReplace, dialect: str) -> None:
    """Rewrite for `dialect` a `regexp_replace` of the macros, which replaces every match."""
    if dialect in _DIALECTS_WITHOUT_CLASSES:
        pattern = node.expression.name.replace(r"\pL\pN", _LETTER_RANGES)
        node.set("expression", exp.Literal.string(pattern))
    if dialect == "spark":
        node.set("replacement", exp.Literal.string(node.text("replacement").replace("\\", "$")))
    if dialect not in ("duckdb", "postgres"):
        node.set("modifiers", None)


def _replace_with_template(node: exp.Expr, template: str, dialect: str) -> None:
    """Replace `node` by `template`, SQL in `dialect` where `@name` is that argument of `node`."""
    tree = sqlglot.parse_one(template.replace("@", "__argument_"), dialect=dialect)
    for column in list(tree.find_all(exp.Column)):
        column.replace(node.args[column.name.removeprefix("__argument_")].copy())
    node.replace(tree)


def _transpile_query(sql: str, letters: str, dialect: str) -> Any:
    """Return a syntax tree in `dialect` for DuckDB's `sql`, normalizing text for `letters`."""
    tree: Any = sqlglot.parse_one(sql, dialect="duckdb")
    for node in reversed(list(tree.dfs())):
        node.comments = None
        name = node.name.lower() if isinstance(node, exp.Anonymous) else None
        if isinstance(node, exp.Identifier):
            node.set("quoted", True)
        elif (
            isinstance(node, exp.Literal)
            and node.is_string
            and isinstance(node.parent, _TEXT_LITERAL_PARENTS)
        ):
            node.replace(syntax.build_string_literal(node.name, dialect))
        elif name in SQL_FUNCTION_BUILDERS:
            node.replace(SQL_FUNCTION_BUILDERS[name](node.expressions[0], letters, dialect))
        elif name == "trim_space":
            node.replace(
                exp.Trim(
                    this=node.expressions[0],
                    expression=syntax.build_string_literal(UNICODE_WHITESPACE, dialect),
                )
            )
        elif (
            isinstance(node, exp.Upper) and isinstance(node.parent, exp.In) and dialect != "duckdb"
        ):
            # This is the macro `is_in_list`. An engine's UPPER depends on its locale.
            words = [word.name for word in node.parent.expressions]
            node.replace(build_uppercase_sql(node.this, words))
        elif isinstance(node, exp.Upper) and dialect == "postgres":
            node.set("this", build_uppercase_sql(node.this, [_CASED_LETTERS]))
        elif isinstance(node, exp.RegexpReplace):
            _translate_regexp_replace(node, dialect)
        elif isinstance(node, exp.SplitPart) and dialect == "bigquery":
            _replace_with_template(node, _BIGQUERY_SPLIT_PART, dialect)
        elif isinstance(node, exp.RegexpLike) and dialect == "snowflake":
            # Snowflake's REGEXP_LIKE matches only the whole text.
            match_position = exp.Anonymous(
                this="REGEXP_INSTR", expressions=[node.this, node.expression]
            )
            node.replace(exp.paren(match_position > 0))
    return tree


def _build_typed_query(recipe: Recipe, source: str) -> str:
    """Return DuckDB SQL that parses the columns of `source`, from a placeholder for its table."""
    select_list = [
        f"{load_macros().cast_database_column(column, recipe.words)} "
        f"as {quote_identifier(column.name)}"
        for column in recipe.get_columns(source)
    ]
    if source in (PEOPLE_TABLE, LOG_TABLE):
        select_list.append("0 as __row")
    if source == PEOPLE_TABLE and not recipe.find_role_column("id"):
        select_list.append("row_number() over (order by 1) as __number")
    # Without the alias, BigQuery reads a column that has its table's name as the whole row.
    return f"select {', '.join(select_list)} from __table_{source} as __given"


def _rewrite_number_casts(typed_query: exp.Select) -> None:
    """Make each cast of a column to a double in `typed_query` also accept Postgres's `money`."""
    for cast in list(typed_query.find_all(exp.Cast)):
        if isinstance(cast.this, exp.Column) and cast.is_type("double"):
            _replace_with_template(cast, _POSTGRES_NUMBER_CAST, "postgres")


def build_scoring_query(
    saved: SavedModel, tables: dict[str, exp.Table], dialect: str, as_of: str | None
) -> exp.Select:
    """Return the query in `dialect` that scores `tables` with `saved` at `as_of`, a date in SQL.

    `tables` maps each source of the recipe to a table of the engine. The query computes the
    features with the same macros as a run, then the model's outputs, and then the priced scores.
    """
    # An engine may reject or truncate a feature's name.
    saved = saved.rename_features(
        {feature.name: f"__input_{index}" for index, feature in enumerate(saved.recipe.features)}
    )
    recipe, typed_queries = saved.recipe, {}
    for source in tables:
        syntax.check_names([column.name for column in recipe.get_columns(source)], dialect)
        typed_queries[source] = _build_typed_query(recipe, source)
    inputs = _transpile_query(saved.build_inputs_sql(typed_queries, as_of), saved.letters, dialect)
    for placeholder in list(inputs.find_all(exp.Table)):
        if placeholder.name.startswith("__table_"):
            if dialect == "postgres":
                _rewrite_number_casts(placeholder.parent_select)
            table = tables[placeholder.name.removeprefix("__table_")].copy()
            table.set("alias", placeholder.args["alias"])
            placeholder.replace(table)

    predictions = query(saved.model, inputs, dialect, carry=CARRIED_COLUMNS)
    scores = _transpile_query(saved.build_scores_sql("__predictions"), saved.letters, dialect)
    with_clause = predictions.args.pop("with_")
    alias = exp.TableAlias(this=exp.to_identifier("__predictions", quoted=True))
    with_clause.append("expressions", exp.CTE(this=predictions, alias=alias))
    scores.set("with_", with_clause)
    return scores
