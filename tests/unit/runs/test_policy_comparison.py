from datetime import date

import duckdb
import numpy as np
import polars as pl
import pytest

from breakeven.runs.policy_comparison import compare_groups, compare_policies
from breakeven.runs.policy_groups import list_sent_runs, select_policy_gifts
from breakeven.runs.results import save_results

POLICIES = {"a": "model", "b": "model", "c": "baseline", "d": "baseline"}


@pytest.fixture
def write_run(write_record):
    """A function that records a run, which contacts `contacted_ids` at a cost of 1."""

    def write_policy_run(name, send_date, contacted_ids, policies=POLICIES):
        directory = write_record(name, has_amounts=True)
        people = pl.DataFrame({"id": list(contacted_ids), "is_control": False, "cost": 1.0})
        people = people.with_columns(as_of_date=pl.lit(send_date, pl.Date))
        people.write_parquet(directory / "people.parquet")
        groups = pl.DataFrame({"id": list(policies), "policy": list(policies.values())})
        groups = groups.with_columns(cluster=pl.col("id").hash().cast(pl.Float64))
        groups.write_parquet(directory / "policy_groups.parquet")
        return directory

    return write_policy_run


def reconcile_gifts(campaign, directory, gifts, merges=(), is_log=True):
    """Store `gifts`, which are tuples of id, date and amount, as `reconcile` does."""
    session = duckdb.connect()
    lines = pl.DataFrame(gifts, ["id", "order_date", "amount"], orient="row")
    lines = lines.with_columns(status=pl.lit("used"), order_id=pl.row_index())
    session.register("log_lines" if is_log else "received", lines)
    session.register("list_members", pl.read_parquet(directory / "people.parquet"))
    schema = {"id": pl.String, "survivor_id": pl.String}
    session.register("merges", pl.DataFrame(list(merges), schema, orient="row"))
    table = select_policy_gifts(session, list_sent_runs(campaign, directory), is_log)
    save_results(directory, table, "policy_gifts")
    save_results(directory, pl.DataFrame({"id": ["a"]}))


def read_net_incomes(campaign, *columns):
    rows = compare_policies(campaign).filter(measure="net_income")
    return rows.select("model_mean", "baseline_mean", *columns).rows()


def test_overlapping_exports_count_each_gift_once_and_a_gap_is_reported(campaign, write_run):
    first = write_run("0001", date(2026, 1, 1), "ac")
    january = [
        ("a", date(2025, 12, 1), 99),
        ("a", date(2026, 1, 5), 10),
        ("d", date(2026, 1, 9), 6),
    ]
    reconcile_gifts(campaign, first, january)
    second = write_run("0002", date(2026, 2, 1), "ab")
    reconcile_gifts(campaign, second, [january[2], ("b", date(2026, 2, 3), 20)])
    third = write_run("0003", date(2026, 3, 1), "c")
    reconcile_gifts(campaign, third, [("c", date(2026, 3, 1), 8), ("c", date(2026, 3, 2), -2)])
    # The margin is 0.5, and each group has two people.
    assert read_net_incomes(campaign, "missing_days") == [(2, 1, 0), (6, 1, 25), (6, 2, 25)]


def test_drafts_are_free_and_unreconciled_mailings_are_not(campaign, write_run):
    write_run("0001", date(2026, 1, 1), "abcd")
    write_run("0002", date(2026, 1, 1), "a")
    sent = write_run("0003", date(2026, 2, 1), "c")
    write_run("0004", date(2026, 2, 1), "abcd")
    write_run("0005", date(2026, 3, 1), "abcd")
    reconcile_gifts(campaign, sent, [("x", date(2025, 1, 1), 1), ("b", date(2026, 2, 9), 4)])
    assert read_net_incomes(campaign, "unreconciled_count") == [(-0.5, 0, 1), (0.5, -0.5, 1)]


def test_people_count_from_first_run_in_first_group_and_keep_merged_gifts(campaign, write_run):
    write_run("0001", date(2026, 1, 1), "a")
    second = write_run("0002", date(2026, 2, 1), "a", {"a": "baseline", "e": "model", "f": "model"})
    gifts = [("e", date(2026, 1, 1), 50), ("e", date(2026, 2, 2), 4), ("f", date(2026, 2, 3), 12)]
    reconcile_gifts(campaign, second, gifts, merges=[("c", "f")])
    assert read_net_incomes(campaign, "model_people") == [(-0.5, 0, 2), (0, 3, 4)]


def test_results_files_of_undated_campaigns_add_up(campaign, write_run):
    for name in ("0001", "0002"):
        directory = write_run(name, None, "ac")
        gifts = [("a", date(2026, 1, 1), 6), ("d", date(2026, 1, 1), 2)]
        reconcile_gifts(campaign, directory, gifts, is_log=False)
    assert read_net_incomes(campaign) == [(1, 0), (2, 0)]
    assert compare_policies(campaign).filter(measure="active_donors")["model_mean"][1] == 0.5


def test_identical_housemates_do_not_narrow_the_range():
    values = np.random.default_rng(0).normal(size=200)
    people = pl.DataFrame(
        {"y": values, "cluster": range(200), "policy": ["model", "baseline"] * 100}
    )
    single, doubled = (compare_groups(pl.concat([people] * count), pl.col("y")) for count in (1, 2))
    half_width = 1.645 * np.sqrt((values[::2].var() + values[1::2].var()) / 100)
    assert single["difference_high"] - single["difference"] == pytest.approx(half_width, rel=1e-3)
    assert doubled["difference_high"] == pytest.approx(single["difference_high"])


@pytest.mark.parametrize(
    ("shift", "expected"), [(2, "model"), (-2, "baseline"), (0.01, "too close to call")]
)
def test_verdict_needs_range_that_excludes_zero(shift, expected):
    people = pl.DataFrame({"cluster": range(40), "policy": ["model"] * 20 + ["baseline"] * 20})
    outcome = pl.col("cluster") % 2 + shift * (pl.col("policy") == "model")
    assert compare_groups(people, outcome)["verdict"] == expected
