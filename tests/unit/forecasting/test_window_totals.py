import numpy as np
import polars as pl
import pytest

from breakeven.forecasting.window_totals import forecast_window_total
from breakeven.metrics.estimates import Z90
from tests.unit.forecasting.window_builders import MEAN_AMOUNT, WINDOW_DAYS, make_window_totals

DAYS = np.arange(1000)
# The response doubles at its peak, on day 20 of each year.
SEASON = 1 + np.exp(4 * np.cos(2 * np.pi * (DAYS - 20) / 365.25) - 4)


@pytest.mark.parametrize(("day", "yearly_growth"), [(385, 0), (750, 0.3), (750, -0.3), (560, 0)])
def test_season_and_growth_are_forecast_from_the_first_year_on(day, yearly_growth):
    responders = 1000 * SEASON * np.exp(yearly_growth * DAYS / 365.25)
    totals = make_window_totals(responders)
    forecast = forecast_window_total(totals, day)
    actual = forecast.response_rate * totals.count_known_people(day)
    assert abs(np.log(actual / (0.9 * responders[day]))) < Z90 * forecast.log_revenue_sd < 0.27
    assert (forecast.mean_amount, forecast.is_season_seen) == (pytest.approx(MEAN_AMOUNT), True)


def test_forecast_uses_nothing_that_was_unknown_on_its_day():
    totals = make_window_totals(1000 * SEASON)
    altered = totals.table.with_columns(
        pl.col("^.*(responders|revenue|square)$") * (1 + (pl.col("day") > 500 - WINDOW_DAYS)),
        pl.col("new_people") * (1 + (pl.col("day") > 500)),
    )
    expected = forecast_window_total(totals, 500)
    assert forecast_window_total(totals._replace(table=altered), 500) == expected


def test_one_large_order_hardly_moves_the_mean_amount():
    totals = make_window_totals(np.full(1000, 1000.0))
    order = 20_000 * pl.col("day").is_between(470, 499)
    table = totals.table.with_columns(
        pl.col("^.*revenue$") + order, pl.col("^.*square$") + order.cast(pl.Float64) ** 2
    )
    forecast = forecast_window_total(totals._replace(table=table), 500)
    assert forecast.mean_amount == pytest.approx(MEAN_AMOUNT, rel=0.02)


def test_unseen_season_has_a_wide_error_and_an_empty_history_no_forecast():
    totals = make_window_totals(np.full(1000, 1000.0))
    unseen, seen = forecast_window_total(totals, 200), forecast_window_total(totals, 800)
    assert not unseen.is_season_seen
    assert unseen.log_revenue_sd >= 0.6 > 3 * seen.log_revenue_sd
    assert forecast_window_total(totals, 10) is forecast_window_total(totals, 35) is None
