from pathlib import Path

import pytest

from breakeven.errors import (
    InputError,
    extract_input_error,
    raise_input_errors,
    suggest_name,
    translate_output_errors,
)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("AMUONT", " Did you mean 'Amount'?"), ("cots", " Did you mean 'cost'?"), ("xyz", "")],
)
def test_name_suggestion_ignores_case_and_keeps_known_spelling(name, expected):
    assert suggest_name(name, ["Amount", "cost"]) == expected


def test_input_errors_are_raised_together_without_duplicates():
    with pytest.raises(InputError, match=r"\Asecond\nfirst\Z"):
        raise_input_errors(["second", None, "first", "", "second"])


def test_empty_messages_raise_nothing():
    raise_input_errors([None, ""])


def test_wrapped_input_error_is_extracted_without_indentation():
    error = extract_input_error(
        "Runtime Error in model x\n  InputError: Row 3 is empty.\n  Fill it in.\n"
    )
    assert isinstance(error, InputError)
    assert str(error) == "Row 3 is empty.\nFill it in."


def test_other_message_has_no_input_error():
    assert extract_input_error("Binder Error: no such column") is None


def test_write_failure_becomes_error_about_out_option():
    expected = r"--out s\.csv cannot be written: Access is denied"
    with pytest.raises(InputError, match=expected), translate_output_errors(Path("s.csv")):
        raise PermissionError(13, "Access is denied")
