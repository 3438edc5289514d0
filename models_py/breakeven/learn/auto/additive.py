"""An additive model: a curve or a lookup for each feature, plus pairwise interactions of terms."""

from dataclasses import dataclass

import numpy as np

from breakeven.common.arrays import FloatArray
from breakeven.fitted import Sum
from breakeven.learn.auto.basis import NO_PAIRS, NO_TERMS, Basis, Indices


@dataclass(frozen=True)
class AdditiveModel:
    """Coefficients for the terms of `basis`, and for the products of the terms in `pairs`."""

    basis: Basis
    intercept: float
    coefficients: FloatArray  # (terms,)
    pairs: Indices  # (pairs, 2): term indices
    pair_coefficients: FloatArray  # (pairs,)

    def predict_link(self, rows: Indices) -> FloatArray:
        """Return the linear predictor on `rows` of the basis's table."""
        link = self.intercept + self.basis.combine_terms(self.coefficients, rows)
        if len(self.pairs):
            for chunk, values in self.basis.iterate_term_values(NO_TERMS, self.pairs, rows):
                link[chunk] += self.pair_coefficients @ values
        return link

    def keep_high_cardinality_terms(self, intercept: float) -> "AdditiveModel":
        """Return a model with `intercept` and only the effects of high-cardinality features."""
        is_kept = self.basis.is_high_cardinality[self.basis.term_feature]
        coefficients = self.coefficients * is_kept
        return AdditiveModel(self.basis, intercept, coefficients, NO_PAIRS, np.empty(0))

    def to_expression(self) -> Sum:
        """Return the linear predictor as an expression."""
        effects = self.basis.build_effects(self.coefficients)
        weights = np.append(np.ones(len(effects)), self.pair_coefficients)
        return Sum((*effects, *self.basis.build_products(self.pairs)), weights, self.intercept)


def combine_models(
    weighted_models: list[tuple[float, AdditiveModel]], offset: float = 0.0
) -> AdditiveModel:
    """Return `offset` plus the weighted sum of `weighted_models`, which must share one basis."""
    weights = np.array([weight for weight, _ in weighted_models])
    models = [model for _, model in weighted_models]
    all_pairs = np.vstack([model.pairs for model in models])
    pairs, pair_index = np.unique(all_pairs, return_inverse=True, axis=0)
    contributions = np.concatenate(
        [weight * model.pair_coefficients for weight, model in weighted_models]
    )
    pair_coefficients = np.bincount(pair_index, contributions).astype(np.float64)
    return AdditiveModel(
        models[0].basis,
        float(offset + weights @ [model.intercept for model in models]),
        weights @ np.array([model.coefficients for model in models]),
        pairs[pair_coefficients != 0],
        pair_coefficients[pair_coefficients != 0],
    )
