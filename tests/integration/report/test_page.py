"""The HTML of the report, for whole campaigns."""

import json
import re
from importlib.resources import files

import jsonschema
import pytest

from tests.campaigns import SPECIAL_CATEGORIES, SPECIAL_COLUMN_NAMES
from tests.integration.report.pages import (
    REMOVE_AUDIENCE_SQL,
    SHARED_RUNS,
    format_dollars,
    parse_report,
    render_modified_report,
)


def get_data_rows(spec):
    return [row for rows in spec.get("datasets", {}).values() for row in rows]


def build_tree_sql(leaf_count, condition):
    """Return SQL that makes `cart` a balanced tree, with the SQL `condition` on each node `n`."""
    return f"""
        update ml_model_comparison set leaves = {leaf_count} where model = 'cart';
        delete from tree_nodes;
        insert into tree_nodes by name
        select 'cart' as model, response, n as position, n as node, nullif(n // 2, 0) as parent,
            n >= {leaf_count} as is_leaf, if(n > 1, {condition}, null) as condition,
            coalesce(condition, 'everyone') as rule, 100 as people, 0.1 as share,
            0.1 as response_rate, 10 as mean_amount, n as expected_value, n as profit
        from range(1, {2 * leaf_count}) as t (n),
            (select unnest(responses) as response from settings);
    """


@pytest.mark.parametrize("name", SHARED_RUNS)
def test_page_is_offline_deterministic_and_free_of_personal_data(name, request, tmp_path):
    run = request.getfixturevalue(name)
    page = parse_report(run)
    assert render_modified_report(run, tmp_path)[0].html == page.html
    [policy] = [attrs["content"] for _, attrs in page.tags if "http-equiv" in attrs]
    assert policy.startswith("default-src 'none'; script-src 'sha256-")
    links = [attrs[key] for _, attrs in page.tags for key in ("src", "href") if key in attrs]
    assert links == ["data:,"]
    content = page.text + json.dumps(page.specs)
    ids = set(run.query_table("select id from contacts")["id"])
    # Ids that are plain numbers cannot be distinguished from counts.
    distinctive_ids = {person_id for person_id in ids if person_id[0] in "0="}
    assert not distinctive_ids & set(re.findall(r"=?[\d.]+", content)) - {"0"}
    assert "example.org" not in content
    assert str(run.directory) not in page.html


def test_chart_specs_are_valid_vega_lite(study_run):
    schema = json.loads((files("altair.vegalite.v6.schema") / "vega-lite-schema.json").read_bytes())
    layered = {"$ref": "#/definitions/TopLevelLayerSpec", "definitions": schema["definitions"]}
    validator = jsonschema.Draft7Validator(layered)
    spec_by_marks = {
        str([layer["mark"] for layer in spec["layer"]]): spec
        for spec in parse_report(study_run).specs
    }
    assert len(spec_by_marks) >= 8
    for spec in spec_by_marks.values():
        validator.validate(spec | {"datasets": {}})


def test_money_page_matches_warehouse(money_run):
    page = parse_report(money_run)
    curve = money_run.query_table(
        "from profit_curves semi join (from model_comparison where is_scoring) using (model)"
    ).sort("contact_share")
    [plotted] = [row["y"] for row in get_data_rows(page.specs[0]) if row.get("line") == 0]
    chosen = money_run.query_row("from model_comparison where is_chosen")["profit"]
    assert sorted(plotted) == pytest.approx(sorted([*curve["cumulative_profit"], chosen]), rel=1e-6)
    for profit in money_run.query_table("from model_comparison")["profit"]:
        assert format_dollars(profit) in page.find_section("models compared")
    assert format_dollars(curve["cumulative_profit"][10]) in page.find_section("best tenth")
    for column in money_run.query_table("from column_profile where not is_used")["column_name"]:
        assert column in page.find_section("The columns")
    assert not any(
        phrase in page.text for phrase in ("What a contact adds", "alpha", "tree settings")
    )


def test_first_screen_shows_name_date_income_and_files(programme_run):
    screen, forecast = (
        parse_report(programme_run).first_screen,
        programme_run.query_row("from forecast"),
    )
    assert "Autumn <b>appeal</b>\nFor contact on 10 November 2026. Made on " in screen
    amount, responses = forecast["amount"], forecast["responses"]
    gross = re.search(r"Gross income\n\$([\d,]+)", screen)[1]
    assert float(gross.replace(",", "")) == pytest.approx(amount, abs=1)
    assert f"Response rate\n{responses / forecast['contacts']:.1%}" in screen
    assert f"Average gift\n${amount / responses:.2f}" in screen
    assert f"Return on spend\n{amount / forecast['cost']:.2f} to 1" in screen
    for file in ("contact_list.csv", "mailing_file.xlsx", "mailing_file.csv", "crm_scores.csv"):
        assert file in screen


def test_first_screen_without_audience_shows_actual_income_and_no_files(money_run, tmp_path):
    screen = render_modified_report(money_run, tmp_path, REMOVE_AUDIENCE_SQL)[0].first_screen
    selected = money_run.query_table("from scoring_backtest where is_selected")
    assert f"Response rate\n{selected['has_responded'].mean():.1%}" in screen
    assert (
        f"Average gift\n${selected.filter('has_responded')['actual_amount'].mean():.2f}" in screen
    )
    assert ".csv" not in screen


def test_ranking_page_shows_auc_per_response_and_mean(ranking_run):
    page = parse_report(ranking_run)
    for model in ranking_run.query_table("from model_comparison where not is_baseline").to_dicts():
        assert f"{model['auc']:.3f}" in page.find_section("models compared")
        assert f"{model['mean_auc']:.3f}" in page.find_section("models compared")
    assert (
        page.find_section("ROC").count("ROC curve\n")
        == page.find_section("ROC").count("Gains curve")
        == 2
    )
    assert "Selection by information gain kept" in page.find_section("The columns")


def test_uplift_page_shows_incremental_figures(treatment_run):
    page = parse_report(treatment_run)
    assert "in added profit" in page.first_screen
    for arm in treatment_run.query_table(
        "from treatment_effects where not is_control_arm"
    ).to_dicts():
        assert f"${arm['effect']:.2f}" in page.find_section("What a contact adds")
        assert f"'{arm['arm']}' for " in page.first_screen
    assert "Qini" in page.find_section("What a contact adds")
    assert "AUC" not in page.text


def test_page_labels_window_revenue_in_every_section(log_run):
    page = parse_report(log_run)
    assert "not revenue caused by a contact" in page.first_screen
    for title, text in page.sections.items():
        # The sections that are left out total the whole log, and no window.
        if "$" in text and title not in ("", "The data", "The health of the file"):
            assert "whether or not a contact caused it" in text
    for rate in log_run.query_table("from key_matches")["match_rate"]:
        assert f"{rate:.1%}" in page.find_section("The data")


def test_study_page_shows_tree_settings_and_alpha(study_run):
    page = parse_report(study_run)
    for depth in (1, 4):
        assert page.find_section("tree settings").count(f"ctree(max_depth={depth})") == 4
    best = study_run.query_row("from alpha_curves where is_best")["alpha"]
    assert f"Alpha {best:.3g}" in json.dumps(page.specs)
    assert "Expected amount, given a response: two_stage" in page.find_section("the predictions")
    contacted = study_run.query_row("from contacted_summary where model = 'two_stage'")
    assert f"{contacted['percent_of_possible']:.1f}%" in page.find_section("those contacted")


def test_page_escapes_user_text(hostile_run):
    page = parse_report(hostile_run)
    assert SPECIAL_COLUMN_NAMES["last_gift"] in page.text
    assert "<b>{{ 5 * 5 }}" in page.first_screen
    assert "b" not in {tag for tag, _ in page.tags}
    assert sum(tag == "script" and "type" not in attrs for tag, attrs in page.tags) == 2
    # Rows of data are either named datasets or, in the tree's layers, inline.
    empty_data = {"datasets": None, "data": None}
    outside_data = json.dumps(
        json.loads(json.dumps(page.specs), object_hook=lambda node: node | empty_data)
    )
    texts = [*SPECIAL_COLUMN_NAMES.values(), *SPECIAL_CATEGORIES.values(), "5 * 5"]
    assert not any(json.dumps(text)[1:-1] in outside_data for text in texts)


def test_page_withholds_small_groups_and_skipped_rows(money_run, tmp_path):
    sql = build_tree_sql(4, "if(n = 7, 'age is 103', 'channel is Mail')")
    sql += """
        update tree_nodes set people = 1 where node = 7;
        insert into notes
        select 'file', 'a.csv: Skipped row 9, below the table: ''Bo Peep, 25''.' as note, note
    """
    page, _ = render_modified_report(money_run, tmp_path, sql)
    content = page.text + json.dumps(page.specs)
    assert "Skipped row 9, below the table." in page.text
    assert "fewer than 10 people: 1 rule" in page.text
    assert not any(private_text in content for private_text in ("age is 103", "Peep"))


def test_page_size_is_bounded_for_large_results(ranking_run, tmp_path):
    long_name_sql = "repeat('<&', 100) || n"
    copy_rows_sql = (
        "insert into {0} select {0}.* replace ({1}) from {0}, range({2}) as t (n) where {3};"
    )
    sql = build_tree_sql(2000, long_name_sql) + "".join(
        copy_rows_sql.format(
            table, f"'cart(cp=' || n || {long_name_sql} as model{flags}", 50, "model = 'stumps'"
        )
        for table, flags in [
            ("ml_model_comparison", ", false as is_chosen, false as is_scoring"),
            ("profit_curves", ""),
        ]
    )
    for table in ("column_profile", "column_selection", "score_drivers"):
        sql += copy_rows_sql.format(table, f"n || {long_name_sql} as column_name", 700, "true")
    for table in (
        *("ml_model_comparison", "profit_curves", "tree_nodes", "score_drivers", "forecast"),
        *("gains_by_decile", "roc_curves", "calibration", "score_distributions"),
    ):
        sql += copy_rows_sql.format(table, "'r' || n as response", 4, "response = 'churn'")
    sql += """create table copied as from headline_contacts; drop view headline_contacts;
        alter table copied rename to headline_contacts;"""
    sql += copy_rows_sql.format(
        "headline_contacts", "'r' || n as response", 4, "response = 'churn'"
    )
    sql += f"""update settings set responses = responses || ['r0', 'r1', 'r2', 'r3', 'r4'];
        insert into notes select 'guard', {long_name_sql} as note, note from range(5000) as t (n)"""
    page, _ = render_modified_report(ranking_run, tmp_path, sql)
    assert page.path.stat().st_size < 3_000_000
    for truncation_notice in ("40 of 2,000.", "of 52.", "of 7 responses", "more such notes"):
        assert truncation_notice in page.text
