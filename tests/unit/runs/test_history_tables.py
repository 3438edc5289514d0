"""Successive builds by plain dbt, on a database with stand-ins for the upstream models."""

import json

import duckdb
import polars as pl
import pytest

from breakeven.config import load_campaign
from breakeven.pipeline.staging import stage_runs
from breakeven.runs.history import DECISIONS_SCHEMA
from breakeven.runs.history_tables import build_runs, update_score_history
from tests.recorded_runs import build_decision, write_record

MODEL = {"about": {"model": "cart"}, "version": "1", "outputs": {}, "levels": [], "expressions": []}


@pytest.fixture
def session():
    with duckdb.connect() as session:
        yield session


def build_history(session, directory, rows):
    """Build both marts for the decisions `rows`, and return each id and score by run."""

    def store_table(name, table):
        session.register("given", table).execute(f"create or replace table {name} as from given")
        return session.table(name)

    path = directory / "campaign.yml"
    source = json.dumps({"path": str(path), "text": path.read_text(), "output": "out"})
    source = store_table("source", pl.DataFrame({"source_yaml": [source]}))
    recorded = store_table("stg_runs", stage_runs(session, source))
    decisions = store_table("decisions", pl.DataFrame(rows, DECISIONS_SCHEMA))
    files = session.sql("select [] as digests")
    model = store_table("model", pl.DataFrame({"model_json": [json.dumps(MODEL)]}))
    campaign = load_campaign(path)
    runs = build_runs(session, "runs", campaign, False, recorded, files, model, decisions)
    spine = session.sql("select id from decisions where status <> 'unscored'")
    merges = session.sql("select '' as id, '' as survivor_id")
    update_score_history(
        session, "history", recorded, store_table("runs", runs), decisions, spine, merges
    )
    query = "select list((id, p_response) order by id) from history group by run order by run"
    return [people for (people,) in session.sql(query).fetchall()]


def test_builds_accumulate_and_bring_back_no_erased_or_absent_id(session, tmp_path):
    write_record(tmp_path, 1, list(map(build_decision, "abc")))
    build_history(session, tmp_path, list(map(build_decision, "abd")))
    session.execute("delete from history where id = 'd'")
    objector = build_decision("b", "unscored", "No Profiling", rank=None, p_response=None)
    assert build_history(session, tmp_path, [build_decision("a", p_response=0.5), objector]) == [
        [("a", 0.25), ("b", None), (None, 0.25)],
        [("a", 0.25), ("b", None)],
        [("a", 0.5), ("b", None)],
    ]
    flags = session.sql("select is_recorded, is_current from runs order by run").fetchall()
    assert flags == [(True, False), (False, False), (False, True)]
