import numpy as np
import polars as pl
import pytest
from lightgbm import LGBMClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

from breakeven import BoostedStumps
from tests.unit.learn.ranking_tables import make_classification_table


def test_groups_prevent_leakage_into_held_out_scores():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(60), 25)
    y = rng.integers(2, size=60)[groups]
    frame = pl.DataFrame({"person": groups.astype(str)})
    ungrouped = BoostedStumps(100, 1.0).fit(frame, y)
    grouped = BoostedStumps(100, 1.0).fit(frame, y, groups=groups)
    assert roc_auc_score(y, ungrouped.held_out_scores_[:, 0]) > 0.9
    assert roc_auc_score(y, grouped.held_out_scores_[:, 0]) < 0.6


def test_auc_is_robust_to_high_cardinality_noise_columns():
    frame, y = make_classification_table(16_000)
    rng = np.random.default_rng(1)
    noisy_frame = frame.with_columns(
        pl.Series(f"code{i}", rng.integers(category_count, size=len(y)).astype(str))
        for i, category_count in enumerate([50, 200, 200, 1000, 5000])
    )
    baseline_auc, noisy_auc = (
        roc_auc_score(
            y[8000:], BoostedStumps().fit(X[:8000], y[:8000]).predict_proba(X[8000:])[:, 1]
        )
        for X in (frame, noisy_frame)
    )
    assert noisy_auc > baseline_auc - 0.005


def test_early_stopping_selects_few_rounds_on_noise_and_many_on_signal():
    frame, y = make_classification_table(3000)
    shuffled_y = np.random.default_rng(0).permutation(y)
    assert BoostedStumps().fit(frame, shuffled_y).n_estimators_ < 20
    assert BoostedStumps().fit(frame, y).n_estimators_ > 40


def test_auc_matches_lightgbm_stumps_on_caravan(real_data):
    table = pl.read_csv(real_data / "caravan.csv")
    X, y = table.drop("Purchase").to_numpy(), (table["Purchase"] == "Yes").to_numpy()
    lightgbm = LGBMClassifier(n_estimators=500, num_leaves=2, n_jobs=1, verbose=-1)
    aucs = [
        [
            roc_auc_score(y[test], model.fit(X[train], y[train]).predict_proba(X[test])[:, 1])
            for model in (BoostedStumps(500), lightgbm)
        ]
        for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y)
    ]
    stumps_auc, lightgbm_auc = np.mean(aucs, axis=0)
    assert stumps_auc > lightgbm_auc - 0.003


@pytest.mark.parametrize(
    "parameters",
    [{"n_estimators": 0}, {"learning_rate": 2}, {"smoothing": 0}, {"max_bins": 1}, {"cv": 1}],
)
def test_fit_error_names_invalid_parameter(parameters):
    with pytest.raises(ValueError, match=next(iter(parameters))):
        BoostedStumps(**parameters).fit(*make_classification_table(50))
