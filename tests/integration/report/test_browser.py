"""The report's layout and calculator, in headless Chromium."""

import io
import json

import numpy as np
import pytest
from PIL import Image

from tests.integration.report import extra_campaigns
from tests.integration.report.pages import (
    REMOVE_AUDIENCE_SQL,
    SHARED_RUNS,
    format_dollars,
    render_modified_report,
)
from tests.integration.report.rendered_pages import (
    open_report,
    parse_numbers,
    read_calculator,
)

# For each chart, the number of data marks with a nonzero width.
MARK_COUNTS_SCRIPT = """
const charts = [...document.querySelectorAll("figure:not(.drawing) .chart")];
return charts.map((chart) =>
    [...chart.querySelectorAll("svg .role-mark > *")]
        .filter((mark) => mark.getBBox().width > 0).length)"""
# The words in tables and legends that are broken across lines, although they would fit on one.
SPLIT_WORDS_SCRIPT = """const split = [];
for (const cell of document.querySelectorAll("td, .legend span, .outline strong")) {
    const text = cell.firstChild;
    for (const word of text?.data?.matchAll(/\\w{2,30}/g) ?? []) {
        const range = new Range();
        range.setStart(text, word.index);
        range.setEnd(text, word.index + word[0].length);
        if (range.getClientRects().length > 1) split.push(word[0]);
    }
}
return split"""
CLIPPED_LABELS_SCRIPT = """
const labels = [...document.querySelectorAll(".chart text, .legend span")];
return labels.filter((element) => {
    const [box, figureBox] = [element, element.closest("figure")]
        .map((node) => node.getBoundingClientRect());
    return box.width
        && (element.textContent.includes("…") || box.right > figureBox.right + 2);
}).map((element) => element.textContent)"""
SCROLLING_TABLES_SCRIPT = """return [...document.querySelectorAll(".table")]
    .filter((element) => element.scrollWidth > element.clientWidth)
    .map((element) => element.innerText)"""
# The minimum font size in points, after each chart is scaled to the page.
MIN_FONT_SIZE_SCRIPT = """return Math.min(...[...document.querySelectorAll("body *")]
    .filter((element) => element.checkVisibility() && element.firstChild?.data?.trim())
    .map((element) => 0.75 * parseFloat(getComputedStyle(element).fontSize)
        * (element.getScreenCTM
            ? Math.hypot(element.getScreenCTM().a, element.getScreenCTM().b) : 1)))"""
A4_WIDTH_PIXELS = 688  # between the margins


@pytest.mark.parametrize("name", [*SHARED_RUNS, "donors_study_run", "plan_run"])
def test_page_fits_phone_without_requests_or_errors(name, request, browser):
    path = request.getfixturevalue(name).output_directory / "report.html"
    open_report(browser, path, width=380)
    mark_counts = browser.execute_script(MARK_COUNTS_SCRIPT)
    assert len(mark_counts) >= 6
    assert min(mark_counts) >= 1
    assert browser.execute_script("return document.documentElement.scrollWidth") <= 380
    assert browser.execute_script(SPLIT_WORDS_SCRIPT) == []
    if name != "hostile_run":  # Its currency alone takes a third of the screen.
        assert browser.execute_script(CLIPPED_LABELS_SCRIPT) == []
        assert browser.execute_script(SCROLLING_TABLES_SCRIPT) == []
    [outline, *_] = browser.find_elements("css selector", ".outline li")
    assert outline.text.startswith("Everyone")
    assert not browser.find_element("css selector", ".drawing").is_displayed()
    assert not browser.find_elements("css selector", ".vega-actions")
    assert browser.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    requested_urls = [
        event["params"]["request"]["url"]
        for event in events
        if event["method"].endswith("WillBeSent")
    ]
    assert [url for url in requested_urls if not url.startswith("data:")] == [path.as_uri()]


def test_calculator_matches_per_person_selection(money_run, browser):
    open_report(browser, money_run.output_directory / "report.html")
    forecast = money_run.query_row("from forecast")
    headline = [
        f"{forecast['contacts']:,}",
        format_dollars(forecast["cost"]),
        format_dollars(forecast["profit"]),
    ]
    assert read_calculator(browser) == headline
    marker_script = (
        "return document.querySelector('.control .mark-symbol path').getAttribute('transform')"
    )
    initial_position = browser.execute_script(marker_script)

    expected_values = money_run.query_table("from scores where not (is_suppressed or is_control)")[
        "expected_value"
    ]
    expected_values = np.sort(expected_values)[::-1]
    for cost, budget in [(2, 1e6), (0.5, 1e6), (0.5, 100), (1.1, 110), (1000, 1e6), (1, 0)]:
        selected = expected_values[expected_values > cost][: int(budget / cost + 1e-9)]
        contacts, spend, profit = parse_numbers(*read_calculator(browser, cost=cost, budget=budget))
        assert contacts == pytest.approx(len(selected), abs=len(expected_values) / 200)
        assert spend == pytest.approx(contacts * cost, abs=0.5 + cost)
        assert spend <= budget
        assert profit == pytest.approx((selected - cost).sum(), rel=0.01, abs=1)
    assert browser.execute_script(marker_script) != initial_position

    assert read_calculator(browser, cost=-1) == [""] * 3
    browser.find_element("tag name", "button").click()
    assert read_calculator(browser) == headline
    assert browser.get_log("browser") == []


def test_calculator_without_audience_selects_by_expected_value(money_run, browser, tmp_path):
    open_report(browser, render_modified_report(money_run, tmp_path, REMOVE_AUDIENCE_SQL)[0].path)
    assert read_calculator(browser)[2] == format_dollars(
        money_run.query_row("from model_comparison where is_chosen")["profit"]
    )
    contacts, _, profit = parse_numbers(*read_calculator(browser, cost=2))
    backtest = money_run.query_table("from scoring_backtest order by score desc")
    assert contacts == pytest.approx(
        (backtest["expected_value"] > 2).sum(), abs=backtest.height / 100
    )
    assert profit == pytest.approx((backtest["actual_value"][: int(contacts)] - 2).sum(), abs=1)


def test_calculator_parses_amounts_and_reports_invalid_input(money_run, browser):
    open_report(browser, money_run.output_directory / "report.html")
    status_line = browser.find_element("css selector", ".reading")
    assert read_calculator(browser, cost="1,50", budget="0.2k") == read_calculator(
        browser, cost=1.5, budget=200
    )
    for inputs, expected_message in [
        ({"budget": "5k"}, "At $1.50 a contact, with a budget of $5,000:"),
        ({"budget": "$12,500"}, "a budget of $12,500"),
        ({"budget": "1.250,00"}, "a budget of $1,250"),
        ({"budget": "", "cost": "0,850"}, "At $0.85 a contact, with no limit"),
    ]:
        assert all(read_calculator(browser, **inputs))
        assert expected_message in status_line.text
    for inputs, expected_message in [
        ({"cost": ""}, "Type the cost of one contact"),
        ({"cost": "-2"}, "The cost cannot be negative."),
        ({"cost": "1.2.3"}, "The cost is not a number."),
        ({"cost": "1", "budget": "lots"}, "The budget is not a number."),
    ]:
        assert not any(read_calculator(browser, **inputs))
        assert expected_message in status_line.text


def test_calculator_applies_two_stage_alpha(study_run, browser):
    open_report(browser, study_run.output_directory / "report.html")
    initial_contacts = parse_numbers(*read_calculator(browser))[0]
    assert parse_numbers(*read_calculator(browser, cost=1.101))[0] == pytest.approx(
        initial_contacts, abs=800 / 200
    )


@pytest.mark.long
def test_calculator_matches_rerun_when_baseline_is_chosen(
    hillstrom_run, browser, real_data, tmp_path
):
    open_report(browser, hillstrom_run.output_directory / "report.html")
    for cost, profit in [(0.2, "$1,981"), (0.3, "$0")]:
        rerun = extra_campaigns.run_hillstrom_campaign(tmp_path, real_data, cost)
        chosen = rerun.query_row("from model_comparison where is_chosen")
        contacts, _, actual_profit = read_calculator(browser, cost=cost)
        assert actual_profit == format_dollars(chosen["profit"]) == profit
        assert contacts == f"{chosen['contacts']:,.0f}"


def test_calculator_and_marker_ignore_rejected_model(treatment_run, browser, tmp_path):
    sql = f"update ml_model_comparison set is_chosen = model = 'contact_all'; {REMOVE_AUDIENCE_SQL}"
    page = open_report(browser, render_modified_report(treatment_run, tmp_path, sql)[0].path)
    profit = treatment_run.query_row("from model_comparison where model = 'contact_all'")["profit"]
    assert f"Chosen:everybody, {format_dollars(profit)}" in page["How far"].charts[0]["text"]
    assert read_calculator(browser, cost=0.5) == [
        "6,000",
        "$3,000",
        format_dollars(profit + 6000 * (1.1 - 0.5)),
    ]
    assert read_calculator(browser, cost=2) == ["0", "$0", "$0"]
    assert browser.get_log("browser") == []


@pytest.mark.parametrize(
    ("command", "enable_options", "reset_options"),
    [
        ("setAutoDarkModeOverride", {"enabled": True}, {}),
        (
            "setEmulatedMedia",
            {
                "features": [
                    {"name": "forced-colors", "value": "active"},
                    {"name": "prefers-color-scheme", "value": "dark"},
                ]
            },
            {"features": []},
        ),
    ],
    ids=["darkened", "high contrast"],
)
def test_chart_text_has_contrast_in_forced_dark_theme(
    study_run, browser, command, enable_options, reset_options
):
    browser.execute_cdp_cmd(f"Emulation.{command}", enable_options)
    try:
        open_report(browser, study_run.output_directory / "report.html")
        screenshot = browser.find_element("css selector", ".role-axis-title text").screenshot_as_png
    finally:
        browser.execute_cdp_cmd(f"Emulation.{command}", reset_options)
    darkest, lightest = Image.open(io.BytesIO(screenshot)).convert("L").getextrema()
    assert lightest - darkest > 150


@pytest.mark.parametrize("name", ["study_run", "donors_study_run"])
def test_printed_page_is_legible_and_fits_a4(name, request, browser):
    open_report(browser, request.getfixturevalue(name).output_directory / "report.html")
    assert browser.find_element("css selector", ".drawing .role-mark").is_displayed()
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    try:
        # Printing scales the charts as drawn for the screen, and does not redraw them.
        browser.execute_script(f"document.body.style.width = '{A4_WIDTH_PIXELS}px'")
        assert browser.execute_script(MIN_FONT_SIZE_SCRIPT) >= 7.5
        assert browser.execute_script("return document.body.scrollWidth") <= A4_WIDTH_PIXELS
        assert browser.find_element("css selector", ".outline").is_displayed()
    finally:
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})
