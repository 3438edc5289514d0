"""The effects of the offers that past campaigns sent, and the one to expect at a given cost."""

import polars as pl
from numpy import average

from breakeven.forecasting.stored_fits import PastOffer

# An offer counts as sent at a cost if it is within this share of that cost of the nearest offer.
COST_TOLERANCE = 0.1
NO_EFFECT = [0.0, 0.0]


def summarize_past_offers(history: pl.DataFrame, effects: list[list[float]]) -> list[PastOffer]:
    """Pair the offers in `history`, in order of name, with their measured `effects`, if any."""
    offers = history.group_by(pl.col("offer").fill_null("")).agg(
        pl.col("cost").median(), row_count=pl.len()
    )
    rows = offers.sort("offer").to_dicts()
    return [PastOffer(**row, effect=effect) for row, effect in zip(rows, effects, strict=False)]


def estimate_offer_effect(offers: list[PastOffer], cost: float | None) -> list[float]:
    """Return the mean effect of the `offers` that were sent at about `cost`."""
    if cost is None:
        return NO_EFFECT
    distances = [(abs(offer.cost - cost), offer) for offer in offers if offer.cost is not None]
    if not distances:
        return NO_EFFECT
    max_distance = min(distance for distance, _ in distances) + COST_TOLERANCE * cost
    similar = [offer for distance, offer in distances if distance <= max_distance]
    weights = [offer.row_count for offer in similar]
    return average([offer.effect for offer in similar], 0, weights).tolist()
