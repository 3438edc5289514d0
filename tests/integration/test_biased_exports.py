"""Exports that reflect the outcome: scores as of the export, and rows of responders alone."""

from datetime import date

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from breakeven.datasets import simulate_programme
from tests.campaigns import (
    PROGRAMME_KEYS,
    SMALL_KEYS,
    build_small_tables,
    run_campaign,
    run_command,
    write_campaign,
)

pytestmark = pytest.mark.long

KEYS = {
    key: PROGRAMME_KEYS[key] for key in ("transactions", "contacts", "joins", "cost", "evaluation")
} | {"as_of": {"audience": "2026-11-10"}, "models": ["auto"]}
FIRST_FULL_DATE = date(2024, 6, 1)


def build_tables(first_full_date):
    """Return exports whose appeals before `first_full_date` list only their responders."""
    programme = simulate_programme(2000, seed=3)
    responses = programme.gifts.select("Donor ID", "Appeal", has_responded=True).unique()
    appeals = programme.appeals.join(
        responses, on=["Donor ID", "Appeal"], how="left", maintain_order="left"
    ).fill_null(False)
    rates = appeals.group_by("Donor ID").agg(k1=pl.mean("has_responded").round(2))
    giving = programme.gifts.group_by("Donor ID").agg(
        k2=(pl.len() > 3).cast(pl.String).replace({"true": "gold", "false": "bronze"}),
        opening_gift=pl.first("Amount"),
    )
    donors = (
        programme.donors.rename({"Age": "Years since birth"})
        .join(rates, on="Donor ID", how="left", maintain_order="left")
        .join(giving, on="Donor ID", how="left", maintain_order="left")
    )
    is_listed = pl.col("has_responded") | (pl.col("Date Mailed") >= first_full_date)
    appeals = appeals.filter(is_listed).drop("has_responded")
    return {"gifts": programme.gifts, "appeals": appeals, "donors": donors}


@pytest.fixture(scope="module")
def biased_run(tmp_path_factory):
    return run_campaign(tmp_path_factory.mktemp("biased"), build_tables(FIRST_FULL_DATE), **KEYS)


@pytest.mark.xdist_group("biased")
def test_only_columns_derived_from_later_giving_are_leaks(biased_run):
    leaks = biased_run.query_table("from int_feature_profile where screening_status = 'leak'")
    assert set(leaks["column_name"]) == {"k1", "k2"}


@pytest.mark.xdist_group("biased")
def test_responder_only_appeals_are_excluded_from_history_and_features(biased_run):
    skipped = biased_run.query_table(
        "from past_campaigns where status = 'only responders are listed'"
    )
    assert skipped["campaign"].to_list() == ["NOV23", "JAN24", "MAR24", "MAY24"]
    assert "Not learned from, as only responders are listed" in biased_run.stdout
    first_features = biased_run.query_table(
        "from features where as_of_date = (select min(as_of_date) from features)"
    )
    assert first_features["as_of_date"].min() > FIRST_FULL_DATE
    assert first_features["contacts_answer_rate"].is_null().all()


@pytest.mark.xdist_group("biased")
def test_score_skips_the_same_appeals_as_run(biased_run, tmp_path):
    assert "contacts_answer_rate" in (biased_run.output_directory / "model.json").read_text()
    options = ["--as-of", "2026-11-10", "--out", tmp_path / "scores.parquet"]
    options += ["--with=contacts=appeals.csv", "--with=donor=donors.csv"]
    result = run_command(biased_run.directory, "score", "out/model.json", "gifts.csv", *options)
    assert result.status == 0, result.stderr
    actual = pl.read_parquet(tmp_path / "scores.parquet").sort("id")
    expected = biased_run.query_rescored()[actual.columns]
    assert_frame_equal(actual, expected, abs_tol=1e-9)


def test_run_stops_if_every_appeal_lists_only_responders(tmp_path):
    write_campaign(tmp_path, build_tables(date.max), **KEYS)
    result = run_command(tmp_path, "run")
    [message] = result.stderr.partition("Error: ")[2].splitlines()
    assert (result.status, "list only their responders" in message) == (2, True), message


def test_run_stops_if_history_holds_only_responders(tmp_path):
    tables = build_small_tables()
    tables["history"] = tables["history"].filter(pl.col("gift") > 0)
    write_campaign(tmp_path, tables, **SMALL_KEYS)
    result = run_command(tmp_path, "run")
    assert (result.status, "holds only responders" in result.stderr) == (2, True), result.stderr
