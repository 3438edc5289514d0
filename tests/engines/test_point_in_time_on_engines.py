"""The features of a point-in-time join in exported SQL, on each engine."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from tests.point_in_time import (
    DAY_COUNT,
    START_DATE,
    build_recipe,
    merge_latest_versions,
    simulate_contacts,
    simulate_versions,
)
from tests.recipes import compute_exported_features, render_features_query

pytestmark = pytest.mark.long
KEYS = [f"k{index}" for index in range(40)]
TABLES = {"history": "contacts", "versions": "versions"}


def compute_scores(engine, contacts, versions, has_valid_to=True):
    engine.load_table("contacts", contacts)
    engine.load_table("versions", versions)
    return compute_exported_features(engine, build_recipe(has_valid_to), TABLES)["score"].to_list()


@pytest.mark.parametrize("has_valid_to", [True, False])
def test_exported_features_equal_merge_asof(engine, has_valid_to):
    rng = np.random.default_rng(0)
    contacts, versions = simulate_contacts(rng, KEYS), simulate_versions(rng, KEYS)
    expected = merge_latest_versions(contacts, versions, has_valid_to)["score"]
    assert 50 < expected.null_count() < 250
    with_duplicates = pl.concat([versions, versions.head(10)])
    assert compute_scores(engine, contacts, with_duplicates, has_valid_to) == expected.to_list()


def test_version_replaced_on_its_first_day_is_never_joined(engine):
    contacts = pl.DataFrame({"id": ["c"], "key": ["k"], "as_of": [START_DATE + timedelta(1)]})
    versions = pl.DataFrame(
        {"key": "k", "valid_from": START_DATE, "valid_to": [START_DATE, None], "score": [9.0, 1.0]}
    )
    assert compute_scores(engine, contacts, versions) == [1]


@pytest.mark.parametrize("seed", range(3))
def test_changes_on_or_after_contact_date_change_no_feature(engine, seed):
    rng = np.random.default_rng(seed)
    cutoff_date = START_DATE + timedelta(int(rng.integers(5, DAY_COUNT - 5)))
    contacts = simulate_contacts(rng, KEYS).with_columns(pl.min_horizontal("as_of", cutoff_date))
    versions = simulate_versions(rng, KEYS)
    # The later rows are replaced, and so is each expiry that had not yet happened.
    is_expired = pl.col("valid_to") < cutoff_date
    new_expiry = pl.when(pl.int_range(pl.len()) % 2 == 0).then(cutoff_date)
    earlier_versions = versions.filter(pl.col("valid_from") < cutoff_date).with_columns(
        valid_to=pl.when(is_expired).then("valid_to").otherwise(new_expiry)
    )
    changed = pl.concat([earlier_versions, simulate_versions(rng, KEYS, cutoff_date, 5)])
    expected = compute_scores(engine, contacts, versions)
    assert any(expected)
    assert compute_scores(engine, contacts, changed) == expected


@pytest.mark.parametrize("dialect", ["bigquery", "snowflake"])
def test_export_renders_window_in_dialect(dialect):
    assert "UNBOUNDED PRECEDING" in render_features_query(dialect, build_recipe(), TABLES).upper()
