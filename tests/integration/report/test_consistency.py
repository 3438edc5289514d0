"""Figures that the rendered page shows more than once are equal."""

import re

import numpy as np
import pytest

from tests.integration.report.pages import REMOVE_AUDIENCE_SQL, render_modified_report
from tests.integration.report.rendered_pages import (
    get_line_points,
    open_report,
    parse_numbers,
    read_calculator,
)
from tests.integration.report.repeated_figures import RepeatedFigures

MONEY_RUNS = ("money_run", "treatment_run", "log_run", "programme_run", "study_run")
OTHER_RUNS = ("plan_run", "offers_run", "later_run", "capped_run")
REAL_RUNS = ("donors_study_run", "hillstrom_run")


def assert_repeated_figures_equal(page):
    repeated = {
        name: values
        for name, values in RepeatedFigures(page).values_by_location.items()
        if len(values) > 1
    }
    assert {
        name: values for name, values in repeated.items() if len(set(values.values())) > 1
    } == {}
    # Fail if a change of wording stops the patterns from matching.
    required = {"contacts", "people", "AUC", "pairs in order", "rate in the top tenth"}
    if page["How far"]:
        required = {"contacts", "spend", "profit", "range", "gross income", "response rate"}
    assert required <= set(repeated)


def assert_columns_sum_to_total(section):
    """Assert that each numeric column of `section` sums to its last row, within rounding."""
    *rows, total = section.rows
    numeric_columns = [name for name, cell in total.items() if len(parse_numbers(cell)) == 1]
    assert numeric_columns
    for name in numeric_columns:
        parts = parse_numbers(*(row[name] for row in rows))
        assert sum(parts) == pytest.approx(parse_numbers(total[name])[0], abs=len(rows) / 2 + 0.5)


def assert_roc_areas_match_auc(section):
    """Assert that the area under each ROC curve of `section` is the AUC in its name."""
    chart = section.charts[1]
    names = [name for entry in chart["legend"] for name in entry if "AUC" in name]
    assert names
    for name in names:
        x, y = get_line_points(chart, name)
        assert np.trapezoid(y, x) == pytest.approx(parse_numbers(name)[-1], abs=0.003)


def assert_page_consistent(page):
    assert_repeated_figures_equal(page)
    for section in (page["simple rules"], page["The plan"]):
        if section and section.tables:
            assert_columns_sum_to_total(section)
    if section := page["ROC"]:
        assert_roc_areas_match_auc(section)


@pytest.mark.parametrize("name", [*MONEY_RUNS, "ranking_run", *OTHER_RUNS, *REAL_RUNS])
def test_page_figures_are_consistent(name, request, browser):
    assert_page_consistent(
        open_report(browser, request.getfixturevalue(name).output_directory / "report.html")
    )


@pytest.mark.long
@pytest.mark.parametrize("name", [*MONEY_RUNS, *OTHER_RUNS[1:]])
def test_page_figures_are_consistent_without_audience(name, request, browser, tmp_path):
    page, _ = render_modified_report(request.getfixturevalue(name), tmp_path, REMOVE_AUDIENCE_SQL)
    assert_page_consistent(open_report(browser, page.path))


@pytest.mark.parametrize("name", ["donors_study_run"])
def test_tree_study_gives_each_setting_a_distinct_name(name, request, browser):
    run = request.getfixturevalue(name)
    page = open_report(browser, run.output_directory / "report.html")
    trees = run.query_table("from model_comparison where leaves is not null")
    charts = page["tree settings"].charts + page["ROC"].charts
    assert (trees.height, len(charts)) == (6, 6)
    for chart in charts:
        names = {name for entry in chart["legend"] for name in entry if "ctree" in name}
        rules = [int(re.search(r"(\d+) rules", name)[1]) for name in names]
        assert sorted(rules) == sorted(trees["leaves"])
        # Three values of `max_depth` exceed the tree's depth, so their lines coincide.
        assert any(
            len(entry) > 3 and entry[-1].endswith("lines coincide.") for entry in chart["legend"]
        )
    labels = {" ".join(row["label"]) for row in page["models compared"].charts[0]["rows"]}
    assert sum("ctree" in label for label in labels) == 6


def test_rules_table_counts_match_the_list(money_run, browser):
    *rows, _ = open_report(browser, money_run.output_directory / "report.html")["simple rules"].rows
    expected = [
        money_run.query_table(
            f"""select count(*), count_if(is_selected)::int from scores
            where id in (select id from features where role = 'audience' and {sql})"""
        ).row(0)
        for sql in money_run.query_table("from tree_rules")["rule_sql"]
    ]
    actual = [tuple(parse_numbers(row["People"], row["Contacts"])) for row in rows]
    assert sorted(actual) == sorted(expected)
    assert rows[0]["Advice"].startswith("Contact")
    assert rows[-1]["Advice"].startswith("Leave out")


@pytest.mark.parametrize("name", ["capped_run"])
def test_page_gives_one_recommendation_when_budget_caps_contact_all(name, request, browser):
    run = request.getfixturevalue(name)
    assert run.query_row("from forecast")["model"] == "contact_all"
    page = open_report(browser, run.output_directory / "report.html")
    assert "Contact 1,500 of the 3,000 people." in page.header.text
    assert "is the advice" not in page.header.text
    assert "(chosen)" not in page["models compared"].rows[0]["Model"]
    assert read_calculator(browser, budget="")[:2] == ["3,000", "£600"]
