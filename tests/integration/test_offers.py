"""Offers with different costs, and ask ladders, on simulated randomized tests."""

import duckdb
import numpy as np
import polars as pl
import pytest
from scipy.special import expit

from tests.campaigns import copy_run, run_campaign, run_command, write_campaign

OFFER_COSTS = {"Letter": 0.85, "Phone": 4.0}
OFFER_KEYS = {
    **{"history": "history.csv", "audience": "audience.csv", "id": "id", "amount": "gift"},
    **{"treatment": {"column": "channel", "control": "None"}, "evaluation": {"folds": 2}},
}


def simulate_offer_experiment(row_count, seed, arms=("None", "Letter", "Phone")):
    """Return a randomized test's table, and each row's true incremental profit by offer.

    A call has about twice a letter's uplift, which covers its cost only for large gifts.
    """
    rng = np.random.default_rng(seed)
    usual_gifts, ages = (
        np.exp(rng.normal(3.2, 0.9, row_count)).round(),
        rng.integers(20, 90, row_count),
    )
    assigned_arms = rng.choice(arms, row_count)
    probabilities = {"None": 0.02, "Letter": 0.08, "Phone": 0.16}
    has_responded = rng.random(row_count) < np.vectorize(probabilities.get)(assigned_arms)
    table = pl.DataFrame(
        {"id": np.arange(row_count) + seed * row_count, "usual": usual_gifts, "age": ages}
    )
    table = table.with_columns(
        channel=assigned_arms,
        gift=(has_responded * usual_gifts * rng.gamma(9, 1 / 9, row_count)).round(),
    )
    true_profits = {
        arm: (probabilities[arm] - 0.02) * usual_gifts - cost for arm, cost in OFFER_COSTS.items()
    }
    return table.with_columns(
        cost=pl.col("channel").replace_strict(OFFER_COSTS, default=0)
    ), true_profits


@pytest.fixture(scope="module")
def offer_run(tmp_path_factory):
    tables = {
        "history": simulate_offer_experiment(20_000, 1)[0],
        "audience": simulate_offer_experiment(3000, 2)[0]["id", "usual", "age"],
    }
    return run_campaign(
        tmp_path_factory.mktemp("offers"), tables, **OFFER_KEYS, cost="cost", asks=[1, 2, 4]
    )


def compute_true_profit(result, true_profits):
    """Return the sum of `true_profits` over the contacts and offers that `result` selected."""
    scores = result.query_table("from scores order by contact_key")
    return sum(
        true_profits[arm] @ (scores["is_selected"] & (scores["arm"] == arm)).to_numpy()
        for arm in true_profits
    )


def test_offer_is_chosen_by_profit_at_its_own_cost(offer_run):
    true_profits = simulate_offer_experiment(3000, 2)[1]
    assert (
        dict(offer_run.query_table("select distinct arm, cost from scores").rows()) == OFFER_COSTS
    )
    assert (
        compute_true_profit(offer_run, true_profits)
        > 0.95 * np.max([*true_profits.values(), np.zeros(3000)], axis=0).sum()
    )
    assert "'Phone' at $4.00 for" in offer_run.stdout


def test_score_and_export_reproduce_offers_and_profits(offer_run, tmp_path):
    expected = offer_run.query_table(
        "select id, arm, expected_profit from scores order by contact_key"
    )
    path = tmp_path / "s.parquet"
    run_command(offer_run.directory, "score", "out/model.json", "audience.csv", "--out", path)
    query = run_command(offer_run.directory, "export", "out/model.json", "--table", "people").stdout
    session = duckdb.connect().register("people", pl.read_csv(offer_run.directory / "audience.csv"))
    for actual in (pl.read_parquet(path), session.sql(query).pl()):
        actual = expected.join(actual, on="id", suffix="_actual")
        assert actual.height == 3000
        assert actual["arm"].to_list() == actual["arm_actual"].to_list()
        np.testing.assert_allclose(actual["expected_profit_actual"], actual["expected_profit"])


def test_asks_are_rounded_and_follow_ladder_multiples(offer_run):
    asks = offer_run.query_table("from asks join scores using (contact_key)")
    assert asks.height == offer_run.query_row("from forecast")["contacts"]
    assert (
        asks.select((pl.col("ask_1") < pl.col("ask_2")) & (pl.col("ask_2") < pl.col("ask_3")))
        .min()
        .item()
    )
    for name, multiple in (("ask_1", 1), ("ask_2", 2), ("ask_3", 4)):
        assert (asks[name] % 5 == 0).all()
        assert (asks[name] / asks["expected_amount"] / multiple).is_between(0.7, 1.42).all()


def test_reconcile_charges_each_offer_at_its_cost(offer_run, tmp_path):
    result = copy_run(offer_run, tmp_path)
    selected = result.query_table("from scores where is_selected")
    selected.head(300).select("id", gift=40).write_csv(result.directory / "responses.csv")
    assert run_command(result.directory, "reconcile", "responses.csv").status == 0
    total_cost = sum(OFFER_COSTS[arm] for arm in selected["arm"])
    assert result.query_row("from reconciliation")["profit"] == pytest.approx(12_000 - total_cost)


@pytest.mark.long
def test_budget_moves_contacts_to_cheaper_offer(offer_run, tmp_path):
    unlimited_cost = offer_run.query_row("from forecast")["cost"]
    call_count_query = "select count(*) as calls from scores where is_selected and arm = 'Phone'"
    unlimited_call_count = offer_run.query_row(call_count_query)["calls"]
    limited_run = run_campaign(
        copy_run(offer_run, tmp_path).directory,
        **OFFER_KEYS,
        cost={"letter": "85p", "PHONE": 4},
        budget=round(unlimited_cost / 2),
    )
    assert (
        round(unlimited_cost / 2) - 4
        < limited_run.query_row("from forecast")["cost"]
        <= round(unlimited_cost / 2)
    )
    assert limited_run.query_row(call_count_query)["calls"] < unlimited_call_count / 2


@pytest.mark.long
def test_offers_without_control_arm_are_valued_at_gross_revenue(tmp_path):
    history, (audience, true_profits) = (
        simulate_offer_experiment(20_000, 3, list(OFFER_COSTS))[0],
        simulate_offer_experiment(3000, 4),
    )
    # The letter's arm is blank, and the columns `cost` and `script` only identify the offer.
    history = history.with_columns(
        pl.col("channel").replace("Letter", None), script=pl.col("cost") > 1
    )
    keys = OFFER_KEYS | {"treatment": {"column": "channel", "blank": "Letter"}, "cost": OFFER_COSTS}
    result = run_campaign(
        tmp_path, {"history": history, "audience": audience["id", "usual", "age"]}, **keys
    )
    means = history.group_by(pl.col("channel").fill_null("Letter")).agg(pl.col("gift").mean())
    actual = result.query_table("select arm, mean_amount from treatment_effects")
    assert dict(actual.rows()) == pytest.approx(dict(means.rows()))
    gross_profits = {
        arm: profits + 0.02 * audience["usual"].to_numpy() for arm, profits in true_profits.items()
    }
    assert (
        compute_true_profit(result, gross_profits)
        > 0.95 * np.max([*gross_profits.values(), np.zeros(3000)], axis=0).sum()
    )
    assert result.query_row("from forecast")["profit"] == pytest.approx(
        compute_true_profit(result, gross_profits), rel=0.2
    )
    assert "added" not in result.stdout


@pytest.mark.long
def test_run_rejects_blank_arm_and_names_its_row(tmp_path):
    history = simulate_offer_experiment(2000, 7)[0]
    history[4, "channel"] = None
    write_campaign(tmp_path, {"history": history}, **OFFER_KEYS | {"audience": None}, cost=1)
    assert "row 6: the treatment is blank" in run_command(tmp_path, "run").stderr


@pytest.mark.long
def test_equally_effective_offers_are_not_personalized(tmp_path):
    history = simulate_offer_experiment(12_000, 6, ["Letter"])[0].drop("cost")
    history = history.with_columns(channel=np.random.default_rng(1).choice(list("ABC"), 12_000))
    keys = OFFER_KEYS | {"treatment": {"column": "channel"}, "cost": 2, "audience": "history.csv"}
    assert (
        run_campaign(tmp_path, {"history": history}, **keys)
        .query_table("from scores")["arm"]
        .n_unique()
        == 1
    )


@pytest.mark.long
def test_run_rejects_non_random_assignment_and_unknown_offer(tmp_path):
    history = simulate_offer_experiment(4000, 5, list(OFFER_COSTS))[0].drop("cost")
    is_called = np.random.default_rng(0).random(4000) < expit(
        np.log(history["usual"].to_numpy() / 25)
    )
    history = history.with_columns(channel=np.where(is_called, "Phone", "Letter"))
    keys = OFFER_KEYS | {"treatment": {"column": "channel"}, "cost": OFFER_COSTS, "audience": None}
    write_campaign(tmp_path, {"history": history}, **keys)
    assert "not assigned at random, as 'usual' tells" in run_command(tmp_path, "run").stderr
    write_campaign(tmp_path, **keys | {"cost": {"Letter": 1, "Fone": 4}, "exclude": "usual"})
    stderr = run_command(tmp_path, "run").stderr
    assert "'Fone' is not an offer of the past" in stderr
    assert "'Phone' has no price" in stderr
