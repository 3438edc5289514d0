"""A plan's appeals: how each differs from the first, and the forecast of each and of all."""

from typing import Any

import numpy as np
import polars as pl
from duckdb import DuckDBPyRelation

from breakeven.common.dates import DAYS_PER_YEAR
from breakeven.common.relations import fetch_single_row
from breakeven.config.settings import Prices
from breakeven.features.frames import read_contacts
from breakeven.forecasting.effect_types import COEFFICIENT_NAMES
from breakeven.forecasting.intervals import simulate_profit_interval
from breakeven.forecasting.list_forecast import forecast_revenue, read_distinct_backtest
from breakeven.forecasting.offers import estimate_offer_effect
from breakeven.forecasting.stored_fits import StoredFit, StoredFits

APPEALS_SCHEMA: dict[str, Any] = {
    **{"appeal": pl.Int32, "name": pl.String, "date": pl.Date},
    **dict.fromkeys(("cost", *COEFFICIENT_NAMES, "decay_slope", "log_revenue_sd"), pl.Float64),
    "is_season_seen": pl.Boolean,
}
PLAN_FORECAST_SCHEMA = {
    **{"campaign": pl.String, "date": pl.Date, "contacts": pl.Int64},
    **dict.fromkeys(("cost", "responses", "profit", "profit_low", "profit_high"), pl.Float64),
    "is_season_seen": pl.Boolean,
}


def _read_past_log_odds(
    stored: StoredFits, fit: StoredFit, contacts: DuckDBPyRelation
) -> pl.DataFrame:
    """Return the log-odds of the `contacts` that `fit` tested, without their campaigns' effects."""
    from breakeven.forecasting.campaign_effects import compute_log_odds
    from breakeven.forecasting.timeline import CONTACT_DAY

    history = read_contacts("history", contacts, "id, campaign, as_of_date")
    held_out = stored.read_table(fit, "held_out")
    scores = history[held_out["row"]].with_columns(log_odds=compute_log_odds(held_out))
    scores = scores.join(stored.read_table(fit, "effect_forecasts"), on="campaign")
    log_odds = pl.col("log_odds") - pl.col("logit_intercept")
    return scores.select("id", day=CONTACT_DAY, log_odds=log_odds)


def forecast_appeal_effects(
    stored: StoredFits, comparison: DuckDBPyRelation, contacts: DuckDBPyRelation
) -> pl.DataFrame:
    """Return each planned appeal, with its campaign effect relative to the first appeal's scores.

    With no plan, the next campaign is the only appeal, and has no name.
    """
    appeals = stored.settings.appeals
    if not appeals:
        return pl.DataFrame([{"appeal": 0}], APPEALS_SCHEMA)
    from breakeven.forecasting.score_decay import estimate_score_decay

    fit = stored.get_scoring_fit(comparison)
    intercept, amount_offset, log_revenue_sd, is_season_seen = np.array(fit.appeal_effects).T
    offer_effects = np.array(
        [estimate_offer_effect(fit.offers, appeal.cost) for appeal in appeals]
    ).T
    intercept, amount_offset = intercept + offer_effects[0], amount_offset + offer_effects[1]
    years = np.array([(appeal.date - appeals[0].date).days for appeal in appeals]) / DAYS_PER_YEAR
    decay_intercept, decay_slope = np.zeros(len(years)), np.ones(len(years))
    if fit.is_forward:
        past_log_odds = _read_past_log_odds(stored, fit, contacts)
        decay_intercept[1:], decay_slope[1:] = estimate_score_decay(past_log_odds, years[1:])

    # Three maps are composed: remove the first appeal's effect, decay, and apply this appeal's.
    return (
        pl.DataFrame([appeal.model_dump() for appeal in appeals])
        .with_columns(
            appeal=np.arange(len(appeals)),
            logit_intercept=intercept + decay_intercept - decay_slope * intercept[0],
            decay_slope=decay_slope,
            log_amount_offset=amount_offset - amount_offset[0],
            log_revenue_sd=log_revenue_sd,
            is_season_seen=is_season_seen > 0,
        )
        .select(*APPEALS_SCHEMA)
        .cast(pl.Schema(APPEALS_SCHEMA))
    )


def predict_later_appeals(appeals: DuckDBPyRelation, predictions: DuckDBPyRelation) -> pl.DataFrame:
    """Return the first appeal's `predictions`, recalibrated for each later one of `appeals`."""
    columns = predictions.project("* exclude (reasons)")
    later_appeals = appeals.filter("appeal > 0").order("appeal").pl()
    if later_appeals.is_empty():
        return columns.limit(0).pl().with_columns(appeal=pl.lit(0, pl.Int32))
    from breakeven.forecasting.campaign_effects import compute_log_odds, recalibrate_predictions

    first = columns.pl()
    log_odds = compute_log_odds(first)
    effects = later_appeals.select("appeal", "decay_slope", *COEFFICIENT_NAMES).rows()
    return pl.concat(
        recalibrate_predictions(
            first, intercept + (decay_slope - 1) * log_odds, amount_offset
        ).with_columns(appeal=pl.lit(appeal, pl.Int32))
        for appeal, decay_slope, intercept, amount_offset in effects
    )


def forecast_plan(
    stored: StoredFits,
    comparison: DuckDBPyRelation,
    plan: DuckDBPyRelation,
    appeals: DuckDBPyRelation,
    prices: DuckDBPyRelation,
    backtest: DuckDBPyRelation,
    list_forecast: DuckDBPyRelation,
    incrementality: DuckDBPyRelation,
) -> pl.DataFrame:
    """Return the totals of `plan` for each of `appeals`, and last a row with no name for all.

    The first appeal takes its interval from `list_forecast`, which allows for the control group.
    """
    named_appeals = appeals.filter("name is not null").order("appeal").pl().to_dicts()
    margin = Prices.from_relation(prices).margin
    if not named_appeals or margin is None:
        return pl.DataFrame(schema=PLAN_FORECAST_SCHEMA)
    contacts = plan.project("* exclude (id)").pl()
    tested, first = read_distinct_backtest(backtest), fetch_single_row(list_forecast)
    fit = stored.get_scoring_fit(comparison)
    reachable_count = max(first.audience - first.suppressed - first.housemates, 1)

    rows: list[tuple[Any, ...]] = []
    incomes, log_share_sd = [], fetch_single_row(incrementality).log_share_sd
    for appeal in named_appeals:
        listed = contacts.filter(campaign=appeal["name"])
        cost, profit = float(listed["cost"].sum()), float(listed["expected_profit"].sum())
        depth = listed.height / reachable_count
        revenue = forecast_revenue(stored, fit, listed, tested, depth, appeal["log_revenue_sd"])
        revenue = revenue._replace(appeal_index=appeal["appeal"], log_share_sd=log_share_sd)
        incomes.append(revenue.scale_to(profit + cost))
        if rows:
            interval = simulate_profit_interval(cost, incomes[-1])
        else:
            interval = first.profit_low, first.profit_high
        totals = listed.height, cost, listed["p_response"].sum(), profit, *interval
        rows.append((appeal["name"], appeal["date"], *totals, appeal["is_season_seen"]))

    table = pl.DataFrame(rows, PLAN_FORECAST_SCHEMA, orient="row")
    total = table.select(pl.col("contacts", "cost", "responses", "profit").sum()).row(0, named=True)
    total["profit_low"], total["profit_high"] = simulate_profit_interval(total["cost"], *incomes)
    return pl.concat([table, pl.DataFrame([total], PLAN_FORECAST_SCHEMA)])
