"""A whole campaign on a simulated log of loyal responders, monthly debits and one huge gift."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tests.campaigns import PROGRAMME_KEYS, run_campaign, run_command

pytestmark = [pytest.mark.long, pytest.mark.xdist_group("recurring_payments")]

# The last appeal is the one that the campaign selects for.
APPEAL_DATES = [date(2024, 1, 10) + timedelta(91 * index) for index in range(9)]
SEND_DATE = APPEAL_DATES[-1]
DONOR_IDS = [f"D{index:03}" for index in range(800)]
LOYAL_IDS, RECRUITED_IDS = DONOR_IDS[:60], DONOR_IDS[60:80]


def simulate_gifts():
    """Return the gifts. `is_one_off` is true for responses and for unprompted gifts."""
    rng, rows = np.random.default_rng(0), []
    for donor_id in DONOR_IDS:
        rows.append((donor_id, date(2023, 1, 1) + timedelta(int(rng.integers(365))), 20, "WEB"))
        for index, appeal_date in enumerate(APPEAL_DATES):
            if donor_id in LOYAL_IDS:
                rows.append((donor_id, appeal_date + timedelta(5), 35, f"A{index}"))
            elif donor_id not in RECRUITED_IDS and rng.random() < 0.15:
                gift_date = appeal_date + timedelta(int(rng.integers(1, 30)))
                rows.append((donor_id, gift_date, int(rng.integers(10, 60)), f"A{index}"))
    rows = [(*row, "Cash", True) for row in rows]
    rows += [
        (donor_id, APPEAL_DATES[1] + timedelta(5 + 30 * month), 8, "A1", "Recurring", month == 0)
        for donor_id in RECRUITED_IDS
        for month in range(24)
    ]
    rows.append(("MAJOR", SEND_DATE - timedelta(2), 50_000, "WEB", "Cash", False))
    columns = ["Donor ID", "Gift Date", "Amount", "Appeal", "Gift Type", "is_one_off"]
    return pl.DataFrame(rows, columns, orient="row")


GIFTS = simulate_gifts()
PAST_GIFTS = GIFTS.filter(pl.col("Gift Date") < SEND_DATE)


@pytest.fixture(scope="module")
def recurring_run(tmp_path_factory):
    appeals = pl.DataFrame(
        [
            (donor_id, appeal_date, f"A{index}")
            for index, appeal_date in enumerate(APPEAL_DATES[:-1])
            for donor_id in DONOR_IDS
        ],
        ["Donor ID", "Date Mailed", "Appeal"],
        orient="row",
    )
    return run_campaign(
        tmp_path_factory.mktemp("recurring"),
        {"gifts": PAST_GIFTS.drop("is_one_off"), "appeals": appeals},
        **{key: PROGRAMME_KEYS[key] for key in ("transactions", "contacts")},
        as_of={"audience": str(SEND_DATE), "window": "60 days"},
        cost=1,
        models=["cart"],
        propensities=["lapse"],
    )


def test_coded_gifts_are_used_and_later_instalments_are_regular(recurring_run):
    actual = recurring_run.query_row("from transaction_summary where status = 'used'")
    assert actual["amount"] == PAST_GIFTS.filter("is_one_off")["Amount"].sum()
    listed_ids = recurring_run.query_table("from scores where is_selected")["id"]
    assert set(LOYAL_IDS) <= set(listed_ids)


def test_giver_of_exceptional_gift_has_ordinary_score_and_propensity(recurring_run):
    score = recurring_run.query_row("from scores where id = 'MAJOR'")
    assert 0 < score["p_response"] < 1
    assert 8 <= score["expected_amount"] <= 60
    assert recurring_run.query_table("from propensities where id = 'MAJOR'").height == 1


def test_score_reproduces_run(recurring_run):
    options = ["--as-of", SEND_DATE, "--with", "contacts=appeals.csv", "--out", "scores.parquet"]
    result = run_command(recurring_run.directory, "score", "out/model.json", "gifts.csv", *options)
    assert result.status == 0, result.stderr
    actual = pl.read_parquet(recurring_run.directory / "scores.parquet").sort("id")
    expected = recurring_run.query_rescored()[actual.columns]
    assert_frame_equal(actual, expected, abs_tol=1e-9)


def test_reconcile_counts_loyal_responders(recurring_run):
    GIFTS.drop("is_one_off").write_csv(recurring_run.directory / "later.csv")
    result = run_command(recurring_run.directory, "reconcile", "later.csv")
    assert result.status == 0, result.stderr
    actual = pl.read_parquet(next(recurring_run.output_directory.glob("runs/*/results/*.parquet")))
    listed_gifts = GIFTS.filter(pl.col("Donor ID").is_in(actual["id"].implode()), Appeal="A8")
    assert actual["amount"].sum() == listed_gifts["Amount"].sum() >= 35 * len(LOYAL_IDS)
