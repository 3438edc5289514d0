"""Load the source profiles in `profiles/`, and match them to a file's header.

A profile is one YAML file that describes the exports of one system. docs/reference/systems.md has
the format.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

import yaml
from pydantic import BeforeValidator, Field

from breakeven.config.parsers import to_list
from breakeven.config.schema import Channel, Names, StatusAction, StrictModel

PROFILE_DIRECTORY = Path(__file__).with_name("profiles")
# In a profile, this separates the spellings of one header.
SPELLING_SEPARATOR = "|"

Channels = Annotated[list[Channel], BeforeValidator(to_list)]


def find_profile_column(spellings: str | None, header: Sequence[str]) -> str | None:
    """Return the column of `header` that has the first of a profile's `spellings`, or None.

    Only letters and digits are compared, so `Close Date` matches `CloseDate` and `close_date`.
    """

    def normalize_name(name: str) -> str:
        return "".join(filter(str.isalnum, name.casefold()))

    columns = {normalize_name(name): name for name in reversed(header)}
    names = map(normalize_name, spellings.split(SPELLING_SEPARATOR) if spellings else ())
    return next((columns[name] for name in names if name in columns), None)


class LogProfile(StrictModel):
    """The keys of `transactions` for an export of payments. A column may be absent from a file."""

    id: str | None = None
    date: str | None = None
    amount: str | None = None
    order: str | None = None
    recipient: str | None = None
    # These three hold only for a campaign whose amount is the column `amount`.
    unit: Literal["whole", "cents"] = "whole"
    refund: str | None = None
    other_amounts: dict[str, Literal["add", "subtract", "ignore"]] = {}
    # With `unit: cents`, the currencies whose amounts are in whole units nevertheless.
    whole_currencies: list[str] = []
    statuses: dict[str, dict[str, StatusAction]] = {}


class ConsentProfile(StrictModel):
    """The action for each value of a column, in a campaign by one of `channels` (default: any)."""

    channels: Channels = []
    values: dict[str, Literal["suppress", "unscored", "allow", "opt_in"]]


class ExportProfile(StrictModel):
    """One kind of export. It matches a file that has every one of `headers`."""

    system: str
    name: str
    headers: Annotated[Names, Field(min_length=2)]
    transactions: LogProfile = LogProfile()
    # Whether the payments are sales of goods, so that `init` asks about the margin.
    is_shop: bool = False
    consent: dict[str, ConsentProfile] = {}
    merged_into: str | None = None
    # The channels by which nobody with a row in the file may be contacted.
    suppresses: Channels = []

    @property
    def label(self) -> str:
        return f"{self.system}, {self.name}"


class SystemProfile(StrictModel):
    """A profile's file: the exports of one system, and the `sources` that document them."""

    system: str
    sources: Annotated[list[str], Field(min_length=1)]
    exports: list[ExportProfile]


@cache
def load_profiles(directory: Path = PROFILE_DIRECTORY) -> list[SystemProfile]:
    """Return the profile in each YAML file of `directory`, in the order of their names."""
    profiles = []
    for path in sorted(directory.glob("*.yml")):
        keys = yaml.load(path.read_bytes(), yaml.CBaseLoader)
        keys["exports"] = [export | {"system": keys["system"]} for export in keys["exports"]]
        profiles.append(SystemProfile.model_validate(keys))
    return profiles


def match_profile(header: Sequence[str]) -> ExportProfile | None:
    """Return the export that matches `header`. Of several, the one with most `headers` wins."""
    matches = (
        export
        for profile in load_profiles()
        for export in profile.exports
        if all(find_profile_column(spellings, header) for spellings in export.headers)
    )
    return max(matches, key=lambda export: len(export.headers), default=None)
