import duckdb

from breakeven.common.relations import fetch_single_row


def test_single_row_has_attribute_per_column():
    assert vars(fetch_single_row(duckdb.sql("select 2 as cost, 'x' as name"))) == {
        "cost": 2,
        "name": "x",
    }
