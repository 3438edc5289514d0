"""The forecast of the list's totals, and the same forecast for each campaign of the backtest."""

from typing import Any

import numpy as np
import polars as pl
from duckdb import DuckDBPyRelation

from breakeven.common.relations import fetch_single_row
from breakeven.config.mode import OutcomeKind
from breakeven.config.settings import Prices
from breakeven.forecasting.effect_types import CampaignEffectForecast
from breakeven.forecasting.intervals import (
    forecast_total,
    measure_backtest_errors,
    simulate_profit_interval,
)
from breakeven.forecasting.simulation import TotalForecast
from breakeven.forecasting.stored_fits import StoredFit, StoredFits

FORECAST_SCHEMA = {
    **dict.fromkeys(("model", "response"), pl.String),
    **dict.fromkeys(("audience", "contacts", "suppressed", "housemates", "held_back"), pl.Int64),
    **dict.fromkeys(("cost", "responses", "amount", "profit", "profit_low"), pl.Float64),
    **dict.fromkeys(("profit_high", "contact_all_profit", "lead", "rule_lead"), pl.Float64),
    **dict.fromkeys(("rule_contacts", "outside", "outside_contacts", "explored"), pl.Int64),
    **dict.fromkeys(("later_value", "cash_profit", "cash_low", "cash_high"), pl.Float64),
    "payback_months": pl.Int64,
    "prompted_share": pl.Float64,
    "is_season_seen": pl.Boolean,
}
CAMPAIGN_BACKTEST_SCHEMA = {
    "campaign": pl.String,
    "sent_on": pl.Date,
    **dict.fromkeys(("people", "whole_profit", "contacts", "forecast_profit"), pl.Float64),
    **dict.fromkeys(("forecast_low", "forecast_high", "profit", "miss"), pl.Float64),
    "standard_miss": pl.Float64,
}
SCORE_COLUMNS = (
    "response, contact_key, p_response, expected_amount, expected_value, cost, expected_profit"
)
STATUS_COLUMNS = (
    "is_selected, is_control, is_suppressed, is_housemate, is_reachable, is_outside, is_explored"
)


def read_distinct_backtest(backtest: DuckDBPyRelation) -> pl.DataFrame:
    """Return each contact's first row of `backtest`, which tests it again under `repeats`."""
    outcomes = "campaign, score, weight, is_selected, has_responded, columns('^actual_')"
    rows = backtest.order("contact_key, split").project(f"{SCORE_COLUMNS}, {outcomes}").pl()
    return rows.filter(pl.col("contact_key").is_first_distinct().over("response"))


def _sum_weighted(rows: pl.DataFrame, column: str) -> float:
    return float(rows["weight"].dot(rows[column]) or 0)


def forecast_revenue(
    stored: StoredFits,
    fit: StoredFit,
    listed: pl.DataFrame,
    backtest: pl.DataFrame,
    depth: float,
    log_revenue_sd: float,
) -> TotalForecast:
    """Return the revenue of `listed`, which covers the share `depth` of its audience.

    `backtest` holds the tests of `fit` that are known by the list's date, and `log_revenue_sd` is
    the error of its campaign's effect.
    """
    errors = measure_backtest_errors(backtest, depth, includes_bias=not fit.is_forward)
    revenue = forecast_total(listed, errors, log_revenue_sd)
    mode = stored.settings.mode
    if fit.uplift_error:
        # The posterior replaces the backtest, whose weighted residuals overstate a shrunk error.
        is_valued = mode.outcome is OutcomeKind.VALUED_RESPONSE
        response_values = listed["expected_amount"].to_numpy() if is_valued else 1
        model_sd = fit.uplift_error.compute_total_sd(listed["expected_value"], response_values)
        revenue = revenue._replace(model_sd=model_sd)
    return revenue._replace(is_incremental=mode.has_control)


def forecast_past_campaigns(
    stored: StoredFits,
    prices: DuckDBPyRelation,
    comparison: DuckDBPyRelation,
    backtest: DuckDBPyRelation,
    contacts: DuckDBPyRelation,
    incrementality: DuckDBPyRelation,
) -> pl.DataFrame:
    """Return the forecast and the result of each campaign that was tested forward in time.

    `backtest` holds the scores of the fit that `comparison` marks as scoring.
    """
    fit, margin = stored.get_scoring_fit(comparison), Prices.from_relation(prices).margin
    if not fit.is_forward or margin is None:
        return pl.DataFrame(schema=CAMPAIGN_BACKTEST_SCHEMA)
    # The final model's posterior was learned from the tested campaigns too.
    fit = fit.model_copy(update={"uplift_error": None})
    dates = contacts.filter("role = 'history'").project("contact_key, as_of_date, settled_on").pl()
    tested = read_distinct_backtest(backtest).join(dates, on="contact_key", maintain_order="left")
    share, rows = fetch_single_row(incrementality).prompted_share, []
    for campaign, *fields in stored.read_table(fit, "effect_forecasts").rows():
        effect = CampaignEffectForecast(*fields)
        people = tested.filter(campaign=campaign)
        listed, sent_on = people.filter("is_selected"), people["as_of_date"].min()
        # A sampled row stands for `weight` people with one outcome. The result counts `share` of
        # every response, whereas `p_response` counts that share of the responses.
        weighted = listed.with_columns(
            pl.col("expected_value", "actual_value") * pl.col("weight"),
            pl.col("expected_amount") * pl.col("weight") * share,
            pl.col("p_response") / share,
        )
        known = tested.filter((pl.col("settled_on") <= sent_on) & (pl.col("campaign") != campaign))
        depth = float(listed["weight"].sum()) / float(people["weight"].sum())
        revenue = forecast_revenue(stored, fit, weighted, known, depth, effect.log_revenue_sd)
        if fit.arms:
            # The result is itself an estimate, from the arms' inverse probability weights.
            result_sd = float(np.linalg.norm(weighted["actual_value"] - weighted["expected_value"]))
            revenue = revenue._replace(outcome_sd=result_sd, outcome_skewness=0)
        profit, cost = _sum_weighted(listed, "expected_profit"), _sum_weighted(listed, "cost")
        low, high = simulate_profit_interval(cost, revenue.scale_to(profit + cost))
        row = {
            "campaign": campaign,
            "sent_on": sent_on,
            "people": people["weight"].sum(),
            "whole_profit": _sum_weighted(people, "actual_profit"),
            "contacts": listed["weight"].sum(),
            "forecast_profit": profit,
            "forecast_low": low,
            "forecast_high": high,
            "profit": _sum_weighted(listed, "actual_profit"),
        }
        expected = _sum_weighted(listed, "expected_value")
        actual = _sum_weighted(listed, "actual_value")
        if actual > 0 and expected > 0:
            row["miss"] = expected / actual - 1
            # An unseen season's error is a prior, so its residual tests nothing.
            if effect.is_season_seen:
                relative_sd = np.hypot(revenue.model_sd, revenue.outcome_sd) / expected
                log_sd = np.hypot(effect.log_revenue_sd, relative_sd)
                row["standard_miss"] = np.log(expected / actual) / log_sd
        rows.append(row)
    return pl.DataFrame(rows, CAMPAIGN_BACKTEST_SCHEMA)


def compute_payback_months(loss: float, later_value: float, by_month: pl.DataFrame) -> int | None:
    """Return the first month by which `later_value` covers `loss`, or None if it never does.

    It accrues in proportion to the `mean_value` of each `month` in `by_month`.
    """
    if loss <= 0:
        return 0
    totals = by_month.group_by("month").agg(pl.col("mean_value").sum()).sort("month")
    accrued_share = pl.col("mean_value").cum_sum() / pl.col("mean_value").sum()
    return totals.filter(later_value * accrued_share >= loss).select(pl.col("month").min()).item()


def _compare_with_baselines(audience: pl.DataFrame) -> dict[str, Any]:
    """Return the list's expected gain over contacting all of `audience`, and over the user's rule.

    People who are out of support count toward neither gain.
    """
    available = audience.filter("is_reachable", is_control=False)
    supported = available.filter(is_outside=False)

    def compute_gain(is_in_baseline: pl.Expr) -> float:
        difference = pl.col("is_selected").cast(pl.Int8) - is_in_baseline.cast(pl.Int8)
        return float(supported.select(pl.col("expected_profit").dot(difference)).item() or 0)

    columns = {
        "contact_all_profit": available["expected_profit"].sum(),
        "lead": compute_gain(pl.lit(True)),
    }
    if not audience["is_in_rule"].has_nulls():
        columns["rule_contacts"] = available["is_in_rule"].sum()
        columns["rule_lead"] = compute_gain(pl.col("is_in_rule"))
    return columns


def _count_contacts(audience: pl.DataFrame) -> dict[str, Any]:
    """Return the columns of `forecast` that need no prices, for one response's `audience`."""
    listed = audience.filter("is_selected")
    return {
        "audience": audience.height,
        "contacts": listed.height,
        "suppressed": audience["is_suppressed"].sum(),
        "housemates": audience["is_housemate"].sum(),
        "held_back": audience["is_control"].sum(),
        "outside": audience.filter("is_reachable")["is_outside"].sum(),
        "outside_contacts": listed["is_outside"].sum(),
        "explored": listed["is_explored"].sum(),
        "cost": None if audience["cost"].has_nulls() else listed["cost"].sum(),
        "responses": listed["p_response"].sum(),
    }


def _forecast_profit(listed: pl.DataFrame, cost: float, revenue: TotalForecast) -> dict[str, Any]:
    """Return the profit of `listed` and its interval, with and without later value."""
    profit = float(listed["expected_profit"].sum())
    cash_profit = profit - float(listed["later_value"].sum())
    low, high = simulate_profit_interval(cost, revenue.scale_to(profit + cost))
    cash_low, cash_high = simulate_profit_interval(cost, revenue.scale_to(cash_profit + cost))
    return {
        "amount": listed["expected_value"].sum(),
        **{"profit": profit, "profit_low": low, "profit_high": high},
        **{"cash_profit": cash_profit, "cash_low": cash_low, "cash_high": cash_high},
    }


def forecast_list(
    stored: StoredFits,
    prices: DuckDBPyRelation,
    comparison: DuckDBPyRelation,
    backtest: DuckDBPyRelation,
    allocations: DuckDBPyRelation,
    baseline_selection: DuckDBPyRelation,
    later_values: DuckDBPyRelation,
    incrementality: DuckDBPyRelation,
) -> pl.DataFrame:
    """Return the totals of the list in `allocations`, with a row for each response.

    The intervals come from the scoring model's `backtest` and its forecast of the campaign effect.
    """
    fit, margin = stored.get_scoring_fit(comparison), Prices.from_relation(prices).margin
    chosen_model = fetch_single_row(comparison.filter("is_chosen")).model
    effect = fit.appeal_effects[0]
    share = fetch_single_row(incrementality)
    tested = read_distinct_backtest(backtest)
    scores = allocations.project(f"{SCORE_COLUMNS}, later_value, {STATUS_COLUMNS}").pl()
    scores = scores.join(baseline_selection.pl(), "contact_key", "left", maintain_order="left")

    rows = []
    for (response,), audience in scores.group_by("response", maintain_order=True):
        row = _count_contacts(audience) | {
            "model": chosen_model,
            "response": response,
            "is_season_seen": effect.is_season_seen,
            "prompted_share": share.prompted_share,
        }
        if margin is not None:
            listed = audience.filter("is_selected")
            depth = (listed.height + row["held_back"]) / max(int(audience["is_reachable"].sum()), 1)
            known = tested.filter(response=response)
            revenue = forecast_revenue(stored, fit, listed, known, depth, effect.log_revenue_sd)
            revenue = revenue._replace(log_share_sd=share.log_share_sd)
            row |= _forecast_profit(listed, row["cost"], revenue)
            row |= _compare_with_baselines(audience)
            if stored.settings.has_later_value:
                row["later_value"] = float(listed["later_value"].sum())
                row["payback_months"] = compute_payback_months(
                    -row["cash_profit"], row["later_value"], later_values.pl()
                )
        rows.append(row)
    return pl.DataFrame(rows, FORECAST_SCHEMA)
