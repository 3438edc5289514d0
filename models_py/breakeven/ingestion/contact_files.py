"""Take the campaign code of a file of contacts from the file's name."""

from collections.abc import Iterable
from pathlib import PurePath

from duckdb import DuckDBPyConnection

from breakeven.common.macros import quote_identifier
from breakeven.common.vocabulary import normalize_words
from breakeven.config import Campaign
from breakeven.errors import InputError
from breakeven.features.database import open_sandbox_database
from breakeven.features.recipe import Recipe
from breakeven.ingestion.landing import InputFile, find_column


def match_codes(file_name: str, codes: Iterable[str]) -> list[str]:
    """Return the longest of `codes` that are whole tokens of the sheet or name in `file_name`.

    Letter case and separators are ignored, so `mailed-xmas-25.csv` has the code `XMAS25`.
    """
    codes_by_key = {normalize_words(code).replace(" ", ""): code for code in codes}
    path, _, sheet = file_name.partition("#")
    for name in (sheet, PurePath(path).name):
        tokens = normalize_words(name).split()
        runs = {
            "".join(tokens[start:end]) for end in range(len(tokens) + 1) for start in range(end)
        }
        if keys := runs & codes_by_key.keys():
            max_length = max(map(len, keys))
            return sorted(codes_by_key[key] for key in keys if len(key) == max_length)
    return []


def list_codes(session: DuckDBPyConnection, calendar: InputFile, column: str) -> list[str]:
    """Return the distinct cells in `column` of the landed `calendar`."""
    name = quote_identifier(column)
    query = f"select distinct {name} from {calendar.view} where {name} is not null order by 1"
    return [code for (code,) in session.execute(query).fetchall()]


def add_campaign_codes(file: InputFile, campaign: Campaign) -> None:
    """Give each of the contacts' files that lacks `contacts.campaign` the code in its name.

    `file` is the open table of contacts. The codes are those of the calendar of `campaign`; with
    no calendar that has the column, `file` is left as it is.
    """
    contacts = campaign.contacts
    if not (contacts and contacts.campaign and contacts.calendar):
        return
    if not (file_names := file.list_files_without(contacts.campaign)):
        return
    with (
        InputFile.from_campaign(campaign, "calendar", contacts.calendar) as table,
        open_sandbox_database(Recipe()) as (session, directory),
    ):
        if not (column := find_column(contacts.campaign, table.header)):
            return
        table.land_rows(session, directory)
        codes = list_codes(session, table, column)
    code_by_file = {}
    for name in file_names:
        matches = match_codes(name, codes)
        if len(matches) != 1:
            found = f"both {matches[0]!r} and {matches[1]!r}" if matches else "no code"
            raise InputError(
                f"{name} has no column {contacts.campaign!r}, and its name has {found} of "
                f"{contacts.calendar}. Put exactly one of the calendar's codes in its name, or "
                "add the column."
            )
        code_by_file[name] = matches[0]
    file.add_constant_column(contacts.campaign, code_by_file)
