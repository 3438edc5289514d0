import jinja2
import pytest
import sqlglot

from breakeven.errors import InputError
from breakeven.fitted.sql import dbt_model
from breakeven.scoring.export_arguments import ExportArgumentParser


def render_model(table, as_of="2026-01-02", value="2026-03-04"):
    """Return the SQL of a dbt model that reads `table` at `as_of`, where any var is `value`."""
    parser = ExportArgumentParser("duckdb", as_dbt=True)
    tree = sqlglot.select(parser.parse_date(as_of)).from_(parser.parse_table(table))
    text = jinja2.Template(dbt_model(tree, "duckdb", jinja=parser.jinja)).render(
        config=lambda **_: "",
        ref=lambda *names: f"ref:{'/'.join(names)}",
        source=lambda *names: f"source:{'/'.join(names)}",
        var=lambda _: value,
    )
    return " ".join(text.split())


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("gifts", "ref:gifts"),
        ("crm.gifts", "crm.gifts"),
        ("ref('gifts')", "ref:gifts"),
        ('{{ ref("crm", "gifts") }}', "ref:crm/gifts"),
        ("source('crm','gifts')", "source:crm/gifts"),
        ("source('{{ 6 * 7 }}', 'a\") }}😀')", 'source:{{ 6 * 7 }}/a") }}😀'),
    ],
)
def test_table_becomes_call_with_literal_arguments(table, expected):
    assert render_model(table).endswith(f"FROM {expected}")


@pytest.mark.parametrize(
    "table",
    [
        *("ref('')", "ref()", "ref(gifts)", "ref('a', v=2)", "ref('a'", "ref('a') ~ 'b'"),
        *("source('crm')", "sorce('crm', 'gifts')", "REF('a')", "var('a')", "{{ this }}", '""'),
    ],
)
def test_malformed_table_is_rejected(table):
    with pytest.raises(InputError, match="table"):
        render_model(table)


@pytest.mark.parametrize(
    ("as_of", "value", "expected"),
    [
        ("2026-01-02", "", "CAST('2026-01-02' AS DATE)"),
        ("CURRENT_DATE", "", "CURRENT_DATE"),
        ("var('day')", "2026-03-04", "CAST('2026-03-04' AS DATE)"),
        ("var('day')", "it's\\", "CAST('its' AS DATE)"),
    ],
)
def test_date_is_literal_current_or_var(as_of, value, expected):
    assert render_model("t", as_of, value) == f"SELECT {expected} FROM ref:t"


@pytest.mark.parametrize("as_of", ["today", "2026-02-30", "var()", "var(day)", "ref('day')", ""])
def test_malformed_date_is_rejected(as_of):
    with pytest.raises(InputError, match="is no date"):
        render_model("t", as_of)


def test_calls_need_dbt():
    parser = ExportArgumentParser("duckdb", as_dbt=False)
    with pytest.raises(InputError, match="Add --dbt"):
        parser.parse_table("source('crm', 'gifts')")
    with pytest.raises(InputError, match="Add --dbt"):
        parser.parse_date("var('day')")
