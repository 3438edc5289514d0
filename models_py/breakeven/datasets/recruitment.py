"""A simulator of an acquisition mailing, which makes an initial loss, and of the later gifts."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl
from scipy.special import expit

from breakeven.common.arrays import FloatArray
from breakeven.common.seeds import Seed, to_integer_seed
from breakeven.datasets.gift_amounts import compute_expected_gift, sample_gifts

MAILING_DATE = date(2022, 3, 1)
# A recruit gives as a Poisson process, until an exponentially distributed lapse time.
GIFTS_PER_YEAR = 1.5
MEAN_LIFETIME_YEARS = 2.5
# The gift log covers this period after each recruit's first gift.
FOLLOW_UP_YEARS = 4


@dataclass(frozen=True)
class Recruitment:
    """The tables and ground truth that `simulate_recruitment` returns.

    Attributes
    ----------
    history : polars.DataFrame
        The prospects who were mailed on 1 March 2022: `id`, `interest`, `wealth` and `gift`.
    gifts : polars.DataFrame
        Their first and later gifts: `id`, `date` and `amount`.
    audience : polars.DataFrame
        The next prospects: `id`, `interest` and `wealth`.
    p_response : ndarray of shape (prospects,)
        The true response probability of each row of `audience`.
    expected_gift : ndarray of shape (prospects,)
        The true mean of one gift from each row of `audience`, conditional on a response.
    """

    history: pl.DataFrame
    gifts: pl.DataFrame
    audience: pl.DataFrame
    p_response: FloatArray
    expected_gift: FloatArray

    def true_value(self, years: int, discount: float, yearly_cost: float) -> FloatArray:
        """Return the expected present value of mailing each row of `audience`.

        Parameters
        ----------
        years : int
            The horizon of later gifts and costs.
        discount : float
            The annual discount rate.
        yearly_cost : float
            The annual cost of contacting one recruit.

        Returns
        -------
        ndarray of shape (prospects,)
            The first and later gifts less later costs. The cost of the mailing is not deducted.
        """
        month_midpoints = (np.arange(12 * years) + 0.5) / 12  # The unit is years.
        discount_weights = (1 + discount) ** -month_midpoints / 12
        survival = np.exp(-month_midpoints / MEAN_LIFETIME_YEARS)
        discounted_gift_count = GIFTS_PER_YEAR * survival @ discount_weights
        revenue = self.expected_gift * (1 + discounted_gift_count)
        return self.p_response * (revenue - yearly_cost * discount_weights.sum())


def simulate_recruitment(prospects: int = 30_000, *, seed: Seed = 0) -> Recruitment:
    """Simulate a mailing to prospects, the recruits' later gifts, and the next prospects.

    Parameters
    ----------
    prospects : int, default=30000
        The number of prospects in the history, and also in the audience.
    seed : int or numpy.random.RandomState, default=0
        The random seed.

    Returns
    -------
    Recruitment
        The three tables and the ground truth for the audience.
    """
    rng = np.random.default_rng([to_integer_seed(seed), 3])
    interest, wealth = rng.normal(size=(2, 2 * prospects)).round(2)
    p_response = expit(-4.4 + 0.8 * interest - 0.1 * wealth)
    log_typical_gift = 2.8 + 0.4 * wealth
    ids = "P" + pl.int_range(2 * prospects, eager=True).cast(pl.String)
    people = pl.DataFrame({"id": ids, "interest": interest, "wealth": wealth})
    first_gift = (rng.random(2 * prospects) < p_response) * sample_gifts(log_typical_gift, rng)

    recruit_indices = np.flatnonzero(first_gift[:prospects])
    recruit_count = len(recruit_indices)
    active_years = np.minimum(rng.exponential(MEAN_LIFETIME_YEARS, recruit_count), FOLLOW_UP_YEARS)
    # For each later gift, this is the position of its donor in `recruit_indices`.
    repeat_positions = np.repeat(
        np.arange(recruit_count), rng.poisson(GIFTS_PER_YEAR * active_years)
    )
    repeat_indices = recruit_indices[repeat_positions]
    first_gift_days = rng.integers(3, 30, recruit_count)
    delay_days = (365 * rng.uniform(0, active_years[repeat_positions])).astype(int)
    gift_days = np.append(first_gift_days, first_gift_days[repeat_positions] + 1 + delay_days)
    later_gifts = sample_gifts(log_typical_gift[repeat_indices], rng)
    gifts = {
        "id": ids.gather(np.append(recruit_indices, repeat_indices)),
        "date": np.datetime64(MAILING_DATE) + gift_days,
        "amount": np.append(first_gift[recruit_indices], later_gifts),
    }
    return Recruitment(
        history=people.with_columns(gift=first_gift)[:prospects],
        gifts=pl.DataFrame(gifts).sort("date", "id"),
        audience=people[prospects:],
        p_response=p_response[prospects:],
        expected_gift=compute_expected_gift(log_typical_gift[prospects:]),
    )
