"""Evaluate seasons and past contacts on the real data: `python -m benchmarks.seasons [PART...]`."""

import sys
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
from lightgbm import LGBMClassifier
from sklearn.metrics import roc_auc_score

from benchmarks.harness import get_data_directory, print_table
from benchmarks.processes import query_warehouse, run_in_process, write_campaign

GIFT_AMOUNT, CONTACT_COST = 25, 1
QUARTERS = pl.date_range(date(2005, 1, 1), date(2006, 4, 1), "3mo", eager=True)


def evaluate_quarter(data_directory: Path, directory: Path, day: date) -> dict[str, Any]:
    """Return the forecast and actual profit for the 90 days from `day`, given the log before it."""
    log = pl.read_csv(data_directory / "donation_dates.csv", infer_schema=False)
    log = log.with_columns(pl.col("date").str.to_date("%m/%d/%Y"))
    log.filter(pl.col("date") < day).write_csv(directory / "log.csv")
    transactions = {"file": "log.csv", "id": "cust", "date": "date", "amount": str(GIFT_AMOUNT)}
    run_in_process(
        write_campaign(
            directory, transactions=transactions, as_of={"audience": str(day)}, cost=CONTACT_COST
        )
    )
    selected_ids = query_warehouse(directory, "select id from scores where is_selected")["id"]
    window_gifts = log.filter(pl.col("date").is_between(day, day + timedelta(90), "left"))
    actual_profit = GIFT_AMOUNT * window_gifts["cust"].is_in(
        selected_ids.implode()
    ).sum() - CONTACT_COST * len(selected_ids)
    forecast = query_warehouse(
        directory, "select model, contacts, profit, profit_low, profit_high from forecast"
    )
    return {"day": day, **forecast.row(0, named=True), "earned": actual_profit}


def benchmark_quarters(directory: Path) -> None:
    rows = pl.DataFrame(
        [evaluate_quarter(get_data_directory(), directory, day) for day in QUARTERS]
    )
    rows = rows.with_columns(
        pl.col("^profit.*$").round(), error=(pl.col("profit") / pl.col("earned") - 1).round(3)
    )
    print_table("donation_dates, quarter by quarter", rows.to_dicts())
    print_table(
        "In all", rows.select(pl.col("earned").sum(), pl.col("error").abs().median()).to_dicts()
    )


def build_journey_settings(data_directory: Path) -> dict[str, Any]:
    def get_path(name: str) -> str:
        return str(data_directory / "complete_journey" / f"{name}.parquet")

    shared_columns = {"id": "household_id", "campaign": "campaign_id"}
    return {
        "transactions": {
            "file": get_path("coupon_redemptions"),
            "date": "redemption_date",
            "amount": "1",
        }
        | shared_columns,
        "contacts": {
            "file": get_path("campaigns"),
            "calendar": get_path("campaign_descriptions"),
            "date": "start_date",
        }
        | shared_columns,
        "joins": [
            {"name": "household", "file": get_path("demographics"), "key": "household_id"},
            {
                "name": "purchase",
                "file": get_path("transactions"),
                "key": "household_id",
                "date": "transaction_timestamp",
            },
        ],
        "as_of": {"audience": "2018-01-01"},
        "cost": 0.2,
    }


def benchmark_journey(directory: Path) -> None:
    """Compare forward AUC with LightGBM, given the same features and training campaigns."""
    run_in_process(write_campaign(directory, **build_journey_settings(get_data_directory())))
    rows = query_warehouse(
        directory,
        """select int_contacts.*, split, p_response, int_model_features.*
        from int_contacts
        join int_model_features on contact_key = __key
        left join scoring_backtest using (contact_key)
        where role = 'history' order by contact_key""",
    )
    feature_names = query_warehouse(
        directory, "select * exclude (__key) from int_model_features limit 0"
    ).columns
    X = (
        rows[feature_names]
        .with_columns(pl.selectors.string().rank("dense"))
        .to_numpy()
        .astype(np.float64)
    )
    responses, peer_probabilities = rows["response_bits"].to_numpy(), np.full(rows.height, np.nan)
    for split in rows["split"].drop_nulls().unique():
        is_test = rows["split"].eq_missing(split).to_numpy()
        is_training = (rows["settled_on"] <= rows.filter(is_test)["as_of_date"].min()).to_numpy()
        peer_probabilities[is_test] = (
            LGBMClassifier(verbose=-1)
            .fit(X[is_training], responses[is_training])
            .predict_proba(X[is_test])[:, 1]
        )
    test_rows = rows.with_columns(peer=peer_probabilities).drop_nulls("split")
    totals = query_warehouse(
        directory,
        "select sum(contacts) as contacts, sum(responses) as redeemed from int_past_campaigns",
    )
    aucs = {
        f"AUC, {name}": round(roc_auc_score(test_rows["response_bits"], test_rows[column]), 3)
        for name, column in (("Breakeven", "p_response"), ("LightGBM", "peer"))
    }
    print_table(
        "complete_journey, forward",
        [totals.row(0, named=True) | {"tested": test_rows.height} | aucs],
    )


if __name__ == "__main__":
    parts = {"quarters": benchmark_quarters, "journey": benchmark_journey}
    for part_name in sys.argv[1:] or parts:
        with TemporaryDirectory() as temporary_directory:
            parts[part_name](Path(temporary_directory))
