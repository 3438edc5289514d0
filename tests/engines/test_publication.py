"""The key `publish`, on a real PostgreSQL server and on a SQLite file."""

import os
import signal
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime

import polars as pl
import psycopg
import pytest

from breakeven.errors import InputError
from breakeven.pipeline.publication import check_destination, transaction
from tests.campaigns import (
    SMALL_KEYS,
    build_small_tables,
    run_campaign,
    run_command,
    write_campaign,
)
from tests.publication import FORECAST, SCORES, load_publishing_campaign, publish_scores
from tests.stored_text import find_files_with_text

POSTGRES_MARKS = [pytest.mark.engines, pytest.mark.xdist_group("postgres")]
WAIT_TIMEOUT_SECONDS = 300
_COUNT_WAITING_SQL = "select count(*) from pg_locks where not granted"


def mark_postgres(test):
    for mark in POSTGRES_MARKS:
        test = mark(test)
    return test


@dataclass
class Database:
    """A destination. `connect` returns an autocommit connection that finds its tables."""

    location: str
    schema: str
    connect: Callable

    @property
    def destination(self):
        return f"{self.location}#{self.schema}"

    def execute(self, statement):
        with closing(self.connect()) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def read_tables(self):
        return [self.execute(f"select * from {name}") for name in ("crm_scores", "forecast")]


@pytest.fixture
def postgres_database(postgres, monkeypatch, tmp_path):
    info = postgres.connection.info
    monkeypatch.setenv("PGPASSWORD", info.password)
    monkeypatch.setenv("PGPASSFILE", str(tmp_path / "pgpass"))
    url = f"postgresql://{info.user}@{info.host}:{info.port}/{info.dbname}"
    postgres.connection.execute('drop schema if exists "Sales%" cascade; create schema "Sales%"')
    options = '-c search_path="Sales%"'
    return Database(url, "sales%", lambda: psycopg.connect(url, autocommit=True, options=options))


@pytest.fixture
def sqlite_file(tmp_path):
    path = tmp_path / "crm.sqlite"
    return Database(str(path), "main", lambda: sqlite3.connect(path, isolation_level=None))


@pytest.fixture(params=["sqlite_file", pytest.param("postgres_database", marks=POSTGRES_MARKS)])
def database(request):
    return request.getfixturevalue(request.param)


def wait_until(is_true):
    deadline = time.monotonic() + WAIT_TIMEOUT_SECONDS
    while not is_true():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_publish_writes_exact_values_with_run_name_and_time(database, tmp_path, monkeypatch):
    monkeypatch.setattr(transaction, "BATCH_ROW_COUNT", 3)
    start_time = datetime.now(UTC).replace(microsecond=0)
    publish_scores(tmp_path, database.destination)
    scores, [forecast] = database.read_tables()
    assert [row[:4] for row in scores] == SCORES.drop("date").rows()
    assert {(str(row[4]), *row[5:]) for row in scores} == {("2026-11-10", *forecast[2:])}
    assert forecast[:3] == (12.5, True, "0001")
    assert start_time <= datetime.fromisoformat(str(forecast[3])) <= datetime.now(UTC)


def test_view_survives_added_removed_and_renamed_columns(database, tmp_path):
    publish_scores(tmp_path, database.destination)
    database.execute('create view mine as select "Donor ID", rank, status from crm_scores')
    scores = pl.DataFrame({"Number": [42], "rank": [1], "p_lapse": [0.5]})
    publish_scores(tmp_path, database.destination, scores, "0002")
    assert database.execute("select * from mine") == [("42", 1, None)]
    assert database.execute('select "Number", p_lapse from crm_scores') == [("42", 0.5)]


@pytest.mark.parametrize(
    ("name", "expected_name"),
    [('a"; %s ?', 'a"; %s ?'), ("\u00e9" * 40, "\u00e9" * 31), ("run_name", "run_name_1")],
)
def test_id_column_has_valid_name(database, tmp_path, name, expected_name):
    for _ in range(2):
        publish_scores(tmp_path, database.destination, SCORES.rename({"Donor ID": name}))
    with closing(database.connect()) as connection:
        names = [column[0] for column in connection.execute("select * from crm_scores").description]
    assert names == [expected_name, *SCORES.columns[1:], "run_name", "published_at"]


@pytest.mark.parametrize("kind", ["table", "view"])
def test_users_relation_is_never_replaced(database, tmp_path, kind):
    database.execute(f"create {kind} Forecast as select 1 as mine")
    with pytest.raises(InputError, match="forecast that Breakeven did not create"):
        check_destination(load_publishing_campaign(tmp_path, database.destination))
    with pytest.raises(InputError, match=r"Run 0001 wrote its files.* changed neither"):
        publish_scores(tmp_path, database.destination)
    assert database.execute("select * from forecast") == [(1,)]
    database.execute("create table crm_scores (mine text)")  # Neither attempt left this table.


def test_check_rejects_only_inputs_that_would_be_overwritten(database, tmp_path):
    def check_with_input(table):
        keys = {"history": f"{database.location}#{table}"}
        check_destination(load_publishing_campaign(tmp_path, database.destination, **keys))

    publish_scores(tmp_path, database.destination)
    expected_tables = database.read_tables()
    prefix = "" if database.schema == "main" else f"{database.schema}."
    check_with_input(f"{prefix}gifts")
    with pytest.raises(InputError, match="would overwrite the input"):
        check_with_input(f"{prefix}CRM_scores")
    assert database.read_tables() == expected_tables


def test_run_without_list_keeps_last_scores(database, tmp_path):
    publish_scores(tmp_path, database.destination)
    expected_tables = database.read_tables()
    publish_scores(tmp_path, database.destination, SCORES.clear(), None, FORECAST.clear())
    assert database.read_tables() == expected_tables


def test_lock_times_out_and_changes_nothing(database, tmp_path, monkeypatch):
    publish_scores(tmp_path, database.destination)
    expected_tables = database.read_tables()
    monkeypatch.setattr(transaction, "LOCK_TIMEOUT_SECONDS", 0.1)
    with closing(database.connect()) as connection:
        connection.execute("begin")
        connection.execute("update forecast set profit = 0")
        with pytest.raises(InputError, match="still locked"):
            publish_scores(tmp_path, database.destination, run_name="0002")
    assert database.read_tables() == expected_tables


def test_forget_deletes_published_rows_unless_dry_run(database, tmp_path):
    publish_scores(tmp_path, database.destination)
    for options, expected_ranks in ((["--dry-run"], [1, 2, 3, None]), ([], [2, 3])):
        result = run_command(tmp_path, "forget", *options, "7", "Zo\u00eb's")
        assert f"in {database.destination}:\n- crm_scores: remove 2 rows." in result.stdout
        assert [row[1] for row in database.read_tables()[0]] == expected_ranks


def test_forget_does_not_change_users_table(database, tmp_path):
    database.execute("create table crm_scores as select '7' as id")
    load_publishing_campaign(tmp_path, database.destination)
    assert run_command(tmp_path, "forget", "7").status == 0
    assert database.execute("select * from crm_scores") == [("7",)]


@mark_postgres
def test_postgres_keeps_types_grants_and_earlier_snapshots(postgres_database, tmp_path):
    database = postgres_database
    publish_scores(tmp_path, database.destination)
    database.execute("create role reader; grant select on crm_scores to reader")
    with closing(database.connect()) as connection:
        connection.execute("begin isolation level repeatable read; select 1")
        publish_scores(tmp_path, database.destination, SCORES.with_columns(new=True), "0002")
        assert connection.execute("select run_name from crm_scores").fetchall() == [("0001",)] * 4
        columns = connection.execute("select * from crm_scores").description
    expected_types = "text int8 float8 text date text timestamptz bool"
    assert " ".join(column.type_display for column in columns) == expected_types
    assert database.execute("select has_table_privilege('reader', 'crm_scores', 'select')")[0][0]


@mark_postgres
def test_postgres_serializes_concurrent_publications(postgres_database, tmp_path):
    database = postgres_database
    publish_scores(tmp_path, database.destination)
    with ThreadPoolExecutor() as executor, closing(database.connect()) as connection:
        connection.execute("begin; select from forecast for update")
        futures = []
        for waiting_count, run_name in enumerate(("0002", "0003"), 1):
            (tmp_path / run_name).mkdir()
            arguments = tmp_path / run_name, database.destination, SCORES, run_name
            futures.append(executor.submit(publish_scores, *arguments))
            wait_until(lambda n=waiting_count: database.execute(_COUNT_WAITING_SQL) == [(n,)])
    for future in futures:
        future.result()
    assert database.execute("select run_name from crm_scores") == [("0003",)] * 4


@mark_postgres
def test_postgres_lost_commit_is_reported_as_unknown(postgres_database, tmp_path):
    publish_scores(tmp_path, postgres_database.destination)
    postgres_database.execute("""
        create function disconnect() returns trigger language plpgsql
            as 'begin perform pg_terminate_backend(pg_backend_pid()); return null; end';
        create constraint trigger at_commit after insert on forecast initially deferred
            for each row execute function disconnect()
    """)
    with pytest.raises(InputError, match="both crm_scores and forecast, or neither"):
        publish_scores(tmp_path, postgres_database.destination)


@mark_postgres
def test_run_reports_bad_postgres_destination_before_reading_inputs(
    postgres_database, tmp_path, monkeypatch
):
    def get_error_message(destination):
        load_publishing_campaign(tmp_path, destination)
        result = run_command(tmp_path, "run")
        assert (result.status, result.stderr.count("\n")) == (2, 1), result.stderr
        assert not (tmp_path / "out").exists()
        return result.stderr

    database, password = postgres_database, os.environ["PGPASSWORD"]
    guest_destination = database.destination.replace("tester", "guest")
    database.execute(f"""create user guest password '{password}';
        grant usage on schema "Sales%" to guest""")
    assert "no schema called 'sale'" in get_error_message(f"{database.location}#sale")
    assert 'database "postgresx" does not exist' in get_error_message(f"{database.location}x#a")
    assert "permission denied for schema" in get_error_message(guest_destination)
    publish_scores(tmp_path, database.destination)
    assert "permission denied for table" in get_error_message(guest_destination)
    database.execute("""create unique index on crm_scores ("Donor ID");
        create table notes (id text references crm_scores ("Donor ID") on delete cascade)""")
    assert "notes, through its foreign key" in get_error_message(database.destination)
    monkeypatch.setenv("PGPASSWORD", "hunter2")
    message = get_error_message(database.destination)
    assert "PGPASSWORD" in message
    assert "hunter2" not in message


@pytest.fixture(scope="module")
def built_campaign(tmp_path_factory):
    """A finished run without `publish`. Later runs in its directory build nothing."""
    return run_campaign(tmp_path_factory.mktemp("publish"), build_small_tables(), **SMALL_KEYS)


def kill_run_when(directory, is_half_way):
    """Start `breakeven run` in `directory`, and send it SIGKILL once `is_half_way()` is true."""
    command = [sys.executable, "-m", "breakeven.cli", "run"]
    with subprocess.Popen(command, cwd=directory, start_new_session=True) as process:
        try:
            wait_until(lambda: process.poll() is not None or is_half_way())
        finally:
            os.killpg(process.pid, signal.SIGKILL)
    assert process.returncode == -signal.SIGKILL


def run_and_compare_tables(built_campaign, database):
    """Run with `publish`, assert that `database` has the warehouse's rows, and return them."""
    write_campaign(built_campaign.directory, **SMALL_KEYS, publish=database.destination)
    result = run_command(built_campaign.directory, "run")
    assert result.status == 0, result.stderr
    assert "Reading the files" not in result.stderr
    run_name = max(path.name for path in (result.output_directory / "runs").iterdir())
    for name, columns in {
        "crm_scores": "donor_id, rank, p_response, expected_profit, status",
        "forecast": "contacts, profit",
    }.items():
        expected_rows = result.query_table(f"select {columns}, '{run_name}' from {name}").rows()
        assert expected_rows
        assert sorted(database.execute(f"select {columns}, run_name from {name}")) == sorted(
            expected_rows
        )
    return database.read_tables()


@pytest.mark.long
@mark_postgres
def test_killed_run_leaves_last_postgres_tables_and_no_password(built_campaign, postgres_database):
    database = postgres_database
    expected_tables = run_and_compare_tables(built_campaign, database)

    def is_half_way():
        is_waiting = database.execute(_COUNT_WAITING_SQL) == [(1,)]
        assert database.read_tables() == expected_tables
        return is_waiting

    with closing(database.connect()) as connection:
        # The run replaces the rows of `crm_scores`, and then waits for this lock.
        connection.execute("begin; select from forecast for update")
        kill_run_when(built_campaign.directory, is_half_way)
    assert database.execute("select count(*) from crm_scores where xmax = 0") == [(0,)]
    assert database.read_tables() == expected_tables
    assert not find_files_with_text(built_campaign.directory, os.environ["PGPASSWORD"])
    assert run_and_compare_tables(built_campaign, database) != expected_tables


@pytest.mark.long
@pytest.mark.xdist_group("postgres")
def test_killed_or_failed_run_leaves_last_sqlite_tables(built_campaign, sqlite_file, tmp_path):
    database = sqlite_file
    expected_tables = run_and_compare_tables(built_campaign, database)
    # The run replaces the rows of `crm_scores`, and then stays in this trigger.
    database.execute(
        "create view endless as with recursive t(n) as (select 1 union all select n from t) "
        "select count(*) from t"
    )
    trigger = "create trigger interrupt before delete on forecast begin select {}; end"
    database.execute(trigger.format("* from endless"))

    def is_half_way():
        is_writing = (tmp_path / "crm.sqlite-journal").exists()
        assert database.read_tables() == expected_tables
        return is_writing

    kill_run_when(built_campaign.directory, is_half_way)
    assert database.read_tables() == expected_tables
    assert database.execute("pragma integrity_check") == [("ok",)]

    database.execute("drop trigger interrupt")
    database.execute(trigger.format("raise(abort, 'refused')"))
    result = run_command(built_campaign.directory, "run")
    assert result.status == 2
    assert "changed neither crm_scores nor forecast" in result.stderr
    assert database.read_tables() == expected_tables
    database.execute("drop trigger interrupt")
    assert run_and_compare_tables(built_campaign, database) != expected_tables
