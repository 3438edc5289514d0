"""`score` and `export` must suppress the people whom the run that saved the model did."""

import json
import re

import duckdb
import polars as pl
import pytest
import sqlglot

from breakeven.fitted.sql import DIALECTS
from tests import campaigns
from tests.suppression_campaigns import (
    AS_OF,
    TABLE_NAMES,
    assert_equals_run,
    build_log_tables,
    export_log_model,
)


def score_log(run, directory, tables=None, as_of=AS_OF):
    for name, table in (build_log_tables() | (tables or {})).items():
        table.write_csv(directory / f"{name}.csv")
    options = [f"--with={source}={name}.csv" for source, name in TABLE_NAMES.items()]
    options += ["--as-of", as_of, "--out", "s.parquet"]
    model_path = run.output_directory / "model.json"
    result = campaigns.run_command(directory, "score", model_path, "gifts.csv", *options)
    assert result.status == 0, result.stderr
    return pl.read_parquet(directory / "s.parquet")


def run_query(query, tables):
    with duckdb.connect() as session:
        for name, table in tables.items():
            session.register(name, table)
        return session.sql(query).pl()


def map_reasons(scores):
    return {int(person): reason for person, reason in scores["id", "suppression_reason"].rows()}


def test_score_and_export_equal_run(suppression_run, tmp_path):
    scores = score_log(suppression_run, tmp_path)
    assert_equals_run(suppression_run, scores)
    query = export_log_model(suppression_run).stdout
    assert_equals_run(suppression_run, run_query(query, build_log_tables()))
    reasons = map_reasons(scores)
    expected = {
        10: "Status = Décédé",
        11: "duplicate of a suppressed record",
        12: "duplicate of a suppressed record",
        13: "duplicate of a suppressed record",
        22: "merged with a suppressed record",
        24: None,
        51: "stop.csv",
        52: "stop.csv",
        60: "it's {{ 1 + 1 }}",
        97: "Street is blank",
        300: "Born: under 18",
        400: "income < 20",
        500: None,
        510: "Choice = Stop",
        511: "Choice = Stop",
        600: "regular giver",
        699: "no row in donors.csv",
    }
    assert {person: reasons[person] for person in expected} == expected
    assert "frequent" in reasons.values()
    assert reasons.keys().isdisjoint({110, *range(200, 212)})


def test_later_data_and_date_change_status(suppression_run, tmp_path):
    status = pl.col("customer").replace_strict({"00024": "Gone away"}, default=pl.col("Status"))
    tables = {
        "donors": build_log_tables()["donors"].with_columns(Status=status),
        "stop": pl.DataFrame({"00500": ["00501"]}),
    }
    scores = score_log(suppression_run, tmp_path, tables, "2024-09-16")
    unseen = scores.row(by_predicate=pl.col("id") == "00024", named=True)
    assert (unseen["suppression_status"], unseen["expected_profit"]) == ("unknown", -1)
    reasons = map_reasons(scores)
    assert reasons[24] == "Status has a value that the run never saw"
    assert [reasons[person] for person in (12, 300, 500)] == [None, None, "stop.csv"]


def test_export_at_current_date_equals_export_at_literal_date(suppression_run):
    [(today,)] = duckdb.sql("select current_date").fetchall()
    actual, expected = (
        run_query(export_log_model(suppression_run, "--as-of", day).stdout, build_log_tables())
        for day in ("current_date", today)
    )
    assert actual.sort("id").equals(expected.sort("id"))
    assert map_reasons(actual)[300] is None


@pytest.mark.parametrize("dialect", DIALECTS)
def test_export_at_current_date_has_no_date_of_run(suppression_run, dialect):
    result = export_log_model(suppression_run, "--as-of", "current_date", "--dialect", dialect)
    assert sqlglot.parse_one(result.stdout, dialect=dialect).find(sqlglot.exp.CurrentDate)
    assert "2024-" not in result.stdout


def test_missing_list_is_named_and_leaves_nobody_contactable(suppression_run):
    arguments = ["export", "out/model.json", "--table", "gifts", "--as-of", AS_OF]
    arguments += [f"--with={name}={name}s" for name in ("donor", "region", "choice")]
    result = campaigns.run_command(suppression_run.directory, *arguments)
    statuses = run_query(result.stdout, build_log_tables())["suppression_status"]
    assert set(statuses) == {"suppressed", "unchecked"}
    assert "the ids of 'stop.csv'" in result.stderr
    assert "--with suppress_2=" in result.stderr
    query = campaigns.run_command(suppression_run.directory, *arguments, "--no-suppression").stdout
    scores = run_query(query, build_log_tables())
    assert (scores.height, set(scores["suppression_status"])) == (700, {"unknown"})


@pytest.mark.long
def test_model_of_history_holds_no_id_and_asks_for_what_it_lacks(tmp_path):
    history = campaigns.build_small_tables()["history"]
    ids, index = history["donor_id"], pl.int_range(pl.len())
    history = history.with_columns(email="p" + pl.col("donor_id") + "@example.org")

    def mark(*indices):
        return pl.when(index.is_in(indices)).then(pl.lit("Y")).otherwise(pl.lit("N"))

    tables = {
        "history": history.with_columns(Deceased=mark(1, 2), Barred=mark(3)),
        "audience": history.drop("gift").with_columns(
            Deceased=mark(1), Barred=mark(3, 4), Survivor=pl.when(index == 7).then(pl.lit(ids[8]))
        ),
        "by_id": ids[[5]].to_frame(),
        "by_email": ids[[6]].to_frame(),
    }
    run = campaigns.run_campaign(
        tmp_path,
        tables,
        **campaigns.SMALL_KEYS,
        consent={name: {"Y": "suppress", "N": "allow"} for name in ("Deceased", "Barred")},
        merged_into="Survivor",
        suppress=[
            {"name": "trustee", "where": f"donor_id = '{ids[5]}'"},
            {"name": "staff", "where": f"email in ('P{ids[6]}@example.org')"},
        ],
    )
    text = (run.output_directory / "model.json").read_text()
    assert not re.search("|".join(ids), text)
    rules = json.loads(text)["about"]["suppression"]["rules"]
    assert [rule["reason"] for rule in rules if rule["source"] != "history"] == ["Deceased = Y"]

    arguments = ["score", "out/model.json", "audience.csv", "--out", "s.parquet"]
    result = campaigns.run_command(tmp_path, *arguments)
    assert result.status == 2
    assert "--with history_file=FILE" in result.stderr
    names = {"history_file": "history", "suppress": "by_id", "suppress_2": "by_email"}
    options = [f"--with={source}={name}" for source, name in names.items()]
    result = campaigns.run_command(tmp_path, *arguments, f"{options[0]}.csv")
    assert "--with suppress_2=" in result.stderr
    unchecked = pl.read_parquet(tmp_path / "s.parquet").filter(suppression_status="unchecked")
    assert unchecked.height == history.height - 5
    assert (unchecked["p_response"] > 0).all()
    result = campaigns.run_command(tmp_path, *arguments, *(f"{text}.csv" for text in options))
    assert result.status == 0, result.stderr
    scores = pl.read_parquet(tmp_path / "s.parquet")
    assert_equals_run(run, scores)
    assert scores["suppression_reason"].is_not_null().arg_true().to_list() == [*range(1, 8)]
    result = campaigns.run_command(tmp_path, "export", arguments[1], "--table=audience", *options)
    assert_equals_run(run, run_query(result.stdout, tables))
