"""`run_campaign` and `reconcile_campaign` on a dict and data frames, and the commands on top."""

import json
import pickle
import subprocess
import sys
from contextlib import chdir

import duckdb
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import breakeven
from breakeven import InputError
from breakeven.config import load_campaign
from tests.campaigns import SMALL_KEYS, build_small_tables, run_command, write_campaign

pytestmark = [pytest.mark.long, pytest.mark.xdist_group("python_api")]

# This runs in a new process, so that it also sees what the first import of each library changes.
PROGRAM = """
import logging, os, pickle, signal, sys
from concurrent.futures import ThreadPoolExecutor

import duckdb
import breakeven

def capture_state():
    loggers = logging.root, logging.getLogger("breakeven")
    return {
        **os.environ,
        "directory": os.getcwd(),
        "loggers": [(list(logger.handlers), logger.level, logger.propagate) for logger in loggers],
        "signals": [signal.getsignal(number) for number in signal.valid_signals()],
        "streams": (sys.stdout, sys.stderr),
    }

keys, history, audience = pickle.load(sys.stdin.buffer)
tables = {"history.csv": history.to_pandas(), "audience.csv": audience.lazy()}
initial_state = capture_state()
first = breakeven.run_campaign(keys, tables)
final_state = capture_state()
assert final_state == initial_state, [
    (name, value) for name, value in final_state.items() if value != initial_state.get(name)
]

reader = duckdb.connect("out/warehouse.duckdb", read_only=True)
fingerprint_path = "out/.build/warehouse_cache/state.json"
states = [open(fingerprint_path).read()]
with ThreadPoolExecutor() as executor:
    capped = list(executor.map(
        lambda count: breakeven.run_campaign(keys, tables, overrides={"max_contacts": count}),
        (7, 9),
    ))
states.append(open(fingerprint_path).read())
latest = max(capped, key=lambda result: result.run_name)
counts = [reader.sql("from contact_list").pl().height, latest.query("from contact_list").height]
assert capture_state() == initial_state
with open("results.pickle", "wb") as file:
    pickle.dump((first, capped, states, counts), file)
"""


class ApiSession:
    """The results of `PROGRAM`, run in `directory`."""

    def __init__(self, directory):
        self.directory, self.tables = directory, build_small_tables()
        self.process = subprocess.run(
            [sys.executable, "-c", PROGRAM],
            input=pickle.dumps((SMALL_KEYS, self.tables["history"], self.tables["audience"])),
            cwd=directory,
            capture_output=True,
        )
        assert self.process.returncode == 0, self.process.stderr.decode()
        results = pickle.loads((directory / "results.pickle").read_bytes())
        self.first, self.capped, self.states, self.list_counts = results
        self.latest = max(self.capped, key=lambda result: result.run_name)


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    return ApiSession(tmp_path_factory.mktemp("python_api"))


def test_api_prints_nothing_and_leaves_no_copy_of_a_table(session):
    assert (session.process.stdout, session.process.stderr) == (b"", b"")
    paths = session.directory.glob("out/.build/**/*.parquet")
    assert [path for path in paths if "fits" not in path.parts] == []


def test_frames_score_as_files_do(session, small_run):
    expected = small_run.query_table("from scores").sort("id")
    assert_frame_equal(session.first.scores.sort("id"), expected, rel_tol=0, abs_tol=1e-9)


def test_concurrent_runs_each_keep_their_own_figures(session):
    assert [result.forecast["contacts"].item() for result in session.capped] == [7, 9]
    assert sorted(result.run_name[:4] for result in session.capped) == ["0002", "0003"]


def test_unchanged_frames_keep_the_fingerprint_of_the_inputs(session):
    first, last = (json.loads(state)["fingerprints"]["inputs"] for state in session.states)
    assert first == last


def test_reader_keeps_its_warehouse_while_a_run_publishes_a_new_one(session):
    results = (session.first, session.latest)
    assert session.list_counts == [result.forecast["contacts"].item() for result in results]


def test_query_of_a_superseded_run_is_refused(session):
    with pytest.raises(InputError, match="has changed since this run"):
        session.first.query("from scores")


def test_dict_reconciles_its_own_run_and_commands_find_it(session):
    responses = session.tables["responses"]
    with chdir(session.directory):
        result = breakeven.reconcile_campaign(SMALL_KEYS, responses.to_arrow())
    assert (result.run_name, result.run_count) == (session.first.run_name, 3)
    list_path = session.directory / "out" / "runs" / result.run_name / "contact_list.csv"
    listed_ids = pl.read_csv(list_path, infer_schema=False)[:, 0].to_list()
    gifts = responses.filter(pl.col("donor_id").is_in(listed_ids))["gift"]
    assert result.totals["profit"].item() == pytest.approx(gifts.sum() - 1.1 * len(listed_ids))
    assert session.latest.query("from reconciliation")["run"].to_list() == [result.run_name]
    query = "select count(*) as n from scores"
    printed = run_command(session.directory, "sql", query, "--csv", "--campaign", "out")
    assert printed.stdout == "n\n500\n"


def test_set_and_json_options_and_later_commands(small_run_directory):
    directory = small_run_directory
    keys = {key: value for key, value in SMALL_KEYS.items() if key != "cost"}
    write_campaign(directory, **keys, budget=1)
    options = ["--set=cost=1.1", "--set=budget=", "--set=max_contacts=5", "--set=name=007"]
    with duckdb.connect(directory / "out" / "warehouse.duckdb", read_only=True):
        result = run_command(directory, "run", "--json", *options)
    document = json.loads(result.stdout)
    assert (result.status, document["exit_status"]) == (0, 0)
    assert document["forecast"][0]["contacts"] == 5
    recorded = load_campaign(directory / "out/runs" / document["run_name"] / "campaign.yml")
    assert (recorded.name, recorded.cost, recorded.budget) == ("007", 1.1, None)
    assert "of the 5 contacted" in run_command(directory, "reconcile", "responses.csv").stdout
    query = "select contacts from forecast"
    assert run_command(directory, "sql", query, "--csv").stdout == "contacts\n5\n"
