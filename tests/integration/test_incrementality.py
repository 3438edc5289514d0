"""The key `incrementality`, and the questions that `init` asks a shop."""

import os
import subprocess
import sys

import duckdb
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from breakeven.config import load_campaign
from breakeven.datasets.retailer import simulate_retailer
from tests.campaigns import run_campaign, run_command

SHARE = 0.25
NEUTRAL_HEADERS = ["id", "date", "amount"]


@pytest.fixture(scope="module")
def orders():
    return simulate_retailer(1200, "none", mailing_count=1).orders


@pytest.mark.long
@pytest.mark.parametrize(
    ("headers", "decimals", "is_shop"),
    [
        (["Kundennummer", "Bestelldatum", "Betrag"], 0, True),
        (NEUTRAL_HEADERS, 2, True),
        (NEUTRAL_HEADERS, 0, False),
        (["Donor ID", "Gift Date", "Amount"], 2, False),
    ],
)
def test_init_comments_on_both_keys_for_a_shop(tmp_path, orders, headers, decimals, is_shop):
    log = orders.with_columns(pl.col("Amount").round(decimals))
    log.rename(dict(zip(log.columns, headers, strict=True))).write_csv(tmp_path / "log.csv")
    stdout = run_command(tmp_path, "init", "log.csv", "--cost", "1").stdout
    assert ("# margin:" in stdout) == ("# incrementality:" in stdout) == is_shop
    campaign = load_campaign(tmp_path / "campaign.yml")
    assert (campaign.margin, campaign.incrementality) == (1, None)


@pytest.mark.long
def test_init_asks_a_shop_on_a_terminal_until_it_gets_a_share(tmp_path, orders):
    pty = pytest.importorskip("pty")
    orders.write_csv(tmp_path / "log.csv")
    controller, terminal = pty.openpty()
    os.write(controller, b"much\n0\n45%\n0,1\n")
    command = [sys.executable, "-m", "breakeven.cli", "init", "log.csv", "--cost", "1"]
    subprocess.run(command, cwd=tmp_path, stdin=terminal, stdout=terminal, check=True, timeout=120)
    os.close(controller)
    os.close(terminal)
    campaign = load_campaign(tmp_path / "campaign.yml")
    assert (campaign.margin, campaign.incrementality) == (0.45, 0.1)


@pytest.mark.long
def test_incrementality_scales_the_probability_in_every_command(tmp_path, orders):
    send_date = "2026-08-01"
    keys = {
        "transactions": {
            **{"file": "log.csv", "id": "Customer ID", "date": "Order Date", "amount": "Amount"}
        },
        "as_of": {"audience": send_date, "window": "60 days"},
        "models": ["ctree"],
    }
    log = orders.filter(pl.col("Order Date") < pl.lit(send_date).str.to_date())
    whole = run_campaign(tmp_path, {"log": log}, **keys, cost=12)
    assert "set incrementality" in whole.stdout
    assert "set margin" in whole.stdout
    queries = (
        "select id, p_response, expected_amount, expected_profit from scores order by id",
        "select id, ask_1 from asks order by id",
        "select profit from campaign_backtest order by sent_on",
        "select expected_rate, actual_rate from calibration order by decile",
    )
    whole_scores, whole_asks, whole_backtest, whole_rates = map(whole.query_table, queries)
    orders.write_csv(tmp_path / "results.csv")
    assert run_command(tmp_path, "reconcile", "results.csv").status == 0

    # Scaling the cost alike keeps the list.
    scaled = run_campaign(tmp_path, {"log": log}, **keys, cost=12 * SHARE, incrementality=SHARE)
    assert "Assumed: a contact causes 25%" in scaled.stdout
    scores, asks, backtest, rates = map(scaled.query_table, queries)
    assert asks.height
    assert backtest.height
    assert_frame_equal(asks, whole_asks)
    assert_frame_equal(backtest, whole_backtest * SHARE)
    assert_frame_equal(rates, whole_rates * SHARE)
    assert_frame_equal(
        scores, whole_scores.with_columns(pl.col("p_response", "expected_profit") * SHARE)
    )

    options = ["out/model.json", "--as-of", send_date]
    run_command(tmp_path, "score", *options, "log.csv", "--out", "scores.parquet")
    query = run_command(tmp_path, "export", *options, "--table", "log").stdout
    with duckdb.connect() as session:
        session.register("log", log)
        exported = session.sql(query).pl()
    for table in (pl.read_parquet(tmp_path / "scores.parquet"), exported):
        assert_frame_equal(table[scores.columns].sort("id"), scores)

    assert "would have come anyway" in run_command(tmp_path, "reconcile", "results.csv").stdout
    before, after = scaled.query_table("from reconciliation order by run").to_dicts()
    assert after["forecast_responses"] == pytest.approx(before["forecast_responses"])
    assert after["profit"] - after["unprompted_profit"] == pytest.approx(SHARE * before["profit"])
    assert after["is_within_forecast"] == before["is_within_forecast"]
