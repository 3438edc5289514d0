"""A simulator of one campaign's donors, with known response probabilities and expected gifts."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import expit

from breakeven.common.arrays import BoolArray, FloatArray
from breakeven.common.seeds import Seed, to_integer_seed
from breakeven.datasets.gift_amounts import compute_expected_gift, round_gifts, sample_gifts

_SOURCE_COUNT = 300
_DISTRICT_COUNT = 90


@dataclass(frozen=True)
class SimulatedPeople:
    """The features, outcomes and ground truth that `simulate` returns, in the same row order.

    Attributes
    ----------
    features : polars.DataFrame of shape (rows, columns)
        The columns that a CRM would export.
    gift : ndarray of shape (rows,)
        The observed gift, which is 0 for no response.
    p_response : ndarray of shape (rows,)
        The true response probability.
    expected_gift : ndarray of shape (rows,)
        The true mean gift, conditional on a response.
    """

    features: pl.DataFrame
    gift: FloatArray
    p_response: FloatArray
    expected_gift: FloatArray


def simulate(
    rows: int, columns: int = 20, *, seed: Seed = 0, signal: float = 1.0, rate: float = 0.05
) -> SimulatedPeople:
    """Simulate donors and their responses to one campaign.

    Parameters
    ----------
    rows : int
        The number of donors.
    columns : int, default=20
        The number of feature columns. Columns after the twelfth are noise.
    seed : int or numpy.random.RandomState, default=0
        The random seed. Every seed samples the same population, so one sample can be a history
        and another its audience.
    signal : float, default=1.0
        A multiplier of the features' effects on the log-odds of response. At 1, the true
        probabilities have an AUC of about 0.63.
    rate : float, default=0.05
        The population's response rate.

    Returns
    -------
    SimulatedPeople
        The features, the gifts and the ground truth.
    """
    rng = np.random.default_rng([to_integer_seed(seed), 1])
    informative_features, log_odds, log_typical_gift = _sample_donors(rows, rng)
    # The intercept is calibrated on a fixed sample, so that it does not depend on `seed`.
    reference_log_odds = signal * _sample_donors(20_000, np.random.default_rng(0))[1]
    intercept = brentq(lambda offset: expit(offset + reference_log_odds).mean() - rate, -50, 50)
    p_response = expit(intercept + signal * log_odds)

    amount = sample_gifts(log_typical_gift, rng)
    gift = np.where(rng.random(rows) < p_response, amount, 0.0)
    noise_columns = [
        _sample_noise_column(index, rows, rng)
        for index in range(columns - informative_features.width)
    ]
    features = informative_features[:, :columns].with_columns(noise_columns)
    return SimulatedPeople(features, gift, p_response, compute_expected_gift(log_typical_gift))


def _format_codes(numbers: NDArray[np.integer], width: int, prefix: str = "") -> pl.Series:
    return prefix + pl.Series(numbers).cast(pl.String).str.zfill(width)


def _mask_values(values: NDArray[np.number], is_missing: BoolArray) -> pl.Series:
    return pl.Series(values).scatter(np.flatnonzero(is_missing), None)


def _sample_donors(
    row_count: int, rng: np.random.Generator
) -> tuple[pl.DataFrame, FloatArray, FloatArray]:
    """Draw `row_count` donors from `rng`.

    Return their informative features, their log-odds of response without the intercept, and the
    log of their typical gift.
    """
    population_rng = np.random.default_rng(1998)
    source_effect = population_rng.normal(0, 0.15, _SOURCE_COUNT)
    district_effect = population_rng.normal(0, 0.1, _DISTRICT_COUNT)

    loyalty, wealth = rng.normal(size=(2, row_count))
    log_gift_scale = 2.55 + 0.5 * wealth - 0.25 * loyalty
    gift_count = 1 + rng.poisson(np.exp(1.4 + 0.65 * loyalty))
    recency_months = np.clip(rng.gamma(4, 4.5 * np.exp(-0.15 * loyalty)), 1, 72).astype(np.int64)
    last_gift = round_gifts(log_gift_scale + rng.normal(0, 0.3, row_count))
    mean_gift_noise = rng.normal(0, 0.3, row_count) / np.sqrt(gift_count)
    mean_gift = np.exp(log_gift_scale - 0.15 + mean_gift_noise).round(2)
    age = np.clip(rng.normal(60, 15, row_count), 18, 98).astype(np.int64)
    is_age_missing = rng.random(row_count) < 0.25
    income = np.clip(4 + wealth + rng.normal(0, 1.4, row_count), 1, 7).round().astype(np.int64)
    has_attended = rng.random(row_count) < 0.08
    source = (_SOURCE_COUNT * rng.random(row_count) ** 3).astype(np.int64)
    postcode = rng.integers(1000, 1000 * (_DISTRICT_COUNT + 1), row_count) // 20 * 20
    channel = rng.choice(3, row_count, p=[0.6, 0.25, 0.15])

    log_odds = (
        0.3 * np.log(gift_count)
        - 0.3 * np.log(recency_months)
        - 0.25 * np.log(last_gift)
        + np.where(is_age_missing, -0.2, 0.25 * np.exp(-(((age - 70) / 12) ** 2)))
        + 0.35 * ((recency_months <= 12) & (gift_count >= 6))
        + 0.3 * has_attended
        - 0.15 * (channel == 1)
        + source_effect[source]
        + district_effect[postcode // 1000 - 1]
    )
    log_typical_gift = (
        0.25 + 0.55 * np.log(last_gift) + 0.35 * np.log(mean_gift) + 0.1 * (channel == 1)
    )
    features = {
        "last_gift": last_gift,
        "gift_count": gift_count,
        "months_since_last_gift": recency_months,
        "mean_gift": mean_gift,
        "age": _mask_values(age, is_age_missing),
        "channel": pl.Series(["Mail", "Web", "Phone"]).gather(channel),
        "source_code": _format_codes(source, 3, "S"),
        "postcode": _format_codes(postcode, 5),
        "events_attended": _mask_values(1 + rng.poisson(0.7, row_count), ~has_attended),
        "lifetime_giving": (mean_gift * gift_count).round(2),
        "income_band": _mask_values(income, rng.random(row_count) < 0.2),
        "years_on_file": np.ceil(
            recency_months / 12 + gift_count * rng.uniform(0.3, 1.2, row_count)
        ),
    }
    return pl.DataFrame(features), log_odds, log_typical_gift


def _sample_noise_column(index: int, row_count: int, rng: np.random.Generator) -> pl.Series:
    """Return an uninformative column: by `index`, a code, a sparse amount or a percentage."""
    if index % 7 == 2:
        categories = rng.integers(0, 3 + index % 40, row_count)
        return _format_codes(categories, 2, "C").alias(f"code_{index + 1}")
    if index % 7 == 5:
        amount = rng.lognormal(3, 1, row_count).round(1)
        return _mask_values(amount, rng.random(row_count) < 0.5).alias(f"survey_{index + 1}")
    return pl.Series(f"census_{index + 1}", rng.integers(0, 100, row_count))
