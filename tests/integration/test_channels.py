"""A simulated programme of letters, with an e-mail four days after each."""

from datetime import timedelta

import duckdb
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tests.campaigns import PROGRAMME_AUDIENCE_DATE, get_simulated_programme, run_command

pytestmark = pytest.mark.long

EMAIL_DELAY = timedelta(4)
# This e-mail has the code of its letter, and goes to people who were not sent the letter.
SHARED_CODE = "MAR26"


def build_tables():
    """Return the tables of the programme, and the gifts that its e-mails brought."""
    programme = get_simulated_programme()
    letters = programme.appeals.with_columns(Kanal=pl.lit("Brief"))
    is_shared = pl.col("Appeal") == SHARED_CODE
    strangers = letters.filter(is_shared).head(200).with_columns(pl.col("Donor ID") + "9")
    emails = pl.concat(
        [
            letters.filter(~is_shared).gather_every(2).with_columns(Appeal="E" + pl.col("Appeal")),
            strangers,
        ]
    ).with_columns(pl.col("Date Mailed") + EMAIL_DELAY, Kanal=pl.lit("E-Mail"))
    email_gifts = emails.gather_every(61).select(
        "Donor ID",
        (pl.col("Date Mailed") + timedelta(1)).alias("Gift Date"),
        pl.lit(12.5).alias("Amount"),
        pl.lit("Single").alias("Gift Type"),
        "Appeal",
    )
    gifts = pl.concat([programme.gifts, email_gifts])
    return {"gifts": gifts, "appeals": pl.concat([letters, emails])}, email_gifts


@pytest.fixture(scope="module")
def channels_run(tmp_path_factory):
    directory = tmp_path_factory.mktemp("channels")
    for name, table in build_tables()[0].items():
        table.write_csv(directory / f"{name}.csv")
    options = ["--cost", "0.85", "--on", PROGRAMME_AUDIENCE_DATE]
    initialized = run_command(directory, "init", "gifts.csv", "appeals.csv", *options)
    assert "  channel: Kanal  #" in initialized.stdout
    assert "    E-Mail: email  #" in initialized.stdout
    assert "By which channel does the coming campaign go?" in initialized.stdout
    with (directory / "campaign.yml").open("a") as file:
        file.write("channel: post\nmodels: [auto]\nevaluation: {folds: 2}\n")
    result = run_command(directory, "run")
    assert result.status == 0, result.stderr
    return result


def test_only_letters_are_learned_from_and_tested(channels_run):
    letters = get_simulated_programme().appeals
    history = channels_run.query_table("select id, campaign from contacts where role = 'history'")
    assert sorted(history.rows()) == sorted(letters["Donor ID", "Appeal"].rows())
    tested = channels_run.query_table("from campaign_backtest")["campaign"]
    assert set(tested) <= set(letters["Appeal"])
    assert "Not learned from, as sent by another channel" in channels_run.stdout
    assert channels_run.query_row("from forecast")["warning"] is None


def test_emails_keep_their_gifts_and_count_in_the_features(channels_run):
    tables, email_gifts = build_tables()
    emails = channels_run.query_table("from past_campaigns where status like '%another channel'")
    assert f"{SHARED_CODE} (email)" in emails["campaign"]
    assert emails["amount"].sum() >= email_gifts["Amount"].sum()
    is_recent = pl.col("Date Mailed") >= PROGRAMME_AUDIENCE_DATE - timedelta(365)
    counted = channels_run.query_row(
        "select sum(contacts_count_365_days) as total from features where role = 'audience'"
    )
    assert counted["total"] == tables["appeals"].filter(is_recent).height


def test_score_and_export_reproduce_the_run(channels_run, tmp_path):
    model, as_of = "out/model.json", f"--as-of={PROGRAMME_AUDIENCE_DATE}"
    options = [as_of, "--with=contacts=appeals.csv", "--out", tmp_path / "scores.parquet"]
    result = run_command(channels_run.directory, "score", model, "gifts.csv", *options)
    assert result.status == 0, result.stderr
    scored = pl.read_parquet(tmp_path / "scores.parquet").sort("id")
    expected = channels_run.query_rescored()[scored.columns]
    assert_frame_equal(scored, expected, abs_tol=1e-9)
    options = [as_of, "--table=gifts", "--with=contacts=appeals"]
    query = run_command(channels_run.directory, "export", model, *options).stdout
    with duckdb.connect() as session:
        for name, table in build_tables()[0].items():
            session.register(name, table)
        assert_frame_equal(session.sql(query).pl().sort("id"), expected, abs_tol=1e-9)


def test_reconcile_leaves_a_later_email_its_gifts(channels_run):
    programme, tables = get_simulated_programme(), build_tables()[0]
    listed_ids = channels_run.query_table("from scores where is_selected order by id")["id"]
    letter_gifts = programme.answers().drop_nulls("Appeal")
    letter_gifts = letter_gifts.filter(pl.col("Donor ID").is_in(listed_ids.implode()))
    sent_on = PROGRAMME_AUDIENCE_DATE + EMAIL_DELAY
    emails = pl.DataFrame(
        {"Donor ID": listed_ids, "Appeal": "ENOV26", "Date Mailed": sent_on, "Kanal": "E-Mail"}
    )
    # The e-mail's code has more gifts than the letter's, and half of its gifts have no code.
    email_gifts = emails.select(
        "Donor ID",
        pl.lit(sent_on + timedelta(1)).alias("Gift Date"),
        pl.lit(12.5).alias("Amount"),
        pl.lit("Single").alias("Gift Type"),
        pl.when(pl.int_range(pl.len()) % 2 == 0).then("Appeal"),
    )
    directory = channels_run.directory
    pl.concat([tables["gifts"], letter_gifts, email_gifts]).write_csv(directory / "later.csv")
    pl.concat([tables["appeals"], emails]).write_csv(directory / "appeals.csv")
    result = run_command(directory, "reconcile", "later.csv")
    tables["appeals"].write_csv(directory / "appeals.csv")
    assert result.status == 0, result.stderr
    amount = channels_run.query_row("from reconciliation")["amount"]
    assert amount == pytest.approx(letter_gifts["Amount"].sum())
