"""Infer who cannot be contacted from their record: no address, a minor, a duplicate or a merge."""

from collections.abc import Iterator
from datetime import date

from breakeven.common.formatting import format_noun_count
from breakeven.common.macros import quote_identifier
from breakeven.config import Campaign
from breakeven.features.expressions import bind_as_of
from breakeven.features.recipe import LOG_TABLE
from breakeven.ingestion.campaign_tables import AUDIENCE_TABLE, CampaignTables
from breakeven.ingestion.interpretation.addressees import (
    ADDRESS_TOPICS,
    has_postal_column,
)
from breakeven.ingestion.interpretation.column_values import Value
from breakeven.ingestion.interpretation.consent_answers import (
    build_selector_findings,
)
from breakeven.ingestion.interpretation.findings import Finding, Question, Rule
from breakeven.ingestion.interpretation.source_profiles import find_profile_column, match_profile
from breakeven.ingestion.landing import to_landed_view
from breakeven.ingestion.meaning.consent import LEXICON
from breakeven.ingestion.profiling import FileColumn
from breakeven.ingestion.rules.consent import (
    build_age_condition,
    build_typed_table,
    build_unexpired_condition,
    count_rows,
)
from breakeven.ingestion.rules.selection import build_rule_date
from breakeven.ingestion.selectors import BLANK, NO_ROW, OTHER, normalize_selector

ADULT_AGE = 18
# If more records than this share are blank or under age, the column may mean something else.
MAX_CERTAIN_SHARE = 0.25


def _select_columns(tables: CampaignTables, sources: list[str], *topics: str) -> list[FileColumn]:
    return [
        column
        for source in sources
        for column in tables.columns_by_table[source]
        if LEXICON.has_cue(column.name, *topics) and not column.is_kept
    ]


def _count_people_without_row(
    campaign: Campaign, tables: CampaignTables, column: FileColumn
) -> tuple[int, int]:
    """Return how many people have no row with a value in `column`, and how many there are."""
    source = AUDIENCE_TABLE if AUDIENCE_TABLE in tables.columns_by_table else LOG_TABLE
    person = tables.get_key_column(source) if source in tables.columns_by_table else None
    key = tables.get_key_column(column.file.source)
    is_filled = f"not is_missing({quote_identifier(column.name)})"
    rows = tables.build_latest_rows(column.file.source)
    if valid_to := [
        c for c in tables.columns_by_table[column.file.source] if "valid_to" in c.roles
    ]:
        is_unexpired = bind_as_of(
            build_unexpired_condition(tables, column.file.source), build_rule_date(campaign)
        )
        is_filled += (
            f" and __row in (select __row from {build_typed_table(valid_to)} where {is_unexpired})"
        )
    if not (person and key):
        query = f"select count_if(not ({is_filled})), count(*) from {rows}"
    else:
        person_id, key_id = quote_identifier(person.name), quote_identifier(key.name)
        query = f"""
            select count_if(filled.id is null), count(*)
            from (select distinct {person_id} as id from {person.file.view}) as people
            left join (
                select distinct {key_id} as id from {rows} where {is_filled}
            ) as filled using (id)
            where upper(people.id)
                not in (select upper(id) from {to_landed_view("suppress")} where id is not null)
        """
    missing_count, person_count = tables.session.sql(query).fetchall()[0]
    return int(missing_count or 0), person_count


def _infer_address_findings(
    campaign: Campaign, tables: CampaignTables, sources: list[str]
) -> Iterator[Finding]:
    """Yield the findings on people with no address, or with no row in a table of people."""
    topic = ADDRESS_TOPICS[campaign.channel or "post"]
    addresses = _select_columns(tables, sources, topic)
    if not addresses and LOG_TABLE in tables.columns_by_table:
        addresses = _select_columns(tables, [LOG_TABLE], topic)
    addresses = [column for column in addresses if "id" not in column.roles]
    counts = {column: _count_people_without_row(campaign, tables, column) for column in addresses}
    address = min(counts, key=counts.__getitem__, default=None)
    unmatched_counts = {}
    for source in sources:
        key = tables.get_key_column(source)
        is_address_table = bool(address and address.file.source == source)
        has_consent = any(
            tables.get_consent_entry(campaign, column)[1]
            for column in tables.columns_by_table[source]
        )
        has_names = bool(_select_columns(tables, [source], "person_name"))
        if key and source != AUDIENCE_TABLE and (is_address_table or has_consent or has_names):
            missing_count, person_count = _count_people_without_row(campaign, tables, key)
            unmatched_counts[source] = missing_count
            # A table with few of the people lists exceptions, and its gaps say nothing.
            is_filtered = not address and 0 < 2 * missing_count < person_count
            if missing_count and (is_address_table or is_filtered):
                is_certain = is_address_table and len({c.file.source for c in addresses}) == 1
                yield from build_selector_findings(
                    campaign,
                    tables,
                    key,
                    Value(NO_ROW, missing_count),
                    "suppress" if is_certain else None,
                    f"no row for {format_noun_count(missing_count)}",
                )
    if address:
        missing_count, person_count = counts[address]
        if blank_count := missing_count - unmatched_counts.get(address.file.source, 0):
            is_certain = len(addresses) == 1 and blank_count <= MAX_CERTAIN_SHARE * person_count
            yield from build_selector_findings(
                campaign,
                tables,
                address,
                Value(BLANK, blank_count),
                "suppress" if is_certain else None,
                f"no address for {format_noun_count(blank_count)}",
            )


def _infer_minor_findings(
    campaign: Campaign, tables: CampaignTables, sources: list[str]
) -> Iterator[Finding]:
    for column in _select_columns(tables, sources, "age", "birth"):
        # A birth date written as YYMM is a number too, but no year.
        is_readable = column.present_rows and (
            column.kind == "date"
            or (column.kind == "number" and column.statistics.max_number <= date.today().year)
        )
        if is_readable:
            condition = build_age_condition(column, ADULT_AGE)
            if minor_count := count_rows(tables, campaign, column, condition):
                yield from build_selector_findings(
                    campaign,
                    tables,
                    column,
                    Value(f"(under {ADULT_AGE})", minor_count),
                    "suppress" if minor_count <= MAX_CERTAIN_SHARE * column.present_rows else None,
                    f"{format_noun_count(minor_count)} under {ADULT_AGE}",
                )


def _infer_duplicate_key(
    campaign: Campaign, tables: CampaignTables, sources: list[str]
) -> Iterator[Rule]:
    """Yield the name and address columns of the first of `sources` that has both."""
    for source in sources if campaign.duplicate_key is None else []:
        names = _select_columns(tables, [source], "person_name")
        columns = tables.columns_by_table[source]
        if names and _select_columns(tables, [source], "street") and tables.get_key_column(source):
            key_columns = names + [c for c in columns if has_postal_column([c.name])]
            yield Rule(
                ("duplicate_key",),
                list(map(tables.format_name, key_columns)),
                "a record that shares these with a suppressed one is suppressed",
            )
            return


def infer_merge_findings(campaign: Campaign, tables: CampaignTables) -> Iterator[Finding]:
    """Yield the rule or the questions on which column holds a merged record's surviving id."""
    for source in [] if campaign.merged_into else tables.person_sources:
        columns, key = tables.columns_by_table[source], tables.get_key_column(source)
        profile = match_profile(columns[0].file.header)
        profile_name = profile and find_profile_column(profile.merged_into, columns[0].file.header)
        for column in columns if key else []:
            name, written = tables.get_consent_entry(campaign, column)
            is_certain = column.name == profile_name or LEXICON.has_cue(column.name, "survivor")
            if (
                OTHER in map(normalize_selector, written)
                or column.roles
                or column.is_kept
                or column.is_flag
            ):
                continue
            if not (is_certain or LEXICON.has_cue(column.name, "merge")):
                continue
            assert key
            cell, own_id = quote_identifier(column.name), quote_identifier(key.name)
            [(row_count,)] = tables.session.sql(f"""
                select count(*) from {key.file.view}
                where {cell} <> {own_id} and {cell} in (select {own_id} from {key.file.view})
            """).fetchall()
            rows = format_noun_count(row_count, "row holds", "rows hold")
            rule = Rule(
                ("merged_into",), tables.format_name(column), f"{rows} the id of another record"
            )
            if row_count and is_certain:
                yield rule
                return
            if row_count:
                refusal = Rule(("consent", name, OTHER), "allow", "they are different people")
                question = f"{column.location}: {rule.evidence}. Were they merged into it?"
                yield Question(question, (rule, refusal))


def infer_record_findings(campaign: Campaign, tables: CampaignTables) -> Iterator[Finding]:
    """Yield the findings on missing addresses, minors and duplicate records in `tables`."""
    sources = tables.person_sources
    yield from _infer_address_findings(campaign, tables, sources)
    yield from _infer_minor_findings(campaign, tables, sources)
    yield from _infer_duplicate_key(campaign, tables, sources)
