"""Find the groups that the contact log shows were left out lately, while similar people were not.

This needs no vocabulary, so it finds a reason not to contact people under any header.
"""

from collections.abc import Iterator
from dataclasses import replace

from breakeven.common.formatting import format_noun_count, quote_cell
from breakeven.common.macros import load_macros, quote_identifier
from breakeven.config import Campaign
from breakeven.features.recipe import LOG_TABLE, Recipe
from breakeven.ingestion.campaign_tables import CampaignTables
from breakeven.ingestion.interpretation.addressees import (
    is_unexplained_column,
)
from breakeven.ingestion.interpretation.column_values import (
    MAX_EXCEPTION_SHARE,
    MAX_VALUE_COUNT,
    Value,
)
from breakeven.ingestion.interpretation.consent_answers import (
    build_selector_findings,
    is_read_by_condition,
)
from breakeven.ingestion.interpretation.findings import Finding, Question
from breakeven.ingestion.landing import to_landed_view
from breakeven.ingestion.profiling import FileColumn
from breakeven.ingestion.selectors import BLANK, OTHER, REGULAR_GIVER

# The contacts of this many days, up to the latest, show the user's present practice.
RECENT_DAYS = 180
# A group is left out if similar people's rate predicts this many of its members to be contacted,
# and at most this share of that were. By chance, a Poisson count does so twice in 100,000 groups.
MIN_EXPECTED_CONTACTS, MAX_CONTACTED_RATIO = 20, 0.2
# A few people with an unexplained mark need an answer unless more than this share were contacted.
MAX_UNEXPLAINED_RATIO = 0.5

# People are similar if their payments before the period agree in recency, count and mean amount.
_PEOPLE_QUERY = """
    create or replace temp table givers_contacted as
    with sent as (from ({contacts}) where other_channel is null),
    period as (select max(contact_date) - {recent_days} as start_date from sent),
    givers as (
        select
            id,
            (any_value(start_date) - max(order_date) filter (where order_date < start_date)) // 183
                as recency,
            least(count(*) filter (where order_date < start_date), 3) as frequency,
            avg(amount) filter (where order_date < start_date) as mean_amount,
            bool_or(status = 'regular' and order_date between start_date - 100 and start_date)
            and bool_or(status = 'regular' and order_date > start_date + {recent_days} - 100)
                as is_regular
        from log_rows, period
        where status in ('used', 'regular')
        group by id
    )
    select
        id,
        is_regular,
        (least(recency, 8), frequency, ntile(3) over (order by mean_amount, id)) as stratum,
        id in (select id from sent, period where contact_date >= start_date) as is_contacted
    from givers
    where frequency > 0 and not {is_suppressed}
"""
_GROUPS_QUERY = """
    with cells as (
        select cell, stratum, count(*) as person_count, count_if(is_contacted) as contacted_count
        from ({members}) group by all
    ),
    rates as (
        select
            *,
            (sum(contacted_count) over strata - contacted_count)
            / nullif(sum(person_count) over strata - person_count, 0) as rate_of_others
        from cells window strata as (partition by stratum)
    )
    select
        cell,
        sum(person_count)::bigint,
        sum(contacted_count)::bigint as contacted,
        sum(person_count * rate_of_others) as expected
    from rates group by cell
    having expected >= $min_expected and contacted <= $max_ratio * expected
        or sum(person_count) <= $max_exception_share * (select count(*) from givers_contacted)
        and cell::varchar <> $blank and contacted <= $max_unexplained_ratio * expected
    order by expected desc, cell
"""


def _find_groups(
    tables: CampaignTables, members_query: str, is_unexplained: bool = False
) -> Iterator[tuple[str, int, str]]:
    """Yield the cell, the size and the evidence of each group of `members_query` left out."""
    parameters = {
        "min_expected": MIN_EXPECTED_CONTACTS,
        "max_ratio": MAX_CONTACTED_RATIO,
        "max_exception_share": MAX_EXCEPTION_SHARE if is_unexplained else 0,
        "max_unexplained_ratio": MAX_UNEXPLAINED_RATIO,
        "blank": BLANK,
    }
    groups = tables.session.execute(_GROUPS_QUERY.format(members=members_query), parameters)
    for cell, person_count, contacted_count, expected_count in groups.fetchall():
        yield (
            cell,
            person_count,
            f"of {format_noun_count(person_count)}, {contacted_count:,} were contacted in the "
            f"last {RECENT_DAYS} days of the contact log, where similar people's rate predicts "
            f"{expected_count:,.0f}",
        )


def _list_group_columns(campaign: Campaign, tables: CampaignTables) -> Iterator[FileColumn]:
    """Yield the flags, categories and sparse dates of the people that no written rule covers."""
    for source in tables.person_sources:
        for column in tables.columns_by_table[source]:
            if not column.statistics or column.is_kept or set(column.roles) - {"bar"}:
                continue
            is_categorical = column.is_flag or (
                column.kind == "text" and column.statistics.distinct_cells <= MAX_VALUE_COUNT
            )
            is_sparse = 2 * column.present_rows < column.file.row_count
            is_settled = OTHER in tables.get_consent_entry(campaign, column)[1]
            if (is_categorical or is_sparse) and not is_settled:
                yield from () if is_read_by_condition(campaign, column) else [column]


def infer_unmailed_findings(
    campaign: Campaign, tables: CampaignTables, recipe: Recipe, is_suppressed: str
) -> Iterator[Finding]:
    """Yield a question for each group that was left out lately, and that no rule suppresses.

    The session must have the table `log_rows`, and `recipe` a contact log. `is_suppressed` is a
    SQL condition on `id`.
    """
    macros, context = load_macros(), recipe.to_macro_context()
    contacts, calendar = (
        f"({macros.select_typed_columns(context, source, to_landed_view(source))})"
        for source in ("contacts", "calendar")
    )
    tables.session.execute(
        _PEOPLE_QUERY.format(
            contacts=macros.select_contact_rows(context, contacts, calendar),
            recent_days=RECENT_DAYS,
            is_suppressed=is_suppressed,
        )
    )
    person = tables.get_key_column(LOG_TABLE)
    assert person
    is_answered = any("log_regular" in (entry.where or "").lower() for entry in campaign.suppress)
    for is_regular, size, evidence in _find_groups(
        tables, "select *, is_regular as cell from givers_contacted"
    ):
        value, evidence = Value(REGULAR_GIVER, size), f"regular givers: {evidence}"
        for question in build_selector_findings(campaign, tables, person, value, None, evidence):
            assert isinstance(question, Question)
            if is_regular and not is_answered:
                yield replace(
                    question, default=replace(question.answers[0], evidence=f"guess: {evidence}")
                )
        # These people would otherwise make any group that holds many of them look left out.
        tables.session.execute("delete from givers_contacted where is_regular = ?", [is_regular])
    for column in _list_group_columns(campaign, tables):
        key, name = tables.get_key_column(column.file.source), quote_identifier(column.name)
        is_categorical = column.is_flag or column.statistics.distinct_cells <= MAX_VALUE_COUNT
        cell = f"upper(people.{name})" if is_categorical and column.kind != "date" else f"'{OTHER}'"
        members = f"""
            select distinct
                givers_contacted.*, if(is_missing(people.{name}), '{BLANK}', {cell}) as cell
            from givers_contacted join {tables.build_latest_rows(column.file.source)} as people
                on givers_contacted.id = people.{quote_identifier(key.name if key else "")}
        """
        is_unexplained = is_unexplained_column(campaign, tables, column)
        for text, size, evidence in _find_groups(tables, members, is_unexplained) if key else ():
            label = {BLANK: "blank", OTHER: "filled"}.get(text) or quote_cell(text)
            yield from build_selector_findings(
                campaign, tables, column, Value(text, size), None, f"{label}: {evidence}"
            )
    tables.session.execute("drop table givers_contacted")
