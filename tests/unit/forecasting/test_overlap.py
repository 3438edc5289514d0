from datetime import date

import numpy as np
import polars as pl
import pytest

from breakeven.forecasting.overlap import fit_overlap_model, mark_latest_selection


def sample_people(name, maximum, seed):
    return pl.DataFrame({name: np.random.default_rng(seed).uniform(0, maximum, 3000)})


def fit_for_other_people(contacted, audience):
    """Fit the model for an audience of whom nobody was in the latest campaign."""
    return fit_overlap_model(contacted, audience, pl.Series([False] * audience.height))


def test_people_more_lapsed_than_any_contact_get_a_penalty_that_grows_with_recency():
    name = "log_recency_days"
    model = fit_for_other_people(sample_people(name, 500, 0), sample_people(name, 2000, 1))
    predicted = model.predict(pl.DataFrame({name: [100.0, 450, 1000, 2000]}))
    assert predicted["is_outside"].tolist() == [0, 0, 1, 1]
    assert np.exp(predicted["log_odds_penalty"]) == pytest.approx([1, 1, 1 / 3, 1 / 6], rel=0.01)


def test_never_contacted_group_with_missing_values_gets_a_constant_penalty():
    name = "log_frequency"
    audience = pl.concat([sample_people(name, 10, 1), sample_people(name, 10, 2).clear(500)])
    model = fit_for_other_people(sample_people(name, 10, 0), audience)
    predicted = model.predict(pl.DataFrame({name: [0.1, 5, 9.9, None]}))
    assert predicted["is_outside"].tolist() == [0, 0, 0, 1]
    assert np.exp(predicted["log_odds_penalty"]) == pytest.approx([1, 1, 1, 2 / 3])


def test_audience_from_the_contacted_population_needs_no_model():
    contacted, audience = (sample_people("log_recency_days", 500, seed) for seed in (0, 1))
    assert fit_for_other_people(contacted, audience) is None


def simulate_features(rng, row_count):
    return pl.DataFrame(
        {
            "log_recency_days": rng.uniform(0, 700, row_count),
            "log_frequency": 1.0 + rng.poisson(2, row_count),
            "log_mean_amount": rng.lognormal(3, 1, row_count),
        }
    )


@pytest.mark.parametrize("selection_rate", [0.01, 0.03, 0.3])
@pytest.mark.parametrize("elapsed_days", [0, 250])
def test_randomly_selected_audience_is_within_support(selection_rate, elapsed_days):
    for seed in range(3):
        rng = np.random.default_rng(seed)
        people = simulate_features(rng, 8000)
        was_selected = pl.Series(rng.random(people.height) < selection_rate)
        audience = people.with_columns(pl.col("log_recency_days") + elapsed_days)
        assert fit_overlap_model(people.filter(was_selected), audience, was_selected) is None


def test_audience_that_a_recency_rule_left_out_is_outside_after_time_has_passed():
    people = simulate_features(np.random.default_rng(0), 8000)
    was_selected = people["log_recency_days"] < 300
    audience = people.with_columns(pl.col("log_recency_days") + 60)
    model = fit_overlap_model(people.filter(was_selected), audience, was_selected)
    is_outside = model.predict(audience)["is_outside"]
    assert is_outside[~was_selected.to_numpy()].all()
    assert not is_outside[audience["log_recency_days"].to_numpy() < 290].any()


def test_latest_selection_skips_a_tiny_campaign_and_is_null_for_later_recruits():
    history = pl.DataFrame({"id": list("abcdez"), "campaigns_ago": [1, 1, 1, 1, 1, 0]})
    audience = pl.DataFrame({"id": list("azn"), "as_of_date": date(2026, 3, 1)})
    was_selected = mark_latest_selection(
        history.with_columns(as_of_date=date(2026, 1, 1)), audience, pl.Series([400, 400, 20])
    )
    assert was_selected.to_list() == [True, False, None]
