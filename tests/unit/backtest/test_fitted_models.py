import logging

import numpy as np
import polars as pl
import pytest

from breakeven.backtest.fitted_models import build_training_data, compute_arm_weights, fit_models
from breakeven.errors import InputError
from breakeven.forecasting.stored_fits import StoredFits
from tests.unit.training.builders import (
    AMOUNT_KEYS,
    connect_warehouse,
    make_settings,
    make_settings_relation,
    to_relation,
)

KEY = np.arange(1, 1201)
RECENCY = np.random.default_rng(0).uniform(0, 1000, 1200)
HAS_RESPONDED = np.random.default_rng(1).random(1200) < np.where(RECENCY < 500, 0.6, 0.1)
HISTORY = pl.DataFrame(
    {
        **{"contact_key": KEY, "id": KEY, "source_row": KEY, "role": "history", "weight": 1.0},
        **{"response_bits": 1 * HAS_RESPONDED, "actual_amount": 10.0 * HAS_RESPONDED},
        **{"campaigns_ago": 0, "campaign": "spring", "offer": "card", "cost": 0.5},
    }
).with_columns(
    arm=pl.lit(None, pl.String),
    cluster_index=pl.lit(None, pl.Int64),
    is_control_arm=pl.lit(None, pl.Boolean),
    **dict.fromkeys(("as_of_date", "settled_on"), pl.lit(None, pl.Date)),
)


def fit_history(directory, history=HISTORY, **keys):
    settings = make_settings_relation(AMOUNT_KEYS | {"models": ["cart"]} | keys)
    features = to_relation({"log_recency_days": RECENCY, "__key": KEY})
    totals = to_relation({"as_of_date": [0]})
    with connect_warehouse(directory) as session:
        table = fit_models(session, settings, to_relation(history), features, totals)
        return StoredFits(session, settings, to_relation(table))


def test_candidate_and_rfm_baseline_are_stored_with_predictions_for_every_row(tmp_path):
    stored = fit_history(tmp_path)
    descriptions = [(fit.model, fit.kind, fit.leaves) for fit in stored.fits]
    assert descriptions == [("cart", "tree", 2), ("rfm", "baseline", None)]
    for fit in stored.fits:
        assert sorted(stored.read_table(fit, "held_out")["row"]) == list(range(1200))


def test_fits_are_reused_after_a_change_of_cost_but_not_of_data(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("breakeven"), "handlers", [caplog.handler])
    caplog.set_level(logging.INFO, "breakeven")
    first = fit_history(tmp_path).fits[0]
    assert "Fitting cart, rfm" in caplog.text
    caplog.clear()
    repriced = fit_history(tmp_path, cost="2").fits[0]
    assert "Fitting" not in caplog.text
    assert repriced.fit_key == first.fit_key
    assert repriced.build_key != first.build_key
    assert fit_history(tmp_path, HISTORY.with_columns(weight=2.0)).fits[0].fit_key != first.fit_key


def test_several_campaigns_are_tested_forward_and_get_a_season(tmp_path):
    campaigns_ago = 2 - (pl.col("contact_key") - 1) // 400
    history = HISTORY.with_columns(
        campaigns_ago=campaigns_ago,
        campaign=campaigns_ago.cast(pl.String),
        as_of_date=(730 - 365 * campaigns_ago).cast(pl.Date),
        settled_on=(760 - 365 * campaigns_ago).cast(pl.Date),
    )
    stored = fit_history(tmp_path, history)
    fit = stored.fits[0]
    assert (fit.is_forward, fit.season.send_day) == (True, 760)
    assert stored.read_table(fit, "effect_forecasts")["campaign"].to_list() == ["1", "0"]


def test_arms_determined_by_a_feature_are_rejected(tmp_path):
    arm = np.where(RECENCY < 500, "letter", "none")
    history = HISTORY.with_columns(arm=pl.Series(arm), is_control_arm=arm == "none")
    with pytest.raises(InputError, match="not assigned at random, as 'log_recency_days'"):
        fit_history(tmp_path, history)


def test_training_data_numbers_responses_arms_campaigns_offers_and_people():
    history = pl.DataFrame(
        {
            **{"id": ["b", "a", "b"], "response_bits": [2, 1, 0], "actual_amount": [5.0, 9, -3]},
            **{"arm": ["pack", "none", "card"], "is_control_arm": [False, True, False]},
            **{"campaigns_ago": [2, 1, 0], "offer": ["y", None, "x"], "weight": 1.0},
            "cluster_index": None,
        }
    )
    data = build_training_data(make_settings(responses=["gift", "pledge"]), history, history)
    assert data.has_responded.tolist() == [[False, True], [True, False], [False, False]]
    assert data.amount.tolist() == [5, 9, 0]
    assert data.arm.tolist() == [2, 0, 1]
    assert data.offer_index is None
    no_arms = history.with_columns(arm=None, is_control_arm=pl.lit(None, pl.Boolean))
    assert build_training_data(make_settings(), no_arms, history).offer_index.tolist() == [2, 0, 1]
    assert data.campaign_index.tolist() == [0, 1, 2]
    assert data.person_index[0] == data.person_index[2] != data.person_index[1]


def test_arm_weights_are_signed_inverse_shares():
    arms = {"arm": ["card", "none", "pack"], "is_control_arm": [False, True, False]}
    arms |= {"role": "history", "weight": [1.0, 2, 1], "campaigns_ago": 0}
    weights = compute_arm_weights(to_relation(arms))
    assert weights["received_arm"].to_list() == arms["arm"] * 2
    assert weights["effect_weight"].to_list() == [4, -2, 0, 0, -2, 4]
    assert compute_arm_weights(to_relation(HISTORY)).rows() == [(None, None, 1, 0)]


def test_arm_weights_use_each_campaigns_shares_and_are_zero_without_a_holdout():
    arm = np.array(["none", "post", "none", "post", "post"])
    history = {"arm": arm, "is_control_arm": arm == "none", "campaigns_ago": [0, 0, 1, 1, 2]}
    history |= {"role": "history", "weight": [1.0, 1, 1, 4, 7]}
    weights = compute_arm_weights(to_relation(history))
    assert weights["effect_weight"].to_list() == pytest.approx([-2, 2, -5, 1.25, 0])
