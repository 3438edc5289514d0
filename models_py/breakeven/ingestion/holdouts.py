"""Build the randomized arms of a contact log, and decide whether the models learn from them."""

from dataclasses import dataclass
from datetime import timedelta

import polars as pl
from duckdb import DuckDBPyConnection

from breakeven.common.macros import load_macros, quote_identifier
from breakeven.config import Campaign
from breakeven.config.settings import MAX_HOLDOUT_ERROR, HoldoutSummary
from breakeven.errors import InputError
from breakeven.features.recipe import Recipe
from breakeven.ingestion.campaign_tables import CampaignTables
from breakeven.ingestion.landing import to_landed_view
from breakeven.ingestion.merges import MERGES_TABLE
from breakeven.ingestion.randomization import (
    compute_relative_error,
    has_catch_up,
    remove_imbalanced_campaigns,
)
from breakeven.ingestion.rules.transactions import TransactionProfiler

RANDOMIZED_TABLE = "__randomized"
RANDOMIZED_SCHEMA = {
    **{"id": pl.String, "code": pl.String, "contact_date": pl.Date},
    **{"is_control": pl.Boolean, "cluster_index": pl.Int64},
}
# With fewer responders in an arm, the standard error is itself unreliable.
MIN_ARM_RESPONDERS = 30

# A mailing is a code and a date. Its arms are the unit within which people are compared.
_ARMS_QUERY = """
    with sent as materialized ({mailed}),
    mailed as (from sent where other_channel is null),
    -- A held-out row can lack a channel. Its code then shows whether it belongs to another one.
    other_codes as (select code from sent group by code having count(other_channel) = count(*)),
    held_out as materialized (
        from ({held_out}) anti join other_codes using (code)
        where other_channel is null and {has_exported}
    ),
    recorded as (select *, fold(campaign) as code from ({recorded})),
    mailings as (select code, contact_date, count(*) as size from mailed group by all),

    -- A held-out row can have no date, the date of the selection, or a code of its own.
    holdout_mailings as (
        select groups.code as own_code, groups.contact_date as own_date, mailings.*
        from (select distinct code, contact_date from held_out) as groups
        inner join mailings on if(
            groups.code in (select code from mailings),
            groups.code = mailings.code and coalesce(
                abs(groups.contact_date - mailings.contact_date) <= {max_delay_days},
                groups.contact_date is null and groups.code <> ''
            ),
            groups.contact_date = mailings.contact_date
        )
        qualify row_number() over (
            partition by groups.code, groups.contact_date
            order by
                abs(groups.contact_date - mailings.contact_date),
                jaro_similarity(groups.code, mailings.code) desc, size desc, mailings.code,
                mailings.contact_date
        ) = 1
    ),

    -- A run takes the code and the date of its mailing in the contact log, if that has it.
    runs as (
        select campaign, contact_date, count_if(not is_control) as size from recorded
        group by all having bool_or(is_control)
    ),
    run_mailings as (
        select
            recorded.campaign, recorded.contact_date as own_date, mailed.code,
            mailed.contact_date, count(*) as size
        from recorded inner join mailed on {is_same_mailing}
        where not recorded.is_control
        group by all
    ),
    exported_runs as (
        select run_mailings.* from run_mailings inner join runs
            on run_mailings.campaign = runs.campaign and own_date = runs.contact_date
        window run as (partition by run_mailings.campaign, own_date)
        qualify
            {is_run_exported}
            and row_number() over (
                run order by run_mailings.size desc, run_mailings.contact_date, code
            ) = 1
    ),
    assigned as (
        select id, holdout_mailings.code, holdout_mailings.contact_date, true as is_control
        from held_out inner join holdout_mailings
            on held_out.code = own_code and held_out.contact_date is not distinct from own_date
        union all
        select id, code, contact_date, false from mailed
        semi join holdout_mailings using (code, contact_date)
        union all
        select
            id, coalesce(exported_runs.code, recorded.code),
            coalesce(exported_runs.contact_date, recorded.contact_date), is_control
        from recorded
        semi join runs using (campaign, contact_date)
        left join exported_runs
            on recorded.campaign = exported_runs.campaign and recorded.contact_date = own_date
    ),

    -- Somebody who was held out and also mailed was contacted.
    arms as materialized (
        select id, code, contact_date, bool_and(is_control and mailed.id is null) as is_control
        from assigned left join mailed using (id, code, contact_date)
        where id is not null and contact_date is not null
        group by all
    ),
    -- Regular payments are predictable, so they add no error to a model's estimate.
    payments as (
        select id, order_date, amount::double as amount from ({payments})
        where status = 'used'
    ),
    totals as (
        select
            id, code, contact_date,
            min(-days_after) filter (where days_after < 0) as recency_days,
            min(days_after) filter (where days_after >= 0) as next_payment_days,
            count(*) filter (where days_after < 0) as payment_count,
            fsum(amount) filter (where days_after < 0) as past_amount,
            fsum(amount) filter (where days_after between 0 and {window_days} - 1) as revenue,
            fsum(amount) filter (where days_after >= {window_days}) as next_revenue
        from (
            select *, order_date - contact_date as days_after
            from arms inner join payments using (id)
        )
        where days_after between -730 and 2 * {window_days} - 1
        group by all
    ),
    -- A plan's control group also misses its later appeals, whether or not those are reconciled.
    later_contacts as (
        select
            arms.id, arms.code, arms.contact_date,
            min(mailed.contact_date - arms.contact_date) as next_contact_days
        from arms
        anti join holdout_mailings using (code, contact_date)
        inner join mailed on arms.id = mailed.id
        where
            mailed.contact_date - arms.contact_date
                between {same_mailing_days} + 1 and {window_days} - 1
            and (mailed.code <> arms.code or mailed.code = '')
        group by all
    ),
    households as (
        select id, min({household}) as household from ({households}) group by id
    )
    select
        id, code, contact_date, is_control,
        (code, contact_date) in (select (code, contact_date) from holdout_mailings) as is_exported,
        dense_rank() over (order by household, if(household is null, id, null)) as cluster_index,
        coalesce(revenue, 0) as revenue,
        coalesce(next_revenue, 0) as next_revenue,
        ln(coalesce(recency_days, 731)) as recency,
        ln(1 + coalesce(payment_count, 0)) as frequency,
        ln(1 + greatest(past_amount, 0)) as monetary,
        -- A contact after a payment, such as a thank-you, can be an effect of the arm.
        coalesce(next_contact_days < coalesce(next_payment_days, {window_days}), false)
            as is_recontacted,
        (
            sum(is_control::int) over (
                partition by id order by contact_date
                range between interval 365 days preceding and interval {window_days} days following
            ) > is_control::int
        )::double as other_holdouts
    from arms
    left join totals using (id, code, contact_date)
    left join later_contacts using (id, code, contact_date)
    left join households using (id)
    qualify count(distinct is_control) over (partition by code, contact_date) = 2
    order by contact_date, code, id
"""
_NO_RECORDED_CONTACTS = """
    select '' as id, null::date as contact_date, '' as campaign, true as is_control,
        true as is_coded
    limit 0
"""


@dataclass(frozen=True)
class Holdouts:
    """The rows of both arms to learn from, and the summary for `Settings`.

    `arms` has `RANDOMIZED_SCHEMA`, and is empty unless `summary.status` is `used`.
    """

    arms: pl.DataFrame
    summary: HoldoutSummary | None = None


def _build_households_query(tables: CampaignTables) -> str:
    for source in tables.person_sources:
        key = tables.get_key_column(source)
        for column in tables.columns_by_table[source]:
            if key and "household" in column.roles:
                return (
                    f"select {quote_identifier(key.name)} as id, {quote_identifier(column.name)} "
                    f"as household from {tables.build_latest_rows(source)}"
                )
    return "select '' as id, '' as household limit 0"


def select_arms(
    tables: CampaignTables,
    recipe: Recipe,
    payments: str,
    recorded: str = _NO_RECORDED_CONTACTS,
    merges: str | None = None,
    has_exported: bool = True,
) -> pl.DataFrame:
    """Return a row for each person in a mailing with both arms, with covariates and outcomes.

    Only mailings by the campaign's channel count. `is_exported` marks those whose holdouts are
    rows of the contact log, and not only a recorded run's control group.
    `revenue` is that of the window, and `next_revenue` that of as many days after it.
    `payments` is a query of the classified log, and `recorded` one of the reconciled runs' rows.
    `merges` is the relation of merged ids, once they are resolved. Unless `has_exported`, the
    contact log's held-out rows are in neither arm.
    """
    assert recipe.contacts
    macros, context = load_macros(), recipe.to_macro_context()

    def apply_merges(query: str) -> str:
        return macros.replace_merged_ids(f"({query})", ["id"], merges) if merges else query

    contacts, calendar = (
        f"({macros.select_typed_columns(context, source, to_landed_view(source))})"
        for source in ("contacts", "calendar")
    )
    query = _ARMS_QUERY.format(
        mailed=apply_merges(macros.select_contact_rows(context, contacts, calendar)),
        held_out=apply_merges(macros.select_contact_rows(context, contacts, calendar, True)),
        has_exported=has_exported,
        recorded=apply_merges(recorded),
        payments=apply_merges(payments),
        households=_build_households_query(tables),
        household=macros.normalize_household("household"),
        is_run_exported=macros.is_run_exported("sum(run_mailings.size) over run", "runs.size"),
        is_same_mailing=macros.is_same_mailing("recorded", "mailed"),
        same_mailing_days=macros.get_same_mailing_days(),
        max_delay_days=macros.get_max_mailing_delay_days(),
        window_days=recipe.contacts.window_days,
    )
    return tables.session.sql(query).pl()


def build_imbalance_error(cause: str) -> InputError:
    """Return the error for a holdout that was not drawn at random, as the clause `cause` shows."""
    return InputError(
        f"contacts.holdout: the holdout was not drawn at random for each campaign, as {cause}. Its "
        "difference from those contacted is then no effect of a contact. To count its rows as not "
        "contacted, and measure nothing with them, add `random: no` under contacts.holdout."
    )


def _select_outcome_rows(
    session: DuckDBPyConnection, arms: pl.DataFrame, campaign: Campaign, log: TransactionProfiler
) -> tuple[pl.DataFrame, bool]:
    """Return the rows of `arms` whose outcome is all in `log`, and whether it spans two windows.

    It does if the control arm catches up in the second.
    """
    as_of = campaign.as_of
    assert as_of
    [(cutoff_date,)] = session.execute(
        f"select {load_macros().get_cutoff_date()} "
        "from (select ?::date as log_end, ?::date as audience_date)",
        [log.end_date, None if isinstance(as_of.audience, str) else as_of.audience],
    ).fetchall()
    one_window, two_windows = (
        arms.filter(
            pl.col("contact_date").is_between(log.start_date, cutoff_date - timedelta(days))
        )
        for days in (as_of.window, 2 * as_of.window)
    )
    if has_catch_up(two_windows):
        return two_windows.with_columns(pl.col("revenue") + pl.col("next_revenue")), True
    return one_window, False


def evaluate_holdouts(
    campaign: Campaign,
    tables: CampaignTables,
    recipe: Recipe,
    log: TransactionProfiler | None,
    recorded: pl.DataFrame | None,
) -> Holdouts:
    """Pool `contacts.holdout` with the control groups in `recorded`, the reconciled runs' rows.

    Raise `InputError` if the rows of `contacts.holdout` were plainly not drawn at random.
    """
    empty_arms = pl.DataFrame(schema=RANDOMIZED_SCHEMA)
    section = campaign.contacts and campaign.contacts.holdout_section
    has_exported = bool(section and section.random)
    if recorded is not None and campaign.channel:
        recorded = recorded.filter(
            pl.col("channel").fill_null(campaign.channel) == campaign.channel
        )
    has_recorded = recorded is not None and recorded["is_control"].any()
    if not (recipe.contacts and log and log.end_date and (has_exported or has_recorded)):
        return Holdouts(empty_arms)

    session, recorded_query = tables.session, _NO_RECORDED_CONTACTS
    if has_recorded:
        session.register("recorded_contacts", recorded)
        recorded_query = "select * from recorded_contacts"
    all_arms = select_arms(
        tables,
        recipe,
        log.build_rows_query(),
        recorded_query,
        to_landed_view(MERGES_TABLE),
        has_exported,
    )
    balanced, imbalance = remove_imbalanced_campaigns(all_arms)
    if imbalance and balanced.is_empty() and all_arms["is_exported"].any():
        raise build_imbalance_error(imbalance.format_cause())

    arms, is_window_doubled = _select_outcome_rows(session, balanced, campaign, log)
    responder_counts = arms.filter(pl.col("revenue") > 0)["is_control"].value_counts()["count"]
    is_estimable = (responder_counts >= MIN_ARM_RESPONDERS).sum() == 2
    relative_error = compute_relative_error(arms) if is_estimable else None
    if balanced.is_empty():
        status = "imbalanced" if imbalance else "unmatched"
    elif arms.is_empty():
        status = "incomplete"
    elif relative_error is None or relative_error > MAX_HOLDOUT_ERROR:
        status = "imprecise"
    else:
        status = "priced_offers" if campaign.mode.has_offers else "used"
    summary = HoldoutSummary(
        status=status,
        control_count=(arms if arms.height else all_arms).filter("is_control").height,
        relative_error=relative_error,
        imbalance=imbalance and imbalance.format_cause(),
        imbalanced_count=all_arms.filter("is_control").height
        - balanced.filter("is_control").height,
        is_exported=has_exported,
        is_window_doubled=is_window_doubled,
    )
    return Holdouts(arms.select(*RANDOMIZED_SCHEMA) if status == "used" else empty_arms, summary)
