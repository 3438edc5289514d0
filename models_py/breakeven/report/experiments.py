"""Sentences on a run's randomized tests, and on the results of the test of policies."""

from collections.abc import Iterator
from typing import NamedTuple

from breakeven.common.formatting import (
    format_count,
    format_noun_count,
    format_percent,
)
from breakeven.report.policy_comparison import describe_policy_comparison
from breakeven.report.results import CampaignResults, ResultRow


class _TestWording(NamedTuple):
    subject: str
    # The unit of the differences, after "per".
    unit: str


_WORDINGS = {
    "control_share": _TestWording("The holdout", "contact"),
    "baseline_share": _TestWording("The test against your rule", "person"),
}


def _describe_cost(results: CampaignResults, test: ResultRow, subject: str) -> str:
    period = " over the whole plan" if results.plan_forecast else ""
    if round(test.cost) <= 0:
        return f"{subject} costs no expected profit{period}."
    return f"{subject} costs {results.money(test.cost)} in expected profit{period}."


def _describe_test(results: CampaignResults, test: ResultRow) -> Iterator[str]:
    """Yield the sentences for `test`, a row of `experiments`."""
    subject, unit = _WORDINGS[test.test]
    if test.test == "baseline_share":
        yield (
            f"Your rule decides for {format_noun_count(test.reference_people)}, drawn at random, "
            f"and the model for the other {format_count(test.people)}."
        )
    if test.cost is not None:
        yield _describe_cost(results, test, subject)
    if test.detectable_difference is None:
        yield f"{subject} is too small to show anything."
        return

    def format_difference(value: float) -> str:
        if test.measure == "profit":
            return results.money.format_per_person(value)
        return f"{100 * value:z.1f} percentage points"

    measure = f"in profit per {unit}" if test.measure == "profit" else "in the response rate"
    sentence = (
        f"The smallest difference that {'it' if test.cost is not None else subject.lower()} can "
        f"detect in this campaign is {format_difference(test.detectable_difference)} {measure}"
    )
    if test.expected_difference is None:
        yield f"{sentence}."
        return
    yield f"{sentence}, and {format_difference(test.expected_difference)} is expected."
    if not test.is_large_enough:
        shown_power = int(100 * test.power) / 100  # Rounding up could show the target as met.
        yield (
            f"{subject} is too small to show the expected difference. The chance that this "
            f"campaign alone shows it is {format_percent(shown_power)}."
        )


def describe_experiments(results: CampaignResults) -> list[str]:
    """Return sentences on the cost and the power of each test, and on the policies' results."""
    tests = results.select_rows("experiments", "test desc")
    sentences = [sentence for test in tests for sentence in _describe_test(results, test)]
    return sentences + describe_policy_comparison(results.warehouse, results.money)
