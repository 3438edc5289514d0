"""Fit any learner of the registry as a model with the standard outputs."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from breakeven.config.schema import ModelingConfig
from breakeven.features.phrases import UNINTERPRETABLE_FEATURES
from breakeven.fitted import Expression, Model
from breakeven.learn.auto.estimators import cross_fit_stages, fit_amount_model
from breakeven.learn.core.design_matrix import keep_frequent_categories
from breakeven.learn.registry import LEARNERS, Learner
from breakeven.training.data import TrainingData
from breakeven.training.outputs import Outputs, build_outputs, combine_responses
from breakeven.training.rfm import fit_rfm
from breakeven.training.shrunk_trees import fit_shrunk_trees, fit_uplift_trees
from breakeven.training.subsampling import compute_subsample_weights
from breakeven.training.uplift import fit_uplift
from breakeven.training.uplift_error import UpliftError

# A table of fewer cells is quick to fit whole.
MIN_CELLS_TO_SUBSAMPLE = 10_000_000
# More non-responders than this for each responder add little information.
NON_RESPONDERS_PER_RESPONDER = 4
# A free choice among hundreds of postcodes wins every split and predicts nothing.
MAX_READABLE_CATEGORIES = 12


@dataclass(frozen=True)
class PreprocessedData:
    """A training set after imputation and feature selection."""

    data: TrainingData
    # Each imputed column, as an expression of the original columns.
    imputed_columns: dict[str, Expression] = field(default_factory=dict)
    # The selector's `score` and `is_selected` for each `column_name`.
    feature_ranking: pl.DataFrame | None = None


@dataclass
class Fit:
    """A model with the outputs of `combine_responses`, and what its alpha rule needs, if any."""

    model: Model
    # The parameters of the transform in which the amount was modelled.
    box_cox: dict[str, float] | None = None
    # Out-of-fold scores of the training rows, from which alpha is chosen.
    inner_scores: dict[str, Any] = field(default_factory=dict)
    # None with no randomized arms.
    uplift_error: UpliftError | None = None


def preprocess_features(data: TrainingData, method: ModelingConfig) -> PreprocessedData:
    """Impute and then select the features of `data`, where `method` asks for either."""
    imputed_columns, ranking = {}, None
    if learner := LEARNERS.get(method.impute.name):
        imputer = learner.build_estimator(method.impute.settings, method.seed)
        imputer = data.fit_estimator(imputer, data.response_pattern)
        imputed_columns, data = imputer.sources_, replace(data, X=imputer.transform(data.X))
    if learner := LEARNERS.get(method.select.name):
        is_regression = learner.kind == "tree" and data.amount is not None
        selector = data.fit_estimator(
            learner.build_estimator(method.select.settings, method.seed),
            data.amount if is_regression else data.response_pattern,
        )
        score, is_selected = selector.get_column_scores(), selector.get_support()
        ranking = pl.DataFrame(
            {"column_name": data.X.columns, "score": score, "is_selected": is_selected},
            schema_overrides={"score": pl.Float64},
        )
        # If nothing is selected, the best column is kept, since a model needs at least one.
        columns = is_selected if is_selected.any() else [int(score.argmax())]
        data = replace(data, X=data.X[:, columns])
    return PreprocessedData(data, imputed_columns, ranking)


def _select_readable_features(X: pl.DataFrame) -> pl.DataFrame:
    X = X[[name for name in X.columns if name not in UNINTERPRETABLE_FEATURES] or X.columns]
    return keep_frequent_categories(X, MAX_READABLE_CATEGORIES, X.height // 100)


def _subsample_non_responders(data: TrainingData, seed: int) -> TrainingData:
    if data.arm is not None or data.X.height * data.X.width < MIN_CELLS_TO_SUBSAMPLE:
        return data
    max_non_responders = NON_RESPONDERS_PER_RESPONDER * int(data.has_responded.sum())
    weight = compute_subsample_weights(data, data.X.height, max_non_responders, seed)
    return replace(data, weight=weight).select_rows(weight > 0)


def fit_learner(
    learner: Learner, grid: list[dict[str, Any]], preprocessed: PreprocessedData, seed: int
) -> list[Fit]:
    """Fit `learner` to `preprocessed` with each of the settings in `grid`.

    Each model reads the original columns, so it includes the imputation.
    """
    if learner.is_subsampled and len(grid) > 1:
        return [
            fit for settings in grid for fit in fit_learner(learner, [settings], preprocessed, seed)
        ]
    data = preprocessed.data
    if learner.is_interpretable:
        data = replace(data, X=_select_readable_features(data.X))
    subsets = data.split_by_response()
    if learner.is_subsampled and not grid[0]:
        subsets = [_subsample_non_responders(subset, seed) for subset in subsets]

    if learner.kind == "baseline":
        columns = [name for name in learner.features if name in data.X]
        fits = [Fit(combine_responses([fit_rfm(subset, columns) for subset in subsets]))]
    elif learner.kind == "tree" and data.arm is not None:
        trees = [learner.build_estimator(settings, seed) for settings in grid]
        by_tree, error = fit_uplift_trees(trees, data, seed)
        fits = [Fit(combine_responses([outputs]), uplift_error=error) for outputs in by_tree]
    elif learner.kind == "tree":
        trees = [learner.build_estimator(settings, seed) for settings in grid]
        by_response = [fit_shrunk_trees(trees, subset, seed) for subset in subsets]
        fits = [Fit(combine_responses(list(outputs))) for outputs in zip(*by_response, strict=True)]
    else:
        fits = [_fit_model(learner, settings, data, seed) for settings in grid]
    return [replace(fit, model=fit.model.substitute(preprocessed.imputed_columns)) for fit in fits]


def _fit_model(learner: Learner, settings: dict[str, Any], data: TrainingData, seed: int) -> Fit:
    estimator = learner.build_estimator(settings, seed, data.amount is not None)
    if data.amount is not None and learner.amount_estimator:
        outputs = dict(data.fit_estimator(estimator, data.amount).model_.outputs)
        outputs["expected_value"] = outputs.pop("prediction")
        fit = _build_fit([outputs], data)
        if learner.has_alpha and data.arm is None:
            return Fit(fit.model, asdict(estimator.box_cox_), estimator.held_out_)
        return fit
    if data.has_responded.sum(axis=1).max() > 1:
        subsets = data.split_by_response()
        return _build_fit([_fit_classifier(estimator, subset, seed)[0] for subset in subsets], data)
    return _build_fit(_fit_classifier(estimator, data, seed), data)


def _build_fit(outputs_by_response: list[Outputs], data: TrainingData) -> Fit:
    if data.arm is None:
        return Fit(combine_responses(outputs_by_response))
    posterior = fit_uplift(outputs_by_response[0], data)
    model = combine_responses([posterior.build_outputs()])
    return Fit(model, uplift_error=posterior.estimate_error(data.X))


def _fit_classifier(classifier: Any, data: TrainingData, seed: int) -> list[Outputs]:
    """Return outputs for each response of `data`, which are mutually exclusive classes."""
    data.fit_estimator(classifier, data.response_pattern)
    class_index = {label: index for index, label in enumerate(classifier.classes_)}
    probabilities = [
        classifier.model_.outputs[f"p_{class_index[1 << response]}"]
        for response in range(data.response_count)
    ]
    if data.amount is None:
        return [build_outputs(probability, None) for probability in probabilities]
    amount = fit_amount_model(data.X, data.amount, data.weight, data.person_index, seed)
    return [build_outputs(probabilities[0], amount)]


def cross_fit_auto(data: TrainingData, folds: NDArray[np.intp]) -> list[Fit]:
    """Fit `auto` on all of `data`, and then without each fold. `folds` is each row's fold."""
    by_response = [
        cross_fit_stages(data.X, subset.outcome, data.weight, folds, data.amount is not None)
        for subset in data.split_by_response()
    ]
    return [
        _build_fit(
            [build_outputs(*stages) for stages in stages_by_response],
            data if data.arm is None else data.select_rows(folds != held_out_fold),
        )
        for held_out_fold, stages_by_response in enumerate(zip(*by_response, strict=True), -1)
    ]
