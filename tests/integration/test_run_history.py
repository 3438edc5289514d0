"""The marts `runs` and `score_history`, with `explain`, `diff` and `forget`, over three runs."""

import hashlib
import io
from types import SimpleNamespace

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tests.campaigns import (
    MONEY_KEYS,
    copy_run,
    read_csv_as_text,
    run_campaign,
    run_command,
    simulate_donors,
)
from tests.stored_text import find_files_with_text

pytestmark = pytest.mark.long

ID = pl.col("donor_id")
OBJECTOR_ID, STAFF_IDS, DEPARTED_ID = "02000001", ("02000002", "02000003"), "02000004"
KEYS = MONEY_KEYS | {
    "cost": 4,
    "models": ["cart"],
    "evaluation": {"folds": 2},
    "control_share": 0.1,
    "household": "home",
    "suppress": [{"where": f"donor_id in {STAFF_IDS}"}],
}


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """A run, one with a new audience file and a budget, and one with no change."""
    directory = tmp_path_factory.mktemp("history")
    audience = simulate_donors(400, 2, 4, rate=0.3)[0].drop("gift")
    audience = audience.with_columns(home=pl.format("H{}", pl.int_range(pl.len()) % 300))
    tables = {"history": simulate_donors(1500, 1, 4, rate=0.3)[0], "audience": audience}
    objections = pl.when(ID == OBJECTOR_ID).then(pl.lit("Y")).otherwise(pl.lit("N"))
    new_audience = audience.remove(ID == DEPARTED_ID).with_columns(objections.alias("No Profiling"))
    scores = []
    for new_tables, keys in (
        (tables, KEYS),
        ({"audience": new_audience}, KEYS | {"budget": 60}),
        ({}, KEYS | {"budget": 60}),
    ):
        result = run_campaign(directory, new_tables, **keys)
        scores.append(read_csv_as_text(result.output_directory / "crm_scores.csv"))
    return SimpleNamespace(result=result, scores=scores, audience=audience)


def test_runs_has_each_record_with_its_inputs(history):
    runs, directory = history.result.query_table("from runs order by run"), history.result.directory
    assert runs["run"].to_list() == sorted(path.name for path in directory.glob("out/runs/*"))
    assert runs["is_current"].to_list() == [False, False, True]
    assert runs["audience_count"].to_list() == [400, 398, 398]
    for name in ("input_hash", "settings_hash"):
        assert runs[name][0] != runs[name][1] == runs[name][2]
    assert {item["file"]: (item["row_count"], item["digest"]) for item in runs["inputs"][2]} == {
        name: (row_count, hashlib.sha1((directory / name).read_bytes()).hexdigest())
        for name, row_count in (("history.csv", 1500), ("audience.csv", 399))
    }


def test_score_history_has_each_runs_crm_scores(history):
    for number, expected in enumerate(history.scores, 1):
        actual = history.result.query_table(f"""
            select coalesce(id, '{DEPARTED_ID}') as donor_id, status, p_response from score_history
            where run like '000{number}%' and status <> 'unscored'
        """)
        expected = expected.select(
            "donor_id", "status", pl.when(ID != OBJECTOR_ID).then(pl.col("p_response").cast(float))
        )
        assert_frame_equal(actual, expected, check_row_order=False, abs_tol=1e-6)
    paths = find_files_with_text(history.result.output_directory, DEPARTED_ID)
    assert {path[:9] for path in paths} == {"runs/0001"}


def test_reason_agrees_with_profit_and_household(history):
    people = history.result.query_table("from scores").join(
        history.audience.select(id=ID, home="home"), on="id"
    )
    is_chosen = pl.col("is_selected") | pl.col("is_control")
    expected = people.remove("is_suppressed").select(
        "id",
        reason=pl.when(is_chosen)
        .then(pl.lit("profit"))
        .when(pl.col("expected_profit") <= 0)
        .then(pl.lit("cost"))
        .when(is_chosen.any().over("home"))
        .then(pl.lit("household"))
        .otherwise(pl.lit("budget")),
    )
    assert expected["reason"].n_unique() == 4
    query = "select id, reason from decisions where status not in ('suppressed', 'unscored')"
    assert_frame_equal(history.result.query_table(query), expected, check_row_order=False)


def test_diff_and_explain_agree_with_the_lists(history):
    directory = history.result.directory
    old_ids, new_ids = (set(s.filter(status="contact")["donor_id"]) for s in history.scores[:2])
    rows = read_csv_as_text(io.StringIO(run_command(directory, "diff", "1", "--csv").stdout))
    assert dict(rows["id", "change"].rows()) == (
        dict.fromkeys(old_ids - new_ids, "left") | dict.fromkeys(new_ids - old_ids, "joined")
    )
    text = run_command(directory, "diff", "1", "2").stdout
    assert "- audience, audience.csv: from 400 to 399 rows (-1)\nSettings: changed.\n" in text
    assert "- budget: from not set to 60\nCode: the same.\nModel: the same." in text
    assert run_command(directory, "diff").stdout.count(": the same.") == 4

    person_id = rows.filter(new_reason="budget")["id"][0]
    assert "limited budget" in run_command(directory, "explain", person_id).stdout
    assert "You are on" in run_command(directory, "explain", person_id, "--run", "1").stdout
    assert "not to be profiled" in run_command(directory, "explain", OBJECTOR_ID).stdout
    assert "not among the people" in run_command(directory, "explain", DEPARTED_ID).stdout


def test_forget_erases_the_rows_and_the_id_in_a_shared_rule(history, tmp_path):
    result = copy_run(history.result, tmp_path)
    assert run_command(result.directory, "forget", STAFF_IDS[0], OBJECTOR_ID).status == 0
    assert find_files_with_text(result.output_directory, STAFF_IDS[0], OBJECTOR_ID) == set()
    assert result.query_table(f"from score_history where id = '{STAFF_IDS[1]}'").height == 3
