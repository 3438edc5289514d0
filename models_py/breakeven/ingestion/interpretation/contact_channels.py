"""Infer the contact log's column of channels, and the channel that each of its values means."""

from collections.abc import Iterator, Mapping
from typing import get_args

from duckdb import DuckDBPyConnection

from breakeven.config import Campaign
from breakeven.config.schema import Channel
from breakeven.errors import InputError
from breakeven.ingestion.interpretation.column_values import (
    MAX_VALUE_COUNT,
    Value,
    ValueTopic,
    build_value_findings,
    count_values,
)
from breakeven.ingestion.interpretation.findings import LIST_ITEM, Finding, Question, Rule
from breakeven.ingestion.meaning.lexicon import Lexicon
from breakeven.ingestion.profiling import FileColumn
from breakeven.ingestion.selectors import BLANK, OTHER, list_blank_cells, normalize_selector

LEXICON = Lexicon("channel_lexicon.yml")
CHANNELS: tuple[str, ...] = get_args(Channel)
CHANNEL_ROLE = "channel"
CHANNEL_TOPIC = ValueTopic(
    "How were these contacts sent?",
    {name: f"by {name}" for name in CHANNELS} | {"other": "in another way, such as a visit"},
    neutral_action="",
    removing_action="other",
)


def is_channel_header(name: str) -> bool:
    """Return whether the header `name` names a column of channels, whatever its values."""
    return LEXICON.parse_text(name).has_tag("header")


def parse_channel(text: str) -> str | None:
    """Return the one channel that the cell `text` names, or None if it is unknown or ambiguous."""
    parse = LEXICON.parse_text(text)
    channels = parse.tags & {*CHANNELS, "other"}
    # "Mailing" is a letter unless a channel is named, as in "E-Mail Mailing".
    channels = channels or frozenset(["post"] if parse.has_tag("mailing") else [])
    return min(channels) if parse.is_complete and len(channels) == 1 else None


def _parse_channels(column: FileColumn, values: list[Value]) -> dict[Value, str | None]:
    """Return the channel of each of the `values` of `column`, or None where it must be asked."""
    channels = {value: parse_channel(value.text) for value in values}
    bare_mail_values = [v for v in values if LEXICON.parse_text(v.text).has_tag("bare_mail")]
    named = {channel for value, channel in channels.items() if value not in bare_mail_values}
    # "Mail" is a letter in English, and an e-mail in most other languages. It means whichever of
    # the two no other value names.
    remaining = {"post", "email"} - named
    if len(remaining) == 2 and LEXICON.parse_text(column.name).has_tag("english"):
        remaining = {"post"}
    for value in bare_mail_values:
        parse = LEXICON.parse_text(value.text)
        if parse.is_complete and parse.tags.isdisjoint({*CHANNELS, "other"}):
            channels[value] = min(remaining) if len(remaining) == 1 else None
    return channels


def infer_channel_column(
    session: DuckDBPyConnection, campaign: Campaign, columns: list[FileColumn]
) -> Iterator[Finding]:
    """Yield the rule or the question that sets `contacts.channel` to one of `columns`, if any.

    `columns` are those of the contact log and its calendar.
    """
    if not campaign.contacts or campaign.contacts.channel:
        return
    # Offers with their own prices are a choice among channels, so all of them are learned from.
    allowed_roles = set() if isinstance(campaign.cost, dict) else {"offer"}
    candidates = []
    for column in columns:
        header = LEXICON.parse_text(column.name)
        is_unrelated = LEXICON.has_cue(column.name, "unrelated")
        if column.is_excluded or is_unrelated or set(column.roles) - allowed_roles:
            continue
        values = count_values(session, [column], max_count=MAX_VALUE_COUNT + 1)
        channels = _parse_channels(column, values)
        named_count = sum(value.row_count for value in values if channels[value])
        has_channel_values = 2 * named_count > column.file.row_count
        has_channel_header = is_channel_header(column.name)
        is_filled = any(value.text != BLANK for value in values)
        is_mixed = len(set(channels.values())) > 1 and "email" in channels.values()
        is_certain = header.is_complete and (has_channel_header or has_channel_values)
        is_possible = has_channel_header or has_channel_values or is_mixed
        if is_filled and is_possible and len(values) <= MAX_VALUE_COUNT:
            candidates.append(((is_certain, has_channel_values, has_channel_header), column))
    if not candidates:
        return
    (is_certain, *_), column = max(candidates, key=lambda candidate: candidate[0])
    key_path = ("contacts", "channel")
    if is_certain:
        yield Rule(key_path, column.name, "guess: how each contact was sent")
        return
    qualified_name = f"{column.file.source}.{column.name}"
    yield Question(
        f"{column.location} seems to name channels. Is it how each contact was sent?",
        (
            Rule(key_path, column.name, "yes: learn only from the campaign's channel"),
            Rule(("exclude", LIST_ITEM), qualified_name, "no: it is about something else"),
        ),
    )


def _find_written_channel(written: Mapping[str, str], text: str) -> str | None:
    """Return the channel that the entries `written` of `contacts.channels` give the cell `text`."""
    channels = {normalize_selector(key): channel for key, channel in written.items()}
    return channels.get(normalize_selector(text), None if text == BLANK else channels.get(OTHER))


def infer_value_channels(
    campaign: Campaign, column: FileColumn, values: list[Value]
) -> Iterator[Finding]:
    """Yield a rule or a question for each of the `values` of `column` with no written channel."""
    assert campaign.contacts
    if len(values) > MAX_VALUE_COUNT:
        raise InputError(
            f"contacts.channel: {column.location} has over {MAX_VALUE_COUNT} different values. "
            "Name the column that says whether a contact went by post, email, phone or sms."
        )
    yield from build_value_findings(
        CHANNEL_TOPIC,
        ("contacts", "channels"),
        column,
        values,
        campaign.contacts.channels,
        _parse_channels(column, values).get,
        covers_everybody=False,
    )


def check_campaign_channel(
    campaign: Campaign, column: FileColumn, values: list[Value]
) -> Iterator[Question]:
    """Yield a question if the `values` of `column` have several channels, and `campaign` none.

    Raise `InputError` if no value has the channel of `campaign`.
    """
    assert campaign.contacts
    channels = {_find_written_channel(campaign.contacts.channels, value.text) for value in values}
    labels = ", ".join(value.format_label() for value in values)
    if not campaign.channel and len(channels) > 1:
        yield Question(
            f"{column.location}: {labels}. By which channel does the coming campaign go?",
            tuple(Rule(("channel",), name, f"by {name}") for name in CHANNELS),
        )
    elif campaign.channel and values and channels.isdisjoint([campaign.channel, None]):
        raise InputError(
            f"The campaign's channel is {campaign.channel}, but no past contact went that way. "
            f"{column.location} has {labels}. Set channel to the way the campaign goes out, export "
            f"the contacts by {campaign.channel}, or remove contacts to learn from the gifts alone."
        )


def map_other_channels(
    campaign: Campaign, column: FileColumn, values: list[Value]
) -> dict[str, str]:
    """Return the channel of each cell of `column` that is not the channel of `campaign`.

    `values` are those of `column`. The key "" stands for an empty cell.
    """
    assert campaign.contacts
    other_channels: dict[str, str] = {}
    for value in values if campaign.channel else ():
        channel = _find_written_channel(campaign.contacts.channels, value.text)
        if channel and channel != campaign.channel:
            # `count_values` counts "None" as a value of its own.
            blank_cells = ["", *(cell for cell in list_blank_cells(column) if cell != "NONE")]
            other_channels |= dict.fromkeys(
                blank_cells if value.text == BLANK else [value.text], channel
            )
    return other_channels
