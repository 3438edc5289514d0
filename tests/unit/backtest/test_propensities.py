import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from breakeven.backtest.propensities import evaluate_propensities, predict_propensities
from tests.unit.training.builders import make_settings_relation, to_relation

PERSON_COUNT = 1000
KEY = np.arange(1, 4 * PERSON_COUNT + 1)
SIGNAL = np.random.default_rng(0).normal(size=len(KEY))
PROBABILITY = expit(-1 + 1.5 * SIGNAL)
CONTACTS = pl.DataFrame(
    {
        "contact_key": KEY,
        "id": KEY % PERSON_COUNT,
        "horizons_ago": np.repeat([3, 2, 1, 0], PERSON_COUNT),
        "silent_days": -SIGNAL,
        "major": np.random.default_rng(1).random(len(KEY)) < PROBABILITY,
    }
)
TERMS = {"horizon_days": 365, "log_days": 2000, "major_amount": 100.0}


def run_propensity(contacts, **terms):
    """Return the predictions of the propensity `major`, and the row of its evaluation."""
    settings = make_settings_relation(propensities=["major"])
    inputs = settings, to_relation([TERMS | terms]), to_relation(contacts)
    predictions = predict_propensities(*inputs, to_relation({"x": SIGNAL, "__key": KEY}))
    return predictions, evaluate_propensities(*inputs, to_relation(predictions)).row(0, named=True)


def test_propensity_recovers_the_probability_and_reports_its_forward_test():
    predictions, evaluation = run_propensity(CONTACTS)
    assert predictions["contact_key"].to_list() == KEY[2 * PERSON_COUNT :].tolist()
    probability = predictions["chance"].to_numpy()
    assert np.abs(probability - PROBABILITY[2 * PERSON_COUNT :]).mean() < 0.04
    test = CONTACTS.filter(horizons_ago=1)
    is_case, tested = test["major"].to_numpy(), probability[:PERSON_COUNT]
    assert evaluation["auc"] == pytest.approx(roc_auc_score(is_case, tested))
    assert evaluation["recency_auc"] == pytest.approx(roc_auc_score(is_case, -test["silent_days"]))
    assert (evaluation["cases"], evaluation["skipped_because"]) == (is_case.sum(), None)
    assert evaluation["forecast_cases"] == pytest.approx(probability[PERSON_COUNT:].sum())
    case_count = CONTACTS.filter(horizons_ago=0)["major"].sum()
    assert evaluation["forecast_low"] < case_count < evaluation["forecast_high"] < 1.6 * case_count


def test_test_window_is_predicted_without_its_own_labels():
    inverted = CONTACTS.with_columns(pl.col("major") ^ (pl.col("horizons_ago") <= 1))
    original, changed = (run_propensity(contacts)[0] for contacts in (CONTACTS, inverted))
    assert original.head(PERSON_COUNT).equals(changed.head(PERSON_COUNT))
    assert not original.equals(changed)


@pytest.mark.parametrize(
    ("condition", "terms", "reason"),
    [
        (True, {"horizon_days": None}, "the log covers 2000 days"),
        (True, {"major_amount": None}, "no one-off gifts"),
        (pl.col("horizons_ago") > 0, {}, "applies to nobody now"),
        (pl.col("id") < 20, {}, "too few cases to learn from"),
        ((pl.col("horizons_ago") != 1) | (pl.col("id") < 20), {}, "too few cases to test on"),
    ],
)
def test_propensity_without_enough_data_is_skipped_with_a_reason(condition, terms, reason):
    predictions, evaluation = run_propensity(CONTACTS.filter(condition), **terms)
    assert predictions.is_empty()
    assert reason in evaluation["skipped_because"]
