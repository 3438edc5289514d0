import duckdb
import pytest

from breakeven.features.normalization import (
    build_macro_statements,
    collect_non_ascii_letters,
    normalize_text,
)

NORMALIZED_TEXTS = [
    ("Paid", "PAID"),
    ("caf\xe9", "CAF\xc9"),
    ("cafe\u0301", "CAF\xc9"),
    ("Straße", "STRASSE"),
    ("new\xa0york", "NEW YORK"),
    ("Vie\u0323\u0302t", "VI\u1ec6T"),
]


def evaluate_sql_function(function, text, letters):
    with duckdb.connect() as session:
        session.execute(build_macro_statements(letters))
        return session.execute(f"select {function}(?)", [text]).fetchone()[0]


@pytest.mark.parametrize(("text", "expected"), NORMALIZED_TEXTS)
def test_python_and_sql_normalize_case_accents_and_spaces(text, expected):
    assert normalize_text(text) == expected
    assert evaluate_sql_function("fold", text, "\xc9\u1ec6") == expected


def test_sql_normalization_leaves_unlisted_letter_unchanged():
    assert evaluate_sql_function("fold", "müsli", "É") == "MüSLI"


def test_lowercase_function_normalizes_first():
    assert evaluate_sql_function("fold_lower", "CAFE\u0301", "\xc9") == "caf\xe9"


def test_collected_letters_exclude_ascii_and_caseless_characters():
    assert collect_non_ascii_letters(["plain", "über", "café", "東京 €"]) == "ÉÜ"
