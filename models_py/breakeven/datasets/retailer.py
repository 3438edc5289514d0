"""A simulator of a retailer's mailings with random holdouts, and of what the next mailing adds.

Time advances in periods of `WINDOW_DAYS`. A `day` is an offset in days from the next mailing, so
past days are negative. A `rate` is an expected number of orders in one period.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal, get_args

import numpy as np
import polars as pl
from scipy.special import expit

from breakeven.common.arrays import FloatArray
from breakeven.common.dates import DAYS_PER_YEAR
from breakeven.common.seeds import Seed, to_integer_seed

EffectShape = Literal[
    "none", "constant", "proportional", "lapsed", "covariate", "negative", "basket", "segment"
]
EFFECT_SHAPES: tuple[EffectShape, ...] = get_args(EffectShape)
WINDOW_DAYS, PERIODS_PER_MAILING, BURN_IN_PERIODS = 30, 2, 24
NEXT_MAILING_DATE = date(2026, 10, 5)
COST, MARGIN = 0.9, 0.45
CHANNELS = ("Catalogue", "Shop", "Web")
# The retailer's rule selects those who ordered within this many days, and a random share of others.
RULE_RECENCY_DAYS, REACTIVATION_SHARE = 540, 0.3


@dataclass(frozen=True)
class Retailer:
    """The exports and ground truth that `simulate_retailer` returns, as of the day before `on`.

    Attributes
    ----------
    customers : polars.DataFrame
        One row per customer: `Customer ID`, `Channel`, `Age` and `Distance`.
    orders : polars.DataFrame
        One row per order: `Customer ID`, `Order Date` and `Amount`.
    mailings : polars.DataFrame
        One row per selected customer and mailing: `Customer ID`, `Campaign`, `Mail Date`, and
        `Group`, which is `Mailed` or `Holdout`.
    truth : polars.DataFrame
        One row per customer: `Customer ID`; `unprompted_revenue`, expected in the 30 days from `on`
        with no mailing; `added_revenue`, which the next mailing adds to that; `added_profit`, which
        is `margin * added_revenue - cost`; and `is_in_rule`, whether the retailer's rule selects
        the customer.
    on : datetime.date
        The date of the next mailing.
    cost, margin : float
        The cost of a contact, and the share of revenue that is profit.
    """

    customers: pl.DataFrame
    orders: pl.DataFrame
    mailings: pl.DataFrame
    truth: pl.DataFrame
    on: date = NEXT_MAILING_DATE
    cost: float = COST
    margin: float = MARGIN


def _compute_added_rate(
    effect: EffectShape, rate: FloatArray, recency_days: FloatArray, customers: pl.DataFrame
) -> FloatArray:
    """Return what a mailing adds to each unprompted `rate`, at an effect size of 1."""
    is_catalogue = (customers["Channel"] == "Catalogue").to_numpy()
    match effect:
        case "constant":
            return np.full(len(rate), 0.03)
        case "proportional":
            return 0.25 * rate
        case "lapsed":
            return 0.07 * np.exp(-0.5 * (np.log((recency_days + 1) / 300) / 0.7) ** 2)
        case "covariate":
            older = expit((customers["Age"].to_numpy() - 58) / 5)
            return older * (0.035 + 0.15 * rate) + 0.025 * is_catalogue
        case "negative":
            is_web = (customers["Channel"] == "Web").to_numpy()
            return np.where(is_web, -0.15 * rate, 0.07 * -np.expm1(-recency_days / 90))
        case "segment":
            is_in_segment = (customers["Distance"].to_numpy() > 12) & ~is_catalogue
            return is_in_segment * (0.04 + 0.3 * rate)
    return np.zeros(len(rate))


def _to_dates(days: FloatArray) -> pl.Series:
    return pl.Series(np.datetime64(NEXT_MAILING_DATE) + days.astype("timedelta64[D]"))


def simulate_retailer(
    customer_count: int = 20_000,
    effect: EffectShape = "lapsed",
    effect_size: float = 1.0,
    mailing_count: int = 12,
    holdout_share: float | Sequence[float] = 0.15,
    seed: Seed = 0,
) -> Retailer:
    """Simulate customers who also order unprompted, and mailings with random holdouts.

    Parameters
    ----------
    customer_count : int, default=20_000
        The number of customers.
    effect : str, default="lapsed"
        What a mailing does in its 30 days. "none": nothing. "constant": it adds the same number of
        orders for everybody. "proportional": it multiplies the orders. "lapsed": it adds most about
        300 days after the last order. "covariate": it depends on `Age` and `Channel`. "negative":
        web customers order less, and the others more. "basket": it raises the amount of an order.
        "segment": it moves only distant customers who did not come through the catalogue.
    effect_size : float, default=1.0
        A factor on the effect.
    mailing_count : int, default=12
        The number of past mailings, which are 60 days apart.
    holdout_share : float or sequence of float, default=0.15
        The probability that a selected customer is held out. A sequence is cycled over mailings.
    seed : int or numpy.random.RandomState, default=0
        The random seed.

    Returns
    -------
    Retailer
        The exports and the ground truth.
    """
    if effect not in EFFECT_SHAPES:
        raise ValueError(f"effect must be one of {', '.join(EFFECT_SHAPES)}, not {effect!r}.")
    rng = np.random.default_rng(to_integer_seed(seed))
    customers = pl.DataFrame(
        {
            "Customer ID": (pl.int_range(customer_count, eager=True) + 100_001).cast(pl.String),
            "Channel": rng.choice(CHANNELS, customer_count, p=[0.3, 0.3, 0.4]),
            "Age": rng.normal(52, 14, customer_count).clip(18, 95).astype(np.int64),
            "Distance": rng.lognormal(2.5, 0.9, customer_count).round(1),
        }
    )
    ids, shares = customers["Customer ID"], np.resize(holdout_share, mailing_count)
    period_count = BURN_IN_PERIODS + PERIODS_PER_MAILING * mailing_count
    join_period = -rng.integers(1, period_count + 1, customer_count)
    lapse_period = join_period + rng.exponential(40, customer_count)
    active_rate = rng.gamma(1.2, 0.13, customer_count)
    mean_amount = rng.lognormal(4.0, 0.45, customer_count)
    # The exponent with which the effect follows the season: 0 for not at all, 1 for in proportion.
    season_elasticity = 1.0 if effect == "proportional" else rng.random()
    last_order_day = np.zeros(customer_count)

    def compute_demand(period: int, season: float) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return the unprompted rate, and the rate and the mean amount under a mailing."""
        rate = active_rate * np.where(period < lapse_period, 1, 0.08) * (join_period < period)
        recency_days = np.maximum(period * WINDOW_DAYS - last_order_day, 0)
        added = effect_size * _compute_added_rate(effect, rate, recency_days, customers)
        mailed_rate = np.maximum(rate * season + added * season**season_elasticity, 0)
        basket_ratio = 1 + 0.25 * effect_size * (effect == "basket")
        return rate * season, mailed_rate, mean_amount * basket_ratio

    orders, mailings = [], []
    for period in range(-period_count, 0):
        day = period * WINDOW_DAYS
        season = np.exp(0.25 * np.sin(2 * np.pi * day / DAYS_PER_YEAR) + rng.normal(0, 0.05))
        rate, mailed_rate, mailed_amount = compute_demand(period, season)
        is_mailed = np.zeros(customer_count, dtype=np.bool_)
        mailing, phase = divmod(period + PERIODS_PER_MAILING * mailing_count, PERIODS_PER_MAILING)
        if mailing >= 0 and phase == 0:
            is_selected = (join_period < period) & (
                (day - last_order_day <= RULE_RECENCY_DAYS)
                | (rng.random(customer_count) < REACTIVATION_SHARE)
            )
            is_mailed = is_selected & (rng.random(customer_count) >= shares[mailing])
            mail_date = NEXT_MAILING_DATE + timedelta(day)
            columns = {
                "Customer ID": ids,
                "Campaign": f"CAT{mail_date:%y%m}",
                "Mail Date": mail_date,
                "Group": np.where(is_mailed, "Mailed", "Holdout"),
            }
            mailings.append(pl.DataFrame(columns).filter(is_selected))
        counts = rng.poisson(np.where(is_mailed, mailed_rate, rate)) + (join_period == period)
        buyer = np.repeat(np.arange(customer_count), counts)
        order_day = day + np.floor(rng.uniform(0, WINDOW_DAYS, len(buyer)))
        last_order_day[buyer] = day
        np.maximum.at(last_order_day, buyer, order_day)
        amount = rng.gamma(3, np.where(is_mailed, mailed_amount, mean_amount)[buyer] / 3)
        columns = {
            "Customer ID": ids.gather(buyer),
            "Order Date": _to_dates(order_day),
            "Amount": amount.clip(1).round(2),
        }
        orders.append(pl.DataFrame(columns))

    rate, mailed_rate, mailed_amount = compute_demand(0, 1.0)
    added_revenue = mailed_rate * mailed_amount - rate * mean_amount
    truth = {
        "Customer ID": ids,
        "unprompted_revenue": rate * mean_amount,
        "added_revenue": added_revenue,
        "added_profit": MARGIN * added_revenue - COST,
        "is_in_rule": -last_order_day <= RULE_RECENCY_DAYS,
    }
    return Retailer(
        customers,
        pl.concat(orders).sort("Order Date", "Customer ID", maintain_order=True),
        pl.concat(mailings),
        pl.DataFrame(truth),
    )
