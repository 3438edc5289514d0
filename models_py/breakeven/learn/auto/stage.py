"""One stage of `auto`: base models are cross-validated, blended out of fold, and refitted."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy.optimize import minimize

from breakeven.common.arrays import BoolArray, FloatArray
from breakeven.fitted import Sum, build_constant
from breakeven.learn.auto.additive import combine_models
from breakeven.learn.auto.basis import Basis, Indices, build_basis
from breakeven.learn.auto.boosting import DEEP, SHALLOW, BoostedFit, BoosterConfig
from breakeven.learn.auto.newton import AdditiveFit
from breakeven.learn.auto.outcomes import Outcome
from breakeven.learn.core.threads import use_thread_pool

FoldSet = frozenset[int]

TREES_PER_EVALUATION = 10
# Boosting stops after this many trees without a lower validation loss.
EARLY_STOPPING_ROUNDS = 20
MIN_ROWS_FOR_BOOSTING = 200
# Below this many rows, the overhead of threads exceeds the time that they save.
MIN_ROWS_FOR_THREADS = 2_000
# The members are already shrunk, so their weights have a prior sum of 1, with this deviation.
WEIGHT_SUM_SD = 0.2
# The prior mean of the accepted boosters' fraction of the blend, and the deviation of a fraction.
BOOSTER_PRIOR_FRACTION = 0.3
FRACTION_SD = 0.1
# A member is accepted only if it raises the validation log likelihood by this much.
MIN_IMPROVEMENT = 1.0
# The deep booster is tried only if the shallow one made this fraction of the total improvement.
MIN_IMPROVEMENT_FRACTION_FOR_DEEP = 0.02


@dataclass(frozen=True)
class LinkBlend:
    """A linear blend of members, with its linear predictor and loss on the validation rows."""

    intercept: float
    weights: FloatArray
    link: FloatArray
    loss: float


def fit_blend(
    outcome: Outcome, member_links: list[FloatArray], prior_weights: FloatArray | None = None
) -> LinkBlend:
    """Return the non-negative blend of `member_links` that best predicts `outcome`.

    If `prior_weights` are given, the weights are shrunk toward those proportions, because much of
    the difference between the members' validation losses is sampling noise.
    """
    member_count = len(member_links)
    links = np.array(member_links)
    link_means = links.mean(axis=1)
    links -= link_means[:, None]
    # These scales precondition the objective, so that its curvature is similar in all directions.
    loss_scale = outcome.compute_derivatives(member_links[0])[1].sum()
    link_sds = np.maximum(links.std(axis=1), 0.01)
    penalty = np.full((1, member_count), 1 / WEIGHT_SUM_SD)
    if prior_weights is not None:
        contrasts = np.eye(member_count) - prior_weights[:, None]
        penalty = np.vstack([penalty, contrasts / FRACTION_SD])
    precision = outcome.estimate_dispersion(member_links[0]) * penalty.T @ penalty
    prior_mean = np.full(member_count, 1 / member_count) if prior_weights is None else prior_weights

    def compute_loss_and_gradient(parameters: FloatArray) -> tuple[float, FloatArray]:
        weights = parameters[1:] / link_sds
        link = parameters[0] + weights @ links
        prior_gradient = precision @ (weights - prior_mean)
        row_gradient = outcome.compute_derivatives(link)[0]
        weight_gradient = (prior_gradient - links @ row_gradient) / link_sds
        loss = outcome.compute_loss(link) + prior_gradient @ (weights - prior_mean) / 2
        return loss / loss_scale, np.append(-row_gradient.sum(), weight_gradient) / loss_scale

    initial = np.append(link_means[0], link_sds / member_count)
    bounds = [(None, None), *((0, 3 * sd) for sd in link_sds)]
    solution = minimize(
        compute_loss_and_gradient, initial, jac=True, bounds=bounds, options={"ftol": 1e-12}
    ).x
    weights = solution[1:] / link_sds
    link = solution[0] + weights @ links
    return LinkBlend(solution[0] - weights @ link_means, weights, link, outcome.compute_loss(link))


class _BoosterCheckpoint(NamedTuple):
    """A booster's validation loss and linear predictor after `tree_count` trees."""

    loss: float
    tree_count: int
    link: FloatArray


@dataclass
class _BlendSearch:
    """The selection of blend members for the model that is trained without `excluded` folds."""

    excluded: FoldSet
    validation_folds: list[int]
    validation_outcome: Outcome
    member_links: list[FloatArray] = field(default_factory=list)
    # The configuration and the number of trees of each accepted booster.
    boosters: list[tuple[BoosterConfig, int]] = field(default_factory=list)

    @property
    def inner_exclusions(self) -> list[FoldSet]:
        """For each validation fold, the folds excluded from the fit that predicts it."""
        return [self.excluded | {fold} for fold in self.validation_folds]

    @property
    def null_loss(self) -> float:
        """The validation loss of the intercept-only model."""
        return self.validation_outcome.compute_loss(np.array(self.validation_outcome.null_link))

    def evaluate_booster(self, config: BoosterConfig, checkpoint: _BoosterCheckpoint) -> bool:
        """Add the booster `config` at `checkpoint` to the members if it improves the blend.

        Return whether the improvement justifies trying a deeper booster.
        """
        outcome = self.validation_outcome
        current = fit_blend(outcome, self.member_links)
        candidate = fit_blend(outcome, [*self.member_links, checkpoint.link])
        improvement = min(current.loss, self.null_loss) - candidate.loss
        if improvement < MIN_IMPROVEMENT * outcome.estimate_dispersion(candidate.link):
            return False
        self.member_links.append(checkpoint.link)
        self.boosters.append((config, checkpoint.tree_count))
        return improvement >= MIN_IMPROVEMENT_FRACTION_FOR_DEEP * (self.null_loss - candidate.loss)


def fit_stage(
    frame: pl.DataFrame,
    outcome: Outcome,
    fold: Indices,
    max_validation_folds: int,
    exclusions: Sequence[FoldSet],
) -> list[Sum]:
    """Return a linear predictor of `outcome` from `frame` for each set of folds in `exclusions`.

    Each is trained on the rows whose `fold` is not in the set. Up to `max_validation_folds` of the
    remaining folds are held out in turn to choose the blend, which is replaced by a constant unless
    it clearly improves on one. Fits on the same rows are computed once and shared.
    """
    searches, links = [], {}
    for excluded in exclusions:
        links[excluded] = build_constant(
            outcome.select_rows(find_training_rows(fold, excluded)).null_link
        )
        training_folds = [k for k in np.unique(fold).tolist() if k not in excluded]
        validation_folds = training_folds[:max_validation_folds]
        targets = [
            outcome.target[find_training_rows(fold, excluded | {k})] for k in validation_folds
        ]
        if all(len(target) and np.ptp(target) > 0 for target in targets):
            rows = np.concatenate([np.flatnonzero(fold == k) for k in validation_folds])
            searches.append(_BlendSearch(excluded, validation_folds, outcome.select_rows(rows)))
    if searches and (basis := build_basis(frame)):
        with use_thread_pool() as pool:
            map_function: Any = pool.map if len(fold) >= MIN_ROWS_FOR_THREADS else map
            links |= _StageFitter(frame, basis, outcome, fold, map_function).run_searches(searches)
    return [links[excluded] for excluded in exclusions]


def is_in_folds(fold: Indices, folds: FoldSet) -> BoolArray:
    """Return whether each row's `fold` is one of `folds`."""
    return np.isin(fold, list(folds))


def find_training_rows(fold: Indices, excluded: FoldSet) -> Indices:
    """Return the indices of the rows whose `fold` is not in `excluded`."""
    return np.flatnonzero(~is_in_folds(fold, excluded))


class _StageFitter:
    """Runs a stage's blend searches, and caches the base models by the folds that they exclude."""

    def __init__(
        self,
        frame: pl.DataFrame,
        basis: Basis,
        outcome: Outcome,
        fold: Indices,
        map_function: Callable[..., Iterable[Any]],
    ) -> None:
        self._frame, self._basis, self._outcome, self._fold = frame, basis, outcome, fold
        self._map_function = map_function
        self._additive_fits: dict[FoldSet, list[AdditiveFit]] = {}
        self._boosted_fits: dict[FoldSet, BoostedFit] = {}

    def run_searches(self, searches: list[_BlendSearch]) -> dict[FoldSet, Sum]:
        """Return the linear predictor of each of `searches` that improves on a constant."""
        exclusions = [
            excluded
            for search in searches
            for excluded in (search.excluded, *search.inner_exclusions)
        ]
        self._additive_fits = self._map_exclusions(self._fit_additive_models, exclusions)
        for search in searches:
            self._add_additive_members(search)
        if (
            self._frame.height >= MIN_ROWS_FOR_BOOSTING
            and not self._basis.is_high_cardinality.all()
        ):
            active = searches
            for config in (SHALLOW, DEEP):
                checkpoints = self._boost_with_early_stopping(active, config)
                active = [
                    search
                    for search, checkpoint in zip(active, checkpoints, strict=True)
                    if search.evaluate_booster(config, checkpoint)
                ]
        search_by_exclusion = {search.excluded: search for search in searches}
        links = self._map_exclusions(
            lambda excluded: self._build_final_link(search_by_exclusion[excluded]),
            search_by_exclusion,
        )
        return {excluded: link for excluded, link in links.items() if link}

    def _map_exclusions(
        self, function: Callable[[FoldSet], Any], exclusions: Iterable[FoldSet]
    ) -> dict[FoldSet, Any]:
        """Call `function` once per distinct set in `exclusions`, largest training set first."""
        distinct = sorted(dict.fromkeys(exclusions), key=len)
        return dict(zip(distinct, self._map_function(function, distinct), strict=True))

    def _fit_additive_models(self, excluded: FoldSet) -> list[AdditiveFit]:
        rows = find_training_rows(self._fold, excluded)
        variants = self._outcome.list_variants()
        return [AdditiveFit(self._basis, variant, rows) for variant in variants]

    def _add_additive_members(self, search: _BlendSearch) -> None:
        """Add to `search` the out-of-fold linear predictor of each variant of the outcome."""
        for variant in range(len(self._outcome.list_variants())):
            links = []
            for fold in search.validation_folds:
                model = self._additive_fits[search.excluded | {fold}][variant].model
                links.append(model.predict_link(np.flatnonzero(self._fold == fold)))
            search.member_links.append(np.clip(np.concatenate(links), *self._outcome.link_range))

    def _get_boosted_fit(self, excluded: FoldSet) -> BoostedFit:
        if excluded not in self._boosted_fits:
            held_out_rows = np.flatnonzero(is_in_folds(self._fold, excluded))
            self._boosted_fits[excluded] = BoostedFit(
                self._frame, self._outcome, self._additive_fits[excluded][0], held_out_rows
            )
        return self._boosted_fits[excluded]

    def _boost_with_early_stopping(
        self, searches: list[_BlendSearch], config: BoosterConfig
    ) -> list[_BoosterCheckpoint]:
        """Return the checkpoint of lowest loss of the booster `config`, for each of `searches`.

        The boosters of a search's validation folds are trained in lockstep.
        """

        def predict_excluded_rows(tree_count: int, excluded: FoldSet) -> Any:
            link = np.zeros(len(self._fold), dtype=np.float32)
            fit = self._get_boosted_fit(excluded)
            link[is_in_folds(self._fold, excluded)] = fit.predict_held_out_link(config, tree_count)
            return link

        best: dict[FoldSet, _BoosterCheckpoint] = {}
        active = searches
        for tree_count in range(TREES_PER_EVALUATION, config.max_trees + 1, TREES_PER_EVALUATION):
            exclusions = (excluded for search in active for excluded in search.inner_exclusions)
            links = self._map_exclusions(partial(predict_excluded_rows, tree_count), exclusions)
            for search in active:
                fold_links = [
                    links[search.excluded | {k}][self._fold == k] for k in search.validation_folds
                ]
                link = np.concatenate(fold_links).astype(np.float64)
                loss = search.validation_outcome.compute_loss(link)
                if search.excluded not in best or loss < best[search.excluded].loss:
                    best[search.excluded] = _BoosterCheckpoint(loss, tree_count, link)
            active = [
                search
                for search in active
                if tree_count < best[search.excluded].tree_count + EARLY_STOPPING_ROUNDS
            ]
        return [best[search.excluded] for search in searches]

    def _build_final_link(self, search: _BlendSearch) -> Sum | None:
        """Return the blend of the members of `search`, fitted on all its training rows.

        Return None if the blend does not clearly improve on a constant.
        """
        fits, booster_count = self._additive_fits[search.excluded], len(search.boosters)
        prior_weights = np.repeat(
            [
                (1 - BOOSTER_PRIOR_FRACTION) / len(fits),
                BOOSTER_PRIOR_FRACTION / max(booster_count, 1),
            ],
            [len(fits), booster_count],
        )
        outcome = search.validation_outcome
        blend = fit_blend(outcome, search.member_links, prior_weights / prior_weights.sum())
        if search.null_loss - blend.loss < MIN_IMPROVEMENT * outcome.estimate_dispersion(
            blend.link
        ):
            return None
        additive_weights, booster_weights = np.split(blend.weights, [len(fits)])
        models, ensembles = [fit.model for fit in fits], []
        for (config, tree_count), weight in zip(search.boosters, booster_weights, strict=True):
            if weight:
                boosted_fit = self._get_boosted_fit(search.excluded)
                models.append(boosted_fit.initial_model)
                ensembles.append(boosted_fit.to_expression(config, tree_count))
        booster_weights = booster_weights[booster_weights > 0]
        weighted_models = list(zip([*additive_weights, *booster_weights], models, strict=True))
        additive = combine_models(weighted_models, blend.intercept).to_expression()
        weights = np.append(additive.weights, booster_weights)
        return Sum((*additive.inputs, *ensembles), weights, additive.intercept)
