import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

from breakeven import BoostedStumps
from breakeven.learn.stacking import StackedModelTree


def test_stacked_tree_reads_only_input_columns_despite_a_name_collision():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 20, 4000)
    frame, y = pl.DataFrame({"stumps_score_0": x}), np.sin(x) + rng.normal(0, 0.5, len(x)) > 0
    stacked = StackedModelTree().fit(frame[:2000], y[:2000])
    assert stacked.model_.columns == {"stumps_score_0": "number"}
    assert roc_auc_score(y[2000:], stacked.predict_proba(frame[2000:])[:, 1]) > 0.88


def test_stacked_tree_does_not_inherit_overfitting_from_the_stumps():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1200, 20)), rng.integers(2, size=1200)
    stacked = StackedModelTree(BoostedStumps(500, 1.0, 1.0)).fit(X[:600], y[:600])
    assert stacked.predict_proba(X[600:])[:, 1].std() < 0.1
