"""The features and scores that exported SQL computes from raw tables, on each engine."""

from datetime import date

import duckdb
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from breakeven.features.candidates import build_column_feature
from breakeven.features.recipe import FeatureSpec, Recipe
from tests import campaigns, suppression_campaigns
from tests.recipes import compute_exported_features

pytestmark = pytest.mark.long
TABLES = {"transactions": "log", "contact": "contacts", "region": "regions", "call": "calls"}


def test_exported_log_and_join_features_match_run(engine, log_run):
    for name, table in campaigns.build_log_tables().items():
        engine.load_table(name, table.cast({pl.UInt32: pl.Int64}))
    features = log_run.query_table(
        "select used_name as name, source, expression, otherwise from int_feature_profile "
        "where used_as = 'value' and kind <> 'text'"
    )
    recipe = Recipe.from_macro_context(log_run.query_row("from stg_recipe")["recipe"])
    recipe = recipe.replace(features=[FeatureSpec(**row) for row in features.to_dicts()])
    actual = compute_exported_features(engine, recipe, TABLES, date(2024, 6, 1))
    expected = log_run.query_table("from features where role = 'audience' order by id")
    assert features.height > 30
    assert_frame_equal(actual, expected[actual.columns], rel_tol=0, abs_tol=1e-9)


def test_export_with_special_character_names_matches_run_scores(engine, hostile_run):
    with duckdb.connect() as session:
        audience = session.read_csv(str(hostile_run.directory / "audience.csv")).pl()
    engine.load_table("audience", audience)
    options = ["--table", "audience", "--dialect", engine.dialect]
    actual = engine.run_query(
        campaigns.run_command(hostile_run.directory, "export", "out/model.json", *options).stdout
    )
    expected = hostile_run.query_rescored()[actual.columns]
    assert_frame_equal(actual.sort("id"), expected, rel_tol=0, abs_tol=1e-9)


def test_export_with_contact_history_matches_run_scores(engine, programme_run):
    for name, table in campaigns.build_programme_tables().items():
        engine.load_table(name, table)
    options = ["--table", "gifts", "--as-of", "2026-11-10", "--dialect", engine.dialect]
    options += ["--with=contacts=appeals", "--with=donor=donors"]
    query = campaigns.run_command(
        programme_run.directory, "export", "out/model.json", *options
    ).stdout
    actual = engine.run_query(query).sort("id")
    expected = programme_run.query_rescored()[actual.columns]
    assert_frame_equal(actual, expected, rel_tol=0, abs_tol=1e-9)


def test_export_suppresses_the_same_people_as_run(engine, suppression_run):
    if engine.dialect == "spark":
        pytest.skip("Spark copies a CTE for each use, and plans a log with merges for many minutes")
    for name, table in suppression_campaigns.build_log_tables().items():
        engine.load_table(name, table)
    query = suppression_campaigns.export_log_model(suppression_run, "--dialect", engine.dialect)
    suppression_campaigns.assert_equals_run(suppression_run, engine.run_query(query.stdout))


def test_export_reads_unlisted_words_and_mistyped_dates_as_missing(engine):
    days = ["2024-02-29", "2024-03-31", "2023-02-29", "2024-04-31", "1850-03-14", "ask Jean"]
    numbers = ["-1.5", "1e-3", "about 12", "65+", ">9", "ask Jean"]
    engine.load_table("typos", pl.DataFrame({"id": list("abcdef"), "day": days, "size": numbers}))
    fields = {"source": "history", "has_unlisted_words": True}
    recipe = Recipe(
        columns=[
            {"source": "history", "name": "id", "kind": "text", "roles": ["id"]},
            fields | {"name": "day", "kind": "date", "valid_years": [1901, 2098]},
            fields | {"name": "size", "kind": "number"},
        ],
        features=[
            build_column_feature("age", "history", "days", "day"),
            build_column_feature("magnitude", "history", "value", "size"),
        ],
    )
    actual = compute_exported_features(engine, recipe, {"history": "typos"}, date(2024, 4, 1))
    assert actual["age"].to_list() == [32, 1, None, None, None, None]
    assert actual["magnitude"].to_list() == [-1.5, 0.001, None, None, None, None]
