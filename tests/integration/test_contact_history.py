"""Campaigns that learn from a contact history, on simulated data with known expected gifts."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date, timedelta

import duckdb
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from breakeven.datasets import simulate_programme
from tests.campaigns import (
    PROGRAMME_AUDIENCE_DATE,
    PROGRAMME_KEYS,
    build_programme_tables,
    get_simulated_programme,
    run_campaign,
    run_command,
    simulate_donors,
)

TABLE_OPTIONS = ["--with=contacts=appeals.csv", "--with=donor=donors.csv"]


@dataclass
class AttributedContact:
    sent_on: date
    code: str
    gift_dates: list[date] = field(default_factory=list)
    amount: float = 0


def attribute_gifts():
    """Return each donor's contacts with their attributed gifts, as a reference implementation."""
    contacts_by_id = defaultdict(list)
    for donor_id, code, sent_on in get_simulated_programme().appeals.rows():
        contacts_by_id[donor_id].append(AttributedContact(sent_on, code))
    for donor_id, gift_date, amount, gift_type, code in get_simulated_programme().gifts.rows():
        candidates = [
            contact
            for contact in contacts_by_id[donor_id]
            if gift_type == "Single" and contact.sent_on <= gift_date
            if contact.code == code or (code is None and (gift_date - contact.sent_on).days < 90)
        ]
        if candidates:
            candidates[-1].gift_dates.append(gift_date)
            candidates[-1].amount += amount
    return contacts_by_id


def test_gift_is_attributed_to_one_contact_by_code_or_date(programme_run):
    expected = {
        (donor_id, contact.code): contact.amount
        for donor_id, contacts in attribute_gifts().items()
        for contact in contacts
    }
    history = programme_run.query_table("from contacts where role = 'history'")
    rows = history["id", "campaign", "actual_amount"].rows()
    assert {(donor_id, code): amount for donor_id, code, amount in rows} == expected


def test_contact_season_fund_and_custom_features_equal_reference(programme_run):
    contacts_by_id = attribute_gifts()
    gifts = build_programme_tables()["gifts"].partition_by("Donor ID", as_dict=True)
    ages = dict(get_simulated_programme().donors["Donor ID", "Age"].rows())
    for row in programme_run.query_table("from features").gather_every(53).to_dicts():
        as_of_date = row["as_of_date"]
        past_contacts = [
            (
                (as_of_date - contact.sent_on).days,
                any(gift_date < as_of_date for gift_date in contact.gift_dates),
            )
            for contact in contacts_by_id[row["id"]]
            if contact.sent_on < as_of_date
        ]
        same_season_responses = [
            has_responded
            for age_days, has_responded in past_contacts
            if abs(age_days % 365.25 - 182) > 161
        ]
        earlier_gifts = gifts[row["id"],].filter(pl.col("Gift Date") < as_of_date)
        fund_shares = {
            f"log_fund_{fund.lower()}_share": (earlier_gifts["Fund"] == fund).mean()
            for fund in ("Cats", "Dogs")
        }
        expected = {
            "contacts_count_365_days": sum(age_days <= 365 for age_days, _ in past_contacts)
            if past_contacts
            else None,
            "contacts_recency_days": min((age_days for age_days, _ in past_contacts), default=None),
            "contacts_answer_rate": np.mean([has_responded for _, has_responded in past_contacts])
            if past_contacts
            else None,
            "contacts_answer_rate_same_season": np.mean(same_season_responses)
            if same_season_responses
            else None,
            "web_total": earlier_gifts.filter(Appeal="WEB")["Amount"].sum(),
            "is_old": float(ages[row["id"]] > 70),
        }
        [fund_feature] = fund_shares.keys() & row.keys()
        expected[fund_feature] = fund_shares[fund_feature]
        assert {name: row[name] for name in expected} == pytest.approx(expected)


@pytest.mark.long
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_contact_features_ignore_data_from_contact_date_onwards(programme_run, tmp_path, seed):
    cutoff_date = get_simulated_programme().appeals["Date Mailed"].unique().sort()[2 + 3 * seed]
    tables, other_tables = build_programme_tables(), build_programme_tables(seed)
    later_gifts = other_tables["gifts"].filter(pl.col("Gift Date") >= cutoff_date)
    cutoff_day_gifts = later_gifts.head(300).with_columns(pl.lit(cutoff_date).alias("Gift Date"))
    tables["gifts"] = pl.concat(
        [later_gifts, cutoff_day_gifts, tables["gifts"].filter(pl.col("Gift Date") < cutoff_date)]
    )
    mailing_date = pl.col("Date Mailed")
    tables["appeals"] = pl.concat(
        [
            other_tables["appeals"].filter(mailing_date > cutoff_date),
            tables["appeals"].filter(mailing_date <= cutoff_date),
        ]
    )
    rerun = run_campaign(tmp_path, tables, **PROGRAMME_KEYS | {"models": ["ctree"]})
    query = f"from features where as_of_date <= '{cutoff_date}' order by id, as_of_date"
    expected = programme_run.query_table(query).drop("^log_fund.*$")
    assert expected.height > 5000
    assert_frame_equal(rerun.query_table(query)[expected.columns], expected, check_exact=True)


def test_list_beats_baseline_and_forecast_interval_contains_true_profit(programme_run):
    scores = programme_run.query_table("from scores").join(
        get_simulated_programme().truth, left_on="id", right_on="Donor ID"
    )
    true_profit, forecast = (
        (pl.col("expected_gift") - 0.85).sum(),
        programme_run.query_row("from forecast"),
    )
    list_profit = scores.filter("is_selected").select(true_profit).item()
    assert list_profit > scores.filter("is_in_rule", is_control=False).select(true_profit).item()
    assert forecast["prompted_share"] > 0.97
    assert forecast["profit_low"] < list_profit < forecast["profit_high"] < 1.5 * list_profit


def test_model_comparison_includes_as_mailed_and_baseline_rule(programme_run):
    backtest = programme_run.query_table(
        "select actual_profit, log_recency_days, is_selected, campaign from scoring_backtest "
        "join int_log_features using (contact_key)"
    )
    models = {
        row["model"]: row for row in programme_run.query_table("from model_comparison").to_dicts()
    }
    baseline_profit = backtest.filter(pl.col("log_recency_days") <= 365)["actual_profit"].sum()
    assert set(models) == {"auto", "rfm", "as_mailed", "your_rule", "contact_none"}
    assert models["as_mailed"]["profit"] == pytest.approx(backtest["actual_profit"].sum())
    assert models["auto"]["rule_gain"] == pytest.approx(models["auto"]["profit"] - baseline_profit)
    campaign_profits = (
        backtest.filter("is_selected").group_by("campaign").agg(pl.col("actual_profit").sum())
    )
    campaign_backtest = programme_run.query_table("select campaign, profit from campaign_backtest")
    assert dict(campaign_backtest.rows()) == pytest.approx(dict(campaign_profits.rows()))
    assert "as mailed" in programme_run.stdout
    assert "Your rule would contact" in programme_run.stdout
    assert (
        "contacting everybody"
        not in (programme_run.output_directory / "report.html").read_text().lower()
    )


def test_never_contacted_segments_are_out_of_support_and_explored(programme_run):
    scores = programme_run.query_table(
        "from scores join int_log_features using (contact_key) "
        "join int_baseline_selection using (contact_key) "
        "where not is_suppressed and log_regular_count_100_days = 0"
    )
    assert scores.filter(pl.col("log_recency_days") > 1120)["is_outside"].all()
    assert scores.filter(pl.col("log_recency_days") < 1000)["is_outside"].mean() < 0.02
    regular_givers_query = (
        "from scores join int_log_features using (contact_key) where log_regular_count_100_days > 0"
    )
    assert programme_run.query_table(regular_givers_query)["is_outside"].mean() > 0.9
    forecast = programme_run.query_row("from forecast")
    explored = programme_run.query_table("from scores where is_explored")
    assert forecast["explored"] == explored.filter("is_outside", "is_selected").height == 40
    [gain_over_baseline] = programme_run.query_row(
        "select sum(expected_profit * (is_selected::int - is_in_rule::int)) from ml_allocations "
        "join int_baseline_selection using (contact_key) "
        "where is_reachable and not (is_outside or is_control)"
    ).values()
    assert forecast["rule_lead"] == pytest.approx(gain_over_baseline)


def score_programme(run_result, output_directory, as_of_date):
    options = ["--as-of", as_of_date, "--out", output_directory / "s.parquet", *TABLE_OPTIONS]
    result = run_command(run_result.directory, "score", "out/model.json", "gifts.csv", *options)
    assert result.status == 0, result.stderr
    return pl.read_parquet(output_directory / "s.parquet").sort("id")


def test_score_and_export_reproduce_run_and_depend_on_season(programme_run, tmp_path):
    actual = score_programme(programme_run, tmp_path, PROGRAMME_AUDIENCE_DATE)
    expected = programme_run.query_rescored()[actual.columns]
    assert_frame_equal(actual, expected, abs_tol=1e-9)
    assert (
        score_programme(programme_run, tmp_path, "2027-01-10")["p_response"].sum()
        < 0.8 * actual["p_response"].sum()
    )

    options = [
        "--table",
        "gifts",
        "--as-of",
        PROGRAMME_AUDIENCE_DATE,
        *(option.removesuffix(".csv") for option in TABLE_OPTIONS),
    ]
    query = run_command(programme_run.directory, "export", "out/model.json", *options).stdout
    with duckdb.connect() as session:
        for name, table in build_programme_tables().items():
            session.register(name, table)
        assert_frame_equal(session.sql(query).pl().sort("id"), expected, abs_tol=1e-9)


@pytest.mark.long
def test_init_configures_calendar_and_run_excludes_incomplete_appeal(tmp_path):
    tables, log_end = build_programme_tables(), date(2026, 9, 18)
    tables["gifts"] = tables["gifts"].filter(pl.col("Gift Date") <= log_end).drop("Fund")
    tables["plan"] = tables["appeals"].drop("Donor ID").unique().with_columns(Package=pl.lit("A"))
    tables["appeals"] = tables["appeals"].select("Donor ID", pl.col("Appeal").str.to_lowercase())
    for name, table in tables.items():
        table.write_csv(tmp_path / f"{name}.csv")
    files, audience_date = [f"{name}.csv" for name in reversed(tables)], log_end + timedelta(53)
    assert (
        run_command(tmp_path, "init", *files, "--cost", "0.85", "--on", audience_date).status == 0
    )
    with (tmp_path / "campaign.yml").open("a") as file:
        file.write("models: [ctree]\nlike: [mar26, MAY26]\n")
    result = run_command(tmp_path, "run")
    assert result.status == 0, result.stderr
    assert "gifts are still coming in" in result.stdout
    history = result.query_table("from contacts where role = 'history'")
    assert (
        history.height
        == get_simulated_programme().appeals.filter(pl.col("Appeal") != "SEP26").height
    )
    assert set(history["offer"]) == {"A"}
    # The response rate peaks in November, but `like` names the spring appeals.
    spring_appeal = result.query_row(
        "select avg((actual_amount > 0)::int) as rate from contacts where campaign = 'may26'"
    )
    audience = result.query_row("select avg(p_response) as rate from scores where not is_outside")
    assert audience["rate"] == pytest.approx(spring_appeal["rate"], rel=0.3)


@pytest.mark.long
@pytest.mark.parametrize("is_prompted", [True, False])
def test_uncoded_payments_count_as_profit_only_if_prompted_by_contacts(is_prompted, tmp_path):
    gifts, appeals = (
        get_simulated_programme().gifts.drop("Appeal"),
        get_simulated_programme().appeals,
    )
    if not is_prompted:
        dates = pl.date_range(gifts["Gift Date"].min(), gifts["Gift Date"].max(), eager=True)
        random_dates = dates.sample(gifts.height, with_replacement=True, seed=0)
        gifts = gifts.with_columns(random_dates.alias("Gift Date"))
    undated_contacts = appeals.head(7).select("Donor ID", Appeal=pl.lit("GALA"))
    tables = {"gifts": gifts, "appeals": pl.concat([appeals, undated_contacts], how="diagonal")}
    log_keys = {
        key: name for key, name in PROGRAMME_KEYS["transactions"].items() if key != "campaign"
    }
    keys = {key: PROGRAMME_KEYS[key] for key in ("contacts", "as_of", "cost")}
    # At this cost, even a small share leaves somebody on the list to reconcile.
    keys["cost"] = keys["cost"] if is_prompted else 0.001
    result = run_campaign(tmp_path, tables, **keys, transactions=log_keys, models=["ctree"])
    run_stdout = result.stdout
    assert "Left out, with no date for 'GALA': 7 contacts." in run_stdout
    assert ("from their timing alone" not in run_stdout) == is_prompted
    share = result.query_row("from forecast")["prompted_share"]
    assert share > 0.8 if is_prompted else share < 0.1
    assert ("added profit" not in run_stdout) == is_prompted
    pl.concat([gifts, get_simulated_programme().answers().drop("Appeal")]).write_csv(
        tmp_path / "gifts.csv"
    )
    reconcile_stdout = run_command(tmp_path, "reconcile", "gifts.csv").stdout
    assert ("Profit" if is_prompted else "Revenue less cost") in reconcile_stdout


@pytest.mark.long
def test_history_with_repeated_ids_is_backtested_forward_in_time(tmp_path):
    send_dates = [date(2025, 1, 10) + timedelta(60 * index) for index in range(6)]
    history = pl.concat(
        simulate_donors(600, index, 4)[0].with_columns(donor_id=pl.int_range(600), sent=send_date)
        for index, send_date in enumerate(send_dates)
    )
    keys = {"history": "history.csv", "id": "donor_id", "amount": "gift", "cost": 0.5}
    result = run_campaign(
        tmp_path, {"history": history}, **keys, as_of={"history": "sent"}, models=["ctree"]
    )
    assert result.query_table("from campaign_backtest")["sent_on"].to_list() == send_dates[-2:]
    assert result.query_table("from contacts where settled_on <> as_of_date + 90").is_empty()


@pytest.mark.long
def test_forecast_excludes_offer_uplift_and_unprompted_gifts(tmp_path):
    """Half of the contacts get a pack that doubles their gifts, and web gifts have no code."""
    simulation = simulate_programme(7000, 2, seed=6, shock=0)
    has_pack = pl.concat_str("Donor ID", "Appeal").hash() % 2 == 0
    is_response = pl.col("Appeal").is_in(simulation.appeals["Appeal"].implode())
    web_gifts = simulation.gifts.filter(Appeal="WEB").with_columns(Appeal=None)
    unprompted_gifts = [
        web_gifts.with_columns(pl.col("Gift Date") - timedelta(days)) for days in (0, 200)
    ]
    gifts = simulation.gifts.with_columns(
        pl.col("Amount") * (1 + (has_pack & is_response).fill_null(False))
    )
    tables = {
        "gifts": pl.concat(
            [gifts.filter(pl.col("Appeal").ne_missing("WEB")), *unprompted_gifts],
            how="vertical_relaxed",
        ),
        "appeals": simulation.appeals.with_columns(Pack=has_pack, Cost=0.85 + has_pack),
    }
    keys = {key: PROGRAMME_KEYS[key] for key in ("transactions", "as_of", "cost", "evaluation")}
    contact_keys = PROGRAMME_KEYS["contacts"] | {"offer": "Pack", "cost": "Cost"}
    result = run_campaign(tmp_path, tables, **keys, contacts=contact_keys, models=["ctree"])
    scores = result.query_table("from scores").join(
        simulation.truth, left_on="id", right_on="Donor ID"
    )
    predicted_revenue, true_revenue = (
        scores.filter("is_in_rule")["expected_value", "expected_gift"].sum().row(0)
    )
    assert predicted_revenue == pytest.approx(true_revenue, rel=0.15)
    assert 0.8 < result.query_row("from forecast")["prompted_share"] < 0.95
