import polars as pl
import pytest

from breakeven.runs.results import list_latest_results, read_past_results, save_results


def build_results(amount):
    results = pl.DataFrame({"id": ["a", "b"], "amount": [amount, 0.0]})
    return results.with_columns(response=pl.lit("gift"), has_responded=pl.col("amount") > 0)


def test_latest_results_supersede_earlier_ones_which_remain(campaign, write_record):
    directory = write_record("0001-2026-01-01")
    write_record("0002-2026-01-01")
    save_results(directory, build_results(10.0))
    save_results(directory, build_results(25.0))
    assert [path.name[:4] for path in list_latest_results(campaign)] == ["0002"]
    assert len(list((directory / "results").iterdir())) == 2
    assert dict(read_past_results(campaign)["id", "amount"].rows()) == {"a": 25, "b": 0}


def test_forecast_of_each_person_is_put_on_the_basis_of_credited_gifts(campaign, write_record):
    save_results(write_record("0001-2026-01-01", probability_share=0.5), build_results(10.0))
    actual = read_past_results(campaign).row(by_predicate=pl.col("id") == "a", named=True)
    assert (actual["p_response"], actual["expected_profit"]) == pytest.approx((0.2, 6.0))


def test_results_are_joined_to_forecast_and_default_to_complete(campaign, write_record):
    save_results(write_record("0001-2026-01-01"), build_results(10.0))
    actual = read_past_results(campaign).row(by_predicate=pl.col("id") == "a", named=True)
    expected = {
        "run": "0001-2026-01-01",
        "margin": 0.5,
        "forecast_low": 1,
        "forecast_profit": 5,
        "forecast_high": 9,
        "whole_amount": 10,
        "prompted_share": 1,
        "is_complete": True,
        "projected_amount": None,
    }
    assert {name: actual[name] for name in expected} == expected
