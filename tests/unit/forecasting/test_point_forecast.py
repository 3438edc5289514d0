import numpy as np
import polars as pl
import pytest

from breakeven.forecasting.campaign_effects import recalibrate_predictions
from breakeven.forecasting.effect_types import CampaignEffectForecast
from breakeven.forecasting.point_forecast import (
    blend_totals,
    calibrate_to_total,
    forecast_campaign_effects,
)
from breakeven.forecasting.window_totals import LogTotalForecast
from tests.unit.forecasting.window_builders import MEAN_AMOUNT, make_window_totals
from tests.unit.training.builders import make_effects

POPULATION = pl.DataFrame({"p_response": [0.1, 0.3], "expected_amount": [10.0, 30.0]})


def test_calibrated_predictions_sum_to_the_total():
    effect = calibrate_to_total(POPULATION, LogTotalForecast(0.6, 50, 0.1, True))
    predictions = recalibrate_predictions(POPULATION, *effect.coefficients)
    assert predictions["p_response", "expected_value"].mean().row(0) == pytest.approx((0.6, 30))
    assert effect.log_revenue_sd == 0.1


@pytest.mark.parametrize(("rate", "expected"), [(0.18, np.sqrt(0.18 * 0.2)), (0.05, 0.0504)])
def test_totals_are_averaged_unless_the_bottom_up_one_is_far_off(rate, expected):
    effect = CampaignEffectForecast(log_revenue_sd=0.1)
    blended = blend_totals(LogTotalForecast(rate, 25, 0.1, True), POPULATION, effect)
    assert blended[:3] == pytest.approx((expected, 25, 0.1), rel=0.002)


def test_logs_totals_correct_a_model_that_overrates_everybody_on_every_day():
    totals, past_days = make_window_totals(np.full(1000, 1000.0)), np.arange(400.0, 771, 30)
    inputs = make_effects(np.zeros(len(past_days))), past_days, totals, 800, [800, 900]
    first, *others = forecast_campaign_effects(*inputs, population=POPULATION)
    revenue = recalibrate_predictions(POPULATION, *first.coefficients)["expected_value"].mean()
    assert revenue * totals.count_known_people(800) == pytest.approx(900 * MEAN_AMOUNT, rel=0.1)
    for other in others:
        assert other.coefficients == pytest.approx(first.coefficients)
    assert forecast_campaign_effects(*inputs)[0].coefficients == pytest.approx((0, 0))
