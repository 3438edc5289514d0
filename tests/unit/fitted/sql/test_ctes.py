import re

import duckdb
import pytest
import sqlglot

from breakeven.errors import InputError
from breakeven.fitted import Model
from breakeven.fitted.sql import dbt_model, query, select, syntax
from tests.unit.fitted.graphs import make_number_column, make_sum

X = make_number_column("x")
IDENTITY_MODEL = Model({"y": X})


@pytest.mark.parametrize("table", ["x", "crm.x", sqlglot.parse_one("select x from x")])
def test_table_alias_cannot_collide_with_column_name(table):
    sql = dbt_model(query(IDENTITY_MODEL, table, "bigquery"), "bigquery", refs=["x"])
    (alias,) = re.findall(r"FROM (?:crm\.x|{{ ref.* }}) AS (\w+)", sql)
    with pytest.raises(InputError, match="reserves the prefix"):
        syntax.check_names([alias], "bigquery")


def test_table_referenced_by_name_is_not_aliased():
    sql = select(IDENTITY_MODEL, "people", columns={"x": sqlglot.parse_one("people.a")})
    with duckdb.connect() as connection:
        connection.sql("create table people as select 3 as a")
        assert connection.sql(sql).fetchall() == [(3,)]


def test_select_rejects_model_over_postgres_column_limit(monkeypatch):
    monkeypatch.setattr("breakeven.fitted.sql.ctes.MAX_POSTGRES_COLUMNS", 100)
    model = Model({"y": make_sum(*((1, make_number_column(f"x{index}")) for index in range(101)))})
    with pytest.raises(InputError, match="101 columns at once, and the limit for Postgres is 100"):
        select(model, "people", "postgres")
