import polars as pl
import pytest

from breakeven.forecasting.offers import estimate_offer_effect, summarize_past_offers

HISTORY = pl.DataFrame(
    {"offer": ["pack", "card", "card", "card", "letter", None], "cost": [5, 1, 1, 9, 1.05, None]},
    {"offer": pl.String, "cost": pl.Float64},
)
EFFECTS = [[9, 9], [0.4, 0], [0, 0.4], [1, 2]]


def test_offers_are_summarized_in_order_of_name_with_their_median_cost():
    offers = summarize_past_offers(HISTORY, EFFECTS)
    expected = [("", None, 1), ("card", 1, 3), ("letter", 1.05, 1), ("pack", 5, 1)]
    assert [(offer.offer, offer.cost, offer.row_count) for offer in offers] == expected


@pytest.mark.parametrize(("cost", "expected"), [(1, [0.3, 0.1]), (8, [1, 2]), (None, [0, 0])])
def test_effect_is_the_row_weighted_mean_of_the_offers_nearest_in_cost(cost, expected):
    offers = summarize_past_offers(HISTORY, EFFECTS)
    assert estimate_offer_effect(offers, cost) == pytest.approx(expected)


def test_offers_without_measured_effects_have_no_effect():
    assert estimate_offer_effect(summarize_past_offers(HISTORY, []), 1) == [0, 0]
