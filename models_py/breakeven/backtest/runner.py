"""Fit each candidate on each split, and predict that split's test rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
from joblib import Parallel, delayed
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from breakeven.backtest.splits import Split
from breakeven.common.arrays import FloatArray
from breakeven.common.progress import track_progress
from breakeven.common.threads import MAX_THREADS
from breakeven.config.schema import Candidate, ModelingConfig
from breakeven.fitted import Model
from breakeven.forecasting.campaign_effects import (
    measure_campaign_effects,
    measure_offer_effects,
    recalibrate_predictions,
    remove_campaign_effects,
)
from breakeven.forecasting.effect_types import CampaignEffectForecast, CampaignEffects
from breakeven.forecasting.point_forecast import forecast_campaign_effects
from breakeven.forecasting.timeline import Timeline
from breakeven.learn.registry import LEARNERS
from breakeven.training.data import TrainingData
from breakeven.training.disclosure import DisclosureControl
from breakeven.training.learners import (
    Fit,
    PreprocessedData,
    cross_fit_auto,
    fit_learner,
    preprocess_features,
)
from breakeven.training.outputs import get_response_outputs, split_by_arm
from breakeven.training.subsampling import compute_subsample_weights
from breakeven.training.uplift import select_received_arm

# Each job holds a copy of its training rows, and a large fit has threads of its own.
MAX_COPIED_BYTES = 500_000_000
# With several campaigns, rows beyond these limits increase the run time without improving the fit.
MAX_RESPONDERS, MAX_NON_RESPONDERS = 40_000, 120_000
# With fewer folds an inner fit has too few rows, and with more there are too many pairs of folds.
SHAREABLE_FOLD_COUNTS = range(4, 11)


@dataclass(frozen=True)
class SplitResult:
    """One candidate's fit on one split."""

    fit: Fit
    # The test rows: `row`, `response`, and the model's outputs.
    predictions: pl.DataFrame
    # The training rows: `row`, `weight`, and their out-of-fold scores if the model has an alpha.
    inner_predictions: pl.DataFrame
    feature_ranking: pl.DataFrame | None
    campaign_effects: CampaignEffects | None = None
    offer_effects: FloatArray | None = None
    # By name, for each campaign that was tested forward.
    effect_forecasts: dict[str, CampaignEffectForecast] = field(default_factory=dict)


# Each result with its candidate's label.
LabelledResults = list[tuple[str, SplitResult]]


def predict_outputs(model: Model, X: pl.DataFrame, response_count: int) -> pl.DataFrame:
    """Return the outputs of `model`, with a row for each row of `X`, each response and each arm."""
    return pl.concat(
        pl.DataFrame(Model(outputs).predict(X)).with_row_index("row").with_columns(response=index)
        for index in range(response_count)
        for outputs in split_by_arm(get_response_outputs(model, index))
    )


def _predict_split(
    fit: Fit, data: TrainingData, split: Split, feature_ranking: pl.DataFrame | None
) -> SplitResult:
    fit = replace(fit, model=DisclosureControl(data).remove_rare_values(fit.model))
    test_rows, is_trained = pl.Series(np.flatnonzero(split.test)), split.train & (data.weight > 0)
    X = data.X[list(fit.model.columns) or data.X.columns[:1]]
    predictions = predict_outputs(fit.model, X[test_rows], data.response_count)
    predictions = predictions.with_columns(row=test_rows.gather(predictions["row"]))
    inner = {"row": np.flatnonzero(is_trained), "weight": data.weight[is_trained]}
    return SplitResult(fit, predictions, pl.DataFrame(inner | fit.inner_scores), feature_ranking)


def _apply_campaign_effects(
    result: SplitResult, data: TrainingData, split: Split, timeline: Timeline
) -> SplitResult:
    """Recalibrate the predictions of `result` by their campaigns' and offers' effects.

    A campaign that is tested forward gets its forecast effect, and any other its measured one.
    The test rows also get the overlap penalty of `split`.
    """
    assert data.campaign_index is not None
    is_measured = (data.weight > 0) & (split.train | split.is_forward)
    measured = data.select_rows(is_measured)
    fitted = select_received_arm(predict_outputs(result.fit.model, measured.X, 1), measured)
    effects = measure_campaign_effects(fitted, measured, len(timeline.names))
    coefficients = np.array([effects.logit_offset, effects.log_amount_offset])

    offer_effects = None
    if data.offer_index is not None:
        is_trained = split.train[is_measured]
        fitted = recalibrate_predictions(fitted, *coefficients[:, measured.campaign_index])
        offer_effects = measure_offer_effects(
            fitted.filter(is_trained), measured.select_rows(is_trained), data.offer_index.max() + 1
        )

    forecasts, test_campaigns = {}, data.campaign_index[split.test]
    for campaign in np.unique(test_campaigns) if split.is_forward else ():
        is_known, population = timeline.find_completed_before(campaign), None
        if timeline.window_totals:
            population = result.predictions.filter(test_campaigns == campaign)
        [forecast] = forecast_campaign_effects(
            effects.select_campaigns(is_known),
            timeline.send_days[is_known],
            timeline.window_totals,
            timeline.send_days[campaign],
            population=population,
        )
        coefficients[:, campaign] = forecast.coefficients
        forecasts[timeline.names[campaign]] = forecast

    def recalibrate_rows(predictions: pl.DataFrame) -> pl.DataFrame:
        if "p_response" not in predictions:
            return predictions
        rows = predictions["row"].to_numpy()
        intercept, amount_offset = coefficients[:, np.asarray(data.campaign_index)[rows]]
        if offer_effects is not None:
            offsets = offer_effects[np.asarray(data.offer_index)[rows]].T
            intercept, amount_offset = intercept + offsets[0], amount_offset + offsets[1]
        if split.log_odds_penalty is not None:
            intercept = intercept + split.log_odds_penalty[rows]
        return recalibrate_predictions(predictions, intercept, amount_offset)

    return replace(
        result,
        predictions=recalibrate_rows(result.predictions),
        inner_predictions=recalibrate_rows(result.inner_predictions),
        campaign_effects=effects,
        offer_effects=offer_effects,
        effect_forecasts=forecasts,
    )


def _group_by_learner(candidates: Sequence[Candidate]) -> dict[str, list[Candidate]]:
    grids: dict[str, list[Candidate]] = {}
    for candidate in candidates:
        grids.setdefault(candidate.name, []).append(candidate)
    return grids


def _fit_split(
    data: TrainingData,
    split: Split,
    timeline: Timeline | None,
    candidates: Sequence[Candidate],
    method: ModelingConfig,
) -> LabelledResults:
    train = data.select_rows(split.train & (data.weight > 0))
    if timeline:
        train = remove_campaign_effects(train, timeline.lookback_coverage, method.seed)
    preprocessed, results = preprocess_features(train, method), []
    for name, grid in _group_by_learner(candidates).items():
        learner = LEARNERS[name]
        inputs = PreprocessedData(train) if learner.features else preprocessed
        fits = fit_learner(learner, [candidate.settings for candidate in grid], inputs, method.seed)
        for candidate, fit in zip(grid, fits, strict=True):
            result = _predict_split(fit, data, split, inputs.feature_ranking)
            if timeline:
                result = _apply_campaign_effects(result, data, split, timeline)
            results.append((candidate.label, result))
    return results


def _find_shareable_folds(data: TrainingData, splits: list[Split]) -> NDArray[np.intp] | None:
    """Return each row's fold, if the test sets of `splits` can be each other's inner folds."""
    tests = np.array([split.test for split in splits[1:]])
    has_both_classes = all(
        np.ptp(data.has_responded[test].astype(np.int8), axis=0).all() for test in tests
    )
    is_partition = (tests.sum(axis=0) == 1).all()
    if len(tests) in SHAREABLE_FOLD_COUNTS and is_partition and has_both_classes:
        return tests.argmax(axis=0)
    return None


def _fit_shared_folds(
    data: TrainingData, splits: list[Split], folds: NDArray[np.intp], label: str
) -> LabelledResults:
    fits = zip(cross_fit_auto(data, folds), splits, strict=True)
    return [(label, _predict_split(fit, data, split, None)) for fit, split in fits]


def run_backtest(
    data: TrainingData,
    splits: list[Split],
    timeline: Timeline | None,
    candidates: Sequence[Candidate],
    method: ModelingConfig,
) -> list[list[SplitResult]]:
    """Return the result of each of `candidates` on each of `splits` of `data`.

    The jobs run on joblib's active backend.
    """
    jobs = []
    if timeline:
        weight = compute_subsample_weights(data, MAX_RESPONDERS, MAX_NON_RESPONDERS, method.seed)
        data = replace(data, weight=weight)
    if timeline or {method.impute.name, method.select.name} != {"none"}:
        # A split's candidates run as one job, to share its preprocessing.
        groups = [list(candidates)]
    else:
        grids = _group_by_learner(candidates)
        if "auto" in grids and (folds := _find_shareable_folds(data, splits)) is not None:
            jobs.append(delayed(_fit_shared_folds)(data, splits, folds, grids.pop("auto")[0].label))
        groups = list(grids.values())
    jobs += [
        delayed(_fit_split)(data, split, timeline, group, method)
        for group in groups
        for split in splits
    ]
    max_copies = max(1, int(MAX_COPIED_BYTES / (data.X.estimated_size() + 1)))
    parallel = Parallel(min(MAX_THREADS, max_copies), prefer="threads", return_as="generator")
    results: dict[str, list[SplitResult]] = {candidate.label: [] for candidate in candidates}
    with threadpool_limits(1):
        for job_results in track_progress(parallel(jobs), len(jobs)):
            for label, result in job_results:
                results[label].append(result)
    return [results[candidate.label] for candidate in candidates]
