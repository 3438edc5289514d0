"""Resolve the column `merged_into` to the surviving id of each merged record."""

from contextlib import ExitStack

import polars as pl
from duckdb import DuckDBPyConnection

from breakeven.common.formatting import quote_cell
from breakeven.common.macros import quote_identifier
from breakeven.config import Campaign
from breakeven.errors import InputError
from breakeven.features.database import open_sandbox_database
from breakeven.features.recipe import Recipe
from breakeven.ingestion.campaign_tables import CampaignTables
from breakeven.ingestion.landing import InputFile, find_column
from breakeven.ingestion.person_tables import map_id_columns
from breakeven.ingestion.profiling import FileColumn

MERGED_INTO_ROLE = "merged_into"
# The landed table with the `id` and the final `survivor_id` of each merged record.
MERGES_TABLE = "__merges"
MERGES_SCHEMA = {"id": pl.String, "survivor_id": pl.String}

# A cell names the known id that it equals, or else the only one of which it is another spelling,
# such as 1042.0 for 1042. Any other cell that means "missing" or "no" names no record.
_LINKS_QUERY = """
    with known_ids as (select distinct id from ({known_ids}) where id is not null),
    spellings as (
        select normalize_key(id) as key, min(id) as id from known_ids
        group by key having count(*) = 1
    ),
    links as (
        select distinct
            cells.id,
            coalesce(known_ids.id, spellings.id) as known_id,
            coalesce(known_id, cells.target) as target_id
        from ({cells}) as cells
        left join known_ids on cells.target = known_ids.id
        left join spellings on normalize_key(cells.target) = spellings.key
        where not is_missing(cells.target) and (
            known_id is not null
            or (read_flag(cells.target) = 'no' or read_number(cells.target) = 0) is not true
        )
    )
    select id, target_id, known_id is not null as is_known from links
    where id <> target_id order by all
"""


def read_merges(campaign: Campaign) -> pl.DataFrame:
    """Return the rows of `MERGES_TABLE` from the current files of `campaign`."""
    if not campaign.merged_into:
        return pl.DataFrame(schema=MERGES_SCHEMA)
    tables = {}
    with open_sandbox_database(Recipe()) as (session, directory), ExitStack() as resources:
        for source in map_id_columns(campaign):
            names = campaign.files_by_table[source]
            file = InputFile.from_campaign(campaign, source, names)
            resources.enter_context(file).land_rows(session, directory)
            tables[source] = [FileColumn(file, name) for name in file.header]
        return resolve_merges(campaign, tables, session)


def resolve_merges(
    campaign: Campaign, tables: dict[str, list[FileColumn]], session: DuckDBPyConnection
) -> pl.DataFrame:
    """Return the rows of `MERGES_TABLE`, and give the column `merged_into` of `tables` its role.

    `session` has the landed files and the parsing functions. Raise `InputError` unless each record
    has one survivor.
    """
    if not campaign.merged_into:
        return pl.DataFrame(schema=MERGES_SCHEMA)
    id_columns = {
        source: quote_identifier(id_column)
        for source, name in map_id_columns(campaign).items()
        if source in tables and (id_column := find_column(name, tables[source][0].file.header))
    }
    person_tables = CampaignTables(session, {name: tables[name] for name in id_columns}, [])
    columns = person_tables.require_columns(
        campaign.merged_into, "merged_into", "table with the person's id"
    )
    for column in columns:
        column.assign_role(MERGED_INTO_ROLE, "text")
    query = _LINKS_QUERY.format(
        known_ids=" union all ".join(
            f"select {name} as id from {tables[source][0].file.view}"
            for source, name in id_columns.items()
        ),
        cells=" union all ".join(
            f"select {id_columns[column.file.source]} as id, "
            f"{quote_identifier(column.name)} as target from {column.file.view}"
            for column in columns
        ),
    )
    links, location = session.sql(query).pl(), columns[0].location
    _check_links(links, location)
    survivors = _follow_chains(dict(links["id", "target_id"].iter_rows()), location)
    return pl.DataFrame([list(survivors), list(survivors.values())], MERGES_SCHEMA, orient="col")


def _check_links(links: pl.DataFrame, location: str) -> None:
    """Raise `InputError` if no target in `links` is a known id, or an id has two targets."""
    if links.height and not links["is_known"].any():
        raise InputError(
            f"merged_into: {location} holds no id of any file. It has values such as "
            f"{quote_cell(links['target_id'][0])}. Name the column of surviving ids."
        )
    if (conflicts := links.filter(pl.col("id").is_duplicated())).height:
        first_target, second_target = map(quote_cell, conflicts["target_id"][:2])
        raise InputError(
            f"merged_into: {location} merges {quote_cell(conflicts['id'][0])} into both "
            f"{first_target} and {second_target}. Keep one."
        )


def _follow_chains(targets: dict[str, str], location: str) -> dict[str, str]:
    """Return the last id in the chain from each key of `targets`; raise `InputError` on a cycle."""
    survivors: dict[str, str] = {}
    for start_id in targets:
        chain: dict[str, None] = {}
        current_id = start_id
        while current_id in targets and current_id not in survivors:
            if current_id in chain:
                raise InputError(
                    f"merged_into: {location} merges {quote_cell(current_id)} into "
                    f"{quote_cell(targets[current_id])}, which leads back to it. "
                    "Leave the cell of the surviving record blank."
                )
            chain[current_id] = None
            current_id = targets[current_id]
        survivors |= dict.fromkeys(chain, survivors.get(current_id, current_id))
    return survivors
