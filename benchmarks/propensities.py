"""Compare propensity models with recency and LightGBM: `python -m benchmarks.propensities`."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, get_args

import duckdb
import numpy as np
from lightgbm import LGBMClassifier

from benchmarks.harness import get_data_directory, print_table
from benchmarks.processes import run_in_process, write_campaign
from breakeven.backtest.propensities import IS_BEFORE_TEST, IS_TEST, read_labels
from breakeven.config.schema import Propensity
from breakeven.features.frames import read_features
from breakeven.metrics.estimates import Z90
from breakeven.metrics.scores import compute_auc

LOGS = {
    "cdnow.txt": ({"id": "customer_id", "date": "date", "amount": "dollar_value"}, "1998-07-01"),
    "donation_dates.csv": ({"id": "cust", "date": "date", "amount": "25"}, "2006-09-01"),
}


def compare_propensities(warehouse: duckdb.DuckDBPyConnection) -> Iterator[dict[str, Any]]:
    """Yield a row of test AUCs for each propensity in `warehouse`.

    LightGBM has its default settings, and the same rows and features as Breakeven.
    """
    features = warehouse.table("int_propensity_features")
    for reported in warehouse.table("propensity_tests").pl().to_dicts():
        name = reported["name"]
        if reported["skipped_because"]:
            print(f"{name} is skipped: {reported['skipped_because']}")
            continue
        rows = read_labels(warehouse.table("int_propensity_contacts"), name)
        probabilities = warehouse.table("ml_propensity_predictions").filter(f"name = '{name}'").pl()
        training_rows = rows.filter(IS_BEFORE_TEST)
        test_rows = rows.filter(IS_TEST).join(probabilities, "contact_key", maintain_order="left")
        peer = LGBMClassifier(verbose=-1, n_jobs=1).fit(
            read_features(training_rows, features).to_numpy(), training_rows["is_case"].to_numpy()
        )
        recency_days = test_rows["silent_days"].to_numpy()
        breakeven_auc, lightgbm_auc, *recency_aucs = (
            compute_auc(score, test_rows["is_case"].to_numpy(), np.ones(test_rows.height))
            for score in (
                test_rows["chance"].to_numpy(),
                peer.predict_proba(read_features(test_rows, features).to_numpy())[:, 1],
                *(recency_days, -recency_days),
            )
        )
        recency_auc = min(
            recency_aucs, key=lambda estimate: abs(estimate.value - reported["recency_auc"])
        )
        auc_difference = breakeven_auc - max(
            lightgbm_auc, recency_auc, key=lambda estimate: estimate.value
        )
        yield {
            "Propensity": f"`{name}`",
            "Days": reported["horizon_days"],
            "Cases": f"{reported['cases']:,} of {reported['tested']:,}",
            "AUC": f"{breakeven_auc.value:.3f}",
            "Recency": f"{recency_auc.value:.3f}",
            "LightGBM": f"{lightgbm_auc.value:.3f}",
            "Lead": f"{auc_difference.value:+.3f} ± {Z90 * auc_difference.standard_error:.3f}",
            "Expected": f"{reported['expected_rate']:.1%}",
            "Actual": f"{reported['actual_rate']:.1%}",
        }


def benchmark_log(file_name: str, directory: Path) -> None:
    columns, audience_date = LOGS[file_name]
    transactions = {"file": str(get_data_directory() / file_name), **columns}
    names = list(get_args(Propensity))
    run_in_process(
        write_campaign(
            directory,
            transactions=transactions,
            as_of={"audience": audience_date},
            cost=1,
            propensities=names,
        )
    )
    with duckdb.connect(directory / "out" / "warehouse.duckdb", read_only=True) as warehouse:
        print_table(file_name, list(compare_propensities(warehouse)))


if __name__ == "__main__":
    for log_name in LOGS:
        with TemporaryDirectory() as temporary_directory:
            benchmark_log(log_name, Path(temporary_directory))
