import duckdb
import numpy as np
import polars as pl
import pytest
from scipy.special import expit, logit

from breakeven.learn.trees import CartRegressor
from breakeven.scoring.tree_rules import describe_trees
from breakeven.training.outputs import combine_responses
from breakeven.training.shrunk_trees import fit_shrunk_trees
from tests.unit.scoring.scorers import SEASONAL_FIELDS
from tests.unit.training.builders import (
    make_data,
    make_feature_profile,
    make_fit,
    save_model,
    store_fits,
    to_relation,
)

KEY = np.arange(1, 2001)
AGE, REGION = 20.0 + KEY % 61, np.where(KEY % 3 == 0, "North", "South")
AMOUNT = 10 * (
    np.random.default_rng(0).random(2000) < 0.1 + 0.3 * (AGE > 49) + 0.4 * (KEY % 3 == 0)
)
CONTACTS = pl.DataFrame(
    {"contact_key": KEY, "role": "history", "is_latest": True, "weight": 2.0, "cost": 0.5}
).with_columns(response_value=pl.lit(None, pl.Float64))


@pytest.fixture
def features():
    with duckdb.connect() as session:
        session.execute("create macro fold(text) as upper(text)")
        yield session.from_arrow(
            pl.DataFrame({"age": AGE, "region": REGION, "__key": KEY}).to_arrow()
        )


def describe_tree(directory, features, **fit_fields):
    """Return the nodes of a tree with four leaves, and its probability for each person."""
    data = make_data({"age": AGE, "region": np.char.upper(REGION)}, AMOUNT)
    model = combine_responses(fit_shrunk_trees([CartRegressor(cp=0, max_leaf_nodes=4)], data, 0))
    fits = [make_fit("cart", kind="tree", **fit_fields), make_fit()]
    stored = store_fits(directory, fits, responses=["gift"])
    save_model(stored, model)
    profile = make_feature_profile(age="number", region="text")
    nodes = describe_trees(stored, to_relation(CONTACTS), features, profile)
    return nodes, model.predict(data.X)["0/p_response"]


def test_each_nodes_sql_selects_the_people_whom_its_statistics_describe(tmp_path, features):
    nodes, probability = describe_tree(tmp_path, features)
    assert nodes.select("model", "response").rows() == [("cart", "gift")] * 7
    for node in nodes.to_dicts():
        rows = features.filter(node["rule_sql"]).pl()["__key"].to_numpy() - 1
        assert (node["people"], node["population"]) == (len(rows), 2 * len(rows))
        assert node["response_rate"] == pytest.approx(probability[rows].mean())
        assert (node["mean_amount"], node["own_cost"]) == pytest.approx((10, 0.5))


def test_conditions_use_the_users_spelling_and_round_thresholds(tmp_path, features):
    conditions = set(describe_tree(tmp_path, features)[0]["condition"])
    assert {"region is North", "region is South", "aged at least 50"} <= conditions


def test_leaves_include_the_next_campaigns_effect(tmp_path, features):
    nodes, probability = describe_tree(tmp_path, features, **SEASONAL_FIELDS)
    expected = expit(logit(np.unique(probability)) + 0.5)
    assert sorted(nodes.filter("is_leaf")["response_rate"]) == pytest.approx(expected)
