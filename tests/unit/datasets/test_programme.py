import numpy as np
import polars as pl
import pytest

from breakeven.datasets import simulate_programme


def test_programme_responses_match_truth_and_rule_selects_recent_donors():
    programme = simulate_programme(20_000, 1, shock=0)
    mean_revenue = np.mean([programme.answers(seed)["Amount"].sum() for seed in range(10)])
    assert mean_revenue == pytest.approx(programme.truth["expected_gift"].sum(), rel=0.02)
    assert programme.gifts["Gift Date"].max() < programme.on
    last_gifts = programme.gifts.group_by("Donor ID").agg(pl.col("Gift Date").max())
    selected = programme.truth.filter("is_in_rule").join(last_gifts, on="Donor ID")
    assert (programme.on - selected["Gift Date"].min()).days == pytest.approx(3 * 365, abs=2)
