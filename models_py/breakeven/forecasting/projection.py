"""Project a running campaign's final revenue, from how past campaigns' gifts arrived."""

from typing import Any

import numpy as np
import polars as pl
from scipy.special import stdtrit

from breakeven.forecasting.simulation import TotalForecast, simulate_interval
from breakeven.metrics.estimates import Z90

# The prior standard deviation, between campaigns, of log(outstanding revenue / revenue received).
PRIOR_LOG_RATIO_SD = 0.3


def project_final_revenue(
    received: float,
    elapsed_days: int,
    window_days: int,
    arrivals: pl.DataFrame,
    complete_share: float,
) -> dict[str, Any]:
    """Return `is_complete` and, if it is false, any projected amount with its 90% interval.

    `received` came within `elapsed_days` of the contact, whose window is `window_days`. `arrivals`
    is the record's table. A campaign is complete once the median past campaign had received
    `complete_share` of its revenue, or near the window's end if no past gift came after that.
    """
    amount, has_arrived = pl.col("amount"), pl.col("days_after") <= elapsed_days
    by_campaign = arrivals.group_by("campaign").agg(
        share=amount.filter(has_arrived).sum() / amount.sum()
    )
    shares = by_campaign["share"].to_numpy()
    # An export's last few days may simply have no gifts.
    is_window_over = (
        elapsed_days >= 0.9 * window_days and (arrivals["days_after"] < window_days).all()
    )
    if is_window_over or (len(shares) and np.median(shares) >= complete_share):
        return {"is_complete": True}
    if received <= 0 or not len(shares) or np.median(shares) == 0:
        return {"is_complete": False}

    log_ratios = np.log(1 / shares.clip(0.002, 0.998) - 1)
    count, mean = len(log_ratios), log_ratios.mean()
    variance = (PRIOR_LOG_RATIO_SD**2 + ((log_ratios - mean) ** 2).sum()) / count * (1 + 1 / count)
    half_width = stdtrit(count + 1, 0.95) * np.sqrt(variance)
    outstanding = received * float(np.exp(mean))
    if "squared_amount" in arrivals.columns:
        outcome_sd = _compute_outcome_sd(received, outstanding, arrivals)
        total = TotalForecast(outstanding, half_width / Z90, outcome_sd=outcome_sd)
        low, high = simulate_interval(total)
    else:  # An older record has no sizes of gifts, so its interval is that of the pace alone.
        low, high = outstanding * np.exp([-half_width, half_width])
    return {
        "is_complete": False,
        "projected_amount": received + outstanding,
        "projected_low_amount": received + float(low),
        "projected_high_amount": received + float(high),
    }


def _compute_outcome_sd(received: float, outstanding: float, arrivals: pl.DataFrame) -> float:
    """Return the compound Poisson error of `outstanding`, which is in proportion to `received`.

    The spread of the campaigns in `arrivals` already holds the error of a campaign of their size,
    so only the excess of a smaller one counts.
    """
    past_total = float(arrivals["amount"].sum())
    gift_size = float(arrivals["squared_amount"].sum()) / past_total
    relative_size = (received + outstanding) * arrivals["campaign"].n_unique() / past_total
    variance = gift_size * outstanding * (1 + outstanding / received)
    return float(np.sqrt(variance * max(1 - relative_size, 0)))
