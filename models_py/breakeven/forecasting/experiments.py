"""Power analysis of a run's randomized tests: the rows of the mart `experiments`.

Each kind of test is an entry of `ExperimentPlanner.list_experiments` that builds a
`RandomizedTest`, from which `evaluate_test` derives the row.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import polars as pl
from duckdb import DuckDBPyRelation
from scipy.optimize import brentq

from breakeven.common.macros import load_macros, quote_literal
from breakeven.common.relations import fetch_single_row
from breakeven.config.settings import Prices, Settings
from breakeven.metrics.experiments import (
    DETECTABLE_Z,
    MIN_GROUP_SIZE,
    TARGET_POWER,
    GroupMoments,
    compute_difference_se,
    compute_group_moments,
    compute_power,
)
from breakeven.profit.budgeting import sum_expected_profit

EXPERIMENTS_SCHEMA: dict[str, Any] = {
    **dict.fromkeys(("test", "response", "measure"), pl.String),
    **dict.fromkeys(("people", "reference_people"), pl.Int64),
    **dict.fromkeys(("cost", "expected_difference", "detectable_difference", "power"), pl.Float64),
    "is_large_enough": pl.Boolean,
}

_PEOPLE_COLUMNS = """
    p_response, coalesce(expected_amount, 1) as expected_amount, expected_value,
    coalesce(cost, 0) as cost, is_selected, is_control, policy, policy_uniform as cluster
"""
# Each edit of `ml_audience_options` gives the options of the same run without one test.
_WITHOUT_CONTROL = """* replace (
    false as is_holdout, if(is_explored and is_holdout, null, objective_value) as objective_value
)"""
_WITHOUT_BASELINE = "* replace (null::text as policy, model_objective_value as objective_value)"


class OutcomeNoise(NamedTuple):
    """The dispersion of one person's revenue, as the backtest shows it."""

    # The ratio of the mean squared revenue to that which the expected amounts imply.
    dispersion: float
    # The variance that the person's other revenue in the response window adds.
    other_variance: float


class RandomizedTest(NamedTuple):
    """A comparison of `people` with `reference_people`. Differences are per person."""

    people: int
    reference_people: int
    cost: float | None
    expected_difference: float | None
    # The standard error of the measured difference, as a function of the true difference.
    compute_standard_error: Callable[[float], float]


def measure_outcome_noise(
    backtest: DuckDBPyRelation,
    contacts: DuckDBPyRelation,
    orders: DuckDBPyRelation,
    amount: str,
    window_days: int,
) -> OutcomeNoise:
    """Return the noise in the rows of `backtest`, which refer to `contacts`.

    A contact's whole revenue is the sum of the column `amount` of `orders`, over `window_days`.
    """
    is_in_window = load_macros().is_in_window("order_date", "as_of_date", window_days)
    window_totals = (
        contacts.project("contact_key, id as person_id, as_of_date")
        .join(orders, f"person_id = id and {is_in_window}")
        .aggregate(f"contact_key, sum({amount})::double as window_amount")
    )

    def format_variance(value: str) -> str:
        return f"(weighted_avg({value} ** 2, weight) - weighted_avg({value}, weight) ** 2)"

    sums = fetch_single_row(
        backtest.join(window_totals, "contact_key", "left").aggregate(f"""
            sum(weight * actual_amount ** 2)
            / nullif(sum(weight * p_response * expected_amount ** 2), 0) as dispersion,
            {format_variance("greatest(window_amount, actual_amount)::double")}
            - {format_variance("actual_amount::double")} as other_variance
        """)
    )
    return OutcomeNoise(max(sums.dispersion or 1, 1), max(sums.other_variance or 0, 0))


def _compute_moments(
    people: pl.DataFrame, rate_ratio: pl.Expr, cost: pl.Expr, margin: float, noise: OutcomeNoise
) -> GroupMoments:
    """Return the expected moments of the net income of `people`, who each incur `cost`.

    A person responds with the probability `p_response` times `rate_ratio`.
    """
    revenue = pl.col("p_response") * rate_ratio * pl.col("expected_amount")
    variance = (revenue * pl.col("expected_amount") * noise.dispersion - revenue**2).clip(0)
    within_variance = people.select((variance + noise.other_variance).sum()).item()
    between = compute_group_moments(people, margin * revenue - cost)
    return between._replace(sum_of_squares=between.sum_of_squares + margin**2 * within_variance)


def build_control_test(
    people: pl.DataFrame, margin: float, noise: OutcomeNoise, cost: float | None
) -> RandomizedTest:
    """Return the test, which costs `cost`, of whether a contact adds any profit.

    `people` has the columns of `_PEOPLE_COLUMNS`. Those contacted respond as forecast, so the true
    difference determines the control group's response rate, and with it that group's variance.
    """
    listed = people.filter(pl.col("is_selected") | pl.col("is_control"))
    contact_count, control_count = int(listed["is_selected"].sum()), int(listed["is_control"].sum())
    mean_cost, mean_value = listed.select(pl.mean("cost", "expected_value").fill_null(0)).row(0)

    def compute_variance(rate_ratio: float) -> float:
        moments = _compute_moments(listed, pl.lit(rate_ratio), pl.lit(0), margin, noise)
        return moments.sum_of_squares / max(listed.height, 1)

    contacted = _compute_moments(listed, pl.lit(1), pl.lit(0), margin, noise)
    contacted_variance = compute_variance(1)

    def compute_standard_error(difference: float) -> float:
        caused_share = (difference + mean_cost) / contacted.mean if contacted.mean > 0 else 0
        control_variance = compute_variance(max(1 - caused_share, 0))
        return float((contacted_variance / contact_count + control_variance / control_count) ** 0.5)

    expected_difference = margin * mean_value - mean_cost
    return RandomizedTest(
        contact_count, control_count, cost, expected_difference, compute_standard_error
    )


def build_baseline_test(
    people: pl.DataFrame,
    margin: float,
    noise: OutcomeNoise,
    cost: float | None,
    expected_difference: float | None,
) -> RandomizedTest:
    """Return the test, which costs `cost`, of the model's policy against the baseline's.

    `people` has the columns of `_PEOPLE_COLUMNS`. Everybody counts, contacted or not.
    """
    revenue = pl.col("p_response") * pl.col("expected_amount")
    uncontacted_ratio = (1 - pl.col("expected_value") / revenue).fill_nan(0).clip(0)
    rate_ratio = pl.when("is_selected").then(1).when(revenue > 0).then(uncontacted_ratio)
    contact_cost = pl.when("is_selected").then("cost").otherwise(0)
    model, baseline = (
        _compute_moments(
            people.filter(policy=policy), rate_ratio.otherwise(0), contact_cost, margin, noise
        )
        for policy in ("model", "baseline")
    )
    return RandomizedTest(
        model.person_count,
        baseline.person_count,
        cost,
        expected_difference,
        lambda _: compute_difference_se(model, baseline),
    )


def evaluate_test(test: RandomizedTest) -> dict[str, Any]:
    """Return the columns of `experiments` that describe `test`."""
    row = test._asdict() | {"is_large_enough": False}
    compute_standard_error = row.pop("compute_standard_error")
    if min(test.people, test.reference_people) < MIN_GROUP_SIZE:
        return row

    # The detectable difference is DETECTABLE_Z times the standard error at that same difference.
    def compute_excess(difference: float) -> float:
        return difference - DETECTABLE_Z * compute_standard_error(difference)

    detectable = DETECTABLE_Z * compute_standard_error(0)
    if compute_excess(detectable) > 0:
        detectable = brentq(compute_excess, 0, detectable)
    row |= {"detectable_difference": detectable, "is_large_enough": None}
    if (expected := test.expected_difference) is not None:
        power = compute_power(expected, compute_standard_error(expected))
        row |= {"power": power, "is_large_enough": power >= TARGET_POWER}
    return row


@dataclass(frozen=True)
class ExperimentPlanner:
    """Builds the tests of a run from its models, each of which is named beside its field."""

    settings: Settings
    prices: Prices
    limits: DuckDBPyRelation  # int_limits
    options: DuckDBPyRelation  # ml_audience_options
    allocations: DuckDBPyRelation  # ml_allocations
    backtest: DuckDBPyRelation  # scoring_backtest
    contacts: DuckDBPyRelation  # int_contacts
    orders: DuckDBPyRelation  # int_orders
    incrementality: DuckDBPyRelation  # int_incrementality

    def list_experiments(self) -> pl.DataFrame:
        """Return a row for each test that the campaign sets and each response."""
        tests = [
            ("control_share", self.prices.control_share, self._plan_control_test),
            ("baseline_share", self.prices.baseline_share, self._plan_baseline_test),
        ]
        responses = self.settings.responses if self.allocations.limit(1).fetchall() else []
        measure = "profit" if self.settings.mode.is_money else "responses"
        rows = [
            {"test": name, "response": response, "measure": measure}
            | evaluate_test(plan_test(f"response = {quote_literal(response)}"))
            for name, share, plan_test in tests
            if share
            for response in responses
        ]
        return pl.DataFrame(rows, EXPERIMENTS_SCHEMA)

    def _plan_control_test(self, condition: str) -> RandomizedTest:
        noise = self._measure_noise(condition, "response_amount", is_list_only=True)
        cost, _ = self._compute_cost(condition, _WITHOUT_CONTROL)
        test = build_control_test(self._read_people(condition), self._margin, noise, cost)
        # A plain ranking predicts the response, and not how much of it a contact causes.
        mode = self.settings.mode
        return (
            test if mode.is_money or mode.has_control else test._replace(expected_difference=None)
        )

    def _plan_baseline_test(self, condition: str) -> RandomizedTest:
        noise = self._measure_noise(condition, "amount", is_list_only=False)
        cost, first_cash_cost = self._compute_cost(condition, _WITHOUT_BASELINE)
        people = self._read_people(condition)
        baseline_count = max(people.filter(policy="baseline").height, 1)
        difference = None if first_cash_cost is None else first_cash_cost / baseline_count
        return build_baseline_test(people, self._margin, noise, cost, difference)

    @property
    def _margin(self) -> float:
        return 1 if self.prices.margin is None else self.prices.margin

    @property
    def _prompted_share(self) -> float:
        """The factor by which pricing has scaled `p_response` and `expected_value`."""
        return float(fetch_single_row(self.incrementality).prompted_share)

    def _read_people(self, condition: str) -> pl.DataFrame:
        """Return the rows that meet `condition`, with `p_response` for any response if contacted.

        A test measures the responses that a contact does not cause too, and they add variance.
        """
        people = self.allocations.filter(condition).project(_PEOPLE_COLUMNS).pl()
        people = people.with_columns(pl.col("p_response") / min(self._prompted_share, 1))
        return people if self.settings.mode.is_money else people.with_columns(cost=0.0)

    def _compute_cost(self, condition: str, edit: str) -> tuple[float | None, float | None]:
        """Return the profit that the options that meet `condition` would gain by `edit`.

        The values are those of `sum_expected_profit`. A ranking has neither.
        """
        if not self.settings.mode.is_money:
            return None, None
        options = self.options.filter(condition)
        actual = sum_expected_profit(options, self.limits)
        edited = sum_expected_profit(options.project(edit), self.limits)
        return edited[0] - actual[0], edited[1] - actual[1]

    def _measure_noise(self, condition: str, amount: str, is_list_only: bool) -> OutcomeNoise:
        """Return the noise in the backtest's rows that meet `condition`.

        `amount` is as in `measure_outcome_noise`. If `is_list_only`, the rows are those that the
        model selected, unless none of them responded.
        """
        if not self.settings.mode.has_amounts:
            return OutcomeNoise(1, 0)
        # `actual_amount` is all the credited revenue, whatever share of it a contact causes.
        rows = self.backtest.filter(condition).project(
            f"* replace (p_response / {self._prompted_share} as p_response)"
        )
        if is_list_only and rows.filter("is_selected and has_responded").limit(1).fetchall():
            rows = rows.filter("is_selected")
        window_days = self.settings.window_days or 0
        return measure_outcome_noise(rows, self.contacts, self.orders, amount, window_days)
