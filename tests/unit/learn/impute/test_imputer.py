import numpy as np
import polars as pl
import pytest

from breakeven import BoostedStumps
from breakeven.learn.impute import TierImputer
from tests.unit.learn.estimator_checks import assert_passes_estimator_checks
from tests.unit.learn.ranking_tables import insert_nulls, make_classification_table


@pytest.mark.parametrize(("row_count", "tier"), [(3000, "svm"), (300, "tree")])
def test_supervised_tiers_impute_numbers_and_categories_from_other_columns(row_count, tier):
    rng = np.random.default_rng(0)
    x, is_missing = rng.normal(size=row_count), rng.random((2, row_count)) < 0.3
    count, size_code = np.digitize(x, [-1, -0.3, 0.3, 1]), np.digitize(x, [-0.5, 0.5])
    frame = pl.DataFrame(
        {
            "x": x,
            "count": insert_nulls(count, is_missing[0]),
            "size": insert_nulls(np.array(["S", "M", "L"])[size_code], is_missing[1]),
        }
        | {f"noise{i}": rng.normal(size=row_count) for i in range(25)}
    )
    imputer = TierImputer().fit(frame)
    imputed = imputer.transform(frame)
    assert imputer.tiers_["tier"][1:3].to_list() == [tier, tier]
    assert np.array_equal(imputed["count"].filter(~is_missing[0]), count[~is_missing[0]])
    assert np.abs(imputed["count"].to_numpy() - count)[is_missing[0]].mean() < 0.35
    indicators = imputed.select("size=S", "size=M", "size=L").to_numpy()
    assert (indicators.sum(axis=1) == 1).all()
    assert (indicators.argmax(axis=1) == size_code)[~is_missing[1]].all()
    assert (indicators.argmax(axis=1) == size_code)[is_missing[1]].mean() > 0.85
    assert imputed["size"].equals(frame["size"])
    assert imputed.columns == imputer.get_feature_names_out().tolist()


def test_imputer_uses_the_weighted_mean_or_mode_for_few_missing_values():
    frame = pl.DataFrame(
        {"n": [None] + [0] * 30 + [10] * 10, "t": [None] + ["a"] * 30 + ["b"] * 10}
    )
    imputed = TierImputer().fit(frame, sample_weight=[1] * 31 + [9] * 10).transform(frame)
    assert imputed.row(0, named=True) == {"n": 7.5, "t": None, "t=b": 1}


def test_model_with_substituted_imputer_sources_scores_the_raw_table():
    frame, y = make_classification_table(1500)
    imputer = TierImputer().fit(frame)
    stumps = BoostedStumps(50).fit(imputer.transform(frame), y)
    test_frame = make_classification_table(200, seed=1)[0]
    substituted = stumps.model_.substitute(imputer.sources_)
    expected = stumps.predict_proba(imputer.transform(test_frame))[:, 1]
    assert np.array_equal(substituted.predict(test_frame)["p_1"], expected)


def test_imputer_handles_a_distinct_missingness_pattern_in_every_row():
    rng = np.random.default_rng(0)
    complete = rng.normal(size=(2000, 1)) + 0.5 * rng.normal(size=(2000, 30))
    is_missing = rng.random(complete.shape) < 0.5
    imputed = TierImputer().fit_transform(np.where(is_missing, np.nan, complete)).to_numpy()
    assert (imputed - complete)[is_missing].std() < 0.65 * complete.std()


def test_imputer_leaves_a_table_with_nothing_to_impute_unchanged():
    frame = pl.DataFrame({"text": ["a", "b"]}).with_columns(empty=None)
    assert TierImputer().fit_transform(frame).equals(frame)


def test_imputer_rejects_an_indicator_name_that_is_an_existing_column():
    frame = pl.DataFrame({"t": ["a", "a", None], "t=a": [1, 2, 3]})
    with pytest.raises(ValueError, match="'t=a'"):
        TierImputer().fit(frame)


def test_imputer_passes_scikit_learn_checks():
    assert_passes_estimator_checks(TierImputer())
