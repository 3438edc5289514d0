"""A simulator of appeals with random holdouts, each of which takes gifts from the next."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import polars as pl
from scipy.special import expit

from breakeven.common.arrays import BoolArray, FloatArray
from breakeven.datasets.gift_amounts import compute_expected_gift, sample_gifts

NEXT_APPEAL_DATE = date(2026, 11, 2)
# The export of gifts starts this many appeals before the export of appeals.
BURN_IN_APPEALS = 6
MAX_RESPONSE_DAYS = 30


@dataclass(frozen=True)
class HoldoutCharity:
    """The exports and ground truth that `simulate_cannibalization` returns.

    Attributes
    ----------
    gifts : polars.DataFrame
        One row per gift before `NEXT_APPEAL_DATE`: `Donor ID`, `Gift Date`, `Amount` and `Appeal`.
    appeals : polars.DataFrame
        One row per donor and appeal: `Donor ID`, `Appeal`, `Date Mailed` and `Group`.
    truth : polars.DataFrame
        One row per donor: `Donor ID`; `expected_gift`, the revenue that the next appeal is credited
        with; and `added_gift`, the part that would not otherwise have come.
    """

    gifts: pl.DataFrame
    appeals: pl.DataFrame
    truth: pl.DataFrame


def simulate_cannibalization(
    donor_count: int = 8000,
    appeal_count: int = 16,
    *,
    interval_days: int = 56,
    holdout_share: float = 0.2,
    deferred_share: float = 0.5,
    seed: int = 0,
) -> HoldoutCharity:
    """Simulate `appeal_count` appeals to every donor, `interval_days` apart.

    Each holds out a fresh random `holdout_share`. Of the gifts that those donors would have made,
    `deferred_share` come with the next appeal instead.
    """
    rng = np.random.default_rng(seed)
    ids = np.arange(donor_count) + 100_001
    probability = expit(rng.normal(-2, 1.1, donor_count))
    log_typical_gift = rng.normal(3.1, 0.5, donor_count)

    def sample_gift_rows(has_gift: BoolArray, send_date: date, code: str) -> pl.DataFrame:
        lag_days: FloatArray = np.minimum(2 + rng.gamma(2, 4, has_gift.sum()), MAX_RESPONSE_DAYS)
        return pl.DataFrame(
            {
                "Donor ID": ids[has_gift],
                "Gift Date": np.datetime64(send_date) + lag_days.astype("timedelta64[D]"),
                "Amount": sample_gifts(log_typical_gift[has_gift], rng),
                "Appeal": np.where(is_mailed[has_gift], code, ""),
            }
        )

    gifts, appeals, is_deferred = [], [], np.zeros(donor_count, np.bool_)
    for appeals_ago in range(appeal_count + BURN_IN_APPEALS, 0, -1):
        send_date = NEXT_APPEAL_DATE - timedelta(appeals_ago * interval_days)
        code, is_exported = f"AP{send_date:%y%m%d}", appeals_ago <= appeal_count
        is_mailed = rng.random(donor_count) >= (holdout_share if is_exported else 0)
        would_give = rng.random(donor_count) < probability
        gifts += [
            sample_gift_rows(has_gift, send_date, code)
            for has_gift in (would_give & is_mailed, is_deferred)
        ]
        is_deferred = would_give & ~is_mailed & (rng.random(donor_count) < deferred_share)
        if is_exported:
            group = np.where(is_mailed, "Mailed", "Holdout")
            columns = {"Donor ID": ids, "Appeal": code, "Date Mailed": send_date, "Group": group}
            appeals.append(pl.DataFrame(columns))
    expected_gift = probability * compute_expected_gift(log_typical_gift)
    truth = {"expected_gift": expected_gift, "added_gift": (1 - deferred_share) * expected_gift}
    return HoldoutCharity(
        gifts=pl.concat(gifts).sort("Gift Date", "Donor ID", "Amount"),
        appeals=pl.concat(appeals),
        truth=pl.DataFrame({"Donor ID": ids, **truth}),
    )
