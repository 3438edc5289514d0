"""Small inputs for the tests of training, forecasting, the backtest and scoring."""

from pathlib import Path

import duckdb
import numpy as np
import polars as pl
from scipy.special import expit

from breakeven.config import Campaign
from breakeven.config.settings import Prices, Settings
from breakeven.fitted.storage import to_json
from breakeven.forecasting.effect_types import CampaignEffects
from breakeven.forecasting.stored_fits import StoredFit, StoredFits, tabulate_fits
from breakeven.forecasting.timeline import Timeline
from breakeven.training.data import TrainingData

AMOUNT_KEYS = {"history": "history.csv", "amount": "gift", "cost": "0.5"}
RANKING_KEYS = {"history": "history.csv", "response": "gave"}
LOG_KEYS = {
    "transactions": {"file": "gifts.csv", "id": "id", "date": "date", "amount": "amount"},
    "as_of": {"audience": "2026-01-01"},
    "cost": "0.5",
}
CONTACT_LOG_KEYS = LOG_KEYS | {"contacts": {"file": "appeals.csv", "id": "id", "date": "date"}}

_CONNECTION = duckdb.connect()


def to_relation(data):
    """Return a frame, or anything that makes one, as an in-memory DuckDB relation."""
    return _CONNECTION.from_arrow(pl.DataFrame(data).to_arrow())


def _make_campaign(keys):
    return Campaign.model_validate(keys | {"path": Path("campaign.yml")})


def make_settings(keys=AMOUNT_KEYS, **fields):
    """Return the settings of the campaign with `keys`, with `fields` replaced."""
    return Settings.from_campaign(_make_campaign(keys)).model_copy(update=fields)


def make_settings_relation(keys=AMOUNT_KEYS, **fields):
    return to_relation([make_settings(keys, **fields).to_row()])


def make_prices_relation(keys=AMOUNT_KEYS):
    return to_relation([Prices.from_campaign(_make_campaign(keys)).to_row()])


def make_comparison_relation(model="auto", arm=None):
    """Return a `model_comparison` in which `model` is chosen, and scores the audience."""
    return to_relation({"model": [model], "arm": [arm], "is_chosen": True, "is_scoring": True})


def make_fit(model="auto", **fields):
    """Return a `StoredFit` labelled `model`, with no campaign effect unless `fields` has one."""
    defaults = {
        **{"model": model, "name": model, "kind": "model", "fit_key": model, "build_key": "build"},
        **{"has_alpha": False, "leaves": None, "complexity": 1e9, "is_forward": False},
        **{"arms": [], "appeal_effects": [{}], "season": None},
        **{"offers": [], "overlap_json": None, "relative_errors": [[0.1]]},
    }
    return StoredFit(**defaults | fields)


def store_fits(directory, fits, keys=AMOUNT_KEYS, **settings_fields):
    """Return `fits` as the downstream dbt models read them, with a cache in `directory`."""
    settings = make_settings_relation(keys, **settings_fields)
    with connect_warehouse(directory) as session:
        return StoredFits(session, settings, to_relation(tabulate_fits(fits)))


def save_model(stored, model, metadata=None, **tables):
    """Put `model`, its `metadata` and `tables` in the cache, as the first fit of `stored`."""
    stored.cache.save_fit(stored.fits[0].fit_key, to_json(model, metadata or {}), tables)


def make_feature_profile(**kinds):
    """Return a `feature_profile` of history columns, given each one's kind by its name."""
    return to_relation(
        [
            dict.fromkeys(("used_name", "feature_name", "column_name", "expression"), name)
            | {"position": position, "kind": kind, "source": "history", "otherwise": None}
            | {"derivation": "column", "form": "value"}
            for position, (name, kind) in enumerate(kinds.items())
        ]
    )


def make_data(X, outcome, weight=None, has_amounts=True, **fields):
    """Return a training set with one response, which occurs where `outcome` is positive."""
    outcome = np.asarray(outcome, dtype=float)
    weight = np.ones(len(outcome)) if weight is None else weight
    amount = outcome if has_amounts else None
    return TrainingData(pl.DataFrame(X), (outcome > 0)[:, None], weight, amount, **fields)


def simulate_three_campaigns(row_count=60_000):
    """Return the data, the true predictions, and each campaign's logit and log-amount offsets.

    Later campaigns go to likelier people at lower odds, and the last has larger gifts.
    """
    rng = np.random.default_rng(1)
    campaign = np.repeat(np.arange(3), row_count // 3)
    x = rng.normal(0.5 * campaign, 1)
    logit_offset, amount_offset = np.array([0.7, 0, -0.7]), np.array([0, 0, 0.3])
    has_responded = rng.random(row_count) < expit(-2 + 0.5 * x + logit_offset[campaign])
    amount = has_responded * rng.gamma(9, 2 * np.exp(amount_offset[campaign]))
    truth = pl.DataFrame({"p_response": expit(-2 + 0.5 * x), "expected_amount": 18.0})
    return make_data({"x": x}, amount, campaign_index=campaign), truth, logit_offset, amount_offset


def connect_warehouse(directory):
    """Return a connection to an empty warehouse in `directory`, beside which fits are cached."""
    return duckdb.connect(str(directory / "warehouse.duckdb"))


def make_effects(logit_offsets):
    """Return precisely measured campaign effects that differ only in their `logit_offsets`."""
    count = len(logit_offsets)
    variance, zeros, ones = np.full(count, 1e-3), np.zeros(count), np.ones(count)
    return CampaignEffects(logit_offsets, variance, zeros, variance / 100, ones)


def make_timeline(send_days, window_days, row_count=100, responder_count=20, **fields):
    """Return campaigns of equal size, named by their index, sent on `send_days`."""
    days, count = np.asarray(send_days, dtype=float), len(send_days)
    row_counts, responder_counts = np.full(count, row_count), np.full(count, responder_count)
    names = [str(index) for index in range(count)]
    return Timeline(names, days, days + window_days, row_counts, responder_counts, **fields)


def make_scores(actual_gift=10):
    """Return a priced backtest of 1000 people, at a cost of 0.5 and an expected gift of 10.

    Even keys have a probability of 0.2 and are selected; odd keys have 0.02. In each group exactly
    that share gives `actual_gift`.
    """
    key = np.arange(1, 1001)
    probability = np.where(key % 2 == 0, 0.2, 0.02)
    amount = float(actual_gift) * ((key % 10 == 0) | (key % 100 == 1))
    return pl.DataFrame(
        {
            **{"contact_key": key, "id": key, "split": 1, "weight": 1.0, "cost": 0.5},
            **{"model": "auto", "response": "gift", "campaign": "spring", "later_value": 0.0},
            **{"p_response": probability, "expected_amount": 10.0, "score": 10 * probability},
            **{"expected_value": 10 * probability, "expected_profit": 10 * probability - 0.5},
            **{"actual_amount": amount, "actual_value": amount, "actual_profit": amount - 0.5},
            **{"has_responded": amount > 0, "is_selected": key % 2 == 0},
        }
    ).with_columns(arm=pl.lit(None, pl.String))
