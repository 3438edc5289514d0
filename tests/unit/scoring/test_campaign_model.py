import numpy as np
import polars as pl
import pytest
from scipy.special import expit, logit

from breakeven.fitted import Column, Sum, build_constant
from breakeven.scoring.campaign_model import CampaignModel
from breakeven.training.outputs import build_outputs, combine_responses, tag_with_arm

# The columns are uncorrelated, with equal spreads about 0.
X = pl.DataFrame({"a": [1.0, 1, -1, -1] * 25, "b": [1.0, -1, 1, -1] * 25})
WEIGHT = pl.Series(np.ones(100))
COLUMN_A, COLUMN_B = (Column((), name, "number") for name in "ab")
LINEAR_OUTPUTS = build_outputs(
    Sum((COLUMN_A, COLUMN_B), np.array([0.1, -0.3]), 0.5), build_constant(10)
)
CONSTANT_OUTPUTS = build_outputs(build_constant(0.2), build_constant(10))


def make_model(outputs, only_arm=None, effects=(None,), overlap=None):
    fitted = combine_responses([outputs])
    return CampaignModel(fitted, ["gift"], only_arm, list(effects), len(effects) > 1, overlap)


def predict_rows(model):
    def format_values(values):
        return f"{values.name}=" + values.cast(pl.Int64).cast(pl.String)

    return model.predict_with_reasons(X.head(4), 7 * X.head(4), X, WEIGHT, format_values)


def test_drivers_of_a_linear_model_are_proportional_to_its_coefficients():
    drivers = make_model(LINEAR_OUTPUTS).compute_drivers(X, WEIGHT)
    influence = dict(drivers.select("column_name", "influence").rows())
    assert influence == pytest.approx({"a": 0.25, "b": 0.75})


def test_reasons_quote_raw_values_by_size_of_contribution_with_its_sign():
    assert predict_rows(make_model(LINEAR_OUTPUTS))["reasons"].to_list() == [
        "b=7 (down); a=7 (up)",
        "b=-7 (up); a=7 (up)",
        "b=7 (down); a=-7 (down)",
        "b=-7 (up); a=-7 (down)",
    ]


def test_constant_model_has_no_drivers_and_no_reasons():
    model = make_model(CONSTANT_OUTPUTS)
    assert model.compute_drivers(X, WEIGHT).is_empty()
    assert set(predict_rows(model)["reasons"]) == {"nothing sets this person apart"}


def test_each_priced_offer_gets_its_own_effect_and_the_overlap_penalty():
    effects = [tuple(map(build_constant, effect)) for effect in ((0, 0), (0.5, np.log(2)))]
    overlap = {"is_outside": build_constant(1), "log_odds_penalty": build_constant(-0.4)}
    rows = predict_rows(make_model(CONSTANT_OUTPUTS, None, effects, overlap)).filter(row=0)
    assert rows.select("arm", "is_outside").rows() == [(1, 1), (2, 1)]
    expected = expit([logit(0.2) - 0.4, 0.5 + logit(0.2) - 0.4]) * [10, 20]
    assert rows["expected_value"].to_numpy() == pytest.approx(expected)


@pytest.mark.parametrize(("only_arm", "expected"), [(None, [(1, 3), (2, 2)]), (2, [(2, 2)])])
def test_only_arm_restricts_the_options(only_arm, expected):
    outputs = tag_with_arm(LINEAR_OUTPUTS, 1) | tag_with_arm(CONSTANT_OUTPUTS, 2)
    rows = predict_rows(make_model(outputs, only_arm)).filter(row=0)
    actual = rows.select("arm", "expected_value").to_numpy()
    assert actual == pytest.approx(np.array(expected))
