import numpy as np

from breakeven.forecasting.effect_types import CampaignEffectForecast
from breakeven.forecasting.stored_fits import PastOffer, SeasonCurve
from tests.unit.training.builders import make_comparison_relation, make_fit, store_fits


def test_fits_round_trip_exactly_and_in_order(tmp_path):
    values = np.random.default_rng(0).normal(size=(50, 3))
    fits = [
        make_fit("stumps", appeal_effects=[CampaignEffectForecast(*values[0])]),
        make_fit(
            "auto",
            season=SeasonCurve(send_day=1, day_offsets=range(50), coefficients=values.tolist()),
            offers=[PastOffer(offer="card", cost=None, row_count=3, effect=[0.1, 1 / 3])],
        ),
    ]
    stored = store_fits(tmp_path, fits)
    assert stored.fits == fits
    assert stored.get_scoring_fit(make_comparison_relation("auto")) == fits[1]
