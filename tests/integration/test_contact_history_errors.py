"""Invalid settings and files in a campaign with a contact history."""

from datetime import timedelta

import polars as pl
import pytest

from tests.campaigns import PROGRAMME_KEYS, build_programme_tables, run_command, write_campaign


@pytest.mark.long
def test_run_rejects_calendar_with_two_dates_for_one_code(tmp_path):
    tables = build_programme_tables()
    calendar = tables["appeals"].drop("Donor ID").unique()
    tables["plan"] = pl.concat(
        [calendar, calendar.with_columns(pl.col("Date Mailed") - timedelta(365))]
    )
    tables["appeals"] = tables["appeals"].drop("Date Mailed")
    contact_keys = PROGRAMME_KEYS["contacts"] | {"calendar": "plan.csv"}
    write_campaign(tmp_path, tables, **PROGRAMME_KEYS | {"contacts": contact_keys})
    assert "has several dates" in run_command(tmp_path, "run").stderr


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        pytest.param({"like": ["XMAS"]}, "not a complete past campaign", marks=pytest.mark.long),
        ({"features": {"x": "sum(Amont)"}}, "Did you mean 'Amount'"),
        ({"features": {"x": "(select 1)"}}, "features.x"),
        ({"baseline": "Source"}, "not a yes/no column"),
        ({"history": "donors.csv"}, "both say who was contacted"),
    ],
)
def test_run_rejects_invalid_contact_history_setting(tmp_path, keys, message):
    write_campaign(tmp_path, build_programme_tables(), **PROGRAMME_KEYS | keys)
    result = run_command(tmp_path, "run")
    assert (result.status, message in result.stderr) == (2, True), result.stderr


@pytest.mark.long
@pytest.mark.parametrize(
    ("corrupt", "expected"),
    [
        (lambda gifts: gifts.clear(), "has a header and no rows"),
        (lambda gifts: gifts.cast({"Donor ID": pl.Float64}), "spell the ids and the codes alike"),
    ],
)
def test_empty_or_unmatched_log_reports_only_root_cause(tmp_path, corrupt, expected):
    tables = build_programme_tables()
    write_campaign(tmp_path, tables | {"gifts": corrupt(tables["gifts"])}, **PROGRAMME_KEYS)
    [message] = run_command(tmp_path, "run").stderr.partition("Error: ")[2].splitlines()
    assert expected in message
