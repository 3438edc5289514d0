"""The forecast of a list's profit from a history of one campaign."""

import polars as pl
import pytest

from tests.campaigns import MONEY_KEYS, run_campaign, simulate_donors

COST = MONEY_KEYS["cost"]


def test_forecast_interval_contains_true_expected_profit(money_run):
    _, simulation = simulate_donors(3000, 2)
    true_profits = simulation.p_response * simulation.expected_gift - COST
    scores, forecast = (
        money_run.query_table("from scores order by id"),
        money_run.query_row("from forecast"),
    )
    list_profit = true_profits[scores["is_selected"].to_numpy()].sum()
    assert forecast["profit_low"] < list_profit < forecast["profit_high"]
    is_reachable = ~(scores["is_suppressed"] | scores["is_control"]).to_numpy()
    assert (
        list_profit
        > true_profits[is_reachable].sum() + 0.4 * -true_profits[is_reachable].clip(max=0).sum()
    )


@pytest.mark.long
def test_small_history_shrinks_expected_value_towards_cost_without_crossing_it(tmp_path):
    history, audience = (simulate_donors(800, seed, 4)[0] for seed in (1, 2))
    tables = {"history": history, "audience": audience.drop("gift")}
    result = run_campaign(tmp_path, tables, **MONEY_KEYS, models=["auto"])
    values = result.query_table(
        "select scores.expected_value as shrunk, raw.expected_value as fitted "
        "from scores join ml_audience_predictions as raw using (contact_key)"
    )
    assert ((values["shrunk"] > 1.1) == (values["fitted"] > 1.1)).all()
    shrunk_profit, fitted_profit = (values.filter(pl.col("fitted") > 1.1) - 1.1).sum().row(0)
    assert 0.7 < shrunk_profit / fitted_profit < 0.95
