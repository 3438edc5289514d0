"""The control group and `baseline_share`, over two appeals of a plan on a simulated programme."""

from datetime import date, timedelta
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest

from tests.campaigns import (
    PROGRAMME_KEYS,
    build_programme_tables,
    copy_run,
    run_campaign,
    run_command,
)

pytestmark = [pytest.mark.long, pytest.mark.xdist_group("randomized_tests")]

APPEALS = [{"name": "Christmas", "date": "2026-11-10"}, {"name": "Spring", "date": "2027-03-10"}]
COST, MARGIN, BASELINE_SHARE, CONTROL_SHARE, BUDGET = 0.85, 0.9, 0.3, 0.2, 500
KEYS = {name: PROGRAMME_KEYS[name] for name in ("transactions", "contacts", "joins")} | {
    "cost": COST,
    "margin": MARGIN,
    "household": "Home",
    "suppress": "suppress.csv",
    "baseline": "Segment = 'A'",
    "baseline_share": BASELINE_SHARE,
    "control_share": CONTROL_SHARE,
    "explore": 20,
    "models": ["ctree"],
    "evaluation": {"folds": 2},
}


def read_people(result, donors):
    people = result.query_table("from scores join decisions using (id) select scores.*, reason")
    return people.join(donors, left_on="id", right_on="Donor ID")


def append_gifts(gifts, people, send_date, code):
    """Return `gifts` with coded gifts from those contacted, and others from any of `people`."""
    rng = np.random.default_rng(send_date.month)
    tables = [gifts]
    for ids, appeal in ((people.filter("is_selected")["id"], code), (people["id"], "WEB")):
        ids = ids.sort().sample(fraction=0.2, seed=send_date.month)
        columns = {
            "Donor ID": ids,
            "Gift Date": [send_date + timedelta(int(day)) for day in rng.integers(0, 99, len(ids))],
            "Amount": rng.integers(5, 60, len(ids)).astype(float),
            "Appeal": appeal,
        }
        tables.append(pl.DataFrame(columns))
    return pl.concat(tables, how="diagonal_relaxed")


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    """Run and reconcile the first appeal with no budget, and then the second with one."""
    directory, tables = tmp_path_factory.mktemp("plan"), build_programme_tables()
    index = pl.int_range(pl.len())
    donors = tables["donors"].with_columns(
        Home=pl.when(index % 4 < 2).then(pl.format("H{}", index // 4)),
        Segment=pl.when(index % 3 > 0).then(pl.lit("A")).otherwise(pl.lit("B")),
    )
    tables |= {"donors": donors, "suppress": donors.select("Donor ID").gather_every(11)}
    steps = []
    for number, keys in enumerate([{}, {"budget": BUDGET}]):
        appeals = APPEALS[number:]
        result = run_campaign(directory, tables, **KEYS, **keys, plan={"campaigns": appeals})
        step = SimpleNamespace(
            result=result,
            people=read_people(result, donors),
            page=(result.output_directory / "report.html").read_text("utf-8"),
            **{
                name: result.query_table(f"from {name}")
                for name in ("plan", "experiments", "crm_scores", "ml_audience_options")
            },
        )
        code = result.query_row("from source_codes")["source_code"]
        send_date = date.fromisoformat(appeals[0]["date"])
        tables["gifts"] = append_gifts(tables["gifts"], step.people, send_date, code)
        tables["gifts"].write_csv(directory / "results.csv")
        step.reconciliation = run_command(directory, "reconcile", "results.csv")
        assert step.reconciliation.status == 0, step.reconciliation.stderr
        steps.append(step)
    return SimpleNamespace(first=steps[0], second=steps[1], gifts=tables["gifts"])


def read_holdouts(step):
    return step.ml_audience_options.select("id", "is_holdout", "policy").unique()


def test_draws_keep_households_together_and_hold_across_appeals(plan):
    first, second = read_holdouts(plan.first), read_holdouts(plan.second)
    assert first["id"].is_unique().all()
    assert first.sort("id").equals(second.join(first, on="id", how="semi").sort("id"))
    homes = plan.first.people.select("id", "Home").join(first, on="id")
    assert homes.drop_nulls("Home").drop("id").unique()["Home"].is_unique().all()
    assert plan.first.plan["campaign"].n_unique() == 2
    assert not set(first.filter("is_holdout")["id"]) & set(plan.first.plan["id"])


def test_control_group_is_independent_of_policy_ties_and_exploration(plan):
    options = plan.first.ml_audience_options.filter(appeal=0).unique("policy_uniform")
    conditions = [pl.col("policy") == "baseline", pl.col("random_uniform") < 0.2, "is_explored"]
    for condition in conditions:
        is_holdout = options.filter(condition)["is_holdout"]
        assert binomtest(is_holdout.sum(), len(is_holdout), CONTROL_SHARE).pvalue > 0.001
    assert plan.first.people.filter("is_explored", "is_selected", policy="model").height == 20


def test_rule_selects_one_unsuppressed_member_of_each_baseline_household(plan):
    group = plan.first.people.filter(policy="baseline")
    assert group.height / plan.first.people.height == pytest.approx(BASELINE_SHARE, abs=0.04)
    unit = pl.coalesce("Home", "id").alias("unit")
    expected = group.filter(Segment="A", is_suppressed=False)
    actual = group.filter(pl.col("is_selected") | pl.col("is_control"))
    assert set(actual["id"]) <= set(expected["id"])
    assert sorted(actual.select(unit)["unit"]) == sorted(set(expected.select(unit)["unit"]))
    assert plan.first.crm_scores.filter(policy="baseline").height == group.height


def test_baseline_group_gets_its_share_of_budget(plan):
    listed = plan.second.people.filter("is_selected")
    assert listed.height == int(BUDGET / COST)
    assert listed.filter(policy="baseline").height == int(BASELINE_SHARE * BUDGET / COST)


def test_cost_of_control_group_is_profit_of_those_held_back_over_plan(plan):
    options = plan.first.ml_audience_options
    chosen = plan.first.people.filter("is_control", is_explored=False)
    [test] = plan.first.experiments.filter(test="control_share").to_dicts()
    later = options.filter("is_holdout", pl.col("objective_value").is_not_null(), appeal=1)
    first_cost = chosen["expected_profit"].sum()
    assert first_cost < test["cost"] <= first_cost + later["expected_profit"].clip(0).sum()
    assert test["reference_people"] == plan.first.people["is_control"].sum()


def test_summary_and_report_state_cost_and_detectable_difference(plan):
    assert plan.first.experiments.height == 2
    for test in plan.first.experiments.to_dicts():
        for text in (plan.first.result.stdout, plan.first.page):
            assert f"costs ${test['cost']:,.0f} in expected profit" in text
            assert f"this campaign is ${test['detectable_difference']:.2f} in profit" in text
    assert "your rule is too small to show the expected difference" in plan.first.result.stdout


def test_policy_comparison_equals_independent_sums(plan):
    rows = plan.second.result.query_table("from policy_comparison")
    assert rows["end_date"].unique().sort().to_list() == [
        date(2027, 3, 9),
        plan.gifts["Gift Date"].max(),
    ]
    for row in rows.to_dicts():
        steps = [plan.first, plan.second][: row["campaign_count"]]
        gifts = plan.gifts.filter(
            pl.col("Gift Date").is_between(date(2026, 11, 10), row["end_date"])
        )
        for policy in ("model", "baseline"):
            ids = {value for step in steps for value in step.people.filter(policy=policy)["id"]}
            group_gifts = gifts.filter(pl.col("Donor ID").is_in(ids))
            contact_count = sum(
                step.people.filter(policy=policy)["is_selected"].sum() for step in steps
            )
            totals = {
                "net_income": MARGIN * group_gifts["Amount"].sum() - COST * contact_count,
                "gifts": group_gifts.n_unique(["Donor ID", "Gift Date"]),
                "active_donors": group_gifts["Donor ID"].n_unique(),
            }
            assert row[f"{policy}_people"] == len(ids)
            assert row[f"{policy}_mean"] == pytest.approx(totals[row["measure"]] / len(ids))
    means = rows.filter(measure="net_income").sort("campaign_count")["model_mean"]
    assert f"Net income per person: ${means[1]:.2f} against" in plan.second.reconciliation.stdout
    assert f"Net income per person: ${means[0]:.2f} against" in plan.second.page


@pytest.mark.parametrize(
    ("reason", "expected"),
    [
        ("baseline", "You met that rule."),
        ("not_in_baseline", "You did not meet that rule."),
        ("baseline_limit", "was full before we reached you"),
    ],
)
def test_explain_names_the_rule_for_baseline_group(plan, reason, expected):
    people = plan.second.people.filter(reason=reason)
    assert set(people["Segment"]) == {"B" if reason == "not_in_baseline" else "A"}
    assert expected in run_command(plan.second.result.directory, "explain", people["id"][0]).stdout


def test_forget_erases_policy_groups_and_their_gifts(plan, tmp_path):
    result = copy_run(plan.second.result, tmp_path)
    paths = list(result.output_directory.glob("runs/**/*.parquet"))
    gift_paths = [path for path in paths if path.parent.name == "policy_gifts"]
    person_id = pl.read_parquet(min(gift_paths))["id"][0]
    assert run_command(result.directory, "forget", person_id).status == 0
    assert not any(
        person_id in pl.read_parquet(path).get_column("id", default=[]) for path in paths
    )
