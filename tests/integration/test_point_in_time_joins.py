"""A campaign with two point-in-time joins, through `init`, `run`, `score` and `export`."""

from datetime import date

import numpy as np
import polars as pl
import pytest
import yaml
from polars.testing import assert_frame_equal

from tests import campaigns
from tests.engines.engines import DuckDBEngine
from tests.point_in_time import merge_latest_versions, simulate_versions

pytestmark = pytest.mark.long
AUDIENCE_DATE = date(2026, 11, 10)
SNAPSHOT_NAMES = {"key": "Donor ID", "valid_from": "dbt_valid_from", "valid_to": "dbt_valid_to"}


def build_monthly_table(simulation):
    """Return each donor's giving as of each month, and two columns that hold later giving."""
    gifts = simulation.gifts.select("Donor ID", day="Gift Date", amount="Amount")
    months = pl.date_range(gifts["day"].min(), AUDIENCE_DATE, "1mo", eager=True).alias("month")
    is_earlier = pl.col("day") < pl.col("month")
    is_next = pl.col("day").is_between("month", pl.col("month").dt.offset_by("4mo"))
    return (
        gifts.join(months.to_frame(), how="cross")
        .group_by("Donor ID", "month")
        .agg(
            lifetime_giving=pl.col("amount").filter(is_earlier).sum().round(2),
            backfilled=pl.col("amount").sum().round(2),
            lookahead=is_next.sum(),
        )
    )


@pytest.fixture(scope="module")
def tables():
    simulation = campaigns.get_simulated_programme()
    keys = simulation.donors["Donor ID"].cast(pl.String)
    versions = simulate_versions(np.random.default_rng(0), keys, date(2023, 1, 1), 1500)
    snapshot = versions.with_columns(
        dbt_scd_id=pl.format("v{}", pl.int_range(pl.len())),
        dbt_updated_at="valid_from",
        city=pl.format("Town {}", pl.col("valid_from").dt.year()),
    )
    return {
        "gifts": simulation.gifts,
        "appeals": simulation.appeals,
        "snapshot": snapshot.rename(SNAPSHOT_NAMES),
        "monthly": build_monthly_table(simulation),
    }


@pytest.fixture(scope="module")
def run(tmp_path_factory, tables):
    keys = {key: campaigns.PROGRAMME_KEYS[key] for key in ("transactions", "contacts", "cost")}
    joins = [
        {"name": "snapshot", "file": "snapshot.csv", "key": "Donor ID"},
        {"name": "monthly", "file": "monthly.csv", "key": "Donor ID", "valid_from": "month"},
    ]
    return campaigns.run_campaign(
        tmp_path_factory.mktemp("point_in_time"),
        tables,
        joins=joins,
        as_of={"audience": AUDIENCE_DATE},
        carry=["city"],
        models=["auto"],
        evaluation={"folds": 2},
        **keys,
    )


def test_run_features_equal_merge_asof(run, tables):
    actual = run.query_table("select id as key, as_of_date as as_of, score, tier from features")
    versions = tables["snapshot"].rename({new: old for old, new in SNAPSHOT_NAMES.items()})
    expected = merge_latest_versions(actual["key", "as_of"], versions)
    assert actual["as_of"].n_unique() > 3
    assert_frame_equal(actual["score", "tier"], expected)


def test_run_drops_leaking_and_metadata_columns_only(run):
    used = run.query_table(
        "select column_name from column_profile where is_used and source in ('snapshot', 'monthly')"
    )
    assert set(used["column_name"]) - {"snapshot_matched", "monthly_matched"} == {
        "score",
        "tier",
        "lifetime_giving",
    }


def test_list_carries_latest_row(run, tables):
    latest = tables["snapshot"].sort("dbt_valid_from")
    city_by_id = dict(latest["Donor ID", "city"].rows())
    listed = run.query_table("select id, city from contact_list")
    assert listed.height
    assert listed["city"].to_list() == [city_by_id.get(person_id) for person_id in listed["id"]]


def score_files(run, suffix=""):
    files = {"contacts": "appeals.csv"} | {
        source: f"{source}{suffix}.csv" for source in ("snapshot", "monthly")
    }
    options = [f"--with={source}={file}" for source, file in files.items()]
    options += ["--as-of", AUDIENCE_DATE, "--out", "scored.parquet"]
    return campaigns.run_command(run.directory, "score", "out/model.json", "gifts.csv", *options)


def test_score_and_export_match_run(run, tables):
    result = score_files(run)
    assert result.status == 0, result.stderr
    engine = DuckDBEngine()
    for name, table in tables.items():
        engine.load_table(name, table)
    options = ["--table", "gifts", "--as-of", AUDIENCE_DATE, "--with=contacts=appeals"]
    options += ["--with=snapshot=snapshot", "--with=monthly=monthly"]
    query = campaigns.run_command(run.directory, "export", "out/model.json", *options).stdout
    assert "__latest_date" in query
    expected = run.query_rescored()
    for actual in (pl.read_parquet(run.directory / "scored.parquet"), engine.run_query(query)):
        assert_frame_equal(actual.sort("id"), expected[actual.columns], rel_tol=0, abs_tol=1e-9)


def test_score_rejects_conflicting_rows(run, tables):
    # `score` reads only the columns that the model uses, so both tables get a conflict.
    for source, column in (("snapshot", "score"), ("monthly", "lifetime_giving")):
        conflicts = tables[source].head(20).with_columns(pl.col(column) + 1)
        pl.concat([tables[source], conflicts]).write_csv(run.directory / f"{source}_conflict.csv")
    result = score_files(run, "_conflict")
    assert result.status == 2
    assert "has two rows that are valid from" in result.stderr


@pytest.mark.parametrize("key", ["Donor ID", "supporter_id"])
def test_init_joins_dbt_snapshot_by_its_validity_columns(tmp_path, tables, key):
    tables["gifts"].write_csv(tmp_path / "gifts.csv")
    snapshot = tables["snapshot"].rename({"Donor ID": key})
    snapshot.write_csv(tmp_path / "snapshot.csv")
    result = campaigns.run_command(tmp_path, "init", "gifts.csv", "snapshot.csv", "--cost", "1")
    keys = yaml.safe_load(result.stdout)
    [join] = keys["joins"]
    assert keys["transactions"]["file"] == "gifts.csv"
    assert (join["key"], join["valid_from"], join["valid_to"]) == (
        key,
        "dbt_valid_from",
        "dbt_valid_to",
    )
