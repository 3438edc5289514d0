import duckdb
import numpy as np

from breakeven.fitted import Apply, Lookup, Model, Product
from breakeven.fitted.sql import select
from tests.unit.fitted.graphs import (
    make_number_column,
    make_random_trees,
    make_sum,
    make_text_column,
)

X = make_number_column("x")


def test_sql_length_is_linear_in_model_size():
    def measure_sql_length(depth):
        value = X
        for _ in range(depth):
            value = Apply((Product((value, value)),), "logistic")
        return len(select(Model({"y": value}), "people"))

    assert measure_sql_length(40) < 2.2 * measure_sql_length(20)


def count_duckdb_joins(expression):
    with duckdb.connect() as connection:
        connection.sql("create table people as select range::text as code from range(5000)")
        sql = select(Model({"y": expression}), "people")
        return connection.sql(f"explain (format json) {sql}").fetchall()[0][1].count("HASH_JOIN")


def test_large_lookups_share_one_hash_join():
    categories = tuple(map(str, range(1000)))
    terms = [
        (1, Lookup((make_text_column("code"),), categories, np.arange(1000.0), default, default))
        for default in (0, 1)
    ]
    assert count_duckdb_joins(make_sum(*terms)) == 1


def test_categorical_splits_need_no_duckdb_joins():
    assert (
        count_duckdb_joins(
            make_random_trees((make_text_column("code"),), tree_count=20, max_depth=2, seed=0)
        )
        == 0
    )
