"""A simulator of years of appeals selected by a recency rule, with ground truth for the next one.

A `day` is an offset in days from the next appeal, so past days are negative.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import expit

from breakeven.common.arrays import BoolArray, FloatArray
from breakeven.common.dates import DAYS_PER_YEAR
from breakeven.common.seeds import Seed, to_integer_seed
from breakeven.datasets.gift_amounts import compute_expected_gift, round_gifts, sample_gifts

# The export of gifts starts this many years before the export of appeals.
BURN_IN_YEARS = 3
ACQUISITION_SOURCES = ("Door", "Letter", "Web")


@dataclass(frozen=True)
class LatentDonors:
    """The simulator's state for each donor, most of which no export shows."""

    ids: pl.Series
    join_day: FloatArray
    lapse_day: FloatArray
    death_day: FloatArray
    loyalty: FloatArray  # A random effect on the log-odds of response.
    log_typical_gift: FloatArray
    # A positive value raises the log-odds in the peak season, and lowers them at other times.
    seasonality: FloatArray
    is_monthly: BoolArray
    source_index: NDArray[np.int64]  # An index into ACQUISITION_SOURCES.


@dataclass(frozen=True)
class Programme:
    """The exports and ground truth that `simulate_programme` returns, as of the day before `on`.

    Attributes
    ----------
    gifts : polars.DataFrame
        One row per gift: `Donor ID`, `Gift Date`, `Amount`, `Gift Type` and `Appeal`.
    appeals : polars.DataFrame
        One row per contact: `Donor ID`, `Appeal` and `Date Mailed`.
    donors : polars.DataFrame
        One row per donor: `Donor ID`, `Source`, `Age` and `Deceased`.
    on : datetime.date
        The date of the next appeal.
    appeal_code : str
        The code of the next appeal.
    truth : polars.DataFrame
        One row per donor: `Donor ID`; `expected_gift`, the response probability times the mean
        gift for the next appeal, without its shock; and `is_in_rule`, whether the recency rule
        selects the donor.
    """

    gifts: pl.DataFrame
    appeals: pl.DataFrame
    donors: pl.DataFrame
    on: date
    appeal_code: str
    truth: pl.DataFrame
    _latent_donors: LatentDonors
    _compute_log_odds: Callable[[date], FloatArray]
    _shock_sd: float

    def answers(self, seed: Seed = 0, send_date: date | None = None) -> pl.DataFrame:
        """Draw the responses to the next appeal if every donor receives it, under a new shock.

        Parameters
        ----------
        seed : int or numpy.random.RandomState, default=0
            The random seed.
        send_date : datetime.date, optional
            A later date on which to send the appeal, with that date's season. The default is `on`.

        Returns
        -------
        polars.DataFrame
            One row per response, with the columns of `gifts`.
        """
        rng = np.random.default_rng([to_integer_seed(seed), 2])
        send_date = send_date or self.on
        p_response = expit(self._compute_log_odds(send_date) + rng.normal(0, self._shock_sd))
        responses = _sample_responses(self._latent_donors, p_response, 0, self.appeal_code, rng)
        return _to_gift_export(self._latent_donors, [responses], send_date)


def _sample_donors(donor_count: int, span_days: float, rng: np.random.Generator) -> LatentDonors:
    """Draw `donor_count` donors, who joined uniformly over the last `span_days`."""
    join_day = -np.ceil(rng.uniform(0, span_days, donor_count))
    source_index = rng.choice(len(ACQUISITION_SOURCES), donor_count, p=[0.3, 0.5, 0.2])
    loyalty = rng.normal(0, 0.7, donor_count) + np.array([-0.3, 0.2, 0])[source_index]
    return LatentDonors(
        ids=(pl.int_range(donor_count, eager=True) + 100_001).cast(pl.String),
        join_day=join_day,
        lapse_day=join_day + rng.exponential(3 * DAYS_PER_YEAR * np.exp(0.5 * loyalty)),
        death_day=join_day + rng.exponential(100 * DAYS_PER_YEAR, donor_count),
        loyalty=loyalty,
        log_typical_gift=rng.normal(2.9, 0.6, donor_count) - 0.15 * loyalty,
        seasonality=rng.choice([-0.3, 1.2], donor_count, p=[0.8, 0.2]),
        is_monthly=rng.random(donor_count) < 0.03,
        source_index=source_index,
    )


def _build_gift_rows(
    donor_index: NDArray[np.intp],
    day: FloatArray,
    amount: FloatArray,
    appeal_code: str,
    gift_type: str,
) -> pl.DataFrame:
    rows = pl.DataFrame({"donor_index": donor_index, "day": np.floor(day), "amount": amount})
    return rows.with_columns(appeal_code=pl.lit(appeal_code), gift_type=pl.lit(gift_type))


def _sample_responses(
    donors: LatentDonors,
    p_response: FloatArray,
    send_day: float,
    appeal_code: str,
    rng: np.random.Generator,
) -> pl.DataFrame:
    """Draw the gifts that `donors` make, with probability `p_response`, to one appeal.

    A gift arrives 2 to 57 days after `send_day`, and lacks `appeal_code` with probability 0.1.
    """
    donor_index = np.flatnonzero(rng.random(len(p_response)) < p_response)
    gift_count = len(donor_index)
    gift_day = send_day + 2 + np.minimum(rng.gamma(1.6, rng.uniform(6, 9), gift_count), 55)
    amount = sample_gifts(donors.log_typical_gift[donor_index], rng)
    rows = _build_gift_rows(donor_index, gift_day, amount, appeal_code, "Single")
    has_code = pl.Series(rng.random(gift_count) > 0.1)
    return rows.with_columns(appeal_code=pl.when(has_code).then("appeal_code"))


def _sample_unsolicited_gifts(
    donors: LatentDonors, span_days: float, rng: np.random.Generator
) -> list[pl.DataFrame]:
    """Return the first gifts, web gifts and monthly payments of `donors` over `span_days`."""
    donor_index = np.arange(len(donors.ids))
    end_day = np.minimum(donors.lapse_day, donors.death_day).clip(max=0)
    web_index = np.repeat(
        donor_index, rng.poisson(0.1 * (end_day - donors.join_day) / DAYS_PER_YEAR)
    )
    web_day = rng.uniform(donors.join_day[web_index], end_day[web_index])
    payer_index, month = (
        grid.ravel()
        for grid in np.meshgrid(donor_index[donors.is_monthly], np.arange(1, span_days / 30))
    )
    payment_day = donors.join_day[payer_index] + month * DAYS_PER_YEAR / 12
    is_active = payment_day < end_day[payer_index]
    payer_index, payment_day = payer_index[is_active], payment_day[is_active]
    first_amount = sample_gifts(donors.log_typical_gift, rng)
    web_amount = sample_gifts(donors.log_typical_gift[web_index], rng)
    payment_amount = round_gifts(donors.log_typical_gift[payer_index] - 1)
    return [
        _build_gift_rows(donor_index, donors.join_day, first_amount, "NEW", "Single"),
        _build_gift_rows(web_index, web_day, web_amount, "WEB", "Single"),
        _build_gift_rows(payer_index, payment_day, payment_amount, "DD", "Recurring"),
    ]


def _to_gift_export(
    donors: LatentDonors, gift_frames: list[pl.DataFrame], origin_date: date
) -> pl.DataFrame:
    """Return `gift_frames` in date order with the export's columns. Day 0 is `origin_date`."""
    rows = pl.concat(gift_frames).sort("day", "donor_index", maintain_order=True)
    gift_date = pl.lit(origin_date) + pl.duration(days=pl.col("day").cast(pl.Int64))
    return rows.select(
        donors.ids.gather(rows["donor_index"]).alias("Donor ID"),
        gift_date.alias("Gift Date"),
        pl.col("amount").alias("Amount"),
        pl.col("gift_type").alias("Gift Type"),
        pl.col("appeal_code").alias("Appeal"),
    )


def simulate_programme(
    people: int = 10_000,
    years: int = 3,
    *,
    seed: Seed = 0,
    on: date = date(2026, 11, 10),
    peak_month: int = 11,
    season: float = 0.8,
    trend: float = -0.05,
    shock: float = 0.08,
) -> Programme:
    """Simulate a charity's gifts, appeals and donors.

    An appeal is sent every second month to the living donors who gave in the previous three
    years, other than monthly donors.

    Parameters
    ----------
    people : int, default=10000
        The number of donors.
    years : int, default=3
        The years that the export of appeals covers. The gifts start three years earlier.
    seed : int or numpy.random.RandomState, default=0
        The random seed.
    on : datetime.date, default=date(2026, 11, 10)
        The date of the next appeal. Past appeals have the same day of the month.
    peak_month : int, default=11
        The month, from 1 to 12, of the seasonal peak in response.
    season : float, default=0.8
        The height of the seasonal peak, in log-odds of response.
    trend : float, default=-0.05
        The change per year in the log-odds of response.
    shock : float, default=0.08
        The standard deviation of each appeal's random effect on the log-odds of response.

    Returns
    -------
    Programme
        The three exports, and the ground truth for the next appeal.
    """
    rng = np.random.default_rng([to_integer_seed(seed), 1])
    span_days = (years + BURN_IN_YEARS) * DAYS_PER_YEAR
    donors = _sample_donors(people, span_days, rng)
    gift_frames = _sample_unsolicited_gifts(donors, span_days, rng)
    appeal_frames = []

    def compute_log_odds(send_date: date) -> FloatArray:
        day = (send_date - on).days
        peak_weight = np.exp(2 * (np.cos((send_date.month - peak_month) * np.pi / 6) - 1))
        log_odds = -2.3 + donors.loyalty + season * peak_weight + trend * day / DAYS_PER_YEAR
        log_odds += (
            donors.seasonality * (2 * peak_weight - 0.7)
            - 3 * (donors.lapse_day < day)
            - donors.is_monthly
        )
        return np.where(donors.death_day < day, -np.inf, log_odds)

    for month_offset in range(-12 * (years + BURN_IN_YEARS), 1, 2):
        year, month_index = divmod(12 * on.year + on.month - 1 + month_offset, 12)
        send_date = date(year, month_index + 1, 1) + timedelta(on.day - 1)
        day, appeal_code = (send_date - on).days, f"{send_date:%b%y}".upper()
        log_odds = compute_log_odds(send_date)

        is_recent = pl.col("day").is_between(day - 3 * DAYS_PER_YEAR, day - 1)
        recent_gifts = pl.concat(gift_frames).filter(is_recent)
        is_in_rule = np.bincount(recent_gifts["donor_index"], minlength=people).astype(np.bool_)
        is_in_rule &= ~donors.is_monthly & (donors.death_day >= day)
        if day < 0:
            p_response = is_in_rule * expit(log_odds + rng.normal(0, shock))
            gift_frames.append(_sample_responses(donors, p_response, day, appeal_code, rng))
        if -12 * years <= month_offset < 0:
            contacts = {
                "Donor ID": donors.ids.filter(is_in_rule),
                "Appeal": appeal_code,
                "Date Mailed": send_date,
            }
            appeal_frames.append(pl.DataFrame(contacts))

    # The last iteration was the next appeal, so the loop's variables describe that appeal.
    donor_export = {
        "Donor ID": donors.ids,
        "Source": pl.Series(ACQUISITION_SOURCES).gather(donors.source_index),
        "Age": rng.normal(60 + 4 * donors.loyalty, 14).clip(18, 98).astype(np.int64),
        "Deceased": np.where(donors.death_day < 0, "Yes", "No"),
    }
    expected_revenue = expit(log_odds) * compute_expected_gift(donors.log_typical_gift)
    truth = {"Donor ID": donors.ids, "expected_gift": expected_revenue, "is_in_rule": is_in_rule}
    return Programme(
        gifts=_to_gift_export(donors, gift_frames, on).filter(pl.col("Gift Date") < on),
        appeals=pl.concat(appeal_frames),
        donors=pl.DataFrame(donor_export),
        on=on,
        appeal_code=appeal_code,
        truth=pl.DataFrame(truth),
        _latent_donors=donors,
        _compute_log_odds=compute_log_odds,
        _shock_sd=shock,
    )
