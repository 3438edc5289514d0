import json

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

from breakeven.features.recipe import Recipe
from breakeven.fitted.storage import from_json
from breakeven.scoring.model_builder import build_model_json
from tests.unit.scoring.scorers import LOG_ODDS, SEASONAL_FIELDS, make_scorer
from tests.unit.training.builders import (
    AMOUNT_KEYS,
    RANKING_KEYS,
    make_feature_profile,
    to_relation,
)

COLUMNS = [
    {"source": "history", "name": "x", "kind": "number", "missing_values": ["-1"]},
    {"source": "history", "name": "unused", "kind": "number"},
    {"source": "history", "name": "mailed", "kind": "date", "roles": ["as_of"]},
    {"source": "audience", "name": "x", "kind": "number", "missing_values": ["99"]},
    {"source": "audience", "name": "planned", "kind": "date", "roles": ["as_of", "carry"]},
]


def build_saved_model(scorer, share=1.0):
    """Return the model and the metadata in the `model.json` of `scorer`."""
    table = build_model_json(
        scorer,
        to_relation(
            {
                "recipe": [json.dumps(Recipe(columns=COLUMNS).to_macro_context())],
                "suppression": ["{}"],
            }
        ),
        make_feature_profile(x="number", unused="number"),
        to_relation({"lifecycle_segment": ["new"]}),
        to_relation({"is_all_revenue": [False], "prompted_share": [share]}),
    )
    return from_json(table["model_json"].item().encode())


@pytest.mark.parametrize("share", [0.3, 50.0])
def test_share_scales_the_probability_up_to_one_and_not_the_amount(tmp_path, share):
    scorer, X = make_scorer(tmp_path), pl.DataFrame({"x": [0.0, 1.0, 2.0]})
    whole, scaled = (build_saved_model(scorer, value)[0].predict(X) for value in (1.0, share))
    assert scaled["p_response"] == pytest.approx((share * whole["p_response"]).clip(max=1))
    assert scaled["expected_value"] == pytest.approx(share * whole["expected_value"])
    assert scaled["expected_amount"] == pytest.approx(whole["expected_amount"])


def test_saved_model_has_its_prices_and_only_the_columns_that_scoring_needs(tmp_path):
    model, metadata = build_saved_model(make_scorer(tmp_path))
    assert set(model.outputs) == {"p_response", "expected_amount", "expected_value"}
    prices = {"margin": 1, "cost": 0.5, "value": None, "errors": [0.1], "offer_costs": []}
    assert metadata["prices"] == prices
    assert [feature["name"] for feature in metadata["recipe"]["features"]] == ["x"]
    assert [
        (column["source"], column["name"], column["roles"], column["missing_values"])
        for column in metadata["recipe"]["columns"]
    ] == [("history", "x", [], ["-1", "99"]), ("history", "planned", ["as_of"], [])]


def test_saved_ranking_has_no_prices(tmp_path):
    assert build_saved_model(make_scorer(tmp_path, RANKING_KEYS))[1]["prices"] is None


@pytest.mark.parametrize(
    ("scoring_date", "offset"), [("1974-01-01", 0.5), ("1970-02-20", 0.25), ("1973-11-12", 0.25)]
)
def test_saved_model_follows_the_season_of_the_scoring_date(tmp_path, scoring_date, offset):
    model, metadata = build_saved_model(make_scorer(tmp_path, **SEASONAL_FIELDS))
    feature = metadata["recipe"]["features"][-1]
    people = to_relation({"x": LOG_ODDS}).project(f"x, date '{scoring_date}' as __as_of")
    X = people.project(f"x, {feature['expression']} as {feature['name']}").pl()
    assert model.predict(X)["p_response"] == pytest.approx(expit(LOG_ODDS + offset))


@pytest.mark.parametrize("later_value", [None, 6])
def test_saved_model_selects_each_persons_most_profitable_offer(tmp_path, later_value):
    keys = AMOUNT_KEYS | {"margin": 0.8, "later_value": later_value and str(later_value)}
    scorer = make_scorer(tmp_path, keys, [("card", 0.5), ("pack", 2)], **SEASONAL_FIELDS)
    model, metadata = build_saved_model(scorer)
    predicted = model.predict(pl.DataFrame({"x": LOG_ODDS, "time_of_year": 0.0}))

    probability = expit(LOG_ODDS[:, None] + [0.5, 1.5])
    best = (probability * (0.8 * 10 + (later_value or 0)) - [0.5, 2]).argmax(axis=1)
    assert set(best) == {0, 1}
    assert (predicted["arm_number"] == best + 1).all()
    assert predicted["p_response"] == pytest.approx(probability[np.arange(len(best)), best])
    assert (metadata["arms"], metadata["prices"]["offer_costs"]) == (["card", "pack"], [0.5, 2])
    if later_value:
        assert predicted["later_value"] == pytest.approx(later_value * predicted["p_response"])
