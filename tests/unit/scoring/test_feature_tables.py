import numpy as np
import polars as pl

from breakeven.scoring.feature_tables import list_binary_features, rank_selected_features
from tests.unit.training.builders import AMOUNT_KEYS, make_fit, store_fits, to_relation


def test_support_of_each_binary_feature_is_the_row_count_of_its_sql():
    key = np.arange(1, 1001)
    age = pl.Series(np.where(key % 5 == 0, np.nan, key % 61), nan_to_null=True)
    features = to_relation({"age": age, "__key": key})
    rules = list_binary_features(to_relation({"contact_key": key, "role": "history"}), features)
    assert set(rules["kind"]) == {"missing", "threshold"}
    for sql, support in rules.select("rule_sql", "support").rows():
        assert len(features.filter(sql)) == support


def test_selected_features_are_ranked_by_descending_score(tmp_path):
    stored = store_fits(tmp_path, [make_fit()], AMOUNT_KEYS | {"select": "information_gain"})
    scores = {"column_name": ["a", "b", "c"], "score": [2.0, 1.0, 3.0], "is_selected": True}
    stored.cache.save_fit("auto", "{}", {"feature_ranking": pl.DataFrame(scores)})
    ranking = rank_selected_features(stored)
    assert ranking.select("column_name", "rank").rows() == [("c", 1), ("a", 2), ("b", 3)]
    assert set(ranking["method"]) == {"information_gain"}


def test_ranking_is_empty_without_a_selector(tmp_path):
    assert rank_selected_features(store_fits(tmp_path, [make_fit()])).is_empty()
