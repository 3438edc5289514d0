"""Forecast the total of a transaction log's next window from its aggregate history.

The target is what the people who are already known bring in the window. Early in a log few people
are known, so that series says little about the season. Everybody's total does, from the first day.
Both series therefore share one Gaussian process in time, and each has a term of its own.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from breakeven.common.arrays import BoolArray, FloatArray
from breakeven.common.dates import DAYS_PER_YEAR
from breakeven.forecasting.effect_types import AMOUNT_SCALE
from breakeven.forecasting.seasonality import (
    MAX_CAMPAIGNS,
    MEAN_PRIOR_VARIANCE,
    build_covariances,
    compute_posterior,
    compute_shared_window_fraction,
    compute_unseen_season_variance,
)

DAYS_PER_MONTH = DAYS_PER_YEAR / 12
# Everybody's totals supply last year's season, so older ones are left out.
MAX_TOTAL_AGE_DAYS = 18 * DAYS_PER_MONTH
# The scales of the newcomers' part of everybody's total: in a settled business, and after a launch.
NEWCOMER_SD = np.array([0.15, 1.5])[:, None, None, None]
# The scale of the known people's transient after the log's start.
TRANSIENT_SD = 0.1
# The prior mean and standard deviation of the responders' elasticity to the exposure.
EXPOSURE_ELASTICITY, EXPOSURE_ELASTICITY_SD = 0.5, 0.3


class WindowTotals(NamedTuple):
    """The totals of the windows of `window_days` that start on each day of a log."""

    # The rows of `int_window_totals` in order, with `day` in days since 1970.
    table: pl.DataFrame
    window_days: int

    def count_known_people(self, day: float) -> int:
        """Return the number of people whose first order was before `day`."""
        return int(self.table.filter(pl.col("day") <= day)["new_people"].sum())


class LogTotalForecast(NamedTuple):
    """What the people who are known at the start of a window bring in it."""

    response_rate: float
    mean_amount: float
    # The standard error of log revenue, without the sampling error of who happens to respond.
    log_revenue_sd: float
    is_season_seen: bool


def _select_windows(totals: WindowTotals, day: float) -> pl.DataFrame:
    """Return the windows that were complete by `day`: the latest, and one for each earlier month.

    The months count back from `day`, so that the same window of each earlier year is among them.
    The first window is included too, since it may be the only one in the season of `day`.
    """
    complete = totals.table.filter("is_complete", pl.col("day") + totals.window_days <= day)
    if complete.is_empty():
        return complete
    first_day, last_day = complete["day"][0], complete["day"][-1]
    months = np.ceil((day - last_day) / DAYS_PER_MONTH) + np.arange(MAX_CAMPAIGNS)
    days = np.append(last_day, np.maximum(np.round(day - months * DAYS_PER_MONTH), first_day))
    days = days[np.append(True, -np.diff(days) > DAYS_PER_MONTH / 4)]
    selected = complete.filter(pl.col("day").is_in(days.tolist()))
    series = [
        selected.select(
            "day",
            **{name: prefix + name for name in ("responders", "revenue", "square")},
            is_known=pl.lit(bool(prefix)),
            newcomer_share=1 - pl.col("known_responders") / pl.col("responders"),
        )
        for prefix in ("", "known_")
    ]
    # In the log's first days, the few known people are no basis for a rate.
    min_day = pl.when("is_known").then(first_day + DAYS_PER_MONTH / 2)
    is_usable = pl.col("day") >= min_day.otherwise(last_day - MAX_TOTAL_AGE_DAYS)
    return pl.concat(series).filter(is_usable, pl.col("responders") > 0, pl.col("revenue") > 0)


def _compute_log_exposure(totals: WindowTotals, days: FloatArray) -> FloatArray:
    """Return the log count of people known on each of `days`, each halved for each year since."""
    years = (days[:, None] - totals.table["day"].to_numpy()) / DAYS_PER_YEAR
    return np.log1p(((years >= 0) * 0.5 ** years.clip(0)) @ totals.table["new_people"].to_numpy())


def _build_joint_covariances(
    totals: WindowTotals, days: FloatArray, is_known: BoolArray, newcomer_share: FloatArray
) -> FloatArray:
    """Return the covariance of the windows from `days`, for each grid point.

    `is_known` marks the totals of known people, whose transient is a random walk in the inverse of
    the log's age. The others are everybody's. They have a mean and a random walk of their own, and
    noise in proportion to `newcomer_share`.
    """
    age_years = (days - totals.table["day"][0]) / DAYS_PER_YEAR
    inverse_age = is_known / np.maximum(age_years, 1 / DAYS_PER_YEAR)
    walk = np.minimum.outer(age_years, age_years) - age_years.min()
    noise = np.outer(newcomer_share, newcomer_share) * compute_shared_window_fraction(
        days, totals.window_days
    )
    covariances = (
        build_covariances(days, days.min(), window_days=totals.window_days)
        + TRANSIENT_SD**2 * np.minimum.outer(inverse_age, inverse_age)
        + np.outer(~is_known, ~is_known) * (MEAN_PRIOR_VARIANCE + NEWCOMER_SD**2 * (walk + noise))
    )
    return covariances.reshape(-1, len(days), len(days))


def forecast_window_total(totals: WindowTotals, day: float) -> LogTotalForecast | None:
    """Forecast the window from `day`, from the part of `totals` that was known before `day`.

    Return None if no known person had responded in a complete window.
    """
    windows = _select_windows(totals, day)
    if windows.is_empty() or not windows["is_known"].any():
        return None
    past_days, responders, revenue, square, is_past_known, newcomer_share = (
        column.to_numpy() for column in windows
    )
    days, is_known = np.append(past_days, day), np.append(is_past_known, True)
    covariances = _build_joint_covariances(totals, days, is_known, np.append(newcomer_share, 0))
    is_same_series = is_past_known[:, None] == is_past_known
    correlation = compute_shared_window_fraction(past_days, totals.window_days) * is_same_series
    exposure = _compute_log_exposure(totals, days)
    exposure = is_known * (exposure - exposure[-1])

    [log_count], [count_variance] = compute_posterior(
        covariances + EXPOSURE_ELASTICITY_SD**2 * np.outer(exposure, exposure),
        np.log(responders) - EXPOSURE_ELASTICITY * exposure[:-1],
        correlation / np.sqrt(np.outer(responders, responders)),
    )
    amount_error = np.sqrt(np.maximum(square, 1)) / revenue
    [log_amount], [amount_variance] = compute_posterior(
        AMOUNT_SCALE**2 * covariances,
        np.log(revenue / responders),
        correlation * np.outer(amount_error, amount_error),
    )
    # The latest windows are near in the calendar too, but cannot show the season.
    earlier_days = past_days[past_days < day - DAYS_PER_YEAR / 2]
    [season_variance] = compute_unseen_season_variance(earlier_days, days[-1:], totals.window_days)
    known_count = totals.count_known_people(day)
    return LogTotalForecast(
        response_rate=float(min(np.exp(log_count), known_count - 0.5) / known_count),
        mean_amount=float(np.exp(log_amount)),
        log_revenue_sd=float(np.sqrt(max(count_variance + amount_variance, season_variance))),
        is_season_seen=not season_variance,
    )
