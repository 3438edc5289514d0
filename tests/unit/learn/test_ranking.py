import numpy as np
import polars as pl
import pytest
from scipy.stats import chi2_contingency, entropy
from sklearn.metrics import mutual_info_score

from breakeven.learn.ranking import RankedSelector
from tests.unit.learn.estimator_checks import assert_passes_estimator_checks
from tests.unit.learn.ranking_tables import make_classification_table


def generate_supported_features(column, min_support):
    is_missing = column.is_null().to_numpy()
    if min(is_missing.sum(), (~is_missing).sum()) >= min_support:
        yield is_missing
    for value in column.drop_nulls().unique():
        condition = column == value if column.dtype == pl.String else column <= value
        is_true = condition.fill_null(False).to_numpy()
        if min(is_true.sum(), (~is_true & ~is_missing).sum()) >= min_support:
            yield is_true


@pytest.mark.parametrize("class_count", [2, 3])
def test_gain_ratio_and_p_value_match_their_definitions(class_count):
    frame, y = make_classification_table(2500, class_count)
    frame = frame.with_columns((pl.col("age", "spend", "noise") * 2).round())
    ranking = RankedSelector().fit(frame, y).ranking_
    for row in ranking.iter_rows(named=True):
        features = list(generate_supported_features(frame[row["column_name"]], 100))
        best = max(features, key=lambda feature: mutual_info_score(feature, y))
        gain = mutual_info_score(best, y) / np.log(2)
        counts = [np.bincount(y[side], minlength=class_count) for side in (best, ~best)]
        g_test = chi2_contingency(counts, correction=False, lambda_="log-likelihood")
        assert row["score"] == pytest.approx(gain)
        assert row["gain_ratio"] == pytest.approx(gain / entropy(np.bincount(best), base=2))
        assert row["p_value"] == pytest.approx(
            min(1, g_test.pvalue * len(features)), abs=0, rel=1e-6
        )
    assert ranking["rank"].to_list() == [1, 2, 3, 4]
    assert ranking["score"].is_sorted(descending=True)


def test_selector_weights_act_as_repeated_rows_in_the_gain_but_not_in_the_p_value():
    frame, y = make_classification_table(2500)
    frame = frame.select("region")
    repeated = np.repeat(np.arange(len(y)), 1 + 2 * (y == 0))
    weighted = RankedSelector().fit(frame, y, 1.0 + 2 * (y == 0)).ranking_
    assert weighted["score"][0] == pytest.approx(
        RankedSelector().fit(frame[repeated], y[repeated]).ranking_["score"][0]
    )
    assert weighted["p_value"][0] == pytest.approx(
        RankedSelector().fit(frame, y).ranking_["p_value"][0], abs=0, rel=1e-6
    )


@pytest.mark.parametrize("method", ["information_gain", "likelihood_ratio"])
def test_selector_keeps_the_significant_columns_by_default(method):
    frame, y = make_classification_table(4000)
    frame = frame.with_columns(id=pl.row_index().cast(pl.String), empty=None)
    assert RankedSelector(method).fit_transform(frame, y).equals(frame[:, :3])
    assert RankedSelector(method, 1).fit_transform(frame.to_pandas(), y).shape == (4000, 1)


def test_selector_ranks_p_values_that_underflow():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=10_000)
    frame = pl.DataFrame({"a": y ^ (rng.random(len(y)) < 0.05), "b": y})
    ranking = RankedSelector("likelihood_ratio").fit(frame, y).ranking_
    assert ranking["column_name"].to_list() == ["b", "a"]
    assert ranking["score"].is_finite().all()


def test_selector_ignores_a_feature_below_min_support():
    y = np.arange(5000) < 99
    frame = pl.DataFrame({"rare": y})
    assert RankedSelector().fit(frame, y).ranking_["score"].item() == 0
    assert RankedSelector(min_support=99).fit(frame, y).ranking_["score"].item() > 0.1


def test_selector_passes_scikit_learn_checks():
    assert_passes_estimator_checks(RankedSelector())
