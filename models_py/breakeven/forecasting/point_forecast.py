"""The forecast of a campaign's effect. The next campaign and each forward test both use it."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.special import expit

from breakeven.common.arrays import BoolArray, FloatArray
from breakeven.forecasting.campaign_effects import compute_log_odds, solve_logit_offset
from breakeven.forecasting.effect_types import CampaignEffectForecast, CampaignEffects
from breakeven.forecasting.seasonality import extrapolate_campaign_effects
from breakeven.forecasting.window_totals import (
    LogTotalForecast,
    WindowTotals,
    forecast_window_total,
)


def blend_totals(
    top_down: LogTotalForecast, population: pl.DataFrame, effect: CampaignEffectForecast
) -> LogTotalForecast:
    """Return the inverse-variance mean of `top_down` and the total of `population` under `effect`.

    A disagreement beyond both variances counts as an error of the bottom-up total, whose features
    can leave the range that the model has seen. The two share their data, so the mean is taken to
    be only as precise as the better one.
    """
    probability = expit(effect.logit_intercept + compute_log_odds(population))
    mean_amount = np.average(population["expected_amount"], weights=probability)
    bottom_up = probability.mean(), mean_amount * np.exp(effect.log_amount_offset)
    log_ratios = np.log(bottom_up) - np.log([top_down.response_rate, top_down.mean_amount])
    variance = top_down.log_revenue_sd**2
    bottom_up_variance = max(effect.log_revenue_sd**2, log_ratios.sum() ** 2 - variance)
    rate_factor, amount_factor = np.exp(log_ratios * variance / (variance + bottom_up_variance))
    return top_down._replace(
        response_rate=top_down.response_rate * rate_factor,
        mean_amount=top_down.mean_amount * amount_factor,
        log_revenue_sd=float(np.sqrt(min(variance, bottom_up_variance))),
    )


def calibrate_to_total(population: pl.DataFrame, total: LogTotalForecast) -> CampaignEffectForecast:
    """Return the effect under which the predictions sum to `total`.

    `population` holds the predictions for a uniform sample of everybody who is known.
    """
    log_odds = compute_log_odds(population)
    intercept = solve_logit_offset(log_odds, total.response_rate)
    mean_amount = np.average(population["expected_amount"], weights=expit(log_odds + intercept))
    amount_offset = float(np.log(total.mean_amount / mean_amount))
    return CampaignEffectForecast(
        intercept, amount_offset, total.log_revenue_sd, total.is_season_seen
    )


def forecast_campaign_effects(
    effects: CampaignEffects,
    past_days: FloatArray,
    totals: WindowTotals | None,
    origin_day: float,
    other_days: Sequence[float] = (),
    is_like: BoolArray | None = None,
    population: pl.DataFrame | None = None,
) -> list[CampaignEffectForecast]:
    """Forecast the effect on `origin_day` and on each of `other_days`.

    `effects` are those of the completed campaigns on `past_days`, and `is_like` marks the ones that
    share the forecast's season. If the campaign is a window of a log, `population` holds the
    predictions for its people. Their total on `origin_day` is then blended with a forecast from the
    earlier `totals`, and `other_days` get the same correction.
    """
    forecasts = extrapolate_campaign_effects(effects, past_days, [origin_day, *other_days], is_like)
    if totals is None or population is None or is_like is not None:
        return forecasts
    total = forecast_window_total(totals, origin_day)
    if total is None:
        return forecasts
    first, *others = forecasts
    total = blend_totals(total, population, first)
    calibrated = calibrate_to_total(population, total)
    logit_change, amount_change = np.subtract(calibrated.coefficients, first.coefficients)
    return [calibrated] + [
        other._replace(
            logit_intercept=other.logit_intercept + float(logit_change),
            log_amount_offset=other.log_amount_offset + float(amount_change),
        )
        for other in others
    ]
