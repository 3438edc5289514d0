"""The later value of a response, on simulated acquisition campaigns."""

from datetime import date

import duckdb
import numpy as np
import polars as pl
import pytest

from benchmarks.decisions import RECRUITMENT_SETTINGS
from breakeven.datasets.recruitment import simulate_recruitment
from tests.campaigns import run_campaign, run_command
from tests.integration.test_offers import OFFER_KEYS, simulate_offer_experiment


@pytest.mark.long
def test_later_value_justifies_loss_on_first_gift(tmp_path):
    simulation = simulate_recruitment(20_000, seed=1)
    # Of 100 monthly givers, half last made a one-off gift four years ago, and half never did.
    monthly_ids = simulation.audience.select("id").head(100)
    months = pl.date_range(date(2022, 4, 1), date(2026, 2, 1), "1mo", eager=True).to_frame("date")
    added_gifts = [
        monthly_ids.join(months, how="cross").with_columns(amount=7.0),
        monthly_ids.head(50).with_columns(date=date(2022, 3, 5), amount=20.0),
    ]
    gifts = pl.concat([simulation.gifts, *added_gifts])
    tables = {
        "history": simulation.history,
        "audience": simulation.audience,
        "gifts": gifts,
    }
    result = run_campaign(
        tmp_path, tables, **RECRUITMENT_SETTINGS, models="auto", evaluation={"folds": 2}
    )
    scores, forecast = (
        result.query_table("from scores order by contact_key"),
        result.query_row("from forecast"),
    )
    true_profits = simulation.true_value(3, 0.05, 3) - RECRUITMENT_SETTINGS["cost"]
    assert true_profits @ scores["is_selected"].to_numpy() > 0.9 * true_profits.clip(0).sum()
    assert forecast["cash_profit"] < 0 < forecast["profit"]
    assert forecast["profit"] == pytest.approx(forecast["cash_profit"] + forecast["later_value"])
    assert 1 <= forecast["payback_months"] <= 18
    assert scores.join(monthly_ids, on="id")["later_value"].to_list() == [0] * 100
    assert "in cash now" in result.stdout

    options = "--as-of", "2026-03-01", "--with"
    run_command(
        tmp_path, "score", "out/model.json", "audience.csv", "--out", "s.parquet",
        *options, "transactions=gifts.csv",
    )  # fmt: skip
    arguments = "export", "out/model.json", "--table", "people", *options, "transactions=gifts"
    session = duckdb.connect().register("people", simulation.audience).register("gifts", gifts)
    exported = session.sql(run_command(tmp_path, *arguments).stdout).pl()
    for actual in (pl.read_parquet(tmp_path / "s.parquet"), exported):
        actual = scores.select("id").join(actual, on="id", maintain_order="left")
        for name in ("later_value", "expected_profit"):
            np.testing.assert_allclose(actual[name], scores[name], atol=1e-9)

    # Active donors get no later value, and reconciliation compares with the cash forecast.
    assert (
        result.query_row("from int_later_rates where lifecycle_segment = 'active'")["later_each"]
        == 0
    )
    scores.filter("is_selected").head(99).select("id", gift=20).write_csv(
        tmp_path / "responses.csv"
    )
    assert run_command(tmp_path, "reconcile", "responses.csv").status == 0
    reconciled_forecast = result.query_row("from reconciliation")["forecast_profit"]
    assert reconciled_forecast == pytest.approx(forecast["cash_profit"])


@pytest.mark.long
def test_later_value_with_control_arm_counts_only_incremental_responses(tmp_path):
    history, audience = (
        simulate_offer_experiment(row_count, seed, ["None", "Letter"])[0].with_columns(
            worth=pl.col("age") // 2
        )
        for row_count, seed in ((12_000, 1), (500, 2))
    )
    tables = {"history": history, "audience": audience["id", "usual", "age", "worth", "cost"]}
    result = run_campaign(
        tmp_path, tables, **OFFER_KEYS, cost="cost", later_value="worth", models="auto"
    )
    scores = result.query_table("from scores order by contact_key")
    # The letter raises the response probability from 2% to 8%.
    assert (scores["later_value"] / audience["worth"]).to_numpy() == pytest.approx(0.06, abs=0.01)
    assert result.query_table("from backtest_scores")["cost"].to_numpy() == pytest.approx(0.85)
    run_command(tmp_path, "score", "out/model.json", "audience.csv", "--out", "s.parquet")
    actual = pl.read_parquet(tmp_path / "s.parquet")
    np.testing.assert_allclose(actual["expected_profit"], scores["expected_profit"])
