"""The section on the propensities to lapse, give again or give more, and their backtests."""

from collections.abc import Iterator

from breakeven.common.formatting import format_count, format_noun_count, format_percent
from breakeven.report.blocks import BulletListBlock, ReportBlock, TableBlock, TextBlock
from breakeven.report.results import CampaignResults, ResultRow

# For each propensity: its title, the eligible population and the predicted event.
PROPENSITY_PHRASES = {
    "lapse": ("Lapsing", "who gave in the last year", "give nothing"),
    "second_gift": ("A second gift", "who gave only once", "give again"),
    "upgrade": (
        "An upgrade",
        "who made a one-off gift in the last year",
        "top their largest by a quarter or more",
    ),
    "regular": (
        "Becoming regular",
        "who made only one-off gifts in the last year",
        "start regular payments",
    ),
    "major": ("A major gift", "on file", "make a gift of {amount} or more"),
}
# A calibration error gets a warning if it exceeds both three standard errors and this fraction of
# the rarer outcome's rate.
MAX_RELATIVE_ERROR = 0.2


def _read_backtests(results: CampaignResults) -> list[ResultRow]:
    rows = results.run_query(
        """select * from propensity_tests
        cross join (select as_of_date, test_date, major_amount from propensity_terms)"""
    )
    return sorted(rows, key=lambda test: results.settings.propensities.index(test.name))


def _format_warning(test: ResultRow) -> str:
    if test.auc_low <= 0.5:
        return " In the test, the order was not clearly better than a random one."
    expected, error = test.expected_rate, abs(test.expected_rate - test.actual_rate)
    standard_error = (expected * (1 - expected) / test.tested) ** 0.5
    if error <= max(3 * standard_error, MAX_RELATIVE_ERROR * min(expected, 1 - expected)):
        return ""
    return (
        f" Trust the order more than that number: the test expected {format_percent(expected, 1)}, "
        f"and {format_percent(test.actual_rate, 1)} did."
    )


def _describe_propensity(results: CampaignResults, test: ResultRow) -> str:
    title, population, event = PROPENSITY_PHRASES[test.name]
    if test.skipped_because:
        return f"{title}: skipped, because {test.skipped_because}."
    event = event.format(amount=results.money.format_per_person(test.major_amount))
    return (
        f"{title}: of {format_noun_count(test.people)} {population}, expect about "
        f"{format_count(test.forecast_cases)} (likely {format_count(test.forecast_low)} to "
        f"{format_count(test.forecast_high)}) to {event} in the {test.horizon_days} days from "
        f"{test.as_of_date}.{_format_warning(test)}"
    )


def describe_propensities(results: CampaignResults) -> list[str]:
    """Return one sentence for each propensity that the campaign requests."""
    return [_describe_propensity(results, test) for test in _read_backtests(results)]


def build_propensities_section(results: CampaignResults) -> Iterator[ReportBlock]:
    """Yield each propensity's expected count, and a table of the backtests."""
    if not (tests := _read_backtests(results)):
        return
    yield BulletListBlock("What to expect", [_describe_propensity(results, test) for test in tests])
    if not (completed_tests := [test for test in tests if not test.skipped_because]):
        return
    yield TextBlock(
        "The table “propensities” has each person's chance, and their tenth: 1 is the likeliest. "
        "To test them, chances were worked out from what was known on "
        f"{completed_tests[0].test_date}, and compared with what people then did. AUC is how "
        "often somebody who did was placed above somebody who did not: 0.5 is a coin's toss, and "
        "1 is perfect. Recency alone places people by the time since their last gift."
    )
    rows = [
        [
            PROPENSITY_PHRASES[test.name][0],
            format_count(test.tested),
            *(
                format_percent(rate, 1)
                for rate in (test.expected_rate, test.actual_rate, test.top_decile_rate)
            ),
            f"{test.auc:.2f} ({test.auc_low:.2f} to {test.auc_high:.2f})",
            f"{test.recency_auc:.2f}",
        ]
        for test in completed_tests
    ]
    header = ["Chance of", "People", "Expected", "Did", "Did, in the top tenth", "AUC"]
    yield TableBlock("The test", [*header, "Recency alone"], rows, 1, len(rows), "propensity_tests")
