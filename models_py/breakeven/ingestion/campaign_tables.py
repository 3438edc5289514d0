"""The tables whose columns can suppress people, and how `campaign.yml` names those columns."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from duckdb import DuckDBPyConnection

from breakeven.common.macros import load_macros, quote_identifier
from breakeven.config import Campaign
from breakeven.errors import InputError, suggest_name
from breakeven.features.recipe import LOG_TABLE, PEOPLE_TABLE, JoinSpec, Recipe
from breakeven.ingestion.landing import find_column
from breakeven.ingestion.profiling import FileColumn

ColumnsByTable = dict[str, list[FileColumn]]
AUDIENCE_TABLE = "audience"


@dataclass(frozen=True)
class CampaignTables:
    """The columns of the history, the audience, the log and the `joins`, landed in `session`."""

    session: DuckDBPyConnection
    columns_by_table: ColumnsByTable
    joins: list[JoinSpec]
    _columns_by_name: dict[str, list[FileColumn]] = field(default_factory=dict, init=False)

    @property
    def columns(self) -> list[FileColumn]:
        return list(chain(*self.columns_by_table.values()))

    def get_join(self, source: str) -> JoinSpec | None:
        return next((join for join in self.joins if join.source == source), None)

    def get_key_column(self, source: str) -> FileColumn | None:
        """Return the column by which the table `source` is joined, or else its id column."""
        join = self.get_join(source)
        return next(
            (
                column
                for column in self.columns_by_table[source]
                if (column.name == join.key_column if join else "id" in column.roles)
            ),
            None,
        )

    def get_date_column(self, source: str) -> FileColumn | None:
        """Return the column that dates each row of the log or of a join, if it has one."""
        return next((c for c in self.columns_by_table[source] if "date" in c.roles), None)

    def build_latest_rows(self, source: str) -> str:
        """Return the text rows of `source` as a relation: if point-in-time, each key's latest."""
        columns = self.columns_by_table[source]
        recipe = Recipe.model_construct(
            columns=[column.to_recipe_column() for column in columns if column.kind],
            joins=self.joins,
        )
        return str(load_macros().get_latest_rows(recipe, source, columns[0].file.view))

    def is_people_table(self, source: str) -> bool:
        """Return whether the table `source` has about one row for each of its keys."""
        if source in (PEOPLE_TABLE, AUDIENCE_TABLE, LOG_TABLE):
            return source != LOG_TABLE
        key = self.get_key_column(source)
        assert key
        name = quote_identifier(key.name)
        rows = self.build_latest_rows(source)
        query = f"select count(distinct {name}) > 0.9 * count({name}) from {rows}"
        return bool(self.session.sql(query).fetchall()[0][0])

    @cached_property
    def person_sources(self) -> list[str]:
        """The audience, and the tables of people that are joined straight to the id."""
        joined = [
            join.source
            for join in self.joins
            if join.parent_column == "__id" and self.is_people_table(join.source)
        ]
        return [name for name in (AUDIENCE_TABLE, *joined) if name in self.columns_by_table]

    def find_columns(self, name: str) -> list[FileColumn]:
        """Return the columns that `name`, bare or as `table.column`, refers to.

        The history and the audience count as one table.
        """
        if name not in self._columns_by_name:
            table, _, column_name = name.partition(".")
            people = (PEOPLE_TABLE, AUDIENCE_TABLE)
            sources = people if table.lower() in people else (table.lower(),)
            matches = []
            for source, columns in self.columns_by_table.items():
                names = [name, column_name] if source.lower() in sources else [name]
                spellings = {find_column(text, columns[0].file.header) for text in names}
                matches += [column for column in columns if column.name in spellings]
            self._columns_by_name[name] = matches
        return self._columns_by_name[name]

    def require_columns(self, name: str, key: str, table_noun: str = "file") -> list[FileColumn]:
        """Return `find_columns(name)`, or raise `InputError` about the campaign's `key`."""
        if not (columns := self.find_columns(name)):
            hint = suggest_name(name.rpartition(".")[2], [c.name for c in self.columns])
            problem = f"{key}: no {table_noun} has a column {name!r}."
            raise InputError(problem + (hint or " Remove it."))
        return columns

    def group_columns(self) -> Iterator[list[FileColumn]]:
        """Yield each column alone, but one that the history and the audience share as a pair."""
        groups: dict[tuple[str, str], list[FileColumn]] = {}
        for column in self.columns:
            source = PEOPLE_TABLE if column.file.source == AUDIENCE_TABLE else column.file.source
            groups.setdefault((source, column.name), []).append(column)
        yield from groups.values()

    def format_name(self, column: FileColumn) -> str:
        """Return the name of `column`, with its table's unless that is not needed."""
        qualified_name = f"{column.file.source}.{column.name}"
        is_unique = self.find_columns(column.name) == self.find_columns(qualified_name)
        return column.name if is_unique else qualified_name

    def get_consent_entry(
        self, campaign: Campaign, column: FileColumn
    ) -> tuple[str, dict[str, str]]:
        """Return the name for `column` under `campaign.consent`, and its written actions."""
        names = [name for name in campaign.consent if column in self.find_columns(name)]
        actions = {key: str(action) for n in names for key, action in campaign.consent[n].items()}
        name = f"{column.file.source}.{column.name}"
        # A bare name that another table shares cannot take an answer about this one alone.
        own_names = (n for n in names if self.find_columns(n) == self.find_columns(name))
        return next(own_names, name), actions
