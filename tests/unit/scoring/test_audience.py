from unittest.mock import Mock

import numpy as np
import pytest
from scipy.special import expit

from tests.unit.scoring.scorers import LOG_ODDS, SEASONAL_FIELDS, make_scorer
from tests.unit.training.builders import AMOUNT_KEYS, make_feature_profile, to_relation

KEY = np.arange(1, 41)
CONTACTS = to_relation(
    {"contact_key": KEY, "role": np.repeat(["history", "audience"], 20), "weight": 1.0}
    | {"actual_amount": 0.0, "margin": 1.0, "prompted_share": 1.0, "cost": 0.5}
)
FEATURES = to_relation({"x": np.append(LOG_ODDS[::-1], LOG_ODDS), "__key": KEY})
INPUTS = CONTACTS, FEATURES, make_feature_profile(x="number")


def test_audience_gets_the_models_predictions_and_reasons(tmp_path):
    predictions = make_scorer(tmp_path).predict_audience(*INPUTS)
    assert predictions["contact_key"].to_list() == list(range(21, 41))
    assert predictions["expected_value"].to_numpy() == pytest.approx(10 * expit(LOG_ODDS))
    assert predictions["reasons"].gather([0, -1]).to_list() == ["x is -4 (down)", "x is 1 (up)"]
    assert not predictions["is_outside"].any()
    assert (predictions["relative_error"] == 0.1).all()


def test_change_of_cost_applies_the_effect_of_the_offer_sent_at_that_cost(tmp_path):
    for cost, offset in (("0.5", 0.5), ("2", 1.5)):
        scorer = make_scorer(tmp_path, AMOUNT_KEYS | {"cost": cost}, **SEASONAL_FIELDS)
        probability = scorer.predict_audience(*INPUTS)["p_response"].to_numpy()
        assert probability == pytest.approx(expit(LOG_ODDS + offset))


def test_priced_offers_are_each_scored_and_an_unseen_one_has_no_effect(tmp_path):
    scorer = make_scorer(tmp_path, offer_costs=[("pack", 2), ("box", 2)], **SEASONAL_FIELDS)
    predictions = scorer.predict_audience(*INPUTS)
    for offer, offset in (("box", 0.5), ("pack", 1.5)):
        probability = predictions.filter(arm=offer)["p_response"].to_numpy()
        assert probability == pytest.approx(expit(LOG_ODDS + offset))


@pytest.mark.parametrize(("build_key", "expected_load_count"), [("build", 0), ("rebuilt", 1)])
def test_predictions_are_cached_across_prices_until_the_fits_are_rebuilt(
    tmp_path, build_key, expected_load_count
):
    first = make_scorer(tmp_path).predict_audience(*INPUTS)
    scorer = make_scorer(tmp_path, AMOUNT_KEYS | {"cost": "3"}, build_key=build_key)
    scorer.stored.load_model = Mock(wraps=scorer.stored.load_model)
    assert scorer.predict_audience(*INPUTS).equals(first)
    assert scorer.stored.load_model.call_count == expected_load_count


def test_campaign_without_an_audience_has_drivers_and_no_predictions(tmp_path):
    scorer, inputs = make_scorer(tmp_path), (CONTACTS.filter("role = 'history'"), *INPUTS[1:])
    assert scorer.predict_audience(*inputs).is_empty()
    assert scorer.compute_drivers(*inputs).rows() == [("gift", "x", 1, "x")]
