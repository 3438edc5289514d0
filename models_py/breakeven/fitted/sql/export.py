"""The public functions that build a model's scoring query and render it as text."""

from collections.abc import Iterable, Mapping

from sqlglot import exp
from sqlglot.errors import ErrorLevel, SqlglotError

from breakeven.errors import InputError
from breakeven.fitted.model import Model
from breakeven.fitted.sql import syntax
from breakeven.fitted.sql.ctes import TABLE_ALIAS_PREFIX, CteChain
from breakeven.fitted.sql.minification import minify_sql
from breakeven.fitted.sql.syntax import Sql
from breakeven.fitted.sql.translation import translate_model

# This length is reserved for the statement around the query, such as dbt's `create table`.
RESERVED_LENGTH = 2_000
# Postgres JIT-compiles a whole query as one function, which is slow for a large model.
_HEADER_COMMENTS = {"postgres": "With a large model, first run: set jit = off"}

SourceRelation = str | exp.Table | exp.Query
CarriedColumns = Iterable[str] | Mapping[str, Sql]


def select(
    model: Model,
    table: SourceRelation,
    dialect: str = "duckdb",
    *,
    carry: CarriedColumns = (),
    columns: Mapping[str, Sql] | None = None,
) -> str:
    """Return the text of one SELECT statement that scores a table.

    Parameters
    ----------
    model : Model
        The fitted model.
    table : str, sqlglot.exp.Table or sqlglot.exp.Query
        The rows to score. A string is a table's name in the syntax of `dialect`.
    dialect : {"duckdb", "postgres", "spark", "snowflake", "bigquery"}, default="duckdb"
        The engine that will run the query.
    carry : iterable of str, or mapping of str to SQLGlot expression, default=()
        The columns to pass through, by name or as expressions over `table`. Row order is
        unspecified, so include an id.
    columns : mapping of str to SQLGlot expression, optional
        Expressions over `table` for any of the model's input columns. The others are read by their
        exact names.

    Returns
    -------
    str
        A query that selects the carried columns and then each output.

    Raises
    ------
    InputError
        In the cases that `query` and `render` list.
    """
    return render(query(model, table, dialect, carry=carry, columns=columns), dialect)


def query(
    model: Model,
    table: SourceRelation,
    dialect: str = "duckdb",
    *,
    carry: CarriedColumns = (),
    columns: Mapping[str, Sql] | None = None,
) -> exp.Select:
    """Build the SQLGlot syntax tree of the query that scores a table.

    Parameters
    ----------
    model, table, dialect, carry, columns
        As for `select`. SQLGlot arguments are copied, and not modified.

    Returns
    -------
    sqlglot.exp.Select
        A query, valid only for `dialect`, that selects the carried columns and then each output.
        Row order is unspecified.

    Raises
    ------
    InputError
        If `dialect` is unknown, the model contains a `Foreign` expression, a table or column name
        is invalid in `dialect`, or the model exceeds the column limit of Postgres.
    """
    syntax.check_dialect(dialect)
    model.check_serializable("exported as SQL")
    columns = columns or {}
    if not isinstance(carry, Mapping):
        carry = {name: syntax.quote_column(name) for name in carry}
    syntax.check_names([*carry, *model.outputs], dialect)
    syntax.check_names([name for name in model.columns if name not in columns], dialect)
    ctes = CteChain(dialect)
    carried = {name: ctes.add_source_value(sql.copy()) for name, sql in carry.items()}
    source = _build_source(table, dialect)
    return ctes.build_query(source, carried | translate_model(model, ctes, columns))


def render(tree: Sql, dialect: str) -> str:
    """Render a SQLGlot syntax tree as SQL text.

    Parameters
    ----------
    tree : SQLGlot expression
        The syntax tree, as from `query`.
    dialect : {"duckdb", "postgres", "spark", "snowflake", "bigquery"}
        The dialect for which `tree` was built.

    Returns
    -------
    str
        Indented text, or minified text if only that is within the dialect's length limit.

    Raises
    ------
    InputError
        If the minified text also exceeds the limit.
    """
    text = tree.sql(dialect, pretty=True, max_text_width=200, unsupported_level=ErrorLevel.RAISE)
    if dialect not in syntax.STATEMENT_LIMITS:
        return f"-- {_HEADER_COMMENTS[dialect]}\n{text}" if dialect in _HEADER_COMMENTS else text
    limit, unit = syntax.STATEMENT_LIMITS[dialect]

    def measure_length(text: str) -> int:
        return len(text.encode() if unit == "bytes" else text)

    if measure_length(text) + RESERVED_LENGTH > limit:
        text = minify_sql(tree, dialect)
    length = measure_length(text)
    if length + RESERVED_LENGTH > limit:
        raise InputError(
            f"The SQL takes {length:,} {unit} at its most compact, and the limit for {dialect} is "
            f"{limit:,}, less {RESERVED_LENGTH:,} for the statement around it. Score a file with "
            "`breakeven score` instead, or fit a smaller model: `exclude` any column of many "
            "levels, or choose `models: [two_stage]`."
        )
    return text


def _build_source(table: SourceRelation, dialect: str) -> Sql:
    if isinstance(table, exp.Query):
        return table.subquery(f"{TABLE_ALIAS_PREFIX}source")
    return table.copy() if isinstance(table, exp.Table) else parse_table(table, dialect)


def parse_table(name: str, dialect: str) -> exp.Table:
    """Parse `name`, which may be qualified or quoted, as a table's name in `dialect`."""
    try:
        return exp.maybe_parse(name, into=exp.Table, dialect=dialect)
    except SqlglotError as error:
        example = syntax.quote_column("spring list").sql(dialect)
        raise InputError(
            f"{name!r} is not a table's name in {dialect}. "
            f"Write it as you would in SQL, such as crm.donors or {example}."
        ) from error
