import json
import traceback

import duckdb
import polars as pl
import pytest

from breakeven.errors import InputError, extract_input_error
from breakeven.report.messages.problems import format_problem, require_no_problems

SCHEMA = {"code": pl.String, "parameters": pl.String, "priority": pl.Int32}


def build_checks(*problems):
    """Return a relation of `problems`, each a pair of a message and its priority."""
    rows = [
        ("invalid_audience_column", json.dumps({"message": message}), priority)
        for message, priority in problems
    ]
    return duckdb.from_arrow(pl.DataFrame(rows, SCHEMA, orient="row"))


def capture_error(*checks):
    with pytest.raises(InputError) as exception_info:
        require_no_problems(*checks)
    return exception_info.value


def test_gate_returns_an_empty_relation_without_problems():
    assert require_no_problems(build_checks(), build_checks()).fetchall() == []


def test_gate_sorts_the_problems_of_all_checks():
    without_priority = build_checks(("a", None), ("B", None)).select("code, parameters")
    assert str(capture_error(build_checks(("b", 1), ("a", 1)), without_priority)) == "B\na\na\nb"


def test_gate_shows_the_first_priority_and_problems_without_one():
    checks = build_checks(("effect", 3), ("cause", 2), ("independent", None))
    assert str(capture_error(checks)) == "cause\nindependent"


def test_gate_message_is_recovered_from_the_traceback_that_dbt_keeps():
    error = capture_error(build_checks(("first", None), ("second", None)))
    assert str(extract_input_error("".join(traceback.format_exception(error)))) == "first\nsecond"


def test_one_missing_column_is_singular():
    assert format_problem("missing_audience_columns", {"file": "a.csv", "columns": ["age"]}) == (
        "a.csv lacks a column that the history has: 'age'. Add to the audience, or list under "
        "exclude."
    )


def test_missing_columns_are_all_counted_and_the_first_20_listed():
    columns = [f"c{index}" for index in range(21)]
    message = format_problem("missing_audience_columns", {"file": None, "columns": columns})
    assert message.startswith("The audience, which comes from the log, lacks 21 columns that")
    assert "'c18', 'c19'. Add" in message


@pytest.mark.parametrize(
    ("code", "expected_ending"),
    [
        ("too_few_offers", "It holds [a, b, c, d, e, f, g, h, i, j]."),
        ("unknown_offer", "They are [a, b, c, d, e, f, g, h, i, j, k, l]."),
        ("no_complete_campaign", "l; m. Export earlier campaigns and their gifts."),
    ],
)
def test_list_parameters_are_formatted_up_to_their_limits(code, expected_ending):
    parameters = {key: list("abcdefghijklm") for key in ("arms", "past_offers", "statuses")}
    assert format_problem(code, parameters | {"offer": "z"}).endswith(expected_ending)
