"""Drift on simulated logs. For speed, most tests execute its two dbt models without dbt."""

import json
from datetime import timedelta

import duckdb
import jinja2
import polars as pl
import pytest

from breakeven.common.macros import load_macros
from breakeven.common.paths import DBT_PROJECT_DIRECTORY
from tests.campaigns import (
    PROGRAMME_AUDIENCE_DATE,
    PROGRAMME_KEYS,
    build_programme_tables,
    copy_run,
    get_simulated_programme,
    run_campaign,
)

AGE_DAYS = (pl.lit(PROGRAMME_AUDIENCE_DATE) - pl.col("Gift Date")).dt.total_days()
RECENT_AMOUNT_IN_CENTS = pl.col("Amount") * pl.when(AGE_DAYS <= 150).then(100).otherwise(1)


def compute_log_drift(result, directory, gifts):
    """Return `column_drift` of the log's features, with `gifts` as the log of `result`."""
    result = copy_run(result, directory)
    with duckdb.connect(result.output_directory / "warehouse.duckdb") as warehouse:
        warehouse.register("gifts", gifts)
        warehouse.execute(f"""
            create temp table int_transactions as
            select
                "Donor ID" as id, "Gift Date" as order_date, "Amount" as amount,
                null::varchar as order_id, 'used' as status, true as is_response
            from gifts;
            create temp table int_orders as
            {load_macros().aggregate_order_lines("int_transactions")};
            update stg_settings set log_end = (select max(order_date) from int_orders)
        """)

        def get_rows(relation, where="true"):
            return warehouse.sql(f"from {relation} where {where}").pl().to_dicts()

        recipe = json.loads(get_rows("stg_recipe")[0]["recipe"]) | {"joins": [], "made_joins": []}
        macros = (DBT_PROJECT_DIRECTORY / "macros" / "screening.sql").read_text()
        for name in ("int_yearly_feature_values", "column_drift"):
            model = next(DBT_PROJECT_DIRECTORY.glob(f"models/**/{name}.sql")).read_text()
            query = jinja2.Template(macros + model, extensions=["jinja2.ext.do"]).render(
                vars(load_macros()),
                ref=str,
                get_rows=get_rows,
                get_recipe=lambda: recipe,
                get_settings=dict,
                is_scorable=lambda _: "true",
            )
            warehouse.execute(f"create temp table {name} as {query}")
        return warehouse.sql("""
            select column_drift.*
            from column_drift join int_feature_profile using (feature_name)
            where source = 'transactions'
        """).pl()


def list_drifted_features(drift):
    return drift.filter("has_drifted")["feature_name"].to_list()


@pytest.mark.parametrize("name", ["programme_run", "log_run"])
def test_stable_file_has_a_row_for_each_feature_and_no_drift(request, name):
    result = request.getfixturevalue(name)
    drift = result.query_table("from column_drift")
    used = result.query_table("from int_feature_profile where used_as = 'value'")
    assert sorted(drift["feature_name"]) == sorted(used["feature_name"])
    assert list_drifted_features(drift) == []
    log_drift = drift.filter(pl.col("feature_name").str.starts_with("log_"))
    assert set(log_drift["compared_with"]) == {"a year earlier"}
    assert (drift["drift"].is_null() == drift["compared_with"].str.starts_with("nothing")).all()


@pytest.mark.parametrize(
    ("min_age_days", "max_age_days", "shift_days"),
    [(28, 9999, 0), (0, 600, 0), (0, 9999, 7)],
    ids=["exported in advance", "20 months", "this year's appeals a week earlier"],
)
def test_stable_log_has_no_drift(programme_run, tmp_path, min_age_days, max_age_days, shift_days):
    gifts = get_simulated_programme().gifts.filter(AGE_DAYS.is_between(min_age_days, max_age_days))
    shift = pl.when(AGE_DAYS <= 365).then(timedelta(shift_days)).otherwise(timedelta(0))
    drift = compute_log_drift(
        programme_run, tmp_path, gifts.with_columns(pl.col("Gift Date") - shift)
    )
    assert set(drift["compared_with"]) == {"a year earlier"}
    assert list_drifted_features(drift) == []


@pytest.mark.parametrize("kept_days", [0, 3], ids=["log ends early", "gap before the end"])
def test_lost_recent_gifts_are_drift(programme_run, tmp_path, kept_days):
    gifts = get_simulated_programme().gifts.filter(~AGE_DAYS.is_between(kept_days, 75))
    drift = compute_log_drift(programme_run, tmp_path, gifts)
    assert "log_recency_days" in list_drifted_features(drift)


def test_short_log_is_not_compared(programme_run, tmp_path):
    gifts = get_simulated_programme().gifts
    gifts = pl.concat([gifts.sort("Gift Date").head(1), gifts.filter(AGE_DAYS <= 400)])
    drift = compute_log_drift(programme_run, tmp_path, gifts)
    assert drift.drop("feature_name").unique().rows() == [
        (None, False, "nothing: the log is too short")
    ]


@pytest.mark.long
def test_changed_units_are_reported(tmp_path):
    tables = build_programme_tables()
    tables["gifts"] = tables["gifts"].with_columns(RECENT_AMOUNT_IN_CENTS)
    result = run_campaign(tmp_path, tables, **PROGRAMME_KEYS | {"models": ["cart"]})
    assert "log_last_amount" in list_drifted_features(result.query_table("from column_drift"))
    assert "differ markedly from those of a year earlier" in result.stdout
    assert "Compared with" in (result.output_directory / "report.html").read_text()
