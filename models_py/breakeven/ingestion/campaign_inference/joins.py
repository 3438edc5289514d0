"""Infer how the other files join to the people, and which columns to carry onto the list."""

import re
from dataclasses import dataclass
from pathlib import Path
from zipfile import is_zipfile

from breakeven.config.schema import BUILTIN_TABLES, CONTACT_TABLES, DERIVED_TABLES
from breakeven.ingestion.campaign_inference.logs import EMAIL, rank_person_column
from breakeven.ingestion.campaign_inference.tables import (
    ProfiledTable,
    build_cells_query,
    group_by_header,
    has_name_topic,
    is_id,
    is_unique,
    query_scalar,
    select_event_columns,
)
from breakeven.ingestion.landing import find_column, normalize_column_name, resolve_location
from breakeven.ingestion.meaning.consent import LEXICON
from breakeven.ingestion.point_in_time import DBT_BOOKKEEPING_COLUMNS
from breakeven.ingestion.profiling import FileColumn


@dataclass(frozen=True)
class InferredJoin:
    """A join of the column `key` of `table` to the column `to` of the table named `parent`."""

    table: ProfiledTable
    key: FileColumn
    parent: str
    to: FileColumn

    @property
    def date(self) -> FileColumn | None:
        """The column of the date from which a row was known."""
        complete = [c for c in self.table.dates if c.present_rows == self.table.row_count]
        return min(
            select_event_columns(complete),
            key=lambda c: not has_name_topic(c, "sent"),
            default=None,
        )


def select_undated_selections(tables: list[ProfiledTable]) -> list[ProfiledTable]:
    """Return the `tables` that look like the selections of several appeals, with no dates.

    They have the same columns, and list some of the same people. A join to one would tell the
    model who was selected later. A table that may hold consent is never among them.
    """

    def is_selection_group(files: list[ProfiledTable]) -> bool:
        columns = files[0].columns
        if not files[1:] or select_event_columns(files[0].dates):
            return False
        if any(c.is_flag or LEXICON.has_cue(c.name, "exclusion") for f in files for c in f.columns):
            return False
        ids = [build_cells_query([f], id=max(columns, key=rank_person_column)) for f in files]
        query = " union all ".join(f"select distinct id from {subquery}" for subquery in ids)
        has_overlap = query_scalar(files, f"select count(id) > count(distinct id) from ({query})")
        return bool(has_overlap) or not columns[1:]

    return [file for files in filter(is_selection_group, group_by_header(tables)) for file in files]


def find_joins(
    people: ProfiledTable,
    person: FileColumn | None,
    others: list[ProfiledTable],
    has_contacts: bool,
) -> dict[str, InferredJoin]:
    """Return by name a join for each of `others` that shares a key with a joined table.

    The first joined table is `people`, whose id column is `person`.
    """
    selections = select_undated_selections(others)
    joined, pending = {"history": people}, [table for table in others if table not in selections]
    reserved = BUILTIN_TABLES + DERIVED_TABLES + (CONTACT_TABLES if has_contacts else ())
    joins: dict[str, InferredJoin] = {}
    value_joins = [
        join for table in others if person and (join := _find_join_by_values(table, people, person))
    ]
    while candidates := [
        InferredJoin(table, key, parent, to)
        for parent, parent_table in joined.items()
        for table in pending
        for key in table.columns
        if (to := parent_table.get_column(key.name)) and (to is person or has_name_topic(key, "id"))
        if not find_column(key.name, DBT_BOOKKEEPING_COLUMNS)
    ] + [join for join in value_joins if join.table in pending]:
        join = max(
            candidates,
            key=lambda candidate: (
                candidate.to is person,
                is_unique(candidate.key) or is_unique(candidate.to),
            ),
        )
        name = re.sub(r"\W+", "_", _get_table_name(join.table), flags=re.ASCII).lower()
        if not name[:1].isalpha() or name in (*joined, *reserved):
            name = f"{join.table.file.source}_{name}"
        joined[name], joins[name] = join.table, join
        pending.remove(join.table)
    return joins


def _get_table_name(table: ProfiledTable) -> str:
    """Return the name of a database `table`, or else the stem of its file's name."""
    location, name = resolve_location(table.file.name)
    if name and not (isinstance(location, Path) and is_zipfile(location)):
        return name.rpartition(".")[2]
    return Path(table.path).name.split(".")[0]


def _find_join_by_values(
    table: ProfiledTable, people: ProfiledTable, person: FileColumn
) -> InferredJoin | None:
    """Return a join to `table` if its id, under another name, holds the values of `person`."""
    key = table.id
    if table.is_snapshot:  # Its unique column identifies a version, and not a person.
        columns = [c for c in table.columns if not find_column(c.name, DBT_BOOKKEEPING_COLUMNS)]
        key = max(columns, key=lambda c: (rank_person_column(c), is_id(c)))
    if table.get_column(person.name) or not key:
        return None
    if rank_person_column(key) < EMAIL and normalize_column_name(key.name) not in (
        "id",
        "column 1",
    ):
        return None
    query = f"""
        select avg((who in (select id from {build_cells_query([table], id=key)}))::int) > 0.8
        from {build_cells_query([people], who=person)}
    """
    return InferredJoin(table, key, "history", person) if query_scalar([table], query) else None


def find_address_columns(columns: list[FileColumn]) -> list[FileColumn]:
    """Return the names and addresses among `columns`. A state or postcode alone stays a feature."""
    matches = {
        normalize_column_name(c.name): c
        for c in columns
        if has_name_topic(c, "addressee", "place") and not has_name_topic(c, "not_address")
        if not (c.is_flag and c.statistics.distinct_cells <= 2)
    }
    return (
        list(matches.values())
        if any(has_name_topic(c, "addressee") for c in matches.values())
        else []
    )


def find_household_column(columns: list[FileColumn]) -> FileColumn | None:
    """Return the household id among `columns`. One with few values is a type of household."""
    ids = (c for c in columns if has_name_topic(c, "household") and not c.is_flag)
    return next((c for c in ids if is_id(c) and c.statistics.distinct_cells > 12), None)
