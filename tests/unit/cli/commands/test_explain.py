import polars as pl
import pytest

from tests.campaigns import run_command
from tests.recorded_runs import RECORDED_KEYS, build_decision, write_record
from tests.stored_text import find_files_with_text

CONDITION = "id in ('staff1', 'staff2')"
FEATURES = "last gave $25 (up); Note is a; b (down); made 50% of their gifts in May (up)"


@pytest.fixture
def directory(tmp_path):
    """Two runs. Between them `Z9` objects to profiling, and `old1` is merged into `0042`."""
    keys = RECORDED_KEYS | {"name": "Spring", "suppress": [{"where": CONDITION}]}
    rows = [
        build_decision("0042", offer="Card", feature_reasons=FEATURES, planned_campaigns=["May"]),
        build_decision("Ab1", "not selected", "cost", expected_profit=-0.6),
        build_decision("AB1", "control"),
        *(build_decision(name, "suppressed", CONDITION) for name in ("staff1", "staff2")),
    ]
    write_record(tmp_path, 1, [*rows, build_decision("Z9")], keys)
    objector = build_decision("Z9", "unscored", "No Profiling = Y", p_response=None)
    write_record(tmp_path, 2, [*rows, objector], keys, merges={"old1": "0042"})
    (tmp_path / "people.csv").write_text("id,gift\nlapsed1,0\n0042,5\n")
    return tmp_path


@pytest.mark.parametrize("person_id", ["0042", "42", "old1"])
def test_listed_person_is_found_by_any_spelling_or_merged_id(directory, person_id):
    assert run_command(directory, "explain", person_id).stdout.endswith(
        'You are on the list for our campaign "Spring".\n'
        "We put the value of contacting you at $5.00, which is above its cost of $1.00.\n"
        'The version that we chose for you is "Card".\n'
        'Our plan includes you in: "May".\n\n'
        "A statistical model put the chance of a response from you at 25%, "
        "and its likely amount at $20.00.\n"
        "What most raised our estimate, from your record at that time:\n"
        "- last gave $25\n- made 50% of your gifts in May\n"
        "What most lowered our estimate, from your record at that time:\n- Note is a; b\n"
    )


@pytest.mark.parametrize(
    ("arguments", "expected", "unexpected"),
    [
        (["Ab1"], "at $0.40, which does not exceed its cost of $1.00", "random"),
        (["AB1"], "drawn at random", "You are on"),
        (["staff1"], "One of our rules leaves you out", "staff2"),
        (["Z9"], "we made no estimate", "%"),
        (["Z9", "--run", "1"], "You are on the list", "$"),
        (["lapsed1"], "not among the people whom we considered", "%"),
    ],
)
def test_text_has_the_cause_and_nothing_else(directory, arguments, expected, unexpected):
    text = run_command(directory, "explain", *arguments).stdout
    assert expected in text
    assert unexpected not in text


@pytest.mark.parametrize(
    ("person_id", "message"),
    [
        ("ab1", "could be 'AB1' or 'Ab1'"),
        ("nobody", "Nobody has the id"),
        ("", "Nobody has the id"),
    ],
)
def test_ambiguous_or_unknown_id_is_an_error(directory, person_id, message):
    result = run_command(directory, "explain", person_id)
    assert (result.status, result.stdout) == (2, "")
    assert message in result.stderr


def test_each_response_is_explained(tmp_path):
    rows = [
        build_decision("a", reason="score", response="churn"),
        build_decision("a", "not selected", "max_contacts", response="up_sell"),
    ]
    write_record(tmp_path, 1, rows, {"history": "a.csv", "response": ["churn", "up_sell"]})
    text = run_command(tmp_path, "explain", "a").stdout
    assert 'You are on the list for the aim "churn".' in text
    assert 'You are not on the list for the aim "up sell".\nThe campaign is limited' in text


def test_forgotten_person_leaves_rows_merges_and_other_peoples_reasons(directory):
    assert run_command(directory, "forget", "staff2", "0042").status == 0
    assert find_files_with_text(directory / "out", "staff2", "old1", '"0042"') == set()
    decisions = pl.read_parquet(directory / "out/runs/0002-2026-01-01/decisions.parquet")
    assert decisions["id"].to_list() == ["Ab1", "AB1", "staff1", "Z9"]
    assert 'shows for "id"' in run_command(directory, "explain", "staff1").stdout
