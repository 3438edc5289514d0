"""A profiled file, and heuristics on its columns' names and cells."""

import re
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any, Self

from duckdb import DuckDBPyConnection

from breakeven.common.macros import quote_identifier
from breakeven.common.vocabulary import matches_keyword, normalize_words
from breakeven.ingestion.landing import InputFile, find_column, normalize_column_name
from breakeven.ingestion.point_in_time import is_dbt_snapshot
from breakeven.ingestion.profiling import FORMATS, FileColumn, profile_columns


def has_name_topic(column: FileColumn, *topics: str) -> bool:
    """Return whether the name of `column` has a keyword of any of the `init_` `topics`."""
    return any(matches_keyword(f"init_{topic}", normalize_words(column.name)) for topic in topics)


def find_column_by_topic(columns: list[FileColumn], *topics: str) -> FileColumn | None:
    """Return the first event column among `columns` that matches the earliest of `topics`."""
    candidates = select_event_columns(columns)
    return next((c for topic in topics for c in candidates if has_name_topic(c, topic)), None)


def select_event_columns(columns: list[FileColumn]) -> list[FileColumn]:
    """Return the `columns` about the row's own event, unlike `Last Gift Date` or `Birth Date`."""
    return [c for c in columns if not has_name_topic(c, "earlier", "personal_date")]


def is_id(column: FileColumn) -> bool:
    """Return whether `column` is named as an id, or only for a kind of person, as `Donor` is."""
    is_bare = " " not in normalize_words(column.name) and has_name_topic(
        column, "person", "account"
    )
    is_bare &= not has_name_topic(column, "name", "amount", "sent")
    return is_bare or has_name_topic(column, "id") or matches_keyword("id", column.name)


def is_email(column: FileColumn) -> bool:
    """Return whether most of the frequent cells of `column` are e-mail addresses."""
    frequent_cells = column.statistics.frequent_cells
    return 2 * sum(bool(re.fullmatch(r"\S+@\S+\.\S+", cell)) for cell in frequent_cells) > len(
        frequent_cells
    )


def is_unique(column: FileColumn) -> bool:
    """Return whether no cell of `column` is repeated."""
    return bool(column.statistics.distinct_cells == column.statistics.non_null_rows)


def get_date_range(column: FileColumn) -> list[date]:
    """Return the first and last dates of `column`, or `[]` unless nearly every cell is a date."""
    statistics = column.statistics
    date_format = min(FORMATS["date"], key=statistics.failure_counts.get)
    is_date = column.kind == "date" or (
        column.kind == "text"
        and statistics.failure_counts[date_format] < 0.01 * statistics.distinct_numeric_cells
    )
    return [day for day in statistics.date_range[date_format] if day and is_date]


@dataclass(frozen=True, eq=False)
class ProfiledTable:
    """A landed file, with its path as the campaign spells it, and its non-empty columns."""

    path: str
    file: InputFile
    columns: list[FileColumn]
    session: DuckDBPyConnection

    @classmethod
    def from_file(
        cls, path: str, file: InputFile, names: list[str], session: DuckDBPyConnection
    ) -> Self:
        """Profile the columns `names` of the landed `file`, and return them as a table."""
        columns = [FileColumn(file, name) for name in names]
        profile_columns(session, columns)
        return cls(path, file, [column for column in columns if column.present_rows], session)

    @property
    def row_count(self) -> int:
        return self.file.row_count

    @property
    def is_snapshot(self) -> bool:
        return is_dbt_snapshot(self.file.header)

    def get_column(self, name: str) -> FileColumn | None:
        """Return the column that matches `name`, or None."""
        return self._by_name.get(find_column(name, list(self._by_name)) or "")

    @cached_property
    def _by_name(self) -> dict[str, FileColumn]:
        return {column.name: column for column in self.columns}

    @cached_property
    def dates(self) -> list[FileColumn]:
        return [column for column in self.columns if get_date_range(column)]

    @cached_property
    def numbers(self) -> list[FileColumn]:
        candidates = [c for c in self.columns if not (has_name_topic(c, "id") or get_date_range(c))]
        return [
            c
            for c in candidates
            if c.kind == "number" or c.statistics.number_rows > 0.98 * c.present_rows
        ]

    @cached_property
    def id(self) -> FileColumn | None:
        """The column that identifies each row, if there is one."""
        unique = [
            c
            for c in self.columns
            if c.statistics.distinct_cells == self.row_count and not get_date_range(c)
        ]
        ids = sorted(filter(is_id, unique), key=lambda c: not has_name_topic(c, "person"))
        first = [c for c in unique if c is self.columns[0] and c.kind == "text"]
        return next(iter([*ids, *filter(is_email, unique), *first]), None)


def group_by_header(tables: list[ProfiledTable]) -> list[list[ProfiledTable]]:
    """Return `tables` in groups that have the same columns."""
    groups: dict[frozenset[str], list[ProfiledTable]] = {}
    for table in tables:
        groups.setdefault(frozenset(map(normalize_column_name, table.file.header)), []).append(
            table
        )
    return list(groups.values())


def build_cells_query(tables: list[ProfiledTable], **columns: FileColumn) -> str:
    """Return a subquery of `columns` in all of `tables`, each aliased to its keyword."""

    def build_file_query(file: InputFile) -> str:
        spellings = {key: find_column(c.name, file.header) or c.name for key, c in columns.items()}
        names = ", ".join(f"{quote_identifier(name)} as {key}" for key, name in spellings.items())
        return f"select {names} from {file.view}"

    return f"({' union all '.join(build_file_query(table.file) for table in tables)})"


def query_scalar(tables: list[ProfiledTable], query: str) -> Any:
    """Return the single value of `query`, which runs in the session of `tables`."""
    return tables[0].session.execute(query).fetchall()[0][0]
