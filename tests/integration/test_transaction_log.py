"""A campaign with a transaction log and joined tables, and no contact history."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tests.campaigns import LOG_KEYS, build_log_tables, run_campaign

AUDIENCE_DATE = date(2024, 6, 1)


def aggregate_orders():
    """Return the paid orders with their net amounts, as a reference implementation."""
    log = build_log_tables()["log"].filter(pl.col("status") == "paid").drop_nulls("customer")
    amount = (pl.col("quantity") * pl.col("price")).sum().round(4).alias("amount")
    return log.group_by("customer", "invoice", "day").agg(amount).sort("day", "amount")


def test_transaction_summary_accounts_for_every_row(log_run):
    log = build_log_tables()["log"]
    summary = {
        row["status"]: row for row in log_run.query_table("from transaction_summary").to_dicts()
    }
    assert sum(row["row_count"] for row in summary.values()) == log.height
    assert summary["filtered out"]["row_count"] == (log["status"] == "Failed").sum()
    assert float(summary["used"]["amount"]) == pytest.approx(aggregate_orders()["amount"].sum())
    assert "no id" in log_run.stdout
    assert "not revenue caused by a contact" in log_run.stdout


def test_log_features_equal_reference(log_run):
    orders = aggregate_orders().partition_by("customer", as_dict=True)
    for row in (
        log_run.query_table(
            "from int_log_features join contacts using (contact_key) order by id, as_of_date"
        )
        .gather_every(11)
        .to_dicts()
    ):
        earlier_orders = [
            ((row["as_of_date"] - order_date).days, amount)
            for order_date, amount in orders[row["id"],]["day", "amount"].rows()
            if order_date < row["as_of_date"]
        ]
        gifts = [(age_days, amount) for age_days, amount in earlier_orders if amount > 0]
        ages, amounts = [age_days for age_days, _ in gifts], [amount for _, amount in gifts]
        gaps = -np.diff(ages)
        expected = {
            "log_frequency": len(gifts),
            "log_recency_days": min(ages, default=None),
            "log_tenure_days": max(ages, default=None),
            "log_first_amount": amounts[0] if gifts else None,
            "log_last_amount": amounts[-1] if gifts else None,
            "log_mean_amount": np.mean(amounts) if gifts else None,
            "log_total_amount": sum(amount for _, amount in earlier_orders),
            "log_total_90_days": sum(
                amount for age_days, amount in earlier_orders if age_days <= 90
            ),
            "log_decayed_count_60_days": sum(0.5 ** (age_days / 60) for age_days in ages),
            "log_last_gap_days": gaps[-1] if len(gaps) else None,
            "log_longest_gap_days": max(gaps, default=None),
            "log_refund_amount": -sum(amount for _, amount in earlier_orders if amount < 0),
        }
        assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-4)


def test_response_amount_is_net_total_in_window(log_run):
    window_start = date(2024, 3, 1)
    window_orders = aggregate_orders().filter(
        pl.col("day").is_between(window_start, window_start + timedelta(90), "left")
    )
    net_amounts = dict(
        window_orders.group_by("customer").agg(pl.col("amount").sum().round(4)).rows()
    )
    scores = log_run.query_table(
        "from backtest_scores semi join (from contacts where is_latest) using (contact_key) "
        "where model = 'rfm'"
    )
    assert scores["id"].is_unique().all()
    assert scores["actual_amount"].to_list() == pytest.approx(
        [net_amounts.get(customer_id, 0) for customer_id in scores["id"]]
    )
    assert scores["actual_amount"].min() < 0
    assert (scores["has_responded"] == (scores["actual_amount"] > 0)).all()
    assert log_run.query_table("from contacts where role = 'history'")["as_of_date"].n_unique() > 1


def test_window_totals_equal_reference(log_run):
    orders = aggregate_orders().group_by("customer", "day").agg(pl.col("amount").sum())
    orders = orders.with_columns(first_day=pl.col("day").min().over("customer"))
    totals = log_run.query_table("from int_window_totals order by as_of_date")
    assert totals.filter("is_complete")["as_of_date"].max() == AUDIENCE_DATE - timedelta(90)
    for row in totals.with_columns(pl.col("new_people").cum_sum()).gather_every(17).to_dicts():
        start = row["as_of_date"]
        window = orders.filter(pl.col("day").is_between(start, start + timedelta(90), "left"))
        is_known = pl.col("first_day") < start
        assert row["new_people"] == orders.filter(is_known)["customer"].n_unique()
        for prefix, rows in (("", window), ("known_", window.filter(is_known))):
            responders = rows.filter(pl.col("amount") > 0)["customer"].n_unique()
            assert row[f"{prefix}responders"] == responders
            assert row[f"{prefix}revenue"] == pytest.approx(rows["amount"].sum())
            assert row[f"{prefix}square"] == pytest.approx((rows["amount"] ** 2).sum(), rel=1e-3)


def test_summary_without_contact_history_reports_savings_and_no_profit(log_run):
    forecast = log_run.query_row("from forecast")
    savings = round(forecast["profit"]) - round(forecast["contact_all_profit"])
    assert f"saves at least ${savings:,}" in log_run.stdout
    assert f"causes {forecast['cost'] / forecast['amount']:.0%} of" in log_run.stdout
    assert "profit" not in log_run.stdout.lower()
    assert "contact_none" not in log_run.query_table("from model_comparison")["model"]


def test_joins_add_columns_aggregate_as_of_date_and_chain(log_run):
    tables = build_log_tables()
    calls = (
        tables["calls"]
        .filter(pl.col("day") < AUDIENCE_DATE)
        .group_by("customer")
        .agg(
            call_count=pl.len(),
            call_minutes_sum=pl.col("minutes").sum(),
            call_topic_complaint_count=(pl.col("topic") == "complaint").sum(),
        )
    )
    actual = log_run.query_table("from features where role = 'audience' order by id")
    expected = (
        actual.select(customer="id")
        .join(tables["contacts"], on="customer", how="left")
        .join(tables["regions"], left_on="region", right_on="code", how="left")
        .join(calls, on="customer", how="left")
        .sort("customer")
        .select(
            *calls.columns[1:],
            contact_visits="visits",
            region_income="income",
            contact_matched=pl.col("visits").is_not_null().cast(pl.Int8),
        )
    )
    assert_frame_equal(actual[expected.columns], expected, check_dtypes=False)
    assert log_run.query_row("from key_matches where source = 'region'")[
        "match_rate"
    ] == pytest.approx(2 / 3)
    assert not log_run.query_table("from column_profile where reason like 'gives away%'").height


@pytest.mark.long
@pytest.mark.parametrize("seed", [1, 2])
def test_log_features_ignore_data_from_as_of_date_onwards(log_run, tmp_path, seed):
    cutoff_date = [AUDIENCE_DATE, date(2024, 3, 1)][seed - 1]
    tables, other_tables = build_log_tables(), build_log_tables(seed, customer_count=800)
    for name in ("log", "calls"):
        later_rows = other_tables[name].filter(pl.col("day") >= cutoff_date)
        cutoff_day_rows = later_rows.head(300).with_columns(day=pl.lit(cutoff_date))
        tables[name] = pl.concat(
            [later_rows, cutoff_day_rows, tables[name].filter(pl.col("day") < cutoff_date)]
        )
    rerun = run_campaign(tmp_path, tables, **LOG_KEYS, models=["ctree"])
    query = f"from features where as_of_date <= '{cutoff_date}' order by id, as_of_date"
    assert_frame_equal(rerun.query_table(query), log_run.query_table(query), check_exact=True)
