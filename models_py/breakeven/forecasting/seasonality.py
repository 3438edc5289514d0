"""Forecast a campaign's effect from the effects and dates of past campaigns.

The effect is a Gaussian process in time: a random walk, a Matern trend, a periodic season and
independent noise. A few dozen campaigns cannot identify the scale of each, so the forecast is a
Bayesian model average over a grid of hyperparameters. Dates are in days since 1970.
"""

from itertools import product

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from breakeven.common.arrays import BoolArray, FloatArray
from breakeven.common.dates import DAYS_PER_YEAR
from breakeven.forecasting.effect_types import (
    AMOUNT_SCALE,
    CampaignEffectForecast,
    CampaignEffects,
)
from breakeven.forecasting.limits import SAME_SEASON_DAYS

# The standard deviation of log revenue between an unseen season and the others.
UNSEEN_SEASON_SD = 0.6
# The standard deviation of log revenue from one window to the next, given only one window.
NEXT_WINDOW_SD = 0.24
MAX_CAMPAIGNS = 60
TREND_LENGTH_YEARS = 3
# The variance of a weakly informative prior on the Gaussian process's mean.
MEAN_PRIOR_VARIANCE = 4

# The hyperparameter grid. Each has shape (grid points, 1, 1).
WALK_SD, TREND_SD, SEASON_SD, SEASON_WIDTH_DAYS, SEASON_DRIFT_YEARS, NOISE_SD = np.array(
    list(product((0.05, 0.2), (0.1, 0.6), (0.15, 0.5, 1.2), (18, 50), (4, 100), (0.05, 0.14, 0.3)))
).T[:, :, None, None]


def compute_seasonal_distance(day_differences: FloatArray) -> FloatArray:
    """Return `day_differences` modulo a year, as distances from 0 to half a year."""
    return np.abs((day_differences + DAYS_PER_YEAR / 2) % DAYS_PER_YEAR - DAYS_PER_YEAR / 2)


def compute_shared_window_fraction(days: FloatArray, window_days: int) -> FloatArray:
    """Return the share of its days that each window from `days` has in common with each other."""
    return np.maximum(1 - np.abs(days[:, None] - days) / window_days, 0)


def build_covariances(
    days: FloatArray, start_day: float, is_like: BoolArray | None = None, window_days: int = 0
) -> FloatArray:
    """Return the covariance matrix of campaigns sent on `days`, for each grid point.

    The campaigns marked by `is_like` share one season, which no other campaign does. Totals over
    `window_days` have a smoother season, and share their noise where they overlap. The random walks
    begin on `start_day`.
    """
    distance = np.abs(days[:, None] - days)
    chord = np.sin(np.pi * distance / DAYS_PER_YEAR) * DAYS_PER_YEAR / np.pi
    # The variance of a uniform distribution over the window adds to the squared width.
    season = np.exp(-0.5 * chord**2 / (SEASON_WIDTH_DAYS**2 + window_days**2 / 12))
    if is_like is not None:
        season = np.where(is_like[:, None] | is_like, is_like[:, None] & is_like, season)
    trend_distance = np.sqrt(3) * distance / (TREND_LENGTH_YEARS * DAYS_PER_YEAR)
    shared_years = (np.minimum(days[:, None], days) - start_day).clip(0) / DAYS_PER_YEAR
    return (
        WALK_SD**2 * shared_years
        + TREND_SD**2 * (1 + trend_distance) * np.exp(-trend_distance)
        + SEASON_SD**2 * season * (1 + shared_years / SEASON_DRIFT_YEARS)
        + NOISE_SD**2
        * (compute_shared_window_fraction(days, window_days) if window_days else np.eye(len(days)))
    )


def compute_posterior(
    covariances: FloatArray, observed: FloatArray, sampling_covariance: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the mean and variance of each future campaign in `covariances`, given `observed`.

    Grid points are weighted by their marginal likelihood.
    """
    count = len(observed)
    covariances = covariances + MEAN_PRIOR_VARIANCE
    covariances[:, :count, :count] += sampling_covariance
    cholesky = np.linalg.cholesky(covariances)
    past_factor, future_factor = cholesky[:, :count, :count], cholesky[:, count:]
    # Forward substitution, for all grid points at once.
    innovations = np.tile(observed - observed.mean(), (len(cholesky), 1))
    for index in range(count):
        innovations[:, index] -= np.vecdot(past_factor[:, index, :index], innovations[:, :index])
        innovations[:, index] /= past_factor[:, index, index]
    half_log_determinant = np.log(np.diagonal(past_factor, 0, 1, 2)).sum(axis=1)
    weight = softmax(-0.5 * (innovations**2).sum(axis=1) - half_log_determinant)
    # Shape (grid points, future campaigns).
    means = np.vecdot(future_factor[:, :, :count], innovations[:, None]) + observed.mean()
    mean = weight @ means
    return mean, weight @ ((future_factor[:, :, count:] ** 2).sum(axis=2) + (means - mean) ** 2)


def compute_unseen_season_variance(
    past_days: FloatArray, future_days: FloatArray, window_days: int = 0
) -> FloatArray:
    """Return the variance to add on each of `future_days`: 0 if `past_days` cover its season.

    A total over `window_days` averages several seasons.
    """
    distance = compute_seasonal_distance(future_days[:, None] - past_days).min(1, initial=np.inf)
    season_count = max(window_days / SAME_SEASON_DAYS, 1)
    return (distance > SAME_SEASON_DAYS) * UNSEEN_SEASON_SD**2 / season_count


def extrapolate_campaign_effects(
    effects: CampaignEffects,
    past_days: FloatArray,
    future_days: ArrayLike,
    is_like: BoolArray | None = None,
) -> list[CampaignEffectForecast]:
    """Forecast a campaign's effect on each of `future_days`, from `effects` on `past_days`.

    `is_like` marks the past campaigns that share its season, whatever their dates.
    """
    days = np.asarray(future_days, dtype=float)
    is_used = np.arange(len(past_days)) >= len(past_days) - MAX_CAMPAIGNS
    if is_like is not None:
        is_used |= is_like
        is_like = np.append(is_like[is_used], np.full(len(days), True))
    effects, past_days = effects.select_campaigns(is_used), past_days[is_used]
    covariances = build_covariances(np.append(past_days, days), past_days.min(), is_like)
    logit_offset, logit_variance = compute_posterior(
        covariances, effects.logit_offset, np.diag(effects.logit_offset_variance)
    )
    amount_offset, amount_variance = compute_posterior(
        AMOUNT_SCALE**2 * covariances,
        effects.log_amount_offset,
        np.diag(effects.log_amount_offset_variance),
    )
    season_variance = compute_unseen_season_variance(past_days, days) * (is_like is None)
    variance = effects.elasticity.mean() ** 2 * logit_variance + amount_variance + season_variance
    fields = logit_offset, amount_offset, np.sqrt(variance), season_variance == 0
    return list(map(CampaignEffectForecast, *(values.tolist() for values in fields)))


def forecast_from_single_campaign(
    contact_days: FloatArray, future_day: float, is_window_revenue: bool
) -> CampaignEffectForecast:
    """Return no effect on `future_day`, with the error that one past campaign allows.

    That campaign's contacts were made on `contact_days`.
    """
    is_near = compute_seasonal_distance(future_day - contact_days) <= 1.5 * SAME_SEASON_DAYS
    is_season_seen = bool(np.mean(is_near) >= 0.1)
    # Neither season is known to be the typical one, so the variance counts twice.
    variance = 0.0 if is_season_seen else 2 * UNSEEN_SEASON_SD**2
    if is_window_revenue:
        variance += NEXT_WINDOW_SD**2
    return CampaignEffectForecast(
        log_revenue_sd=float(np.sqrt(variance)), is_season_seen=is_season_seen
    )
