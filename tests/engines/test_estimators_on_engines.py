from functools import cache

import numpy as np
import polars as pl
import pytest
import sqlglot

import breakeven
from benchmarks.harness import load_bank_marketing, load_kdd98_codes, load_kdd98_donors
from breakeven.fitted.reasons import contributions, typical_of
from breakeven.fitted.sql import select
from breakeven.fitted.storage import from_json, to_json

pytestmark = [pytest.mark.usefixtures("real_data"), pytest.mark.long]

TREE_PARAMETERS = {"min_samples_leaf": 30, "max_depth": 6}
# The estimator, its parameters, its data loader, and whether the target is the amount (or binary).
CASES = {
    "auto": ("ProfitModel", {}, load_kdd98_donors, True),
    "auto_codes": ("ProfitModel", {}, load_kdd98_codes, True),
    "auto_boosted": ("ResponseModel", {}, load_bank_marketing, False),
    "two_stage": ("TwoStageProfitEstimator", {"n_estimators": 10}, load_kdd98_donors, True),
    "ctree": (
        "ConditionalTreeRegressor",
        TREE_PARAMETERS | {"alpha": 0.99},
        load_kdd98_donors,
        True,
    ),
    "cart_codes": ("CartClassifier", TREE_PARAMETERS | {"cp": -1}, load_kdd98_codes, False),
    "stumps": ("BoostedStumps", {"n_estimators": 100}, load_kdd98_donors, False),
    "model_tree": (
        "LogisticModelTree",
        {"n_estimators": 10, "prune": False},
        load_kdd98_donors,
        False,
    ),
    "blend_of_votes": ("AucBlend", {"method": "votes"}, load_kdd98_donors, False),
}


@cache
def fit_case(case):
    """Return the model of `case` after a JSON round trip, and seen, unseen and incomplete rows."""
    name, parameters, load_task, is_amount = CASES[case]
    task = load_task()
    rows = np.random.default_rng(0).permutation(len(task.y))[:3500]
    history, outcome = task.X[rows[:3000]], task.y[rows[:3000]]
    estimator = getattr(breakeven, name)(**parameters)
    estimator.fit(history, outcome if is_amount else outcome > 0, task.weight[rows[:3000]])
    people = task.X[rows[2500:]]
    rng = np.random.default_rng(1)
    incomplete = people.select(
        pl.when(pl.Series(rng.random(people.height) < 0.7)).then(pl.col(column))
        for column in people.columns
    )
    return from_json(to_json(estimator.model_, {}))[0], pl.concat([people, incomplete])


@pytest.mark.parametrize("case", CASES)
def test_estimator_sql_matches_python_scores(engine, case):
    model, people = fit_case(case)
    assert model.columns
    engine.assert_scores_match_python(model, people)


@pytest.mark.parametrize("case", CASES)
def test_estimator_contributions_sum_to_output_delta(case):
    model, people = fit_case(case)
    for output, scores in model.predict(people).items():
        baseline = typical_of(model, output, people)
        _, values = contributions(model, output, people, baseline)
        np.testing.assert_allclose(values.sum(axis=1), scores - baseline["output"], atol=1e-9)


@pytest.mark.engines
@pytest.mark.parametrize("dialect", ["snowflake", "bigquery"])
@pytest.mark.parametrize("case", CASES)
def test_estimator_sql_parses_in_dialects_without_local_engine(case, dialect):
    model, _ = fit_case(case)
    tree = sqlglot.parse_one(select(model, "people", dialect), dialect)
    assert tree.named_selects == list(model.outputs)
