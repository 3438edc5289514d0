"""An adjustment of the response log-odds that is linear in the log of the expected amount.

Donors who give larger amounts often respond less. A strongly shrunk response model misses much of
that association while the amount model does not, so their product overestimates the rows that rank
highest.
"""

import numpy as np
import polars as pl
from scipy.optimize import brentq
from scipy.special import expit

from breakeven.fitted import Apply, Expression, Model, Sum
from breakeven.learn.auto.basis import Indices
from breakeven.learn.auto.outcomes import BernoulliOutcome

# The standard deviation of the normal prior on the coefficient of the log amount.
PRIOR_SD = 0.5


def add_log_amount_term(
    link: Sum, amount: Expression, frame: pl.DataFrame, outcome: BernoulliOutcome, rows: Indices
) -> Sum:
    """Return the log-odds `link` plus a fitted multiple of log(`amount`).

    The coefficient is one penalized Newton step for `outcome` on the `rows` of `frame`. The
    intercept is adjusted so that the mean probability on those rows is unchanged.
    """
    log_amount_term = Apply((amount,), "log")
    predictions = Model({"link": link, "log_amount": log_amount_term}).predict(frame)
    log_odds, log_amount = predictions["link"][rows], predictions["log_amount"][rows]
    outcome = outcome.select_rows(rows)
    if np.ptp(log_amount) == 0:
        return link
    gradient, hessian = outcome.compute_derivatives(log_odds)
    mean_log_amount = np.average(log_amount, weights=hessian)
    log_amount -= mean_log_amount
    coefficient = gradient @ log_amount / (hessian @ log_amount**2 + PRIOR_SD**-2)
    expected_responses = outcome.count @ expit(log_odds)
    max_offset = 1 + np.abs(coefficient * log_amount).max()
    adjusted = log_odds + coefficient * log_amount

    def compute_excess_responses(offset: float) -> float:
        return outcome.count @ expit(adjusted + offset) - expected_responses

    offset = brentq(compute_excess_responses, -max_offset, max_offset)
    intercept = float(link.intercept + offset - coefficient * mean_log_amount)
    return Sum((*link.inputs, log_amount_term), np.append(link.weights, coefficient), intercept)
