"""`breakeven sql` on a finished run's warehouse."""

import duckdb
import polars as pl
import pytest

from breakeven.profit.budgeting import sum_expected_profit
from tests.campaigns import MONEY_KEYS, PROGRAMME_KEYS, copy_run, run_campaign, run_command

COST = MONEY_KEYS["cost"]
AUDIENCE_BASIS = "forecast for this audience"


@pytest.mark.parametrize(
    "name", ["gains_by_decile", "profit_at_depth", "profit_at_cost", "best_prospects", "scores"]
)
def test_sql_prints_named_query(money_run, name):
    result = run_command(money_run.directory, "sql", name)
    assert result.status == 0
    assert "profit" in result.stdout
    assert len(result.stdout.splitlines()) > 4


def test_sql_prints_list_column_as_csv(money_run):
    stdout = run_command(money_run.directory, "sql", "settings", "--csv").stdout
    assert pl.read_csv(stdout.encode())["responses"].to_list() == ["[gift]"]


def run_named_query(result, name, **variables):
    options = [part for key, value in variables.items() for part in ("--set", f"{key}={value}")]
    output = run_command(result.directory, "sql", name, *options, "--csv")
    assert output.status == 0, output.stderr
    return pl.read_csv(output.stdout.encode())


def assert_matches_forecast(actual, result):
    expected = result.query_row("from forecast")
    assert actual["basis"].item() == AUDIENCE_BASIS
    assert actual["contacts"].item() == expected["contacts"]
    for column in ("profit", "contact_all_profit"):
        assert actual[column].item() == pytest.approx(expected[column], abs=0.01)


@pytest.mark.parametrize("name", ["money_run", "programme_run", "treatment_run", "log_run"])
def test_profit_at_campaign_cost_equals_forecast(request, name):
    result = request.getfixturevalue(name)
    assert_matches_forecast(run_named_query(result, "profit_at_cost")[2], result)


@pytest.mark.long
def test_profit_at_another_cost_equals_rerun(programme_run, tmp_path):
    result = copy_run(programme_run, tmp_path)
    actual = run_named_query(result, "profit_at_cost", cost=1.6)
    rerun = run_campaign(result.directory, **PROGRAMME_KEYS | {"cost": 1.6})
    assert_matches_forecast(actual, rerun)
    assert actual["contacts"].item() < programme_run.query_row("from forecast")["contacts"]


@pytest.mark.parametrize(
    ("limit", "expected"), [("max_contacts = 50", 50), (f"budget = {COST * 70}", 70)]
)
def test_profit_at_cost_applies_limits(money_run, tmp_path, limit, expected):
    result = copy_run(money_run, tmp_path)
    with duckdb.connect(result.output_directory / "warehouse.duckdb") as warehouse:
        warehouse.execute(f"update int_limits set {limit}")
    best_profits = result.query_table("from scores where is_selected")["expected_profit"]
    actual = run_named_query(result, "profit_at_cost", cost=COST)
    assert actual["contacts"].item() == expected
    assert actual["profit"].item() == pytest.approx(best_profits.top_k(expected).sum(), abs=0.01)


@pytest.mark.parametrize("limit", ["budget = null", "max_contacts = 50", f"budget = {COST * 70}"])
def test_profit_at_cost_with_baseline_share_equals_allocator(money_run, tmp_path, limit):
    result = copy_run(money_run, tmp_path)
    with duckdb.connect(result.output_directory / "warehouse.duckdb") as warehouse:
        warehouse.execute(f"""
            update int_limits set baseline_share = 0.3, {limit};
            update ml_audience_options
            set policy = 'baseline',
                objective_value = if(contact_key % 2 = 0 and not is_suppressed, 1, null)
            where policy_uniform < 0.3
        """)
        expected, _ = sum_expected_profit(
            warehouse.table("ml_audience_options"), warehouse.table("int_limits")
        )
    actual = run_named_query(result, "profit_at_cost", cost=COST)
    assert actual["profit"].item() == pytest.approx(expected, abs=0.01)


def test_profit_at_cost_without_audience_equals_model_comparison(money_run, tmp_path):
    result = copy_run(money_run, tmp_path)
    with duckdb.connect(result.output_directory / "warehouse.duckdb") as warehouse:
        warehouse.execute("delete from ml_audience_options; delete from ml_allocations")
    actual = run_named_query(result, "profit_at_cost", cost=COST)
    expected = money_run.query_row("from model_comparison where is_scoring")["profit"]
    assert actual["basis"].item() == "backtest, one past campaign"
    assert actual["profit"].item() == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("name", "variables"), [("gains_by_decile", {}), ("profit_at_depth", {"depth": 1})]
)
def test_query_gives_audience_and_backtest_per_campaign(programme_run, name, variables):
    table = run_named_query(programme_run, name, **variables)
    campaigns = programme_run.query_table(
        "select sum(weight * actual_profit) as profit from scoring_backtest group by campaign"
    )
    if "model" in table.columns:
        table = table.filter(model=programme_run.query_row("from scoring_backtest")["model"])
    actual = dict(table.group_by("basis").agg(pl.col("profit").sum()).rows())
    expected = {
        AUDIENCE_BASIS: programme_run.query_row("from forecast")["contact_all_profit"],
        f"backtest, per campaign (mean of {campaigns.height})": campaigns["profit"].mean(),
    }
    assert actual == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize("query", ["drop table scores", "copy scores to 'x.csv'", "gains_by_decil"])
def test_sql_rejects_writes_and_unknown_names(money_run, tmp_path, query):
    directory = copy_run(money_run, tmp_path).directory
    assert run_command(directory, "sql", query).status == 2
    assert not (directory / "x.csv").exists()
