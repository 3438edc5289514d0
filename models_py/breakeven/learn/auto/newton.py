"""Newton's method with an active set, for an additive model under a shrinkage prior.

Each iteration screens every block against the residuals, and takes a joint Newton step on the
active blocks. High-cardinality blocks have too many terms for that step, so each is then backfitted
to the remaining residuals.
"""

import numpy as np

from breakeven.common.arrays import BoolArray, FloatArray
from breakeven.learn.auto.additive import AdditiveModel, combine_models
from breakeven.learn.auto.basis import NO_PAIRS, Basis, Indices
from breakeven.learn.auto.features import BlockKind
from breakeven.learn.auto.outcomes import Outcome
from breakeven.learn.auto.shrinkage import (
    MIN_LOG_BAYES_FACTOR,
    compute_log_bayes_factors,
    compute_log_evidence,
    estimate_orthogonal_posterior_mean,
    sample_joint_posterior,
)

MAX_ITER = 10
MAX_ACTIVE_TERMS = 400
# Up to this many single-term blocks are active without marginal evidence, because a term may have
# an effect only conditional on a correlated column.
MAX_UNSCREENED_TERMS = 128
# Interactions are searched among this many terms, and this many are added per iteration.
MAX_PAIRED_TERMS = 48
MAX_NEW_PAIRS = 32
# A term's chi-square is its effect on the predictions, in squared standard errors.
MIN_BLOCK_CHI2 = 0.02
MIN_TOP_PAIR_CHI2 = 8.0


class AdditiveFit:
    """Fits `model` to `outcome` on `rows` with the terms of `basis`, and ranks its features."""

    def __init__(self, basis: Basis, outcome: Outcome, rows: Indices) -> None:
        self._basis, self._outcome, self.rows = basis, outcome.select_rows(rows), rows
        zeros = np.zeros(len(basis.term_block))
        self.model = AdditiveModel(basis, self._outcome.null_link, zeros, NO_PAIRS, np.empty(0))
        self._chi2, self._pair_chi2, self._pairs = zeros.copy(), np.empty(0), NO_PAIRS
        self._set_link(np.full(len(rows), self.model.intercept))
        total_decrement = 0.0
        for iteration in range(MAX_ITER):
            term_derivatives = basis.sum_term_derivatives(rows, self._gradient, self._hessian)
            self._log_evidence = compute_log_evidence(*term_derivatives, basis.term_block)
            self._log_bayes_factors = compute_log_bayes_factors(self._log_evidence)
            decrement = self._update_active_blocks(with_pairs=iteration > 0)
            # In the first iteration these blocks would absorb effects that belong to the curves.
            if iteration > 0:
                decrement += self._backfit_high_cardinality_blocks()
            total_decrement += decrement
            if iteration > 0 and decrement < 8 + 0.02 * total_decrement:
                break

    def select_top_features(self, max_count: int) -> Indices:
        """Return the indices of up to `max_count` features, excluding high-cardinality ones.

        Features are ranked by their chi-square in the model plus their best capped Bayes factor.
        """
        basis = self._basis
        feature_bayes_factors = np.zeros(len(basis.features))
        bayes_factors = np.exp(np.minimum(self._log_bayes_factors, 2))
        np.maximum.at(feature_bayes_factors, basis.term_feature, bayes_factors[basis.term_block])
        importance = feature_bayes_factors + np.bincount(basis.term_feature, self._chi2)
        np.add.at(importance, basis.term_feature[self._pairs], self._pair_chi2[:, None])
        order = np.argsort(-importance, kind="stable")
        return order[~basis.is_high_cardinality[order]][:max_count]

    def select_top_pairs(self, max_count: int) -> Indices:
        """Return up to `max_count` pairs with a chi-square above `MIN_TOP_PAIR_CHI2`."""
        order = np.argsort(-self._pair_chi2, kind="stable")[:max_count]
        return self._pairs[order[self._pair_chi2[order] > MIN_TOP_PAIR_CHI2]]

    def _set_link(self, link: FloatArray) -> None:
        """Store the linear predictor `link`, with the dispersion and the derivatives at it."""
        self._link, self._dispersion = link, self._outcome.estimate_dispersion(link)
        gradient, hessian = self._outcome.compute_derivatives(link)
        self._gradient, self._hessian = gradient / self._dispersion, hessian / self._dispersion

    def _take_step(self, direction: FloatArray) -> float:
        """Move the linear predictor along `direction` by backtracking; return the step length."""
        # The prior's slope is inferred: it makes the full step optimal in the quadratic model.
        penalty_slope = float(self._gradient @ direction - self._hessian @ direction**2)

        def compute_objective(step: float) -> float:
            loss = self._outcome.compute_loss(self._link + step * direction)
            return loss / self._dispersion + step * penalty_slope

        # Far from the optimum the quadratic model is invalid, and an exponential could overflow.
        step = min(1.0, 20 / max(np.abs(direction).max(), 1))
        objective = compute_objective(step)
        while step > 0.001 and (candidate := compute_objective(0.6 * step)) < objective - 0.01:
            step, objective = 0.6 * step, candidate
        self._set_link(self._link + step * direction)
        return step

    def _find_nonzero_blocks(self) -> BoolArray:
        return np.bincount(self._basis.term_block, self.model.coefficients != 0) > 0

    def _choose_active_terms(self) -> Indices:
        """Return the terms of the highest-priority blocks, up to `MAX_ACTIVE_TERMS`."""
        basis, is_nonzero = self._basis, self._find_nonzero_blocks()
        term_counts = np.bincount(basis.term_block)
        passes_screen = is_nonzero | (self._log_bayes_factors > -0.5)
        is_candidate = passes_screen | (term_counts == 1)
        is_candidate &= basis.block_kind != BlockKind.HIGH_CARDINALITY
        chi2 = np.bincount(basis.term_block, self._chi2)
        priority = np.where(is_nonzero, chi2 + 1, self._log_bayes_factors) - 0.02 * term_counts
        order = np.flatnonzero(is_candidate)[np.argsort(-priority[is_candidate], kind="stable")]
        single_term_rank = (term_counts[order] == 1).cumsum()
        order = order[passes_screen[order] | (single_term_rank <= MAX_UNSCREENED_TERMS)]
        active_blocks = order[term_counts[order].cumsum() <= MAX_ACTIVE_TERMS]
        return np.flatnonzero(np.isin(basis.term_block, active_blocks))

    def _choose_new_pairs(self) -> tuple[Indices, FloatArray]:
        """Return the new pairs with the best Bayes factors, and the log evidence of the rest."""
        basis = self._basis
        # Every linear term is eligible, because an interaction can exist without main effects.
        priority = self._chi2 + (basis.term_kind == BlockKind.LINEAR)
        term_count = min(MAX_PAIRED_TERMS, (priority >= 1).sum())
        terms = np.sort(np.argsort(-priority, kind="stable")[:term_count])
        gradient, hessian = np.zeros((2, len(terms), len(terms)))
        for chunk, values in basis.iterate_term_values(terms, NO_PAIRS, self.rows):
            gradient += (values * self._gradient[chunk].astype(np.float32)) @ values.T
            squares = values**2 * np.sqrt(self._hessian[chunk], dtype=np.float32)
            hessian += squares @ squares.T
        feature = basis.term_feature[terms]
        is_new = feature[:, None] < feature
        existing_pairs = self.model.pairs[np.isin(self.model.pairs, terms).all(axis=1)]
        is_new[tuple(np.searchsorted(terms, existing_pairs).T)] = False
        evidence = compute_log_evidence(gradient[is_new], hessian[is_new], np.arange(is_new.sum()))
        log_bayes_factors = compute_log_bayes_factors(evidence)
        pair_count = min(MAX_NEW_PAIRS, (log_bayes_factors > 0).sum())
        best = np.argsort(-log_bayes_factors, kind="stable")[:pair_count]
        return terms[np.argwhere(is_new)[best]], np.delete(evidence, best, axis=0)

    def _build_quadratic_model(
        self, terms: Indices, pairs: Indices
    ) -> tuple[FloatArray, FloatArray]:
        """Return the log likelihood's gradient and negative Hessian for `terms` and `pairs`.

        The intercept is profiled out.
        """
        width, sqrt_hessian = len(terms) + len(pairs), np.sqrt(self._hessian)
        gram, sums = np.zeros((width, width)), np.zeros((width, 2))
        row_factors = np.column_stack([self._gradient / sqrt_hessian, sqrt_hessian])
        row_factors = row_factors.astype(np.float32)
        for chunk, values in self._basis.iterate_term_values(terms, pairs, self.rows):
            values *= np.ascontiguousarray(row_factors[chunk, 1])
            gram += values @ values.T
            sums += values @ row_factors[chunk]
        means = sums[:, 1] / self._hessian.sum()
        # Without a ridge, float32 rounding could make the matrix singular or indefinite.
        ridge = np.diag(1e-5 * np.diag(gram))
        gradient = sums[:, 0] - means * self._gradient.sum()
        return gradient, gram - np.outer(means, sums[:, 1]) + ridge

    def _update_active_blocks(self, with_pairs: bool) -> float:
        """Take a joint Newton step, and return its squared Newton decrement.

        New interactions are added only if `with_pairs` is true.
        """
        basis, model, terms = self._basis, self.model, self._choose_active_terms()
        block_count = len(basis.block_kind)
        inactive = np.setdiff1d(np.arange(block_count), basis.term_block[terms])
        inactive = inactive[basis.block_kind[inactive] != BlockKind.HIGH_CARDINALITY]
        new_pairs, rejected_evidence = (
            self._choose_new_pairs() if with_pairs else (NO_PAIRS, self._log_evidence[:0])
        )
        pairs = np.vstack([model.pairs, new_pairs])
        if len(terms) + len(pairs) == 0:
            return 0.0
        term_block = np.append(basis.term_block[terms], block_count + np.arange(len(pairs)))
        gradient, gram = self._build_quadratic_model(terms, pairs)
        posterior_mean, _ = sample_joint_posterior(
            gradient,
            gram,
            initial_coefficients=np.concatenate(
                [model.coefficients[terms], model.pair_coefficients, np.zeros(len(new_pairs))]
            ),
            term_block=term_block,
            term_kind=np.append(basis.term_kind[terms], np.full(len(pairs), BlockKind.INTERACTION)),
            inactive_evidence=np.vstack([self._log_evidence[inactive], rejected_evidence]),
            inactive_kind=np.append(
                basis.block_kind[inactive], np.full(len(rejected_evidence), BlockKind.INTERACTION)
            ),
        )
        chi2 = posterior_mean**2 * np.diag(gram)
        posterior_mean[np.bincount(term_block, chi2)[term_block] < MIN_BLOCK_CHI2] = 0
        self._chi2[:], self._pairs = 0, pairs
        self._chi2[terms], self._pair_chi2 = np.split(chi2, [len(terms)])

        coefficients = model.keep_high_cardinality_terms(0).coefficients
        coefficients[terms], pair_coefficients = np.split(posterior_mean, [len(terms)])
        proposal = AdditiveModel(basis, model.intercept, coefficients, pairs, pair_coefficients)
        direction = proposal.predict_link(self.rows) - self._link
        intercept_delta = (self._gradient.sum() - self._hessian @ direction) / self._hessian.sum()
        decrement = float(self._hessian @ (direction + intercept_delta) ** 2)
        step = self._take_step(direction + intercept_delta)
        self.model = combine_models([(1 - step, model), (step, proposal)], step * intercept_delta)
        return decrement

    def _backfit_high_cardinality_blocks(self) -> float:
        """Update each high-cardinality block in turn; return the total squared Newton decrement."""
        basis, coefficients, decrement = self._basis, self.model.coefficients, 0.0
        is_active = self._find_nonzero_blocks() | (self._log_bayes_factors > MIN_LOG_BAYES_FACTOR)
        for block in np.flatnonzero(is_active & (basis.block_kind == BlockKind.HIGH_CARDINALITY)):
            terms = np.flatnonzero(basis.term_block == block)
            codes = basis.codes[basis.term_feature[terms[0]]]
            category = (np.cumsum(np.bincount(codes) > 0) - 1)[codes[self.rows]]
            gradient = np.bincount(category, self._gradient, len(terms))
            hessian = np.bincount(category, self._hessian, len(terms)).astype(np.float64)
            posterior_mean = estimate_orthogonal_posterior_mean(
                gradient + hessian * coefficients[terms], hessian
            )
            proposal = np.where(np.abs(posterior_mean) < 0.002, 0, posterior_mean)
            delta = proposal - coefficients[terms]
            if delta.any():
                coefficients[terms] += self._take_step(delta[category]) * delta
                decrement += float(hessian @ delta**2)
        return decrement
