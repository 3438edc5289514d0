"""`score` and `export` must reproduce the scores of the run that saved the model."""

import duckdb
import polars as pl
import pytest
import sqlglot
from polars.testing import assert_frame_equal

from breakeven.fitted.sql import DIALECTS
from tests import campaigns

SCORE_COLUMNS = ["id", "p_response", "expected_amount", "expected_profit"]
SCORE_COLUMNS += ["suppression_status", "suppression_reason"]
JOINED_TABLES = {"contact": "contacts", "region": "regions", "call": "calls"}
RUN_FIXTURES = ["money_run", "log_run", "treatment_run", "hostile_run", "study_run"]


def build_arguments(run, suffix):
    """Return the name of the file or table to score for `run`, and the options that it needs."""
    if not (run.directory / "log.csv").exists():
        has_list = (run.directory / "suppress.csv").exists()
        return "audience" + suffix, [f"--with=suppress=suppress{suffix}"] if has_list else []
    join_options = [f"--with={name}={table}{suffix}" for name, table in JOINED_TABLES.items()]
    return "log" + suffix, ["--as-of", "2024-06-01", *join_options]


def assert_scores_match(run, actual):
    columns = [*SCORE_COLUMNS, "arm"] if "arm" in actual else SCORE_COLUMNS
    expected = run.query_rescored()[columns]
    assert_frame_equal(actual[columns].sort("id"), expected, rel_tol=1e-9, abs_tol=1e-9)


@pytest.mark.parametrize("fixture_name", RUN_FIXTURES)
def test_score_reproduces_run_scores(request, fixture_name, tmp_path):
    run = request.getfixturevalue(fixture_name)
    file_name, options = build_arguments(run, ".csv")
    result = campaigns.run_command(
        run.directory,
        "score",
        "out/model.json",
        file_name,
        "--out",
        tmp_path / "s.parquet",
        *options,
    )
    assert result.status == 0, result.stderr
    assert_scores_match(run, pl.read_parquet(tmp_path / "s.parquet"))


@pytest.mark.parametrize("fixture_name", RUN_FIXTURES)
def test_export_reproduces_run_scores(request, fixture_name):
    run = request.getfixturevalue(fixture_name)
    table, options = build_arguments(run, "")
    result = campaigns.run_command(
        run.directory, "export", "out/model.json", "--table", table, *options
    )
    assert result.status == 0, result.stderr
    with duckdb.connect() as session:
        for path in run.directory.glob("*.csv"):
            session.execute(f"create table {path.stem} as from read_csv(?)", [str(path)])
        assert_scores_match(run, session.sql(result.stdout).pl())


@pytest.mark.parametrize("dialect", DIALECTS)
def test_export_of_log_features_parses_in_every_dialect(log_run, dialect):
    table, options = build_arguments(log_run, "")
    result = campaigns.run_command(
        log_run.directory,
        "export",
        "out/model.json",
        "--table",
        table,
        "--dialect",
        dialect,
        *options,
    )
    assert sqlglot.parse_one(result.stdout, dialect=dialect).named_selects == SCORE_COLUMNS


def test_score_writes_one_column_per_response(ranking_run, tmp_path):
    campaigns.run_command(
        ranking_run.directory,
        "score",
        "out/model.json",
        "audience.csv",
        "--out",
        tmp_path / "s.csv",
    )
    expected = ranking_run.query_table("from scores where response = 'churn' order by id")[
        "p_response"
    ]
    assert pl.read_csv(tmp_path / "s.csv")["p_response_churn"].to_list() == pytest.approx(
        expected.to_list()
    )


def test_score_reads_another_locale_in_many_batches(money_run, tmp_path, monkeypatch):
    monkeypatch.setattr("breakeven.scoring.batch.BATCH_ROWS", 500)
    monkeypatch.setattr("breakeven.files.text.BLOCK_BYTES", 70_000)
    audience = campaigns.build_money_tables()["audience"].with_columns(
        pl.col("channel").str.to_lowercase()
    )
    audience.write_csv(tmp_path / "a.csv", separator=";", decimal_comma=True)
    options = ["--out", "s.csv", "--no-suppression"]
    model_path = money_run.output_directory / "model.json"
    campaigns.run_command(tmp_path, "score", model_path, "a.csv", *options)
    actual = pl.read_csv(tmp_path / "s.csv", schema_overrides={"id": pl.String})
    assert actual["id"].to_list() == audience["donor_id"].to_list()
    actual = campaigns.drop_unknown_status(actual).sort("id")
    expected = money_run.query_table("from scores order by id")[actual.columns]
    assert_frame_equal(actual, expected, rel_tol=1e-9, abs_tol=1e-9)


def test_score_rejects_invalid_input_and_keeps_previous_output(money_run, tmp_path):
    (tmp_path / "s.csv").write_text("the last scores")
    model_path = money_run.output_directory / "model.json"
    audience = campaigns.build_money_tables()["audience"].cast(pl.String)

    def capture_error(model_path, table):
        table.write_csv(tmp_path / "a.csv")
        options = ["--out", "s.csv", "--no-suppression"]
        result = campaigns.run_command(tmp_path, "score", model_path, "a.csv", *options)
        assert (result.status, (tmp_path / "s.csv").read_text()) == (2, "the last scores")
        return result.stderr

    assert "no column 'last_gift'" in capture_error(model_path, audience.drop("last_gift"))
    invalid_row = audience.head(1).with_columns(last_gift=pl.lit("ten"))
    invalid_table = pl.concat([audience, audience, invalid_row])
    assert "row 6002: 'ten' is not a number" in capture_error(model_path, invalid_table)
    (tmp_path / "short.json").write_bytes(model_path.read_bytes()[:-40])
    assert "damaged" in capture_error("short.json", audience)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "s.csv", "short.json"]
