"""Features that depend on the files: the user's own, and category shares in the transactions."""

from collections.abc import Iterator
from datetime import date

import duckdb
from duckdb import DuckDBPyConnection
from sqlglot import exp

from breakeven.common.formatting import MIN_GROUP_SIZE
from breakeven.common.macros import load_macros, quote_identifier, quote_literal
from breakeven.common.vocabulary import normalize_words
from breakeven.errors import InputError, suggest_name
from breakeven.features import expressions
from breakeven.features.candidates import build_column_feature
from breakeven.features.database import define_functions
from breakeven.features.normalization import normalize_text
from breakeven.features.recipe import (
    COUNTED_ROWS_TABLE,
    LOG_TABLE,
    PEOPLE_TABLE,
    FeatureSpec,
    JoinSpec,
    Recipe,
)
from breakeven.ingestion.landing import find_column
from breakeven.ingestion.point_in_time import BOOKKEEPING_ROLE
from breakeven.ingestion.profiling import FileColumn, count_categories, profile_columns
from breakeven.ingestion.roles import OUTCOME_ROLES

MAX_SHARE_COLUMNS = 4
MAX_SHARE_CATEGORIES = 4
MIN_CATEGORY_SHARE = 0.01
# The name of the contact's date in a user's expression.
AS_OF_COLUMN = "as_of_date"
_SAMPLE_ROWS = 200_000


def build_category_share_features(
    session: DuckDBPyConnection, columns: list[FileColumn], cutoff_date: date
) -> Iterator[FeatureSpec]:
    """Yield features for the share of a person's transactions in each frequent category.

    The categories are those of the log's `columns` that have no other role, such as fund and
    channel. They are counted on a sample of people, in the rows before `cutoff_date`.
    """
    candidates = [
        column
        for column in columns
        if not column.is_excluded and {"line", "feature"}.issuperset(column.roles)
    ]
    category_counts = count_categories(session, candidates)
    categorical = [column for column in candidates if len(category_counts.get(column.name, ())) > 1]
    profile_columns(session, [column for column in categorical if not column.kind])
    id_column, date_column = (
        next(column for column in columns if role in column.roles) for role in ("id", "date")
    )
    date_sql = load_macros().cast_column(date_column.to_recipe_column(), Recipe().words)
    sampling_stride = -(-date_column.file.row_count // _SAMPLE_ROWS)
    categorical = [column for column in categorical if column.kind in ("text", "flag")]
    for column in categorical[:MAX_SHARE_COLUMNS]:
        name, id_name = quote_identifier(column.name), quote_identifier(id_column.name)
        rows = f"""
            select {id_name} as id, upper({name}) as cell from {date_column.file.view}
            where hash({id_name}) % {sampling_stride} = 0
                and {date_sql} < {quote_literal(cutoff_date)}::date
        """
        # A column that is constant for each person describes them at the export, not at the gift.
        categories = session.sql(f"""
            with cells as ({rows})
            select cell from cells
            where cell is not null and (
                select avg(differs::int) >= 0.02 from (
                    select min(cell) <> max(cell) as differs from cells
                    group by id having count(cell) > 1
                )
            )
            group by cell
            having count(*) >= greatest(20, {MIN_CATEGORY_SHARE} * (select count(*) from cells))
                and count(distinct id) >= {MIN_GROUP_SIZE}
            order by count(*) desc, cell limit {MAX_SHARE_CATEGORIES}
        """).fetchall()
        # One category has a constant share, and the shares of two are complementary.
        if len(categories) <= 2:
            categories = categories[:-1]
        for (category,) in categories:
            column.assign_role("feature", "text")
            words = normalize_words(f"log {column.name} {category.lower()} share")
            feature_name = words.replace(" ", "_")
            yield build_column_feature(
                feature_name, COUNTED_ROWS_TABLE, "share", column.name, normalize_text(category)
            )


class CustomFeatureCompiler:
    """Compiles each entry of the key `features` against the campaign's tables."""

    def __init__(
        self,
        session: DuckDBPyConnection,
        tables: dict[str, list[FileColumn]],
        joins: list[JoinSpec],
    ) -> None:
        self._session = session
        self._tables = tables
        self._join_sources = [join.source for join in joins]

    def compile_feature(self, name: str, text: str) -> FeatureSpec:
        """Return the feature `name` for the user's SQL `text`, or raise `InputError`."""
        try:
            return self._build_feature(name, text)
        except InputError as error:
            raise InputError(f"features.{name}: {error}") from None
        except duckdb.Error as error:
            cause = str(error).splitlines()[0]
            raise InputError(f"features.{name}: {text!r} cannot be computed. {cause}") from None

    def _build_feature(self, name: str, text: str) -> FeatureSpec:
        tree = expressions.parse_expression(text, is_aggregate=True)
        is_aggregate = bool(tree.find(exp.AggFunc))
        source, columns = self._resolve_columns(
            tree, [LOG_TABLE if is_aggregate else PEOPLE_TABLE, *self._join_sources]
        )
        spellings = {reference: column.name for reference, column in columns.items()}
        expression = expressions.canonicalize_expression(
            text, lambda reference, _: spellings.get(reference, "__as_of"), True
        )
        expression = (
            expressions.parse_expression(f"({expression})", True)
            .transform(_cast_aggregate_to_decimal)
            .sql("duckdb")
        )

        distinct_columns = {column.name: column for column in columns.values()}.values()
        recipe = Recipe(columns=[column.to_recipe_column() for column in distinct_columns])
        define_functions(self._session, recipe)
        typed_query = load_macros().select_typed_columns(
            recipe, source, self._tables[source][0].file.view
        )
        sql = expressions.to_sql(expression, ["__as_of", *spellings.values()], True)
        sample_query = f"select *, current_date as __as_of from ({typed_query}) limit 1000"
        group_by = " group by __as_of" if is_aggregate else ""
        result = self._session.sql(f"select {sql} from ({sample_query}){group_by}")
        result.fetchall()
        sql_type = str(result.types[0])
        expression = _cast_to_feature_type(expression, sql_type)
        aggregate = tree.this if isinstance(tree, exp.Filter) else tree
        is_total = isinstance(aggregate, exp.Count | exp.Sum)
        if is_total:
            expression = f"coalesce({expression}, 0)"
        return FeatureSpec(
            name=name,
            source=COUNTED_ROWS_TABLE if source == LOG_TABLE else source,
            expression=expression
            if is_aggregate or source == PEOPLE_TABLE
            else f"max({expression})",
            otherwise=0 if is_total else None,
            is_text=sql_type == "VARCHAR",
        )

    def _resolve_columns(
        self, tree: exp.Expr, sources: list[str]
    ) -> tuple[str, dict[str, FileColumn]]:
        """Return the first of `sources` that has every column in `tree`, and those columns."""
        references = {column.name for column in tree.find_all(exp.Column)} - {AS_OF_COLUMN}
        for source in filter(self._tables.__contains__, sources):
            column_by_name = {column.name: column for column in self._tables[source]}
            matches = {
                name: column_by_name.get(find_column(name, list(column_by_name)) or "")
                for name in references
            }
            resolved = {name: match for name, match in matches.items() if match}
            if len(resolved) == len(references):
                for column in resolved.values():
                    self._register_column(source, column)
                return source, resolved
        all_names = [column.name for source in sources for column in self._tables.get(source, [])]
        hints = "".join(
            suggest_name(name, all_names) for name in references if not find_column(name, all_names)
        )
        raise InputError(
            f"no one table has all of its columns.{hints} "
            "The log's columns need an aggregate, such as sum or max."
        )

    def _register_column(self, source: str, column: FileColumn) -> None:
        """Check that a feature may read `column` of `source`, and profile it if it is the log's."""
        is_outcome = source == PEOPLE_TABLE and OUTCOME_ROLES.intersection(column.roles)
        # A row's `valid_to` is written after the contacts that see the row.
        if is_outcome or {"valid_to", BOOKKEEPING_ROLE}.intersection(column.roles):
            raise InputError(f"{column.name!r} is the {column.roles[0]}, which is never a feature.")
        audience_names = [other.name for other in self._tables.get("audience", [column])]
        if source == PEOPLE_TABLE and column.name not in audience_names:
            raise InputError(f"the audience has no column {column.name!r}. Add it.")
        if source == LOG_TABLE:
            if column.roles in ([], ["line"]):
                column.kind, column.roles = None, []
                profile_columns(self._session, [column])
            column.assign_role("feature", column.kind)
        if column.problem:
            raise InputError(column.problem.format_message())


def _cast_to_feature_type(expression: str, sql_type: str) -> str:
    """Return `expression`, of `sql_type`, as text or a double. A date becomes its age in days."""
    if sql_type == "VARCHAR":
        return expression
    if sql_type == "BOOLEAN":
        return f"cast(case when {expression} then 1 when not {expression} then 0 end as double)"
    if sql_type == "DATE":
        return f"cast(date_diff('day', {expression}, __as_of) as double)"
    return f"cast({expression} as double)"


def _cast_aggregate_to_decimal(node: exp.Expr) -> exp.Expr:
    """Cast the argument of a sum or an average to decimal, whose total is order-independent."""
    if not isinstance(node, exp.Sum | exp.Avg) or isinstance(node.this, exp.Distinct):
        return node
    return type(node)(this=exp.cast(node.this.copy(), "decimal(38, 9)"))
