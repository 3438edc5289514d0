"""`breakeven reconcile` on exports that also contain gifts from outside the campaign."""

import shutil
from datetime import timedelta

import polars as pl
import pytest

from tests.campaigns import (
    MONEY_KEYS,
    PROGRAMME_AUDIENCE_DATE,
    PROGRAMME_KEYS,
    add_fund_column,
    build_programme_tables,
    copy_run,
    get_simulated_programme,
    read_csv_as_text,
    run_campaign,
    run_command,
    simulate_donors,
)


@pytest.fixture
def mailed_campaign(programme_run, tmp_path):
    """A copy of `programme_run`, and the simulated responses to its list."""
    result = copy_run(programme_run, tmp_path)
    listed_ids = result.query_table("select id from scores where is_selected")["id"]
    return result, get_simulated_programme().answers().filter(
        pl.col("Donor ID").is_in(listed_ids.implode())
    )


def reconcile_full_export(result, new_gifts, *options):
    """Reconcile `result` against an export of all past gifts and `new_gifts`."""
    add_fund_column(pl.concat([get_simulated_programme().gifts, new_gifts])).write_csv(
        result.directory / "later.csv"
    )
    return run_command(result.directory, "reconcile", "later.csv", *options)


@pytest.mark.long
def test_reconcile_projects_partial_results_and_completed_run_becomes_history(mailed_campaign):
    result, responses = mailed_campaign
    web_gifts = responses.head(60).with_columns(Appeal=pl.lit("WEB"))
    debits = responses.head(30).with_columns(
        pl.lit("Recurring").alias("Gift Type"), Appeal=pl.lit(None, pl.String)
    )
    new_gifts = pl.concat([responses, web_gifts, debits])
    is_early, cost = (
        pl.col("Gift Date") <= PROGRAMME_AUDIENCE_DATE + timedelta(14),
        result.query_row("from forecast")["cost"],
    )
    assert "still coming in" in reconcile_full_export(result, new_gifts.filter(is_early)).stdout
    partial_results, final_profit = (
        result.query_row("from reconciliation"),
        responses["Amount"].sum() - cost,
    )
    assert partial_results["amount"] == responses.filter(is_early)["Amount"].sum()
    assert (
        partial_results["profit"]
        < partial_results["projected_low"]
        < final_profit
        < partial_results["projected_high"]
    )
    assert partial_results["is_within_forecast"] is None

    late_gifts = web_gifts.head(40).with_columns(
        pl.lit(PROGRAMME_AUDIENCE_DATE + timedelta(60)).alias("Gift Date")
    )
    assert "'NOV26'" in reconcile_full_export(result, pl.concat([new_gifts, late_gifts])).stdout
    final_results = result.query_row("from reconciliation")
    assert (final_results["profit"], final_results["is_complete"]) == (
        pytest.approx(final_profit),
        True,
    )

    explored_ids = result.query_table("select id from scores where is_explored and is_selected")[
        "id"
    ]
    keys = PROGRAMME_KEYS | {"as_of": {"audience": "2027-01-20"}, "models": ["ctree"]}
    shutil.copyfile(result.directory / "later.csv", result.directory / "gifts.csv")
    history = run_campaign(result.directory, **keys).query_table(
        "from contacts where campaign = 'NOV26'"
    )
    assert (history.height, history["actual_amount"].sum()) == (
        final_results["contacts"],
        final_results["amount"],
    )
    assert set(explored_ids) <= set(history["id"])


def test_reconcile_requires_code_if_ambiguous_and_attributes_uncoded_gifts_by_date(mailed_campaign):
    result, responses = mailed_campaign
    coded_gifts = responses.drop_nulls("Appeal")
    ambiguous_gifts = pl.concat([coded_gifts, coded_gifts.with_columns(Appeal=pl.lit("RAFFLE"))])
    rejection = reconcile_full_export(result, ambiguous_gifts)
    assert (rejection.status, "--code" in rejection.stderr) == (2, True)
    assert (
        "Did you mean 'NOV26'"
        in reconcile_full_export(result, ambiguous_gifts, "--code", "NOV62").stderr
    )

    next_appeal = responses.select(
        "Donor ID",
        Appeal=pl.lit("DEC26"),
        **{"Date Mailed": PROGRAMME_AUDIENCE_DATE + timedelta(20)},
    )
    pl.concat([get_simulated_programme().appeals, next_appeal]).write_csv(
        result.directory / "appeals.csv"
    )
    uncoded_gifts = responses.filter(pl.col("Appeal").is_null())
    assert (
        reconcile_full_export(
            result, pl.concat([ambiguous_gifts, uncoded_gifts]), "--code", "nov26"
        ).status
        == 0
    )
    attributed_amount = uncoded_gifts.filter(
        pl.col("Gift Date") < PROGRAMME_AUDIENCE_DATE + timedelta(20)
    )["Amount"].sum()
    assert 0 < attributed_amount < uncoded_gifts["Amount"].sum()
    assert (
        result.query_row("from reconciliation")["amount"]
        == coded_gifts["Amount"].sum() + attributed_amount
    )


@pytest.mark.long
def test_delayed_mailing_keeps_its_gifts_and_enters_history_once(tmp_path):
    uncoded_keys = {
        key: {name: value for name, value in PROGRAMME_KEYS[key].items() if name != "campaign"}
        for key in ("transactions", "contacts")
    }
    keys = uncoded_keys | {
        "as_of": {"audience": str(PROGRAMME_AUDIENCE_DATE)},
        "cost": 0.85,
        "models": ["ctree"],
    }
    result = run_campaign(tmp_path, build_programme_tables(), **keys)
    delayed_contacts = result.query_table(
        f"""select id as "Donor ID", 'X' as Appeal,
            date '{PROGRAMME_AUDIENCE_DATE}' + 15 as "Date Mailed"
        from scores where is_selected"""
    )
    pl.concat([get_simulated_programme().appeals, delayed_contacts]).write_csv(
        tmp_path / "appeals.csv"
    )
    responses = (
        get_simulated_programme().answers().join(delayed_contacts, on="Donor ID", how="semi")
    )
    assert (
        reconcile_full_export(
            result, responses.with_columns(pl.col("Gift Date") + timedelta(15))
        ).status
        == 0
    )
    assert result.query_row("from reconciliation")["amount"] == responses["Amount"].sum()
    assert run_command(tmp_path, "run").status == 0
    query = f"from int_past_contacts where contact_date >= '{PROGRAMME_AUDIENCE_DATE}'"
    assert result.query_table(query).height == delayed_contacts.height


def test_reconcile_rejects_export_that_predates_campaign(mailed_campaign):
    result, responses = mailed_campaign
    assert reconcile_full_export(result, responses.clear()).status == 2
    assert not list(result.output_directory.glob("runs/*/results"))


@pytest.mark.long
def test_off_season_history_widens_interval_and_reconcile_counts_only_window(tmp_path):
    history, audience = (simulate_donors(1500, seed, 4)[0] for seed in (1, 2))
    tables = {"history": history, "audience": audience.drop("gift")}
    keys = MONEY_KEYS | {"models": ["ctree"], "evaluation": {"folds": 2}, "cost": 0.3}
    interval_widths = []
    for history_date in ("2025-11-01", "2026-05-01"):
        result = run_campaign(
            tmp_path,
            tables,
            **keys,
            as_of={"history": history_date, "audience": str(PROGRAMME_AUDIENCE_DATE)},
        )
        interval_widths.append(
            result.query_row("select profit_high - profit_low as width from forecast")["width"]
        )
    assert interval_widths[1] > 3 * interval_widths[0]
    assert "nothing from this time of year" in result.stdout

    gifts = audience.filter(pl.col("gift") > 0)["donor_id", "gift"]
    dated_gifts = [
        gifts.with_columns(date=PROGRAMME_AUDIENCE_DATE + timedelta(offset))
        for offset in (-400, -30, 12, 200)
    ]
    pl.concat(dated_gifts).write_csv(tmp_path / "all.csv")
    assert run_command(tmp_path, "reconcile", "all.csv").status == 0
    listed_ids = result.query_table("select id as donor_id from scores where is_selected")
    assert (
        result.query_row("from reconciliation")["amount"]
        == gifts.join(listed_ids, on="donor_id")["gift"].sum()
    )


@pytest.mark.long
def test_gifts_with_offer_source_codes_are_reconciled_and_enter_history(tmp_path):
    tables = build_programme_tables()
    offer = pl.when(pl.col("Donor ID").cast(int) % 2 == 0).then(pl.lit("A")).otherwise(pl.lit("B"))
    tables["appeals"] = tables["appeals"].with_columns(Sent=offer)
    keys = {key: PROGRAMME_KEYS[key] for key in ("transactions", "as_of", "models")}
    keys |= {
        "contacts": PROGRAMME_KEYS["contacts"] | {"offer": "Sent"},
        "cost": {"A": 0.8, "B": 0.8},
    }
    result = run_campaign(tmp_path, tables, **keys, name="Noël 2026")
    mailing_file = read_csv_as_text(result.output_directory / "mailing_file.csv")
    assert set(mailing_file["source_code"]) <= {"NOEL2026-1", "NOEL2026-2"}

    responses = get_simulated_programme().answers().join(mailing_file, on="Donor ID")
    responses = responses.with_columns(Appeal=pl.col("source_code").str.to_lowercase())
    # Another new appeal with the same number of gifts must not be attributed to this one.
    other_gifts = responses.with_columns(Appeal=pl.lit("FLOOD"), Amount=pl.col("Amount") + 1)
    gifts = pl.concat([tables["gifts"], responses, other_gifts], how="diagonal")[
        tables["gifts"].columns
    ]
    gifts.write_csv(tmp_path / "gifts.csv")
    assert run_command(tmp_path, "reconcile", "gifts.csv").status == 0
    assert result.query_row("from reconciliation")["amount"] == pytest.approx(
        responses["Amount"].sum()
    )

    next_run = run_campaign(tmp_path, **keys | {"as_of": {"audience": "2027-01-20"}})
    past_campaign = next_run.query_row(
        "select sum(amount) as amount from past_campaigns where campaign like 'NOEL%'"
    )
    assert past_campaign["amount"] == pytest.approx(responses["Amount"].sum())


def test_reconcile_counts_only_gifts_with_source_code(money_run, tmp_path):
    directory = copy_run(money_run, tmp_path).directory
    mailing_file = (
        read_csv_as_text(money_run.output_directory / "mailing_file.csv")
        .head(30)
        .select("donor_id", "source_code")
    )
    web_gifts = mailing_file.with_columns(source_code=pl.lit("WEB"), gift=31)
    pl.concat([mailing_file.with_columns(gift=20), web_gifts]).write_csv(
        directory / "responses.csv"
    )
    result = run_command(directory, "reconcile", "responses.csv")
    assert result.query_row("from reconciliation")["amount"] == 600
