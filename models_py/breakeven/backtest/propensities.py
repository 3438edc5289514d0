"""Fit each propensity to its labels, test it forward in time, and score those it applies to."""

import logging
from types import SimpleNamespace
from typing import Any

import numpy as np
import polars as pl
from duckdb import DuckDBPyRelation

from breakeven.common.relations import fetch_single_row
from breakeven.config.schema import Candidate, ModelingConfig
from breakeven.config.settings import Settings
from breakeven.features.frames import read_features
from breakeven.forecasting.intervals import forecast_total, measure_backtest_errors
from breakeven.forecasting.simulation import simulate_interval
from breakeven.metrics.scores import compute_auc

# Rows of each class. With fewer, a fit or its test is mostly noise.
MIN_TRAINING_ROWS, MIN_TEST_ROWS = 50, 20
# The values of `horizons_ago` that are scored in turn.
TEST_WINDOW, CURRENT_WINDOW = WINDOWS = (1, 0)
IS_CURRENT = pl.col("horizons_ago") == CURRENT_WINDOW
IS_TEST = pl.col("horizons_ago") == TEST_WINDOW
IS_BEFORE_TEST = pl.col("horizons_ago") > TEST_WINDOW

PREDICTIONS_SCHEMA = pl.Schema(
    {"name": pl.String, "contact_key": pl.Int64, "chance": pl.Float64, "log_effect_sd": pl.Float64}
)
TESTS_SCHEMA = pl.Schema(
    {
        "name": pl.String(),
        **dict.fromkeys(("horizon_days", "people", "tested", "cases"), pl.Int64()),
        **dict.fromkeys(("auc", "auc_low", "auc_high", "recency_auc"), pl.Float64()),
        **dict.fromkeys(("expected_rate", "actual_rate", "top_decile_rate"), pl.Float64()),
        "skipped_because": pl.String(),
        **dict.fromkeys(("forecast_cases", "forecast_low", "forecast_high"), pl.Float64()),
    }
)


def read_labels(contacts: DuckDBPyRelation, name: str) -> pl.DataFrame:
    """Return the `contacts` to which the propensity `name` applies, labelled by `is_case`."""
    columns = f"contact_key, id, horizons_ago, silent_days, {name} as is_case"
    return contacts.filter(f"{name} is not null").project(columns).order("contact_key").pl()


def _count_minority_class(rows: pl.DataFrame) -> int:
    case_count = int(rows["is_case"].sum())
    return min(case_count, rows.height - case_count)


def _find_skip_reason(name: str, terms: SimpleNamespace, rows: pl.DataFrame) -> str | None:
    """Return why the propensity `name` cannot be fitted to `rows`, or None if it can."""
    if terms.horizon_days is None:
        return f"the log covers {terms.log_days} days, too few to learn from and then test on"
    if name in ("upgrade", "major") and terms.major_amount is None:
        return "the log has no one-off gifts of different sizes to learn from"
    if name == "regular" and not rows["is_case"].any():
        return "nobody in the log is seen to start regular payments"
    if rows.filter(IS_CURRENT).is_empty():
        return "it applies to nobody now"
    for condition, min_rows, purpose in (
        (IS_BEFORE_TEST, MIN_TRAINING_ROWS, "learn from"),
        (IS_TEST, MIN_TEST_ROWS, "test on"),
    ):
        if _count_minority_class(subset := rows.filter(condition)) < min_rows:
            case_count, other_count = subset["is_case"].sum(), (~subset["is_case"]).sum()
            return (
                f"there are too few cases to {purpose} ({case_count:,} did and {other_count:,} "
                f"did not, and it takes {min_rows} of each)"
            )
    return None


def _predict_window(
    rows: pl.DataFrame, window: int, terms: SimpleNamespace, features: DuckDBPyRelation
) -> pl.DataFrame:
    """Return the predictions for the `rows` of `window`, from the labels of earlier windows.

    Each window is a campaign of the backtest's runner, which forecasts the last one's effect.
    """
    # These import scikit-learn and Numba, which a run with no propensities does not need.
    from breakeven.backtest.runner import run_backtest
    from breakeven.backtest.splits import Split
    from breakeven.forecasting.timeline import Timeline
    from breakeven.training.data import TrainingData

    rows = rows.filter(pl.col("horizons_ago") >= window)
    is_test = (rows["horizons_ago"] == window).to_numpy()
    has_responded = rows["is_case"].to_numpy() & ~is_test
    offsets, campaign_index = np.unique(-rows["horizons_ago"].to_numpy(), return_inverse=True)
    send_days = offsets * float(terms.horizon_days)
    timeline = Timeline(
        [str(offset) for offset in offsets],
        send_days,
        send_days + terms.horizon_days,
        np.bincount(campaign_index),
        np.bincount(campaign_index, has_responded).astype(np.int64),
        log_start_day=-terms.log_days,
    )
    data = TrainingData(
        read_features(rows, features),
        has_responded[:, None],
        np.ones(rows.height),
        # A person recurs at several dates, and must not help to calibrate their own probability.
        person_index=rows["id"].rank("dense").to_numpy(),
        campaign_index=campaign_index,
    )
    split, candidate = Split(~is_test, is_test, is_forward=True), Candidate("auto", "auto", {})
    [[result]] = run_backtest(data, [split], timeline, [candidate], ModelingConfig())
    [effect] = result.effect_forecasts.values()
    return rows.filter(is_test).select(
        "contact_key", chance=result.predictions["p_response"], log_effect_sd=effect.log_revenue_sd
    )


def predict_propensities(
    settings: DuckDBPyRelation,
    terms: DuckDBPyRelation,
    contacts: DuckDBPyRelation,
    features: DuckDBPyRelation,
) -> pl.DataFrame:
    """Return each propensity in `settings` for the `contacts` of the test and the current window.

    Each is learned from the `features` of the windows that had ended by then. `terms` is the row of
    `int_propensity_terms`.
    """
    tables = [PREDICTIONS_SCHEMA.to_frame()]
    for name in Settings.from_relation(settings).propensities:
        rows, terms_row = read_labels(contacts, name), fetch_single_row(terms)
        if _find_skip_reason(name, terms_row, rows):
            continue
        logging.getLogger("breakeven").info(f"Fitting the propensity {name}")
        for window in WINDOWS:
            predictions = _predict_window(rows, window, terms_row, features)
            tables.append(predictions.select(pl.lit(name).alias("name"), pl.all()))
    return pl.concat(tables)


def _compute_test_metrics(test: pl.DataFrame, train: pl.DataFrame) -> dict[str, Any]:
    def compute_auc_interval(rows: pl.DataFrame, column: str) -> tuple[float, float, float]:
        score, is_case = rows[column].to_numpy(), rows["is_case"].to_numpy()
        return compute_auc(score, is_case, np.ones(rows.height)).interval

    auc, auc_low, auc_high = compute_auc_interval(test, "chance")
    recency_auc = compute_auc_interval(test, "silent_days")[0]
    # The recency baseline also learns its direction from the training windows alone.
    is_increasing = compute_auc_interval(train, "silent_days")[0] > 0.5
    top_decile = test.sort("chance", "id", descending=[True, False]).head(test.height // 10)
    return {
        "auc": auc,
        "auc_low": max(auc_low, 0),
        "auc_high": min(auc_high, 1),
        "recency_auc": recency_auc if is_increasing else 1 - recency_auc,
        "expected_rate": test["chance"].to_numpy().mean(),
        "actual_rate": test["is_case"].mean(),
        "top_decile_rate": top_decile["is_case"].mean(),
    }


def _forecast_cases(current: pl.DataFrame, test: pl.DataFrame) -> dict[str, float]:
    """Return the expected number of cases in `current`, with its 90% interval, given `test`."""
    chance, is_case = pl.col("chance"), pl.col("is_case")
    # A count is the revenue of responses whose amounts are all 1.
    people, backtest = (
        rows.with_columns(p_response=chance, expected_value=chance, expected_amount=1.0)
        for rows in (current, test)
    )
    backtest = backtest.with_columns(
        score=0.0, weight=1.0, has_responded=is_case, actual_value=1.0 * is_case, actual_amount=1.0
    )
    errors = measure_backtest_errors(backtest, 1, includes_bias=False)
    total = forecast_total(people, errors, current["log_effect_sd"][0])
    low, high = simulate_interval(total)
    return {
        "forecast_cases": total.mean,
        "forecast_low": low,
        "forecast_high": min(high, current.height),
    }


def evaluate_propensities(
    settings: DuckDBPyRelation,
    terms: DuckDBPyRelation,
    contacts: DuckDBPyRelation,
    predictions: DuckDBPyRelation,
) -> pl.DataFrame:
    """Return each propensity's test on `contacts` and its forecast, or why it was skipped."""
    results = []
    for name in Settings.from_relation(settings).propensities:
        rows, terms_row = read_labels(contacts, name), fetch_single_row(terms)
        test, skip_reason = rows.filter(IS_TEST), _find_skip_reason(name, terms_row, rows)
        result = {
            "name": name,
            "horizon_days": terms_row.horizon_days,
            "people": rows.filter(IS_CURRENT).height,
            "tested": test.height,
            "cases": test["is_case"].sum(),
            "skipped_because": skip_reason,
        }
        if not skip_reason:
            predicted = predictions.filter(f"name = '{name}'").pl()
            test = test.join(predicted, "contact_key", maintain_order="left")
            result |= _compute_test_metrics(test, rows.filter(IS_BEFORE_TEST))
            current = rows.filter(IS_CURRENT).join(predicted, "contact_key", maintain_order="left")
            result |= _forecast_cases(current, test)
        results.append(result)
    return pl.DataFrame(results, TESTS_SCHEMA)
