"""SQLite destinations. `tests/engines/test_publication.py` has what PostgreSQL shares with them."""

import sqlite3
from contextlib import closing

import pytest

from breakeven.config.settings import select_input_keys
from breakeven.errors import InputError
from breakeven.pipeline.publication import check_destination
from tests.publication import load_publishing_campaign, publish_scores


@pytest.mark.parametrize(
    ("destination", "expected_message"),
    [
        ("absent/scores.sqlite", "is not a writable directory"),
        ("scores.sqlite#sales", "only the schema main"),
        ("scores.csv", "must be a PostgreSQL schema"),
        ("out/warehouse.duckdb", "must be a PostgreSQL schema"),
        ("dbname=crm password=hunter2", "must be a PostgreSQL schema"),
        ("history.csv", "file is not a database"),
    ],
)
def test_check_destination_rejects_invalid_file(tmp_path, destination, expected_message):
    (tmp_path / "history.csv").write_text("id,gave\n1,1\n")
    with pytest.raises(InputError, match=expected_message) as error:
        check_destination(load_publishing_campaign(tmp_path, destination))
    assert "hunter2" not in str(error.value)
    assert (tmp_path / "history.csv").read_text() == "id,gave\n1,1\n"


@pytest.mark.parametrize("destination", ["scores.sqlite", "scores.db#main", "out/scores.sqlite"])
def test_check_destination_creates_no_file(tmp_path, destination):
    check_destination(load_publishing_campaign(tmp_path, destination))
    assert [path.name for path in tmp_path.iterdir()] == ["campaign.yml"]


def test_check_destination_rejects_input_file_without_table_name(tmp_path):
    with closing(sqlite3.connect(tmp_path / "crm.db")) as connection:
        connection.execute("create table gifts (id)")
    with pytest.raises(InputError, match="would add tables to the input"):
        check_destination(load_publishing_campaign(tmp_path, "crm.db", history="./crm.db"))


def test_publish_tables_without_list_creates_no_file(tmp_path):
    publish_scores(tmp_path, "scores.sqlite", run_name=None)
    assert not (tmp_path / "scores.sqlite").exists()


def test_input_keys_do_not_depend_on_publish(tmp_path):
    first, second = (load_publishing_campaign(tmp_path, name) for name in ("a.db", "b.db"))
    assert select_input_keys(first) == select_input_keys(second)
