"""Decide which ids to erase, and find them in a campaign's input files and in free text."""

import re
from collections.abc import Iterable

import polars as pl

from breakeven.common.macros import load_macros, quote_identifier
from breakeven.config import Campaign
from breakeven.errors import InputError
from breakeven.features.database import open_sandbox_database
from breakeven.features.recipe import Recipe
from breakeven.ingestion.landing import InputFile, find_column
from breakeven.ingestion.person_tables import map_id_columns

# The text that replaces an id where the surrounding text must stay.
ERASED_ID = "erased"
# In free text a shorter id counts only in single quotes, since it may equal a figure or a word.
MIN_UNQUOTED_ID_LENGTH = 6


def read_input_ids(campaign: Campaign) -> tuple[list[tuple[str, pl.Series]], list[str]]:
    """Return each input file of `campaign` with its distinct ids, and the errors of unread files.

    Suppression files are not read, because they add nobody to a run.
    """
    ids_by_file, errors = [], []
    for source, id_name in map_id_columns(campaign).items():
        for file_name in campaign.files_by_table[source]:
            try:
                ids_by_file.append((file_name, _read_file_ids(campaign, file_name, id_name)))
            except InputError as error:
                errors.append(str(error))
    return ids_by_file, errors


def _read_file_ids(campaign: Campaign, file_name: str, id_name: str) -> pl.Series:
    with (
        InputFile.from_campaign(campaign, "ids", file_name) as file,
        open_sandbox_database(Recipe()) as (session, directory),
    ):
        if not (id_column := find_column(id_name, file.header)):
            raise InputError(f"{file_name} has no column {id_name!r}.")
        file.land_rows(session, directory)
        query = f"select distinct {quote_identifier(id_column)} from {file.view}"
        return session.sql(query).pl().to_series()


def match_ids(
    requested_ids: list[str], known_ids: Iterable[pl.Series], merges: pl.DataFrame
) -> list[str]:
    """Return each of `known_ids` that belongs to a person in `requested_ids`, sorted.

    Ids match as those of a suppression file do. Records that `merges` joins are one person.
    """
    tables = {
        "requested_ids": pl.DataFrame({"id": requested_ids}),
        "stored_ids": pl.concat([merges["id"], merges["survivor_id"], *known_ids]).to_frame("id"),
        "merges": merges,
    }
    is_requested = load_macros().matches_any_entry("known_ids.id", "requested_ids", "known_ids")
    query = f"""
        with known_ids as (select distinct id from stored_ids where id is not null),
        matched_ids as (select id from known_ids where {is_requested}),
        survivors as ({load_macros().replace_merged_ids("matched_ids", ["id"], "merges")}),
        person_ids as (
            from matched_ids union from survivors
            union select id from merges where survivor_id in (from survivors)
        )
        -- The lists' CSV files spell an id with an apostrophe if it would run as a formula.
        select id from known_ids
        where id in (from person_ids)
            or id in (select {load_macros().escape_formula("id")} from person_ids)
        order by id
    """
    with open_sandbox_database(Recipe()) as (session, _):
        for name, table in tables.items():
            session.register(name, table)
        return session.sql(query).pl()["id"].to_list()


def compile_id_pattern(ids: Iterable[str]) -> re.Pattern[str]:
    """Return a pattern that matches any of `ids` where free text names it."""
    alternatives = [
        rf"(?<![\w.@-]){re.escape(person_id)}(?![\w@-]|\.\w)"
        if len(person_id) >= MIN_UNQUOTED_ID_LENGTH
        else f"(?<='){re.escape(person_id)}(?=')"
        for person_id in ids
    ]
    return re.compile("|".join(alternatives))


def map_redacted_texts(texts: Iterable[str | None], id_pattern: re.Pattern[str]) -> dict[str, str]:
    """Return each of `texts` that `id_pattern` matches, with its text after the id is replaced."""
    return {
        text: id_pattern.sub(ERASED_ID, text) for text in texts if text and id_pattern.search(text)
    }


def redact_shared_ids(json_text: str, id_pattern: re.Pattern[str]) -> str:
    """Return the model or record `json_text` without `id_pattern` in its rule for shared ids.

    No other part of those files names a person, and equal text elsewhere is a category or a code.
    """
    return re.sub(
        r'"status":\s*"shared id",\s*"condition":\s*"(?:[^"\\]|\\.)*"',
        lambda rule: id_pattern.sub(ERASED_ID, rule[0]),
        json_text,
    )
