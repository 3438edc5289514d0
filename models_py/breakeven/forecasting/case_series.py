"""A self-controlled case series of gifts after contacts.

A person's rate of gifts on a day is the product of a person effect, a calendar effect and the
relative rate `1 - u + u * scale * response(days since the contact)`. Conditioning on the number of
gifts in each stratum, which is one person over fixed dates, removes the person effect.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import block_diag
from scipy.optimize import minimize
from scipy.special import gammainc, softmax

from breakeven.common.arrays import FloatArray

# The prior standard deviations of the log calendar effect: each walk's weekly step, and a weekday.
SEASON_STEP_SD, COINCIDENT_STEP_SD, WEEKDAY_SD = 0.15, 0.1, 0.3
# The same for a group's drift in a week.
DRIFT_SD = 0.03
# A response's delay has a gamma distribution with one of these shapes, or a uniform one. Its mean
# is at most a quarter of the longest delay.
DELAY_SHAPES, DELAY_MEAN_COUNT = (1, 1.7, 2.8, 4.8, 8), 16
# The delays of coded gifts weigh at most as much as this many gifts, since a channel has its own.
MAX_CODED_GIFT_WEIGHT = 5
# The values of `u`. Equal weights on them are Jeffreys' prior.
SHARE_GRID = np.sin(np.linspace(0, np.pi / 2, 43)) ** 2
# The strata with the fewest gifts are left out beyond this many days in total.
MAX_CELL_COUNT = 20_000
# Two coarse passes over the grid find the mode, about which the last one expands.
GRID_STRIDES = (3, 3, 1)
STRATUM_COLUMNS = ["start_date", "end_date", "contact_date", "gap_days"]
LAG_DAYS = (pl.col("order_date") - pl.col("contact_date")).dt.total_days()


@dataclass(frozen=True)
class DelayCurves:
    """The candidate distributions of a response's delay, and their log prior weights."""

    # Of shape (curves, days + 1). The last column is 0, for any longer delay and for no contact.
    densities: FloatArray
    log_prior: FloatArray

    @classmethod
    def from_coded_gifts(cls, coded: pl.DataFrame, max_delay_days: int) -> "DelayCurves":
        """Return curves over `max_delay_days`, weighted by the delays of the `coded` gifts."""
        means = np.geomspace(1, max_delay_days / 4, DELAY_MEAN_COUNT)
        scaled_days = np.arange(max_delay_days + 1) / means[:, None]
        distributions = [gammainc(shape, shape * scaled_days) for shape in DELAY_SHAPES]
        densities = np.diff(np.vstack([*distributions, np.minimum(scaled_days / 2, 1)]))
        lag_days = coded.select(LAG_DAYS.clip(0, max_delay_days - 1)).to_series().to_numpy()
        counts = np.bincount(lag_days, coded["gift_count"].to_numpy(), max_delay_days)
        weights = counts * min(1, MAX_CODED_GIFT_WEIGHT / max(counts.sum(), 1))
        return cls(np.pad(densities, ((0, 0), (0, 1))), np.log(densities + 1e-4) @ weights)

    def compute_response(self, rows: pl.DataFrame) -> FloatArray:
        """Return each curve's density on the `order_date` of `rows`, of shape (curves, rows).

        It includes the late responses to earlier contacts, which are taken to be `gap_days` apart.
        """
        day_count = self.densities.shape[1] - 1
        days = rows.select(lag=LAG_DAYS, gap="gap_days").fill_null(day_count).to_numpy()
        unique_days, inverse = np.unique(days.clip(0, day_count), axis=0, return_inverse=True)
        lag, gap = unique_days.astype(np.intp).T
        response = np.zeros((len(self.densities), len(lag)))
        while (lag < day_count).any():
            response += self.densities[:, lag]
            lag = np.minimum(lag + gap, day_count)
        return response[:, inverse]


@dataclass(frozen=True)
class CaseSeriesFit:
    """The posterior probability of each of `curves` with each value of `SHARE_GRID`."""

    curves: DelayCurves
    # The reciprocal of the mean response in a follow-up, so that `u` is near the share caused.
    scale: float
    posterior: FloatArray

    def compute_prompted_amounts(self, gifts: pl.DataFrame) -> FloatArray:
        """Return the `amount` of `gifts` that contacts caused, for each cell of `posterior`."""
        gifts = gifts.group_by(LAG_DAYS.alias("lag"), "gap_days", maintain_order=True).agg(
            pl.col("order_date", "contact_date").first(), pl.col("amount").sum()
        )
        return np.array(
            [
                (1 - (1 - SHARE_GRID[:, None]) / _compute_relative_rates(self.scale * response))
                @ gifts["amount"].to_numpy()
                for response in self.curves.compute_response(gifts)
            ]
        )


def _compute_relative_rates(response: FloatArray) -> FloatArray:
    """Return the rate for each value of `SHARE_GRID` and each of the scaled `response`."""
    return np.asarray(1 - SHARE_GRID[:, None] + SHARE_GRID[:, None] * (response + 1e-9))


def _list_cells(gifts: pl.DataFrame) -> pl.DataFrame:
    """Return a row for each day of each `stratum` of `gifts`, with its `gift_count`."""
    day_count = (pl.col("end_date") - pl.col("start_date")).dt.total_days()
    counts = gifts.group_by(*STRATUM_COLUMNS, "order_date").agg(pl.col("gift_count").sum())
    return (
        counts.group_by(STRATUM_COLUMNS)
        .agg(total=pl.col("gift_count").sum())
        .sort(-pl.col("total"), *STRATUM_COLUMNS)
        .filter(day_count.cum_sum() - day_count < MAX_CELL_COUNT)
        .with_row_index("stratum")
        .with_columns(order_date=pl.date_ranges("start_date", "end_date", closed="left"))
        .explode("order_date")
        .join(counts, [*STRATUM_COLUMNS, "order_date"], "left", nulls_equal=True)
        .with_columns(pl.col("gift_count").fill_null(0))
        .sort("stratum", "order_date")
    )


def _build_random_walk(
    days: NDArray[np.int32], step_sd: float
) -> tuple[sparse.csr_array, FloatArray]:
    """Return the design matrix on `days` and the precision of a walk with weekly knots."""
    week, weekday = np.divmod(days, 7)
    knots, knot_index = np.unique(np.r_[week, week + 1], return_inverse=True)
    values, row_index = np.r_[1 - weekday / 7, weekday / 7], np.tile(np.arange(len(days)), 2)
    steps = np.diff(np.eye(len(knots)), axis=0) / np.sqrt(np.diff(knots))[:, None] / step_sd
    # The likelihood does not depend on the walk's mean, so a small ridge fixes that.
    precision = steps.T @ steps + 1e-4 * np.eye(len(knots))
    return sparse.csr_array((values, (row_index, knot_index))), precision


def _build_calendar_basis(cells: pl.DataFrame) -> tuple[sparse.csr_array, FloatArray]:
    """Return the log calendar effect's design matrix on `cells`, and its prior precision.

    Its terms are a random walk in the date, another in the days since the latest mailing, which
    holds whatever coincides with mailings for everybody, and the weekday. The contacted and the
    uncontacted also have a drift each, since both regress to the mean after their selection.
    """
    days = cells["order_date"].to_physical().to_numpy()
    starts = np.unique(cells["start_date"].to_physical().to_numpy())
    days_since_mailing = days - starts[np.searchsorted(starts, days, "right") - 1]
    weeks = (days - cells["start_date"].to_physical().to_numpy()) / 7
    is_contacted = cells["contact_date"].eq_missing(cells["start_date"]).to_numpy()
    drifts = weeks[:, None] * np.c_[is_contacted, ~is_contacted]
    bases, precisions = zip(
        _build_random_walk(days, SEASON_STEP_SD),
        _build_random_walk(days_since_mailing, COINCIDENT_STEP_SD),
        (sparse.csr_array(np.eye(7)[days % 7]), np.eye(7) / WEEKDAY_SD**2),
        (sparse.csr_array(drifts), np.eye(2) / DRIFT_SD**2),
        strict=True,
    )
    return sparse.hstack(bases, "csr"), block_diag(*precisions)


def fit_case_series(
    gifts: pl.DataFrame, curves: DelayCurves, null_probability: float = 0.0
) -> CaseSeriesFit:
    """Fit the model to `gifts`, which are one series' strata in `int_gift_timing`.

    `null_probability` is the prior probability that contacts cause none of them. The calendar
    effect is integrated out by Laplace's approximation.
    """
    prior = np.full(len(SHARE_GRID), (1 - null_probability) / len(SHARE_GRID))
    prior[0] += null_probability
    log_prior = curves.log_prior[:, None] + np.log(prior)
    if gifts.is_empty():
        return CaseSeriesFit(curves, curves.densities.shape[1], softmax(log_prior))

    cells = _list_cells(gifts)
    stratum, counts, totals = (
        cells[name].to_numpy() for name in ("stratum", "gift_count", "total")
    )
    membership = sparse.csr_array((np.ones(len(stratum)), (stratum, np.arange(len(stratum)))))
    scale = float(totals.sum() / counts.sum())
    responses = scale * curves.compute_response(cells)
    basis, precision = _build_calendar_basis(cells)

    def compute_probabilities(rates: FloatArray) -> FloatArray:
        """Return each day's share of its stratum's `rates`, which have a row for each cell."""
        return np.asarray(rates / (membership @ rates)[stratum])

    def fit_calendar(relative_rates: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the posterior mode of the calendar's coefficients, and their covariance."""

        def compute_loss(coefficients: FloatArray) -> tuple[float, FloatArray]:
            probability = compute_probabilities(np.exp(basis @ coefficients) * relative_rates)
            penalty = precision @ coefficients
            loss = coefficients @ penalty / 2 - counts @ np.log(probability)
            return float(loss), penalty - basis.T @ (counts - totals * probability)

        def compute_hessian(coefficients: FloatArray) -> FloatArray:
            probability = compute_probabilities(np.exp(basis @ coefficients) * relative_rates)
            means = membership @ basis.multiply((np.sqrt(totals) * probability)[:, None])
            moments = basis.T @ basis.multiply((totals * probability)[:, None])
            return np.asarray((moments - means.T @ means).toarray() + precision)

        start = np.zeros(basis.shape[1])
        mode = minimize(compute_loss, start, method="trust-exact", jac=True, hess=compute_hessian).x
        return mode, np.linalg.inv(compute_hessian(mode)).astype(np.float64)

    def compute_log_posterior(relative_rates: FloatArray, stride: int) -> FloatArray:
        """Return the log posterior at every `stride`-th curve and share.

        Each takes one step of iteratively reweighted least squares from the calendar that fits
        `relative_rates`, which is exact where the calendar can offset the change of rates.
        """
        coefficients, covariance = fit_calendar(relative_rates)
        probability = compute_probabilities(np.exp(basis @ coefficients) * relative_rates)[:, None]
        rows = []
        for response in responses[::stride]:
            rates = _compute_relative_rates(response)[::stride].T
            changes = np.log(rates / relative_rates[:, None])
            changes -= (membership @ (probability * changes))[stratum]
            gradients = basis.T @ (totals[:, None] * probability * changes)
            modes = coefficients[:, None] - covariance @ gradients
            log_likelihood = counts @ np.log(compute_probabilities(rates * np.exp(basis @ modes)))
            rows.append(log_likelihood - (modes * (precision @ modes)).sum(axis=0) / 2)
        return np.asarray(log_prior[::stride, ::stride] + rows)

    # The calendar is first fitted with no response, and then at each pass's most probable one.
    relative_rates = np.ones(len(counts))
    for stride in GRID_STRIDES:
        log_posterior = compute_log_posterior(relative_rates, stride)
        curve_index, share_index = np.unravel_index(log_posterior.argmax(), log_posterior.shape)
        best_response = responses[stride * curve_index]
        relative_rates = _compute_relative_rates(best_response)[stride * share_index]
    return CaseSeriesFit(curves, scale, softmax(log_posterior))
