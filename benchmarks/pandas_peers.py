"""Reference implementations in pandas, CatBoost and LightGBM. Each job runs in its own process."""

import sys
import time
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

CHUNK_ROWS = 500_000


def _select_features(table: pd.DataFrame) -> pd.DataFrame:
    table = table.drop(columns=["id", "gift"], errors="ignore")
    return table.fillna(dict.fromkeys(table.select_dtypes(exclude="number"), ""))


def fit_catboost(directory: str, iteration_count: str = "1000") -> None:
    """Fit a two-stage model on `history.csv` in `directory`, and print the fit time in seconds."""
    from catboost import CatBoostClassifier, CatBoostRegressor

    history = pd.read_csv(Path(directory) / "history.csv", dtype={"postcode": str})
    X, is_responder = _select_features(history), history["gift"] > 0
    start = time.perf_counter()
    options = {
        "cat_features": list(X.select_dtypes(exclude="number")),
        "verbose": False,
        "allow_writing_files": False,
        "iterations": int(iteration_count),
    }
    CatBoostClassifier(**options).fit(X, is_responder).save_model(f"{directory}/classifier.cbm")
    CatBoostRegressor(**options).fit(X[is_responder], history["gift"][is_responder]).save_model(
        f"{directory}/regressor.cbm"
    )
    print(time.perf_counter() - start)


def score_catboost(directory: str, path: str, cost: str) -> None:
    """Score the CSV file at `path` in chunks, and write `catboost.csv` in `directory`."""
    from catboost import CatBoostClassifier, CatBoostRegressor, Pool

    classifier = CatBoostClassifier().load_model(f"{directory}/classifier.cbm")
    regressor = CatBoostRegressor().load_model(f"{directory}/regressor.cbm")
    with (Path(directory) / "catboost.csv").open("w") as output_file:
        for chunk in pd.read_csv(path, chunksize=CHUNK_ROWS, dtype={"postcode": str}):
            pool = Pool(_select_features(chunk), cat_features=classifier.get_cat_feature_indices())
            p_response, expected_amount = (
                classifier.predict_proba(pool)[:, 1],
                regressor.predict(pool),
            )
            scores = {
                "p_response": p_response,
                "expected_amount": expected_amount,
                "expected_profit": p_response * expected_amount - float(cost),
            }
            chunk[["id"]].assign(**scores).to_csv(
                output_file, index=False, header=output_file.tell() == 0
            )


def write_log_features(path: str, *dates: str) -> None:
    """Compute the features of `int_log_features` from the log at `path`, as of each of `dates`.

    The output is `pandas.parquet`, in the log's directory.
    """
    features = _compute_log_features(pd.read_csv(path, parse_dates=["date"]), dates)
    features.add_prefix("log_").to_parquet(Path(path).with_name("pandas.parquet"))


def _compute_log_features(log: pd.DataFrame, dates: Iterable[Any]) -> pd.DataFrame:
    orders = log.groupby(["id", "date"], as_index=False)["amount"].sum()
    orders["gap"] = orders[orders["amount"] > 0].groupby("id")["date"].diff().dt.days
    tables = []
    for day in map(pd.Timestamp, dates):
        prior_orders = orders[orders["date"] < day]
        age, amount = (day - prior_orders["date"]).dt.days, prior_orders["amount"]
        is_gift = amount > 0
        summands = {"total_amount": amount, "frequency": is_gift, "refund_count": amount < 0}
        summands["refund_amount"] = -amount.clip(upper=0)
        summands["total_same_season"] = amount * ((age <= 365) & (age > 365 - 90))
        for days in (30, 90, 180, 365):
            summands[f"count_{days}_days"] = is_gift & (age <= days)
            summands[f"total_{days}_days"] = amount * (age <= days)
        for days in (60, 240):
            decay = np.exp2(-age / days)
            summands[f"decayed_count_{days}_days"] = decay * is_gift
            summands[f"decayed_total_{days}_days"] = decay * amount
        sums = pd.DataFrame(summands).groupby(prior_orders["id"]).sum()
        gifts = (
            prior_orders.assign(age=age)[is_gift]
            .groupby("id")
            .agg(
                recency_days=("age", "min"),
                tenure_days=("age", "max"),
                first_amount=("amount", "first"),
                last_amount=("amount", "last"),
                least_amount=("amount", "min"),
                greatest_amount=("amount", "max"),
                mean_amount=("amount", "mean"),
                mean_gap_days=("gap", "mean"),
                last_gap_days=("gap", "last"),
                longest_gap_days=("gap", "max"),
            )
        )
        features = sums.join(gifts)
        features["repeats_per_year"] = (
            365 * (features["frequency"] - 1) / (features["tenure_days"] + 30)
        )
        features["trend"] = 2 * features["total_90_days"] - features["total_180_days"]
        tables.append(features.assign(as_of_date=day))
    return pd.concat(tables)


def _build_programme_table(directory: Path, audience_date: pd.Timestamp) -> pd.DataFrame:
    """Return a row for each past contact, with its amount, and each donor at `audience_date`."""
    names = {"Donor ID": "id", "Gift Date": "date", "Date Mailed": "as_of_date", "Amount": "amount"}
    log = pd.read_csv(directory / "gifts.csv", parse_dates=["Gift Date"]).rename(columns=names)
    contacts = pd.read_csv(directory / "appeals.csv", parse_dates=["Date Mailed"]).rename(
        columns=names
    )
    donors = pd.read_csv(directory / "donors.csv").rename(columns=names).drop(columns="Deceased")
    log = log[log["Gift Type"] == "Single"]
    uncoded = pd.merge_asof(
        log[log["Appeal"].isna()].drop(columns="Appeal"),
        contacts.sort_values("as_of_date"),
        left_on="date",
        right_on="as_of_date",
        by="id",
        tolerance=pd.Timedelta(days=89),
    )
    responses = pd.concat([log, uncoded]).groupby(["id", "Appeal"], as_index=False)["amount"].sum()
    rows = pd.concat(
        [contacts.merge(responses, how="left"), donors[["id"]].assign(as_of_date=audience_date)]
    )
    rows = rows.fillna({"amount": 0}).sort_values("as_of_date", ignore_index=True)
    by_donor = rows.assign(is_responder=rows["amount"] > 0).groupby("id")
    rows["asked"], rows["days_since_asked"] = (
        by_donor.cumcount(),
        by_donor["as_of_date"].diff().dt.days,
    )
    rows["answer_rate"] = (by_donor["is_responder"].cumsum() - (rows["amount"] > 0)) / rows["asked"]
    rows["month"] = rows["as_of_date"].dt.month
    features = _compute_log_features(log, rows["as_of_date"].unique()).reset_index()
    donors["Source"] = donors["Source"].astype("category").cat.codes
    return rows.merge(features, how="left").merge(donors, how="left")


def score_programme(directory: str, library: str, audience_date: str, *split_dates: str) -> None:
    """Run a forward backtest with `library`, and write the audience's scores to `directory`.

    A model fitted as of each of `split_dates` scores the appeals up to the next date. The final
    model is fitted as of `audience_date`.
    """
    if library == "catboost":
        from catboost import CatBoostClassifier as Classifier
        from catboost import CatBoostRegressor as Regressor

        options: dict[str, Any] = {"verbose": False, "allow_writing_files": False}
    else:
        from lightgbm import LGBMClassifier as Classifier
        from lightgbm import LGBMRegressor as Regressor

        options = {"verbose": -1}
    rows = _build_programme_table(Path(directory), pd.Timestamp(audience_date))
    X, day, amount = (
        rows.drop(columns=["id", "Appeal", "as_of_date", "amount"]),
        rows["as_of_date"],
        rows["amount"],
    )
    for start, end in pairwise([*split_dates, audience_date, "2100-01-01"]):
        is_training, is_test = day < start, (day >= start) & (day < end)
        classifier = Classifier(**options).fit(X[is_training], amount[is_training] > 0)
        regressor = Regressor(**options).fit(
            X[is_training & (amount > 0)], amount[is_training & (amount > 0)]
        )
        rows.loc[is_test, "value"] = classifier.predict_proba(X[is_test])[:, 1] * regressor.predict(
            X[is_test]
        )
    rows.loc[day == audience_date, ["id", "value"]].to_csv(
        Path(directory) / f"{library}.csv", index=False
    )


if __name__ == "__main__":
    jobs = {
        "fit": fit_catboost,
        "score": score_catboost,
        "log_features": write_log_features,
        "programme": score_programme,
    }
    jobs[sys.argv[1]](*sys.argv[2:])
