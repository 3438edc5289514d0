"""A binary campaign in which each row has its own value, cost and as-of date."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from tests.campaigns import run_campaign, run_command, simulate_donors

BUDGET = 150


def simulate_members(row_count, seed):
    rng = np.random.default_rng(seed)
    table = simulate_donors(row_count, seed, 4, signal=3, rate=0.2)[0]
    send_dates = pl.Series(
        [date(2024, 3, 1) + timedelta(int(offset)) for offset in rng.integers(0, 60, row_count)]
    )
    has_responded = pl.col("gift") > 0
    return table.with_columns(
        outcome=pl.when(has_responded).then(pl.lit("Renewed")).otherwise(pl.lit("lapsed")),
        worth=rng.choice([10, 30], row_count),
        postage=rng.choice([0.5, 3.0], row_count),
        sent=send_dates.dt.strftime("%d/%m/%Y"),
        joined=send_dates - pl.duration(days=100 * pl.col("gift_count")),
        last_seen=send_dates
        + pl.duration(
            days=pl.when(has_responded & (pl.col("gift_count") > 9)).then(5).otherwise(-9)
        ),
        standing_order=pl.col("gift") > 15,
        zip=pl.Series(rng.integers(1000, 1400, row_count) * 37).cast(pl.String).str.zfill(5)
        + "-"
        + pl.col("donor_id").str.tail(4),
        cell=pl.col("gift_count") + 20 * seed,
    ).drop("gift", "donor_id")


@pytest.fixture(scope="module")
def per_person_run(tmp_path_factory):
    return run_campaign(
        tmp_path_factory.mktemp("per_person_run"),
        {
            "history": simulate_members(1500, 1),
            "audience": simulate_members(600, 2).drop("outcome"),
        },
        history="history.csv",
        audience="audience.csv",
        response="outcome",
        positive="renewed",
        value="worth",
        cost="postage",
        margin=0.5,
        budget=BUDGET,
        as_of={"history": "sent", "audience": "sent"},
        keep=["standing_order"],
        models=["ctree"],
        evaluation={"folds": 2},
    )


def test_per_row_dates_drive_features_leakage_checks_and_drift(per_person_run):
    profile = {
        row["column_name"]: row
        for row in per_person_run.query_table("from column_profile").to_dicts()
    }
    assert "on or after the as-of date" in profile["last_seen"]["reason"]
    assert profile["standing_order"]["is_used"]
    leakage_checks = per_person_run.query_table(
        "from int_leakage_checks join int_feature_definitions using (position)"
    )
    assert leakage_checks.filter(feature_name="standing_order").height == 1
    assert not any(profile[name]["is_used"] for name in ("worth", "postage", "sent", "outcome"))
    features = per_person_run.query_table("from features")
    assert (features["days_since_joined"] == 100 * features["gift_count"]).all()
    assert features["zip_prefix"].str.len_chars().unique().to_list() == [3]
    assert per_person_run.query_table("from column_drift where has_drifted")[
        "feature_name"
    ].to_list() == ["cell"]


def test_budget_selects_highest_return_on_cost(per_person_run):
    audience, scores = (
        simulate_members(600, 2),
        per_person_run.query_table("from scores order by id::int"),
    )
    profits = 0.5 * scores["p_response"] * audience["worth"] - audience["postage"]
    assert scores["expected_profit"].to_list() == pytest.approx(profits.to_list())
    returns_on_cost, is_selected = profits / audience["postage"], scores["is_selected"]
    assert (
        returns_on_cost.filter(is_selected).min()
        >= returns_on_cost.filter(~is_selected).max() - 1e-12
    )
    assert BUDGET - 3 < audience["postage"].filter(is_selected).sum() <= BUDGET


def test_score_reads_per_row_prices_and_dates(per_person_run, tmp_path):
    result = run_command(
        per_person_run.directory,
        "score",
        "out/model.json",
        "audience.csv",
        "--out",
        tmp_path / "s.csv",
    )
    assert result.status == 0, result.stderr
    expected = per_person_run.query_table("from scores order by id::int")[
        "expected_profit"
    ].to_list()
    assert pl.read_csv(tmp_path / "s.csv")["expected_profit"].to_list() == pytest.approx(expected)
