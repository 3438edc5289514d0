"""The section on the health of the file: income and retention by year, and value by source.

No figure rests on fewer than `MIN_GROUP_SIZE` people, and none includes an exceptional gift.
"""

import math
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from breakeven.common.formatting import MIN_GROUP_SIZE, format_count, format_percent, sanitize_text
from breakeven.report import charts
from breakeven.report.blocks import ChartBlock, ReportBlock, TableBlock, TextBlock
from breakeven.report.charts import MONEY_FORMAT, Axis
from breakeven.report.results import CampaignResults, ResultRow

MAX_YEARS, MAX_SOURCES = 10, 8
# Each rate's label, with its column of `retention` and the column of its numerator.
RATE_COLUMNS = {
    "Everybody": ("retention_rate", "retained_donors"),
    "New last year": ("second_year_rate", "second_year_donors"),
    "Not new last year": ("multi_year_rate", "multi_year_donors"),
}
_YEARS_QUERY = """
    from retention inner join revenue_by_year using (fiscal_year_start, is_partial)
    where donors >= ? order by fiscal_year_start
"""
# Only cohorts with two whole years count, so that each source is measured over the same time.
_SOURCES_QUERY = """
    select
        source,
        sum(donors) filter (years_since_recruitment = 0) as donor_count,
        fsum(net - ? * exceptional_amount) / donor_count as net_per_donor
    from (
        from cohort_value where is_new_known and years_since_recruitment <= 1 and not is_partial
        qualify count(*) over (partition by recruitment_year_start, source) = 2
    )
    group by source having donor_count >= ? order by donor_count desc, source
"""


class YearFigures(NamedTuple):
    """The figures of a fiscal year that the page may show. Each is None if withheld or unknown."""

    start: date
    is_partial: bool
    donors: int
    new_donors: float | None
    amounts: dict[str, float | None]
    rates: dict[str, float | None]


def build_health_section(results: CampaignResults) -> Iterator[ReportBlock]:
    """Yield the log's last `MAX_YEARS` fiscal years, if it has two, and its largest sources."""
    rows = results.run_query(_YEARS_QUERY, MIN_GROUP_SIZE)
    if len(rows) < 2:
        return
    years = _list_year_figures(rows[-MAX_YEARS:])
    year_title = f"Year from {years[0].start.day} {years[0].start:%B}"
    yield TextBlock(
        "Retention is the share of one year's givers who gave again in the next. Income is after "
        "refunds, and is rounded. A figure is blank if the log is too short to give it, or if it "
        f"rests on fewer than {MIN_GROUP_SIZE} people."
    )
    if any(row.exceptional_amount for row in rows):
        yield TextBlock("Exceptional gifts are left out here. The table revenue_by_year has them.")
    yield from _build_charts([year for year in years if not year.is_partial], year_title)
    header = [year_title, "Givers", "New", "Retention", *years[0].amounts]
    table_rows = [
        [
            f"{year.start.year}{' (part)' if year.is_partial else ''}",
            format_count(year.donors),
            format_count(year.new_donors) if year.new_donors else "",
            format_percent(year.rates["Everybody"]),
            *map(results.money, year.amounts.values()),
        ]
        for year in years
    ]
    yield TableBlock("", header, table_rows, 1, len(rows), "retention")
    yield from _build_source_blocks(results)


def _list_year_figures(rows: list[ResultRow]) -> list[YearFigures]:
    """Return the figures of `rows`, which join `retention` to `revenue_by_year`.

    Amounts are rounded to a power of ten above a donor's mean. Exact ones could be subtracted from
    the log's totals, which the page also shows, to give a withheld amount.
    """
    total_amount = sum(row.amount - row.exceptional_amount for row in rows)
    mean_amount = total_amount / sum(row.donors for row in rows)
    digits = -math.ceil(math.log10(max(mean_amount, 1)))
    return [
        YearFigures(
            row.fiscal_year_start,
            row.is_partial,
            row.donors,
            _withhold_small_group(row.new_donors, row.new_donors),
            {
                label: _withhold_small_group(float(round(amount, digits)), payer_count)
                for label, amount, payer_count in (
                    ("One-off", row.one_off_amount - row.exceptional_amount, row.one_off_payers),
                    ("Recurring", row.recurring_amount, row.recurring_payers),
                )
                if label == "One-off" or any(other.recurring_payers for other in rows)
            },
            {
                # The rate of part of a year would read as a fall.
                label: None
                if row.is_partial
                else _withhold_small_group(getattr(row, rate), getattr(row, count))
                for label, (rate, count) in RATE_COLUMNS.items()
            },
        )
        for row in rows
    ]


def _withhold_small_group(value: float | None, person_count: int | None) -> float | None:
    return value if (person_count or 0) >= MIN_GROUP_SIZE else None


def _build_charts(years: list[YearFigures], year_title: str) -> Iterator[ChartBlock]:
    """Yield a chart of the amounts and one of the rates, each with the lines that have 2 points."""
    for title, axis, values_by_year in (
        ("Income", Axis("Income", MONEY_FORMAT), {year.start: year.amounts for year in years}),
        ("Retention", Axis("Gave again", ".0%"), {year.start: year.rates for year in years}),
    ):
        series: dict[str, list[tuple[float, float]]] = {}
        for start, values in values_by_year.items():
            for label, value in values.items():
                if value is not None:
                    series.setdefault(label, []).append((start.year, value))
        if lines := {label: points for label, points in series.items() if len(points) > 1}:
            plot = charts.plot_lines_by_year(lines, year_title, axis)
            yield ChartBlock(f"{title} in each whole year", plot, "half")


def _build_source_blocks(results: CampaignResults) -> Iterator[ReportBlock]:
    """Yield the net income for each recruit of the `MAX_SOURCES` largest sources."""
    sources = results.run_query(_SOURCES_QUERY, results.prices.margin or 1, MIN_GROUP_SIZE)
    if not any(source.source for source in sources):
        return
    rows = [
        [
            sanitize_text(source.source or "(no code)"),
            format_count(source.donor_count),
            results.money(source.net_per_donor, 2),
        ]
        for source in sources[:MAX_SOURCES]
    ]
    title = "What a new giver brought in the year of their first gift and the next"
    header = ["First gift's code", "New givers", "Net for each"]
    yield TableBlock(title, header, rows, 1, len(sources), "cohort_value")
    yield TextBlock(
        "Net income counts only the costs that the record of contacts has. It leaves out any other "
        "cost of recruitment."
    )
