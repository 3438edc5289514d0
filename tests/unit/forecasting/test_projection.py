import numpy as np
import polars as pl
import pytest
from scipy.special import expit

from breakeven.forecasting.projection import project_final_revenue


def make_arrivals(early_shares):
    """Return campaigns that received `early_shares` of 100 on day 5, and the rest on day 60."""
    rows = [
        (str(campaign), day, 100.0 * share)
        for campaign, early_share in enumerate(early_shares)
        for day, share in ((5, early_share), (60, 1 - early_share))
    ]
    return pl.DataFrame(rows, ["campaign", "days_after", "amount"], orient="row")


def test_projection_divides_by_the_share_that_past_campaigns_had_received():
    projection = project_final_revenue(500, 10, 90, make_arrivals([0.25] * 3), 0.95)
    assert not projection["is_complete"]
    assert projection["projected_amount"] == pytest.approx(2000)
    assert 500 < projection["projected_low_amount"] < 2000 < projection["projected_high_amount"]


def test_interval_covers_about_nine_times_in_ten():
    is_covered = []
    for share, *past_shares in expit(np.random.default_rng(0).normal(0, 0.3, (300, 7))):
        projection = project_final_revenue(share, 10, 90, make_arrivals(past_shares), 0.95)
        is_covered.append(
            projection["projected_low_amount"] < 1 < projection["projected_high_amount"]
        )
    assert 0.86 < np.mean(is_covered) < 0.97


@pytest.mark.long
@pytest.mark.parametrize("gift_count", [40, 2000])
def test_simulated_interval_covers_small_and_large_campaigns(gift_count):
    rng, is_covered = np.random.default_rng(0), []
    for share, *past_shares in expit(rng.normal(0, 0.2, (150, 7))):
        # Each past campaign has 2,000 gifts of 0.05.
        arrivals = make_arrivals(past_shares).with_columns(squared_amount=pl.col("amount") * 0.05)
        received, outstanding = 0.05 * rng.poisson(gift_count * np.array([share, 1 - share]))
        projection = project_final_revenue(received, 10, 90, arrivals, 0.95)
        low, high = projection["projected_low_amount"], projection["projected_high_amount"]
        is_covered.append(low < received + outstanding < high)
    assert 0.85 < np.mean(is_covered) < 0.98


@pytest.mark.parametrize(
    ("received", "elapsed_days", "window_days", "early_share", "is_complete"),
    [
        (500, 10, 90, 0.96, True),
        (500, 57, 62, 0.25, True),
        (0, 10, 90, 0.25, False),
        (500, 2, 90, 0.25, False),
    ],
)
def test_no_amount_is_projected_when_complete_or_without_evidence(
    received, elapsed_days, window_days, early_share, is_complete
):
    arrivals = make_arrivals([early_share])
    projection = project_final_revenue(received, elapsed_days, window_days, arrivals, 0.95)
    assert projection == {"is_complete": is_complete}
