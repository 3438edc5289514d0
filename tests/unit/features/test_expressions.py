import duckdb
import pytest

from breakeven.errors import InputError
from breakeven.features import expressions

DISALLOWED_EXPRESSIONS = [
    ("exists (summarize 'other.txt')", "exists"),
    ("summarize 'other.txt'", "summarize"),
    ("(describe 'other.txt')", "describe"),
    ("status in (from 'other.txt')", "not allowed"),
    ("(select content from read_text('other.txt')) = ''", "subquery"),
    ("getenv('HOME') = status", "getenv"),
    ("error(status)", "error"),
    ("random() < 0.5", "rand"),
    ("sum(price) > 0", "sum"),
    ("columns('.*') is null", "columns"),
    ("other.status = 'a'", "other.status"),
    ("cast(status as json) is null", "JSON"),
    ("regexp_matches(status, '(?i)a')", "REGEXP_MATCHES"),
    ("true); copy (select 1) to 'other.txt'; --", "one SQL expression"),
    ("true; select 1", "one SQL expression"),
    ("round(" * 20 + "price" + ")" * 20, "too long"),
]


@pytest.mark.parametrize(("text", "expected"), DISALLOWED_EXPRESSIONS)
def test_to_sql_rejects_and_names_disallowed_construct(text, expected):
    with pytest.raises(InputError, match=expected):
        expressions.to_sql(text, ["status", "price"])


def test_to_sql_rejects_unknown_column():
    with pytest.raises(InputError, match="reads 'secret'"):
        expressions.to_sql("price * secret", ["price"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [("1 / 0", None), ("-7 % 3", -1), ("round(-2.5)", -3), ("least(null, 2)", 2)],
)
def test_portable_sql_has_expected_value(text, expected):
    assert duckdb.sql(f"select {expressions.to_sql(text, [])}").fetchall() == [(expected,)]
