"""How the response probabilities of a fixed group change over a year, as some of them lapse."""

import numpy as np
import polars as pl
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from breakeven.common.arrays import FloatArray
from breakeven.common.dates import DAYS_PER_YEAR
from breakeven.common.sampling import subsample_rows
from breakeven.forecasting.limits import MAX_SAMPLE_ROWS, MIN_RESPONDER_COUNT


def estimate_score_decay(
    scores: pl.DataFrame, horizon_years: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the intercept and slope of future on present log-odds, at each of `horizon_years`.

    `scores` has the `log_odds` of each `id` on the `day` of each past campaign, with that
    campaign's effect removed.
    """
    sample = subsample_rows(scores.sort("day", "id"), MAX_SAMPLE_ROWS)
    pairs = (
        sample.join(scores, on="id", suffix="_later")
        .with_columns(lag_years=(pl.col("day_later") - pl.col("day")) / DAYS_PER_YEAR)
        .filter(pl.col("lag_years").is_between(1 / DAYS_PER_YEAR, 1.05))
        .sort("id", "day", "day_later")
    )
    later_probability = expit(pairs["log_odds_later"].to_numpy())
    if later_probability.sum() < MIN_RESPONDER_COUNT:
        return np.zeros(len(horizon_years)), np.ones(len(horizon_years))
    log_odds, lag = pairs["log_odds"].to_numpy(), pairs["lag_years"].to_numpy()
    design = np.column_stack([lag, log_odds, lag * log_odds])
    # Fractional logistic regression: each pair is a positive and a negative row, with weights.
    regression = LogisticRegression(C=100, solver="newton-cholesky").fit(
        np.vstack([design, design]),
        np.repeat([1, 0], len(log_odds)),
        np.append(later_probability, 1 - later_probability),
    )
    intercept_per_year, slope, slope_per_year = regression.coef_[0]
    years = horizon_years.clip(lag.min(), lag.max())
    return regression.intercept_[0] + intercept_per_year * years, slope + slope_per_year * years
