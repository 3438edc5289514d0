"""Reduce a group of people and a backtest to the moments that the predictive simulation needs."""

from math import factorial
from typing import NamedTuple

import numpy as np
import polars as pl

from breakeven.forecasting.limits import MIN_RESPONDER_COUNT
from breakeven.forecasting.simulation import TotalForecast, simulate_interval

_GROSS_REVENUE = pl.col("p_response") * pl.col("expected_amount")


class BacktestErrors(NamedTuple):
    """The errors of a model's predictions, as a backtest shows them."""

    # The second and third moments of an amount over its prediction, scaled to a mean of 1.
    amount_moments: tuple[float, float] = (1.0, 1.0)
    # The standard error of a total, as a share of its expected revenue.
    relative_model_sd: float = 0.0


def _weight_by_depth(backtest: pl.DataFrame, depth: float) -> pl.DataFrame:
    """Return the rows of `backtest` down to `depth`, each with its `inclusion` from 0 to 1.

    It falls linearly around `depth`, so that no large gift enters at once as a list grows.
    `depth` is first raised until it holds `MIN_RESPONDER_COUNT` responders.
    """
    weight = pl.col("weight")
    share_above = ((weight.cum_sum() - weight) / weight.sum()).min().over("score")
    is_required = pl.col("has_responded").cum_sum() <= MIN_RESPONDER_COUNT
    depth_floor = ((weight * is_required).sum() / weight.sum()).clip(depth)
    return (
        backtest.sort("score", descending=True, maintain_order=True)
        .with_columns(inclusion=(1.5 - share_above / depth_floor).clip(0, 1))
        .filter(pl.col("inclusion") > 0)
    )


def _estimate_amount_moment(responders: pl.DataFrame, order: int) -> float:
    """Return the moment `order` of an amount over its prediction, among `responders`.

    One more responder with an exponential amount is the prior, which stands if there are none.
    """
    weight, count = pl.col("weight") * pl.col("inclusion"), float(responders["inclusion"].sum())

    def compute_ratio(power: int) -> pl.Expr:
        actual, expected = pl.col("actual_amount").abs(), pl.col("expected_amount").abs()
        return (weight * actual**power).sum() / (weight * expected**power).sum()

    moment = responders.select((compute_ratio(order) / compute_ratio(1) ** order).fill_nan(1))
    return float((count * max(moment.item(), 1) + factorial(order)) / (count + 1))


def measure_backtest_errors(
    backtest: pl.DataFrame, depth: float, includes_bias: bool
) -> BacktestErrors:
    """Return the errors in `backtest` of a list that covers the share `depth` of its audience.

    `backtest` has a row for each contact, and may be empty. Its top rows were also selected for
    their scores, by fits that never saw them, so they show any selection bias. In a test forward in
    time, a bias of the total is the campaign effect's error: `includes_bias` is then false.
    """
    top = _weight_by_depth(backtest, depth)
    weight, inclusion = pl.col("weight"), pl.col("inclusion")
    residual = weight * (pl.col("actual_value") - pl.col("expected_value"))
    revenue, variance, bias = top.select(
        revenue=(inclusion * weight * _GROSS_REVENUE).sum(),
        variance=(inclusion * residual**2).sum(),
        bias=(inclusion * residual).sum(),
    ).row(0)
    squared_error = max(variance, bias**2) if includes_bias else variance
    responders = top.filter("has_responded")
    return BacktestErrors(
        (_estimate_amount_moment(responders, 2), _estimate_amount_moment(responders, 3)),
        float(np.sqrt(squared_error) / revenue) if revenue > 0 else 0.0,
    )


def forecast_total(
    people: pl.DataFrame, errors: BacktestErrors, log_effect_sd: float
) -> TotalForecast:
    """Return the total `expected_value` of `people`, with the size of each of its errors.

    `people` also has `p_response` and `expected_amount`. A person's value is one amount, with a
    probability of `expected_value` / `expected_amount`. For an uplift that is the probability of a
    response which the contact causes or, if it is negative, prevents.
    """
    value, amount = pl.col("expected_value"), pl.col("expected_amount").abs()
    square = errors.amount_moments[0] * value.abs() * amount
    cube = errors.amount_moments[1] * value * amount**2
    mean, revenue, variance, third_cumulant = people.select(
        mean=value.sum(),
        revenue=_GROSS_REVENUE.sum(),
        variance=(square - value**2).clip(0).sum(),
        third_cumulant=(cube - 3 * square * value + 2 * value**3).sum(),
    ).row(0)
    return TotalForecast(
        mean,
        log_effect_sd,
        model_sd=errors.relative_model_sd * abs(revenue),
        outcome_sd=variance**0.5,
        outcome_skewness=third_cumulant / variance**1.5 if variance else 0.0,
    )


def simulate_profit_interval(cost: float, *revenues: TotalForecast) -> tuple[float, float]:
    """Return the 90% interval of the sum of `revenues`, less `cost`."""
    low, high = simulate_interval(*revenues)
    return low - cost, high - cost


def clip_lower_bound(lower_bound: float, profit: float, cost: float) -> float:
    """Return `lower_bound`, raised to a loss of `cost` unless refunds took `profit` lower still."""
    return max(lower_bound, min(profit, -cost))
