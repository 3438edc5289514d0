"""The checks of `forecast_warnings`, run as SQL on a simulated programme with one fault each."""

from datetime import date, timedelta

import polars as pl
import pytest

from benchmarks.false_alarms import list_warning_codes
from tests.campaigns import PROGRAMME_AUDIENCE_DATE, get_simulated_programme


def list_codes(gifts, appeals=None, audience_date=PROGRAMME_AUDIENCE_DATE):
    appeals = get_simulated_programme().appeals if appeals is None else appeals
    return list_warning_codes(gifts, appeals, audience_date)


def scale_amounts(appeal_codes, factor):
    is_scaled = pl.col("Appeal").is_in(appeal_codes).fill_null(False)
    return get_simulated_programme().gifts.with_columns(
        pl.col("Amount") * pl.when(is_scaled).then(factor).otherwise(1)
    )


@pytest.mark.parametrize(
    ("appeal_codes", "factor", "expected"),
    [
        pytest.param([], 1, [], id="stable"),
        pytest.param(["MAY26", "JUL26"], 0.4, ["forecasts_missed"], id="two shortfalls"),
        pytest.param(["JUL26", "SEP26"], 2.5, ["forecasts_missed"], id="two excesses"),
        pytest.param(["SEP26"], 0.3, ["latest_forecast_missed"], id="latest shortfall"),
        pytest.param(["SEP26"], 0, ["latest_forecast_missed"], id="no income"),
        pytest.param(["SEP26"], 5, [], id="one excess"),
        pytest.param(["JAN26", "MAR26"], 0.3, [], id="older shortfalls"),
    ],
)
def test_only_recent_large_misses_are_reported(appeal_codes, factor, expected):
    assert list_codes(scale_amounts(appeal_codes, factor)) == expected


def test_collapse_of_the_response_rate_is_the_first_reason():
    is_lost = pl.col("Appeal").is_in(["JUL26", "SEP26"]) & (pl.int_range(pl.len()) % 10 > 0)
    gifts = get_simulated_programme().gifts.filter(~is_lost.fill_null(False))
    assert list_codes(gifts) == ["response_collapsed", "forecasts_missed"]


@pytest.mark.parametrize(("lag_days", "expected"), [(60, []), (120, ["log_outdated"])])
def test_log_that_ends_months_before_the_campaign_is_reported(lag_days, expected):
    audience_date = PROGRAMME_AUDIENCE_DATE + timedelta(lag_days)
    assert list_codes(get_simulated_programme().gifts, audience_date=audience_date) == expected


def test_log_of_one_appeal_a_year_is_up_to_date_between_appeals():
    programme, is_annual = get_simulated_programme(), pl.col("Appeal").str.starts_with("NOV")
    gifts, appeals = programme.gifts.filter(is_annual), programme.appeals.filter(is_annual)
    assert gifts["Gift Date"].max() < date(2026, 2, 1)
    assert list_codes(gifts, appeals) == []
