"""Compile the campaign's `consent` into rules that select the people to suppress."""

from collections.abc import Collection, Iterator

from breakeven.common.macros import load_macros, quote_identifier
from breakeven.config import Campaign
from breakeven.errors import InputError
from breakeven.features import expressions
from breakeven.features.recipe import PEOPLE_TABLE, REGULAR_GIVERS_TABLE, Recipe, SelectionRule
from breakeven.features.selection import REGULAR_GIVER_REASON
from breakeven.ingestion.campaign_tables import CampaignTables
from breakeven.ingestion.meaning.consent import LEXICON
from breakeven.ingestion.profiling import FileColumn, profile_columns
from breakeven.ingestion.rules.selection import build_rule_date
from breakeven.ingestion.selectors import (
    BLANK,
    NO_ROW,
    OTHER,
    REGULAR_GIVER,
    UNDER_AGE_PATTERN,
    build_selector_condition,
    format_selection,
    normalize_selector,
)

SUPPRESSING_ACTIONS = ("suppress", "unscored")
CHANNEL_ACTIONS = ("post", "email", "phone", "sms", "all", "none")


def build_unexpired_condition(tables: CampaignTables, source: str) -> str:
    """Return the SQL condition that a typed row of `source` has not expired by `__as_of`."""
    join = tables.get_join(source)
    if not (join and join.valid_to_column):
        return "true"
    valid_to = quote_identifier(join.valid_to_column)
    return f"({valid_to} is null or {valid_to} >= __as_of)"


def build_age_condition(column: FileColumn, years: int) -> str:
    """Return the SQL condition that `column` shows somebody who is under `years` at `__as_of`.

    `column` holds ages, or dates or years of birth. An age of 0 or less stands for unknown.
    """
    name = quote_identifier(column.name)
    if column.kind == "date":
        return f"{name} > __as_of - interval {years} year and {name} <= __as_of"
    if column.kind != "number":
        raise InputError(f"consent: {column.location} holds neither ages nor dates of birth.")
    return (
        f"({name} > 0 and {name} < {years}) "
        f"or {name} between year(__as_of) - {years - 1} and year(__as_of)"
    )


def build_typed_table(columns: list[FileColumn], relation: str | None = None) -> str:
    """Return a subquery of `columns`, which belong to one file, each cast to its kind.

    It reads `relation`, which is by default the file's view.
    """
    recipe = Recipe(columns=[column.to_recipe_column() for column in columns]).to_macro_context()
    file = columns[0].file
    return f"({load_macros().select_typed_columns(recipe, file.source, relation or file.view)})"


def count_rows(
    tables: CampaignTables, campaign: Campaign, column: FileColumn, condition: str
) -> int:
    """Return the number of latest rows in which the typed `column` meets `condition`."""
    sql = expressions.to_sql(condition, [column.name, "__as_of"])
    predicate = expressions.bind_as_of(sql, build_rule_date(campaign))
    rows = build_typed_table([column], tables.build_latest_rows(column.file.source))
    query = f"select count(*) from {rows} where {predicate}"
    return int(tables.session.sql(query).fetchall()[0][0])


def _read_as_text(tables: CampaignTables, column: FileColumn) -> None:
    """Give `column` the role `bar`, so that it is no feature, and make its cells comparable."""
    is_fixed = bool(set(column.roles) - {"bar", "carry", "expression"})
    if is_fixed and column.kind != "text":
        raise InputError(f"consent: {column.location} is the {column.roles[0]}. Name another.")
    if not is_fixed:
        column.assign_role("bar", "text")


def _build_channel_condition(
    campaign: Campaign, tables: CampaignTables, source: str, channels: Collection[str]
) -> str | None:
    """Return the condition that a row of the consent log `source` concerns `channels`."""
    for column in tables.columns_by_table[source]:
        _, actions = tables.get_consent_entry(campaign, column)
        other_keys = [
            key
            for key, action in actions.items()
            if action in CHANNEL_ACTIONS and action not in ("all", *channels)
        ]
        if other_keys:
            is_other = build_selector_condition(column, other_keys, actions)
            _read_as_text(tables, column)
            return f"not coalesce({is_other}, false)"
    return None


def _compile_entry(
    campaign: Campaign, tables: CampaignTables, column: FileColumn, channels: Collection[str]
) -> Iterator[SelectionRule]:
    source = column.file.source
    _, actions = tables.get_consent_entry(campaign, column)
    keys = [key for key, action in actions.items() if action in SUPPRESSING_ACTIONS]
    if keys and not column.kind:
        profile_columns(tables.session, [column])
    opt_in_keys = [key for key, action in actions.items() if action == "opt_in"]
    conditions = {key: build_selector_condition(column, [key], actions) for key in keys}
    opt_in = build_selector_condition(column, opt_in_keys, actions) or None
    in_channel = keys and _build_channel_condition(campaign, tables, source, channels)
    # An expired row still prohibits, but it supplies no address and no permission.
    is_unexpired = build_unexpired_condition(tables, source)
    for key in keys:
        selector = normalize_selector(key)
        if source == PEOPLE_TABLE and (selector == BLANK or UNDER_AGE_PATTERN.fullmatch(selector)):
            continue  # The history's record is as of the past campaign.
        rule = SelectionRule(
            source,
            reason := format_selection(column.name, [key]),
            "true",
            is_unscored=actions[key] == "unscored",
            is_inherited=not LEXICON.has_cue(reason, "record"),
        )
        if match := UNDER_AGE_PATTERN.fullmatch(selector):
            condition = build_age_condition(column, int(match[1]))
            reason = f"{column.name}: under {match[1]}"
            yield rule._replace(reason=reason, condition=condition, is_inherited=False)
        elif selector == REGULAR_GIVER:
            yield rule._replace(source=REGULAR_GIVERS_TABLE, reason=REGULAR_GIVER_REASON)
        elif selector == NO_ROW:
            reason = f"no row in {column.file.name}"
            yield rule._replace(reason=reason, row_filter=is_unexpired, is_negated=True)
        elif selector == OTHER and column is tables.get_key_column(source):
            yield rule._replace(reason=f"a row in {column.file.name}")
        elif selector == BLANK:
            _read_as_text(tables, column)
            yield rule._replace(
                condition=f"not ({conditions[key]})", row_filter=is_unexpired, is_negated=True
            )
        else:
            _read_as_text(tables, column)
            yield rule._replace(
                condition=conditions[key], opt_in_condition=opt_in, row_filter=in_channel or None
            )


def compile_consent(
    campaign: Campaign, tables: CampaignTables, channels: Collection[str]
) -> list[SelectionRule]:
    """Return a rule for each value that `campaign.consent` suppresses, given the `channels`.

    A column whose cells suppress people is assigned the role `bar`.
    """
    named = [c for name in campaign.consent for c in tables.require_columns(name, "consent")]
    rules = [
        rule
        for column in dict.fromkeys(named)
        if not column.is_kept
        for rule in _compile_entry(campaign, tables, column, channels)
    ]
    # A person is reported under the first rule that they meet, and with no row every cell is blank.
    return sorted(rules, key=lambda rule: rule.is_negated and rule.condition != "true")
