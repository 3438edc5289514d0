"""Fit every candidate that the cache lacks, and forecast the next campaign with each."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from uuid import uuid4

import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection, DuckDBPyRelation
from joblib import parallel_config

from breakeven.backtest.runner import SplitResult, run_backtest
from breakeven.backtest.splits import add_overlap_penalty, plan_splits
from breakeven.config.schema import Candidate
from breakeven.config.settings import Settings
from breakeven.errors import HyperparameterError, InputError
from breakeven.features.frames import read_contacts, read_features
from breakeven.fitted import Model, Trees
from breakeven.fitted.storage import from_json, to_json
from breakeven.forecasting.effect_types import CampaignEffects
from breakeven.forecasting.next_campaign import CampaignEffectForecaster
from breakeven.forecasting.offers import summarize_past_offers
from breakeven.forecasting.selection_bias import compute_relative_errors
from breakeven.forecasting.stored_fits import StoredFit, tabulate_fits
from breakeven.forecasting.timeline import build_timeline, is_selected_population
from breakeven.ingestion.holdouts import build_imbalance_error
from breakeven.learn.registry import BASELINES, LEARNERS
from breakeven.training.data import TrainingData
from breakeven.training.fit_cache import FitCache, compute_cache_key
from breakeven.training.randomization import compute_contrast_weights, find_imbalanced_covariate

# A tree's complexity is its leaf count. This is the minimum complexity of any other model.
NON_TREE_COMPLEXITY = 1e9


def _list_treated_arms(history: pl.DataFrame) -> list[str]:
    return history.filter(~pl.col("is_control_arm"))["arm"].unique().sort().to_list()


def build_training_data(settings: Settings, history: pl.DataFrame, X: pl.DataFrame) -> TrainingData:
    """Return the contacts in `history`, whose features are `X`, as a training set."""
    bits = history["response_bits"].to_numpy()[:, None] >> np.arange(len(settings.responses))
    arm_numbers = {arm: number for number, arm in enumerate(_list_treated_arms(history), 1)}
    arm = history["arm"].replace_strict(arm_numbers, default=0) if arm_numbers else None
    campaigns_ago = history["campaigns_ago"].to_numpy().astype(np.intp)
    offer_index = history["offer"].fill_null("").rank("dense").to_numpy().astype(np.intp) - 1
    # The effect of a randomized arm is the uplift learner's to estimate.
    has_offer_effects = campaigns_ago.any() and offer_index.any() and arm is None
    has_households = "cluster_index" in history and not history["cluster_index"].has_nulls()
    clusters = history["cluster_index" if has_households else "id"]
    has_repeats = not clusters.is_unique().all()
    return TrainingData(
        X=X,
        has_responded=(bits & 1).astype(np.bool_),
        weight=history["weight"].to_numpy(),
        amount=history["actual_amount"].clip(0).to_numpy() if settings.mode.has_amounts else None,
        person_index=clusters.rank("dense").to_numpy() if has_repeats else None,
        arm=None if arm is None else arm.to_numpy().astype(np.intp),
        campaign_index=campaigns_ago.max() - campaigns_ago if campaigns_ago.any() else None,
        offer_index=offer_index if has_offer_effects else None,
    )


@contextmanager
def _use_configured_backend() -> Iterator[None]:
    """Send joblib's jobs to the Dask scheduler that `BREAKEVEN_DASK` names, if it is set."""
    if address := os.environ.get("BREAKEVEN_DASK"):
        from distributed import Client

        with Client(address), parallel_config("dask"):
            yield
    else:
        yield


def _check_randomization(settings: Settings, data: TrainingData) -> None:
    if settings.mode.has_holdouts:
        # A run's own control group is random by construction.
        is_exported = settings.holdouts and settings.holdouts.is_exported
        if is_exported and (column := find_imbalanced_covariate(data)):
            raise build_imbalance_error(f"{column!r} tells who was held out")
        return
    if data.arm is not None and (column := find_imbalanced_covariate(data)):
        raise InputError(
            f"treatment: the arms were not assigned at random, as {column!r} tells who got which. "
            "Their differences are then no effects. Keep only the rows of a random test; or name "
            "under weight a column of 1 / each person's chance of their arm; or, if that column "
            "was set by the campaign itself, list it under exclude."
        )


def _save_results(cache: FitCache, key: str, results: list[SplitResult]) -> None:
    """Store one candidate's `results` under `key`. Split 0 is the final fit."""
    final = results[0]

    def concat_splits(tables: list[pl.DataFrame]) -> pl.DataFrame:
        return pl.concat(table.with_columns(split=split) for split, table in enumerate(tables))

    tables = {"held_out": concat_splits([result.predictions for result in results])}
    if final.feature_ranking is not None:
        tables["feature_ranking"] = final.feature_ranking
    if final.fit.box_cox:
        tables["inner"] = concat_splits([result.inner_predictions for result in results])
    forecasts = {
        campaign: {"campaign": campaign, **forecast._asdict()}
        for result in results
        for campaign, forecast in result.effect_forecasts.items()
    }
    if forecasts:
        tables["effect_forecasts"] = pl.DataFrame(list(forecasts.values()))
    metadata = {
        "campaign_effects": [values.tolist() for values in final.campaign_effects or ()],
        "offer_effects": [] if final.offer_effects is None else final.offer_effects.tolist(),
        "box_cox": [result.fit.box_cox for result in results],
        "uplift_error": final.fit.uplift_error and final.fit.uplift_error.model_dump(),
    }
    cache.save_fit(key, to_json(final.fit.model, metadata), tables)


def _count_leaves(model: Model) -> int:
    trees = [output for output in model.outputs.values() if isinstance(output, Trees)]
    return max(int((tree.left < 0).sum()) for tree in trees)


def fit_models(
    session: DuckDBPyConnection,
    settings_row: DuckDBPyRelation,
    contacts: DuckDBPyRelation,
    features: DuckDBPyRelation,
    window_totals: DuckDBPyRelation,
) -> pl.DataFrame:
    """Fit each candidate and baseline to the history in `contacts`, and return its `StoredFit`."""
    settings, cache = Settings.from_relation(settings_row), FitCache(session)
    method, history = settings.method, read_contacts("history", contacts)
    data = build_training_data(settings, history, read_features(history, features))
    totals = window_totals.order("as_of_date").pl()
    timeline = build_timeline(settings, history, totals)
    splits = plan_splits(data, timeline, method)
    candidates = method.candidates + [
        Candidate(name, name, {})
        for name, learner in BASELINES.items()
        if data.arm is None and learner.features[0] in data.X
    ]

    masks = [mask for split in splits for mask in (split.train, split.test)]
    data_key = compute_cache_key(
        *vars(data).values(), *masks, timeline, totals, method.impute, method.select, method.seed
    )
    keys = {label: compute_cache_key(data_key, *learner) for label, *learner in candidates}
    if uncached := [candidate for candidate in candidates if keys[candidate.label] not in cache]:
        _check_randomization(settings, data)
        logging.getLogger("breakeven").info(
            f"Fitting {', '.join(candidate.label for candidate in uncached)}, "
            f"{len(splits)} times each, on {data.X.height:,} rows and {data.X.width} columns"
        )
        if is_selected_population(settings, history):
            splits = [add_overlap_penalty(split, history, data.X) for split in splits]
        try:
            with _use_configured_backend():
                results = run_backtest(data, splits, timeline, uncached, method)
        except HyperparameterError as error:
            raise InputError(f"{settings.campaign_file}: a model's setting: {error}") from None
        for candidate, split_results in zip(uncached, results, strict=True):
            _save_results(cache, keys[candidate.label], split_results)
    cache.prune_unused(list(keys.values()))

    forecaster = CampaignEffectForecaster(settings, history, timeline, contacts, features)
    overlap, build_key = forecaster.fit_overlap(data.X), uuid4().hex
    relative_errors = [compute_relative_errors(settings, data, split.train) for split in splits]
    # The alpha rule supports only one cost and one amount.
    allows_alpha = not (
        data.arm is not None
        or settings.mode.has_offers
        or settings.has_later_value
        or settings.appeals
    )

    def describe_fit(candidate: Candidate) -> StoredFit:
        learner = LEARNERS[candidate.name]
        model, metadata = from_json(cache.read_model_json(keys[candidate.label]))
        measured = metadata["campaign_effects"]
        effects = CampaignEffects(*map(np.array, measured)) if measured else None
        appeal_effects, season = forecaster.forecast_appeals(model, effects)
        leaves = _count_leaves(model) if learner.kind == "tree" else None
        return StoredFit(
            model=candidate.label,
            name=candidate.name,
            kind=learner.kind,
            has_alpha=learner.has_alpha and allows_alpha,
            leaves=leaves,
            complexity=leaves or NON_TREE_COMPLEXITY + list(LEARNERS).index(candidate.name),
            is_forward=splits[-1].is_forward,
            arms=_list_treated_arms(history),
            uplift_error=metadata["uplift_error"],
            relative_errors=relative_errors,
            fit_key=keys[candidate.label],
            build_key=build_key,
            appeal_effects=appeal_effects,
            season=season,
            offers=summarize_past_offers(history, metadata["offer_effects"]),
            overlap_json=to_json(overlap, {}) if overlap else None,
        )

    return tabulate_fits([describe_fit(candidate) for candidate in candidates])


def compute_arm_weights(contacts: DuckDBPyRelation) -> pl.DataFrame:
    """Return each treated arm's contrast weight for a contact, by its campaign and its arm."""
    totals = contacts.filter("role = 'history'").aggregate(
        "campaigns_ago, arm, is_control_arm, fsum(weight) as weight"
    )
    arms = totals.order("campaigns_ago, arm").pl()
    campaigns_ago = arms["campaigns_ago"].to_numpy().astype(np.intp)
    is_control, weight = arms["is_control_arm"].to_numpy(), arms["weight"].to_numpy()
    rows: list[tuple[Any, ...]] = []
    for arm in _list_treated_arms(arms):
        is_treated = (arms["arm"] == arm).to_numpy()
        contrast = compute_contrast_weights(is_treated, is_control, weight, campaigns_ago)
        rows += [(arm, *row) for row in zip(arms["arm"], contrast, campaigns_ago, strict=True)]
    rows = rows or [(None, None, 1.0, campaign) for campaign in campaigns_ago]
    schema = {"arm": pl.String, "received_arm": pl.String, "effect_weight": pl.Float64}
    return pl.DataFrame(rows, schema | {"campaigns_ago": pl.Int64}, orient="row")
