"""Whole campaigns on the public data sets, with no preparation outside campaign.yml."""

import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from benchmarks.campaigns import (
    build_donors_settings,
    build_hillstrom_settings,
    compute_cdnow_profit,
)
from benchmarks.seasons import build_journey_settings
from breakeven.common.paths import PROJECT_ROOT
from tests.campaigns import copy_run, run_campaign, run_command

pytestmark = pytest.mark.long


def test_kdd98_reconciliation_equals_independent_sum(tmp_path, real_data):
    all_donors = pl.read_csv(real_data / "kdd98_donors.csv", infer_schema=False)
    holdout = all_donors.gather_every(2, 1)
    tables = {
        "history": all_donors.gather_every(2),
        "audience": holdout.drop("TARGET_B", "TARGET_D"),
        "responses": holdout.drop_nulls("TARGET_D")["CONTROL_NUMBER", "TARGET_D"],
    }
    files = {"history": "history.csv", "audience": "audience.csv"}
    result = run_campaign(tmp_path, tables, **build_donors_settings(real_data) | files)
    assert run_command(tmp_path, "reconcile", "responses.csv").status == 0
    listed_ids = set(
        pl.read_csv(result.output_directory / "contact_list.csv", infer_schema=False)["id"]
    )
    revenue = sum(
        float(gift) for donor_id, gift in tables["responses"].rows() if donor_id in listed_ids
    )
    reconciliation = result.query_row("from reconciliation")
    assert (reconciliation["contacts"], reconciliation["profit"]) == (
        len(listed_ids),
        pytest.approx(revenue - 0.68 * len(listed_ids)),
    )


def test_cdnow_forecast_and_reconciliation_match_actual_profit(cdnow_run, tmp_path, real_data):
    result = copy_run(cdnow_run, tmp_path)
    actual_profit = compute_cdnow_profit(
        real_data, result.query_table("select id from scores where is_selected")["id"]
    )
    forecast = result.query_row("from forecast")
    assert actual_profit >= 146_000
    assert forecast["profit"] == pytest.approx(actual_profit, rel=0.15)
    assert forecast["profit_low"] < actual_profit < forecast["profit_high"]
    assert run_command(result.directory, "reconcile", real_data / "cdnow.txt").status == 0
    assert result.query_row("from reconciliation")["profit"] == pytest.approx(actual_profit)


def test_online_retail_transaction_summary_is_exact(tmp_path, real_data):
    log_keys = {
        "file": str(real_data / "online_retail.parquet"),
        "id": "CustomerID",
        "date": "InvoiceDate",
        "order": "InvoiceNo",
        "amount": "Quantity * UnitPrice",
    }
    result = run_campaign(
        tmp_path, transactions=log_keys, as_of={"history": "2011-09-01"}, cost=5, models=["cart"]
    )
    summary = result.query_row("from transaction_summary where status = 'used'")
    assert (summary["people"], f"{summary['amount']:.2f}") == (4372, "8300065.81")
    assert "135,080" in result.stdout


def test_berka_features_use_each_loans_own_date(tmp_path, real_data):
    (tmp_path / "campaign.yml").write_text((PROJECT_ROOT / "examples" / "berka.yml").read_text())
    (tmp_path / "berka").symlink_to(real_data / "berka")
    result = run_command(tmp_path, "run")
    assert result.status == 0, result.stderr
    features = result.query_table("from features")
    assert (features.height, features["card_matched"].sum()) == (682, 170 - 134)
    assert result.query_row("from model_comparison where is_chosen")["auc"] > 0.7


def test_complete_journey_coupons_are_attributed_to_their_campaigns(tmp_path, real_data):
    keys = build_journey_settings(real_data) | {"joins": [], "models": ["cart"]}
    totals = run_campaign(tmp_path, **keys).query_row(
        "select sum(contacts), sum(responses) from past_campaigns"
    )
    assert list(totals.values()) == [6589, 792]


def test_hillstrom_arm_means_are_exact_and_outcome_columns_are_excluded(tmp_path, real_data):
    result = run_campaign(tmp_path, **build_hillstrom_settings(real_data, 0.5), models=["cart"])
    means = dict(
        result.query_table("select arm, round(mean_amount, 4) from treatment_effects").rows()
    )
    assert means == {"Mens E-Mail": 1.4226, "Womens E-Mail": 1.0772, "No E-Mail": 0.6528}
    leaks = result.query_table(
        "select column_name from column_profile where reason like 'gives away%'"
    )
    assert set(leaks["column_name"]) == {"visit", "conversion"}


def read_kdd98_log(real_data):
    """Return the gifts, the contacts and the outcomes of the mailing 97NK, for 8,000 donors."""
    tables = {
        name: pl.read_parquet(real_data / "kdd98_log" / f"{name}.parquet")
        for name in ("gifts", "contacts", "outcome_97NK")
    }
    is_sampled = pl.col("donor_id").is_in(
        tables["outcome_97NK"]["donor_id"].sample(8000, seed=0).implode()
    )
    return [table.filter(is_sampled) for table in tables.values()]


@pytest.fixture(scope="module")
def kdd98_log_run(tmp_path_factory, real_data):
    gifts, contacts, _ = read_kdd98_log(real_data)
    shared_keys = {"id": "donor_id", "campaign": "appeal"}
    return run_campaign(
        tmp_path_factory.mktemp("kdd98_log"),
        {"gifts": gifts, "contacts": contacts},
        transactions={"file": "gifts.csv", "date": "gift_date", "amount": "amount", **shared_keys},
        contacts={"file": "contacts.csv", "date": "date_mailed", **shared_keys},
        as_of={"audience": "1997-06-01"},
        cost=0.68,
    )


def test_kdd98_log_opens_with_a_warning_and_gives_no_advice(kdd98_log_run):
    result = kdd98_log_run
    warning = result.query_row("from forecast")["warning"]
    assert warning.startswith("The forecast cannot be relied on: the response rate has collapsed")
    assert result.stdout.lstrip().startswith(warning)
    assert f"<h1>{warning}</h1>" in (result.output_directory / "report.html").read_text()
    for advice in ("Contact nobody", "within their range", "Nine times in ten"):
        assert advice not in result.stdout
    assert result.query_table("from campaign_backtest")["people"].min() >= 100


def test_kdd98_log_ranks_the_next_mailing_at_least_as_well_as_rfm(kdd98_log_run, real_data):
    result, (gifts, _, outcomes) = kdd98_log_run, read_kdd98_log(real_data)
    giving = (
        gifts.filter(pl.col("gift_date") < "1997-06-01")
        .group_by("donor_id")
        .agg(pl.col("gift_date").max(), pl.len(), pl.col("amount").mean())
    )
    people = outcomes.join(giving, "donor_id", "left").join(
        result.query_table("select id as donor_id, p_response from scores"), "donor_id"
    )
    quintiles = (pl.col("gift_date", "len", "amount").rank() * 5 / pl.len()).ceil()
    rfm_scores = people.select(pl.sum_horizontal(quintiles)).to_series()
    assert people.height == 8000
    assert roc_auc_score(people["TARGET_B"], people["p_response"]) >= roc_auc_score(
        people["TARGET_B"], rfm_scores
    )
    assert "ranked by recency, frequency and amount alone" in result.stdout
