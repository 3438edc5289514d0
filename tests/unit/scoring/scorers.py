"""An `AudienceScorer` of a known model: log-odds of `x`, and an amount of 10."""

import numpy as np
import polars as pl

from breakeven.fitted import Apply, Column, build_constant
from breakeven.forecasting.stored_fits import PastOffer, SeasonCurve
from breakeven.scoring.audience import AudienceScorer
from breakeven.training.outputs import build_outputs, combine_responses
from tests.unit.training.builders import (
    AMOUNT_KEYS,
    make_comparison_relation,
    make_fit,
    make_prices_relation,
    save_model,
    store_fits,
    to_relation,
)

LOG_ODDS = np.linspace(-4, 1, 20)
# The next campaign adds 0.5 to the log-odds, and sending the pack adds another 1.
SEASONAL_FIELDS = {
    "appeal_effects": [{"logit_intercept": 0.5}],
    "season": SeasonCurve(
        send_day=0, day_offsets=[-100, 0, 100], coefficients=[[0, 0], [0.5, 0], [0, 0]]
    ),
    "offers": [
        PastOffer(offer="card", cost=0.5, row_count=1, effect=[0, 0]),
        PastOffer(offer="pack", cost=2, row_count=1, effect=[1, 0]),
    ],
}


def make_scorer(directory, keys=AMOUNT_KEYS, offer_costs=(), **fit_fields):
    """Return the scorer of the campaign with `keys`. `offer_costs` has (offer, cost) pairs."""
    stored = store_fits(directory, [make_fit(**fit_fields)], keys, responses=["gift"])
    if "auto" not in stored.cache:
        probability = Apply((Column((), "x", "number"),), "logistic")
        save_model(stored, combine_responses([build_outputs(probability, build_constant(10))]))
    costs = pl.DataFrame(offer_costs, {"arm": pl.String, "cost": pl.Float64}, orient="row")
    prices = make_prices_relation(keys)
    return AudienceScorer(stored, make_comparison_relation(), prices, to_relation(costs))
