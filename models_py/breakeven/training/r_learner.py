"""A Bayesian R-learner: regress an outcome's residual on the treatments' residuals times terms.

    residual = sum over contrasts of (contrast - its propensity) * effect(x) + noise
    effect(x) = sum over scales of scale(x) * (intercept + additive function of the features)

Where a small tree finds subgroups that differ, a second model repeats each scale within each.
Every coefficient has the hierarchical shrinkage prior of `learn.auto.shrinkage`, which has a point
mass at 0. So the effect is near 0, or near a multiple of one scale, unless the data show more.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from breakeven.common.arrays import FloatArray
from breakeven.fitted import Expression, Product, Sum
from breakeven.learn.auto.basis import CHUNK_ROW_COUNT, NO_PAIRS, NO_TERMS, Basis, Indices
from breakeven.learn.auto.features import BlockKind
from breakeven.learn.auto.newton import MIN_BLOCK_CHI2
from breakeven.learn.auto.shrinkage import (
    PRIOR_VARIANCES,
    compute_log_bayes_factors,
    sample_joint_posterior,
)
from breakeven.learn.core.design_matrix import keep_frequent_categories
from breakeven.learn.trees import CartRegressor
from breakeven.metrics.estimates import sum_squared_cluster_totals
from breakeven.training.data import TrainingData
from breakeven.training.randomization import compute_block_evidence

# The feature terms with the most marginal evidence are fitted jointly, up to this many.
MAX_ACTIVE_TERMS = 200
# Few features modify an effect, so the prior counts this many more blocks whose variance is 0.
PRIOR_NULL_BLOCK_COUNT = 10
# The limits of the tree of subgroups. A split needs a chi-square above `MIN_SPLIT_CHI2` plus twice
# the log of the feature count, which is a Bonferroni correction for the search.
MAX_SUBGROUPS, MIN_SUBGROUP_SHARE, MAX_SPLIT_CATEGORIES, MIN_SPLIT_CHI2 = 4, 0.05, 12, 12


class Scale(NamedTuple):
    """A factor of the effect, as an expression and as its value for each training row."""

    expression: Expression
    values: FloatArray


@dataclass(frozen=True)
class EffectPosterior:
    """The posterior of the effects. A regressor is a pair of a contrast and a scale."""

    basis: Basis | None
    scales: list[Expression]
    contrast_count: int
    # Each coefficient's regressor, and its term in `basis`. The intercepts come first, one for each
    # regressor, and have no entry in `terms`.
    regressor: Indices
    terms: Indices
    mean: FloatArray
    # Shape (draws, coefficients).
    draws: FloatArray

    def build_effect(self, contrast: int, draw: int | None) -> Expression:
        """Return the effect of `contrast` at the index `draw` of `draws`, or at `mean` if None."""
        coefficients = self.mean if draw is None else self.draws[draw]
        intercept_count, products = self.contrast_count * len(self.scales), []
        for regressor, scale in enumerate(self.scales, contrast * len(self.scales)):
            effects = []
            if self.basis:
                is_own = self.regressor[intercept_count:] == regressor
                dense = np.zeros(len(self.basis.term_block))
                dense[self.terms[is_own]] = coefficients[intercept_count:][is_own]
                effects = self.basis.build_effects(dense)
            additive = Sum(tuple(effects), np.ones(len(effects)), float(coefficients[regressor]))
            products.append(Product((scale, additive)))
        return Sum(tuple(products), np.ones(len(products)), 0.0)


def _find_subgroups(X: pl.DataFrame, contrasts: FloatArray, residual: FloatArray) -> list[Scale]:
    """Return the indicator of each leaf below two or more splits, in a tree of `X` on the R-loss.

    `residual` has unit variance. Of `contrasts`, that whose tree explains most is used.
    """
    X = keep_frequent_categories(X, MAX_SPLIT_CATEGORIES, X.height // 100)
    best_gain, subgroups = 0.0, []
    for contrast in contrasts:
        rows = contrast != 0
        total = residual[rows] @ residual[rows]
        if (min_gain := MIN_SPLIT_CHI2 + 2 * np.log(X.width)) >= total:
            continue
        target, weight = residual[rows] / contrast[rows], contrast[rows] ** 2
        estimator = CartRegressor(
            cp=min_gain / total,
            max_leaf_nodes=MAX_SUBGROUPS,
            min_samples_leaf=int(MIN_SUBGROUP_SHARE * rows.sum()) + 1,
        ).fit(X.filter(rows), target, weight / weight.mean())
        tree, leaf = estimator.tree_, estimator.apply(X)
        # The additive terms already describe a condition on one feature.
        leaves = np.setdiff1d(leaf, [0, tree.left[0], tree.right[0]])
        if not len(leaves):
            continue
        if (gain := weight @ tree.value[leaf[rows]] ** 2) > best_gain:
            best_gain, nodes = gain, np.arange(len(tree.value))
            subgroups = [
                Scale(replace(tree, value=1.0 * (nodes == node)), 1.0 * (leaf == node))
                for node in leaves
            ]
    return subgroups


def _screen_blocks(
    basis: Basis, regressors: FloatArray, residual: FloatArray
) -> tuple[list[Indices], FloatArray]:
    """Choose the blocks to fit jointly, by their evidence of predicting the whitened `residual`.

    Return the terms of each of `regressors`, and the log evidence of each block that is left out.
    """
    evidence = np.array(
        [compute_block_evidence(basis, values * residual, values**2) for values in regressors]
    )
    regressor, block = np.nonzero(
        np.tile(basis.block_kind != BlockKind.HIGH_CARDINALITY, (len(regressors), 1))
    )
    evidence, term_counts = evidence[regressor, block], np.bincount(basis.term_block)[block]
    order = np.argsort(-compute_log_bayes_factors(evidence), kind="stable")
    is_active = np.zeros(len(block), dtype=np.bool_)
    is_active[order[term_counts[order].cumsum() <= MAX_ACTIVE_TERMS]] = True
    terms = [
        np.flatnonzero(np.isin(basis.term_block, block[is_active & (regressor == index)]))
        for index in range(len(regressors))
    ]
    return terms, evidence[~is_active]


def _compute_normal_equations(
    basis: Basis | None, regressors: FloatArray, terms: list[Indices], residual: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return X'y and X'X, where X is `regressors` and then each of them times its `terms`."""
    all_terms, rows = np.concatenate(terms), np.flatnonzero(regressors.any(axis=0))
    owner = np.repeat(np.arange(len(terms)), [len(own) for own in terms])
    width = len(regressors) + len(all_terms)
    gradient, gram = np.zeros(width), np.zeros((width, width))
    chunks = basis.iterate_term_values(all_terms, NO_PAIRS, rows) if basis else None
    for start in range(0, len(rows), CHUNK_ROW_COUNT):
        chunk = rows[start : start + CHUNK_ROW_COUNT]
        design = regressors[:, chunk].astype(np.float32)
        if chunks:
            design = np.vstack([design, design[owner] * next(chunks)[1]])
        gradient += design @ residual[chunk].astype(np.float32)
        gram += design @ design.T
    # Without a ridge, float32 rounding could make the matrix indefinite.
    return gradient, gram + np.diag(1e-5 * np.diag(gram))


def _build_regressors(contrasts: FloatArray, scales: list[Scale]) -> FloatArray:
    return np.array([contrast * scale.values for contrast in contrasts for scale in scales])


def _subtract_fit(regressors: FloatArray, residual: FloatArray) -> FloatArray:
    """Return `residual` less its least-squares fit on the rows of `regressors`."""
    return residual - np.linalg.lstsq(regressors.T, residual)[0] @ regressors


def fit_r_learner(
    data: TrainingData,
    X: pl.DataFrame,
    basis: Basis | None,
    contrasts: FloatArray,
    scales: list[Scale],
    residual: FloatArray,
    variance: FloatArray,
) -> list[EffectPosterior]:
    """Return the posterior of each contrast's effect, and another with subgroups if there are any.

    Subgroups are chosen on the same rows, which overstates their evidence, so the two are to be
    averaged equally. `contrasts` has shape (contrasts, rows of `data`), and is centred on the
    propensities. `variance` is proportional to that of `residual`; its factor is estimated,
    robustly to weights and clusters. `X`, with its `basis`, holds the possible effect modifiers.
    """
    root_precision = np.sqrt(data.weight / variance)
    regressors = _build_regressors(contrasts * root_precision, scales)
    remainder = _subtract_fit(regressors, residual * root_precision)
    score_variance = sum(
        sum_squared_cluster_totals(row * remainder, data.person_index) for row in regressors
    )
    noise_sd = max(np.sqrt(score_variance / max((regressors**2).sum(), 1e-300)), 1e-6)
    subgroup_scales = [
        Scale(Product((subgroup.expression, scale.expression)), subgroup.values * scale.values)
        for subgroup in _find_subgroups(X, contrasts * np.sqrt(data.weight), remainder / noise_sd)
        for scale in scales
    ]
    whitening = root_precision / noise_sd
    return [
        _sample_posterior(basis, contrasts * whitening, all_scales, residual * whitening)
        for all_scales in ([scales, scales + subgroup_scales] if subgroup_scales else [scales])
    ]


def _sample_posterior(
    basis: Basis | None, contrasts: FloatArray, scales: list[Scale], residual: FloatArray
) -> EffectPosterior:
    """Regress `residual`, whose noise has unit variance, on `contrasts`, `scales` and `basis`."""
    regressors = _build_regressors(contrasts, scales)
    terms, term_block = [NO_TERMS] * len(regressors), NO_TERMS
    null_evidence = np.where(PRIOR_VARIANCES > 0, -np.inf, 0)
    inactive_evidence = np.tile(null_evidence, (PRIOR_NULL_BLOCK_COUNT, 1))
    if basis:
        remainder = _subtract_fit(regressors, residual)
        terms, screened_evidence = _screen_blocks(basis, regressors, remainder)
        inactive_evidence = np.vstack([inactive_evidence, screened_evidence])
        term_block = basis.term_block[np.concatenate(terms)]
    owner = np.repeat(np.arange(len(terms)), [len(own) for own in terms])
    is_block_start = (np.diff(term_block, prepend=-1) != 0) | (np.diff(owner, prepend=-1) != 0)
    block = np.append(np.ones(len(regressors), dtype=np.intp), is_block_start).cumsum() - 1

    # The intercepts share one prior, and the features' blocks another.
    is_feature = block >= len(regressors)
    gradient, gram = _compute_normal_equations(basis, regressors, terms, residual)
    mean, draws = sample_joint_posterior(
        gradient,
        gram,
        np.zeros(len(gradient)),
        block,
        is_feature.astype(np.intp),
        inactive_evidence,
        np.ones(len(inactive_evidence), dtype=np.intp),
    )
    is_negligible = np.bincount(block, mean**2 * np.diag(gram))[block] < MIN_BLOCK_CHI2
    mean[is_negligible & is_feature] = 0
    return EffectPosterior(
        basis,
        [scale.expression for scale in scales],
        len(contrasts),
        np.append(np.arange(len(regressors)), owner),
        np.concatenate(terms),
        mean,
        draws,
    )
