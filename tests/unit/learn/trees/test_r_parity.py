"""Parity with rpart and partykit: committed results on simulated data, and live on real data."""

import shutil

import numpy as np
import polars as pl
import pytest

from benchmarks.harness import load_kdd98_donors
from breakeven import (
    CartClassifier,
    CartRegressor,
    ConditionalTreeClassifier,
    ConditionalTreeRegressor,
)
from tests.unit.learn.trees.r_oracle.oracle import (
    RESULTS_DIRECTORY,
    SIMULATED_CASES,
    OracleCase,
    fit_r_trees,
    to_oracle_table,
)

requires_r = pytest.mark.skipif(shutil.which("Rscript") is None, reason="R is not installed")


def assert_matches_r_results(table, case, r_results):
    training, X = table.drop_nulls("fold"), table.select("^x.*$")
    y = training[case.outcome].to_numpy()
    is_classification = table[case.outcome].dtype == pl.String
    weight = training["weight"].to_numpy() if case.is_weighted else None
    if case.method == "cart":
        tree_class = CartClassifier if is_classification else CartRegressor
        tree = tree_class(cp=case.cp, max_surrogates=case.max_surrogates)
    else:
        tree_class = ConditionalTreeClassifier if is_classification else ConditionalTreeRegressor
        tree = tree_class(alpha=case.alpha, max_surrogates=0)
    tree.set_params(
        min_samples_split=case.min_samples_split,
        min_samples_leaf=case.min_samples_leaf,
        max_depth=case.max_depth,
    )
    tree.fit(training.select(X.columns), y, weight)

    assert tree.get_n_leaves() > 10
    predicted = tree.predict_proba(X) if is_classification else tree.predict(X)[:, None]
    np.testing.assert_allclose(predicted, r_results[case.name], rtol=1e-9, atol=1e-12)
    if case.method != "cart":
        return
    importance = r_results[f"{case.name}.importance"][:, 0]
    np.testing.assert_allclose(tree.feature_importances_, importance / importance.sum(), atol=1e-9)
    column_count = 3
    if case.cp == 0:
        # Ten groups reproduce R's ten folds. R's standard error treats weights as frequencies.
        tree.set_params(cp="cv").fit(training.select(X.columns), y, weight, training["fold"])
        column_count = 4 if case.is_weighted else 5
    actual = tree.cp_table_[:, :column_count].to_numpy()
    np.testing.assert_allclose(actual, r_results[f"{case.name}.cp"][:, :column_count], atol=1e-9)


def assert_matches_live_r(table, cases):
    r_results = fit_r_trees(table, cases)
    for case in cases:
        assert_matches_r_results(table, case, r_results)


@pytest.mark.parametrize("case", SIMULATED_CASES, ids=lambda case: case.name)
def test_trees_match_r_on_simulated_data(case):
    table = pl.read_parquet(RESULTS_DIRECTORY / "simulated.parquet")
    with np.load(RESULTS_DIRECTORY / "r.npz") as r_results:
        assert_matches_r_results(table, case, r_results)


@pytest.mark.long
@requires_r
def test_trees_match_r_on_ebay_auctions(real_data):
    auctions = pl.read_csv(real_data / "ebay_auctions.csv", infer_schema_length=None)
    label, price = auctions["Competitive?"].cast(pl.String), auctions["ClosePrice"]
    assert_matches_live_r(
        to_oracle_table(auctions.drop("Competitive?"), label=label),
        [OracleCase(method, method, "label", 20, 7) for method in ("cart", "ctree")],
    )
    assert_matches_live_r(
        to_oracle_table(auctions.drop("Competitive?", "ClosePrice"), amount=price),
        [
            OracleCase("cart", "cart", "amount", 100, 40),
            OracleCase("cart_cp", "cart", "amount", 20, 7, cp=0.0005),
            OracleCase("ctree", "ctree", "amount", 20, 7),
        ],
    )


@pytest.mark.long
@requires_r
@pytest.mark.usefixtures("real_data")
def test_trees_match_r_on_kdd98_donors():
    donors = load_kdd98_donors()
    assert_matches_live_r(
        to_oracle_table(donors.X, amount=donors.y),
        [OracleCase(method, method, "amount", 1000, 400, 10) for method in ("cart", "ctree")],
    )
