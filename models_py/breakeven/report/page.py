"""The report, as one self-contained HTML page."""

from base64 import b64encode
from collections.abc import Callable, Iterator
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import altair as alt
from altair.utils.schemapi import debug_mode
from duckdb import DuckDBPyConnection
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from breakeven.common.formatting import format_date, format_noun_count, sanitize_text
from breakeven.report.blocks import ReportBlock, TextBlock
from breakeven.report.charts import VEGA_CONFIG
from breakeven.report.notes import read_notes
from breakeven.report.policy_comparison import build_policy_section
from breakeven.report.recommendation import build_recommendation, list_caveats
from breakeven.report.results import CampaignResults
from breakeven.report.sections import (
    calculator,
    explanations,
    health,
    input_data,
    models,
    past_campaigns,
    plan,
    profit,
    propensities,
    ranking,
)
from breakeven.report.vega import load_vega_bundle

ASSET_DIRECTORY = Path(__file__).with_name("assets")
MAX_PAGE_BYTES = 3_000_000
UNRELIABLE_FORECAST_REMINDER = "These figures rest on a forecast that cannot be relied on."
# A heading, which is a response's name or empty, and the blocks under it.
Subsection = tuple[str, list[ReportBlock]]


class ReportSection(NamedTuple):
    title: str
    build_blocks: Callable[[CampaignResults], Iterator[ReportBlock]]
    is_by_response: bool = True
    shows_amounts: bool = True
    shows_forecast: bool = False


SECTIONS = (
    ReportSection("The plan", plan.build_plan_section, shows_forecast=True),
    ReportSection(
        "The model against your rule",
        build_policy_section,
        is_by_response=False,
        shows_amounts=False,
    ),
    ReportSection(
        "Forecast and result, campaign by campaign", past_campaigns.build_past_campaigns_section
    ),
    ReportSection("How far down the list to go", profit.build_profit_section),
    ReportSection(
        "At another cost or budget", calculator.build_calculator_section, shows_forecast=True
    ),
    ReportSection("What a contact adds", ranking.build_uplift_section),
    ReportSection("The offers compared", ranking.build_offers_section),
    ReportSection("The models compared", models.build_comparison_section),
    ReportSection("From the best tenth to the worst", ranking.build_deciles_section),
    ReportSection("Do the forecasts hold?", ranking.build_calibration_section),
    ReportSection("Who they are, in simple rules", explanations.build_tree_section),
    ReportSection(
        "Who will lapse, give again or give more",
        propensities.build_propensities_section,
        is_by_response=False,
        shows_amounts=False,
    ),
    ReportSection(
        "The health of the file",
        health.build_health_section,
        is_by_response=False,
        shows_amounts=False,
    ),
    ReportSection("What drives the score", explanations.build_drivers_section, shows_amounts=False),
    ReportSection(
        "The data", input_data.build_files_section, is_by_response=False, shows_amounts=False
    ),
    ReportSection(
        "The columns", input_data.build_columns_section, is_by_response=False, shows_amounts=False
    ),
    ReportSection(
        "For the analyst: gains and ROC curves", ranking.build_roc_section, shows_amounts=False
    ),
    ReportSection("For the analyst: tree settings", models.build_tree_study_section),
    ReportSection("For the analyst: those contacted", models.build_contacted_section),
    ReportSection("For the analyst: alpha", models.build_alpha_section),
    ReportSection("For the analyst: the predictions", models.build_distributions_section),
)


def write_report(warehouse: DuckDBPyConnection, path: Path) -> None:
    """Write a campaign's report as one HTML file that needs no network.

    Parameters
    ----------
    warehouse : duckdb.DuckDBPyConnection
        A connection to the warehouse of a completed run. Nothing else of the campaign is read,
        and the same warehouse gives the same bytes.
    path : pathlib.Path
        The file to write. An existing file is replaced.

    Notes
    -----
    The page shows at most six responses. While it has `MAX_PAGE_BYTES` or more, that number is
    halved.
    """
    results = CampaignResults.from_warehouse(warehouse)
    # Each section's size is limited, so one response always fits. Several with long names may not.
    while len(page := _render_page(results)) >= MAX_PAGE_BYTES and results.max_responses > 1:
        results = replace(results, max_responses=len(results.by_response) // 2 or 1)
    path.write_bytes(page)


def _render_page(results: CampaignResults) -> bytes:
    scripts = [load_vega_bundle(), (ASSET_DIRECTORY / "page.js").read_text(encoding="utf-8")]
    digests = (b64encode(sha256(script.encode()).digest()).decode() for script in scripts)
    environment = Environment(
        loader=FileSystemLoader(ASSET_DIRECTORY),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters |= {"class_name": lambda value: type(value).__name__, "to_spec": _to_spec}
    # Validation against the Vega-Lite schema would dominate the run time, so only the tests do it.
    with debug_mode(False):
        page = environment.get_template("page.html").render(
            name=sanitize_text(results.settings.name or _get_default_name(results)),
            date=_format_dates(results),
            has_list=bool(results.forecast),
            recommendations=[
                (_format_response_heading(response_results), build_recommendation(response_results))
                for response_results in results.by_response
            ],
            caveats=list_caveats(results) + read_notes(results, "meaning", is_redacted=True),
            warnings=list(_generate_warnings(results)),
            sections=list(_build_sections(results)),
            shared={"config": VEGA_CONFIG, "currency": results.money.prefix},
            script_hashes=" ".join(f"'sha256-{digest}'" for digest in digests),
            scripts=scripts,
        )
    return page.encode()


def _get_default_name(results: CampaignResults) -> str:
    return "The coming campaign" if results.forecast else "A test on the past"


def _format_dates(results: CampaignResults) -> str:
    [run] = results.run_query("from run_date")
    build_text = f"Made on {format_date(run.built_on)}"
    contact_date = results.settings.audience_date
    return (
        f"For contact on {format_date(contact_date)}. {build_text}"
        if contact_date and results.forecast
        else build_text
    )


def _generate_warnings(results: CampaignResults) -> Iterator[str]:
    """Yield a sentence for each kind of note, written for the analyst, that affects the result."""
    if read_notes(results, "drift"):
        yield "The latest data differs from that of the past, which makes the answer less sure."
    [exceptional] = results.run_query(
        """select sum(gifts) as gifts from (
        select 1 as gifts from int_exceptional_gifts
        union all select row_count from transaction_summary where status = 'exceptional')"""
    )
    if exceptional.gifts:
        gifts = format_noun_count(exceptional.gifts, "exceptional gift", "exceptional gifts")
        yield f"These figures set apart {gifts}. The notes table has the details."
    if leakage_note_count := len(read_notes(results, "guard")):
        columns = format_noun_count(leakage_note_count, "column was", "columns were")
        yield f"{columns} left out as unsafe to learn from. The notes under “The data” say why."


def _format_response_heading(results: CampaignResults) -> str:
    return sanitize_text(results.response) if len(results.settings.responses) > 1 else ""


def _build_sections(results: CampaignResults) -> Iterator[dict[str, Any]]:
    """Yield the template's context for each of `SECTIONS` that has any block."""
    revenue_reminder = (
        f"Amounts are all that people spend in {results.settings.window_days} days, "
        "whether or not a contact caused it."
    )
    for section in SECTIONS:
        if section.is_by_response:
            subsections = [
                (
                    _format_response_heading(response_results),
                    list(section.build_blocks(response_results)),
                )
                for response_results in results.by_response
            ]
        else:
            subsections = [("", list(section.build_blocks(results)))]
        if subsections := [(heading, blocks) for heading, blocks in subsections if blocks]:
            subsections = _hoist_shared_text(subsections) if subsections[1:] else subsections
            reminders = [revenue_reminder] if results.is_unattributed else []
            if results.warning and section.shows_forecast:
                reminders.append(UNRELIABLE_FORECAST_REMINDER)
            yield {
                "title": section.title,
                "subsections": subsections,
                "reminder": " ".join(reminders) if section.shows_amounts else "",
            }


def _hoist_shared_text(subsections: list[Subsection]) -> list[Subsection]:
    """Return `subsections` with the text blocks that all share moved into a new first one."""
    shared: list[ReportBlock] = [
        block
        for block in subsections[0][1]
        if isinstance(block, TextBlock) and all(block in blocks for _, blocks in subsections)
    ]
    specific = [
        (heading, [block for block in blocks if block not in shared])
        for heading, blocks in subsections
    ]
    return [subsection for subsection in [("", shared), *specific] if subsection[1]]


def _to_spec(chart: alt.TopLevelMixin) -> dict[str, Any]:
    return chart.to_dict(validate=False)
