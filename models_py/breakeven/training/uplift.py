"""Uplift: what a contact adds, estimated from a history whose arms were assigned at random.

A model of all arms together gives the probability p of a response R, and the mean a of its amount
y. Its residual has two parts, y - p a = (R - p) a + R (y - a), and `r_learner` estimates the effect
on each. They are separate because a response is far less noisy than its amount.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import polars as pl

from breakeven.common.arrays import FloatArray
from breakeven.common.sampling import subsample_rows
from breakeven.fitted import Apply, Curve, Expression, Model, Product, Sum, build_constant
from breakeven.fitted.arithmetic import build_affine, build_difference, build_logit
from breakeven.learn.auto.basis import build_basis
from breakeven.training.data import TrainingData
from breakeven.training.outputs import Outputs, tag_with_arm
from breakeven.training.r_learner import EffectPosterior, Scale, fit_r_learner
from breakeven.training.randomization import average_by_campaign
from breakeven.training.uplift_error import UpliftError

PROBABILITY_BOUNDS = np.array([1e-6, 1.0])
# A row's variance is at least this share of the mean, so that a rare response has a bounded weight.
MIN_RELATIVE_VARIANCE = 0.2
# The estimation error is evaluated on this many rows, at every so many of the posterior draws.
ERROR_ROW_COUNT, ERROR_DRAW_STRIDE = 4_000, 3
# The posterior z-score above which arms may rank differently for different people.
MIN_DEPARTURE_Z = 2


@dataclass(frozen=True)
class UpliftPosterior:
    """The posterior of each arm's effect, about the `pooled` model of all arms."""

    pooled: Outputs
    # Each arm's value of each contrast, less the history's mean. Row 0 is the control group.
    arm_contrasts: FloatArray
    has_control: bool
    # Each list is an equal mixture. `amount` is empty if responses have no amounts.
    response: list[EffectPosterior]
    amount: list[EffectPosterior]
    # The expressions of the pooled model's predictions, which the effects read as columns.
    covariates: Outputs
    # If set, each treated arm differs from their mean by this multiple of the pooled outcome.
    arm_ratios: FloatArray | None = None

    def _build_arm_shifts(
        self, mixture: list[EffectPosterior], draw: int | None
    ) -> list[Expression]:
        """Return each arm's difference from the pooled model, at `draw` or the posterior mean."""
        if draw is not None:
            mixture = [mixture[draw % len(mixture)]]
        effects = {
            f"{index}:{contrast}": posterior.build_effect(contrast, draw)
            for index, posterior in enumerate(mixture)
            for contrast in range(posterior.contrast_count)
        }
        inputs = tuple(Model(effects).substitute(self.covariates).outputs.values())
        weights_by_arm = np.tile(self.arm_contrasts, len(mixture)) / len(mixture)
        return [Sum(inputs, weights, 0.0) for weights in weights_by_arm]

    def build_outputs(self, draw: int | None = None) -> Outputs:
        """Return each treated arm's outputs, at the posterior mean or at the index `draw`.

        With no control group, `expected_value` is an arm's whole outcome and not its uplift.
        """
        probabilities: list[Expression] = [
            Curve(
                (_add(self.pooled["p_response"], shift),),
                PROBABILITY_BOUNDS,
                PROBABILITY_BOUNDS,
                0.0,
            )
            for shift in self._build_arm_shifts(self.response, draw)
        ]
        values = probabilities
        if self.amount:
            shifts = self._build_arm_shifts(self.amount, draw)
            values = [
                Product((_add(probability, shift), self.pooled["expected_amount"]))
                for probability, shift in zip(probabilities, shifts, strict=True)
            ]
        if self.arm_ratios is not None and draw is None:
            terms, count = (*values[1:], self.pooled["expected_value"]), len(self.arm_ratios)
            values = values[:1] + [
                Sum(terms, np.append(np.full(count, 1 / count), ratio), 0.0)
                for ratio in self.arm_ratios
            ]
        outputs: Outputs = {}
        for arm in range(1, len(values)):
            arm_outputs = {"p_response": probabilities[arm], "expected_value": values[arm]}
            if self.has_control:
                arm_outputs["expected_value"] = build_difference(values[arm], values[0])
                arm_outputs["response_uplift"] = build_difference(
                    probabilities[arm], probabilities[0]
                )
            outputs |= tag_with_arm(self.pooled | arm_outputs, arm)
        return outputs

    def _predict_values(self, X: pl.DataFrame) -> FloatArray:
        """Return `expected_value` for `X`, with shape (the mean and then draws, arms, rows)."""
        arms = range(1, len(self.arm_contrasts))
        draws = [None, *range(0, len(self.response[0].draws), ERROR_DRAW_STRIDE)]
        outputs = {
            f"{index}:{arm}": by_name[f"expected_value:{arm}"]
            for index, by_name in enumerate(map(self.build_outputs, draws))
            for arm in arms
        }
        return np.reshape(list(Model(outputs).predict(X).values()), (len(draws), len(arms), -1))

    def estimate_error(self, X: pl.DataFrame) -> UpliftError:
        """Return the posterior error of the best arm's `expected_value`, for people like `X`."""
        values = self._predict_values(subsample_rows(X, ERROR_ROW_COUNT))
        best = values[:, values[0].argmax(axis=0), np.arange(values.shape[2])]
        return UpliftError.from_draws(best[0], best[1:])

    def simplify_arm_differences(self, X: pl.DataFrame) -> Self:
        """Make the treated arms differ in proportion, unless `X` shows a credible departure.

        Otherwise people would get different offers for differences that are almost all noise.
        """
        X = subsample_rows(X, ERROR_ROW_COUNT)
        values = self._predict_values(X)
        pooled = Model(self.pooled).predict(X, "expected_value")["expected_value"]
        differences = values - values.mean(axis=1, keepdims=True)
        ratios = differences.mean(axis=2) / max(pooled.mean(), 1e-300)
        departures = differences - ratios[..., None] * pooled
        agreement = (departures * departures[0]).sum(axis=(1, 2))
        if agreement[0] > MIN_DEPARTURE_Z * agreement[1:].std():
            return self
        return replace(self, arm_ratios=ratios[0])


def _add(first: Expression, second: Expression) -> Sum:
    return Sum((first, second), np.ones(2), 0.0)


def _list_contrasts(data: TrainingData) -> FloatArray:
    """Return each arm's value of each contrast, with shape (arms including 0, contrasts).

    The first is any contact against none, if `data` has a control group. Each of several treated
    arms also has its own, so that it is shrunk toward what the arms have in common.
    """
    assert data.arm is not None
    indicators = np.eye(data.arm.max() + 1)[:, 1:]
    if data.has_control and data.arm.max() > 1:
        return np.column_stack([indicators.sum(axis=1), indicators])
    return indicators


def _compute_campaign_ratios(
    data: TrainingData, actual: FloatArray, expected: FloatArray
) -> FloatArray:
    """Return for each row the ratio of the totals of `actual` and `expected` in its campaign."""
    actual_mean, expected_mean = (
        average_by_campaign(values, data.weight, data.campaign_index) + 1e-12
        for values in (actual, expected)
    )
    return actual_mean / expected_mean


def fit_uplift(pooled: Outputs, data: TrainingData) -> UpliftPosterior:
    """Estimate the effect of each treated arm of `data`, given the `pooled` model of all arms.

    Arms are compared only within a campaign, and an effect is in proportion to its campaign's
    response rate. A campaign with one arm has no influence on the effects.
    """
    assert data.arm is not None
    covariates: Outputs = {"__pooled_log_odds": build_logit(pooled["p_response"])}
    if data.amount is not None:
        covariates["__pooled_amount"] = pooled["expected_amount"]
    predicted = Model(covariates | {"p": pooled["p_response"]}).predict(data.X)
    probability, has_responded = predicted.pop("p"), data.has_responded[:, 0].astype(np.float64)
    X = data.X.with_columns(**predicted)
    fit_effects = partial(fit_r_learner, data, X, build_basis(X))

    arm_contrasts = _list_contrasts(data)
    received = arm_contrasts[data.arm].T
    propensities = [average_by_campaign(row, data.weight, data.campaign_index) for row in received]
    rate_ratio = _compute_campaign_ratios(data, has_responded, probability)
    contrasts = (received - propensities) * rate_ratio

    def bound_variance(variance: FloatArray) -> FloatArray:
        mean = np.average(variance, weights=data.weight)
        return np.maximum(variance, MIN_RELATIVE_VARIANCE * mean + 1e-12)

    # An effect on the response is constant, or constant in the log-odds, or a blend of the two.
    baseline, slope = np.minimum(rate_ratio * probability, 1), probability * (1 - probability)
    mean_slope = float(np.average(slope, weights=data.weight))
    complement = build_affine(pooled["p_response"], -1, 1)
    scales = [
        Scale(build_constant(mean_slope), np.full(len(slope), mean_slope)),
        Scale(Product((pooled["p_response"], complement)), slope),
    ]
    variance = bound_variance(baseline * (1 - baseline))
    response = fit_effects(contrasts, scales, has_responded - baseline, variance)

    amount = []
    if data.amount is not None:
        relative_amount = data.amount / np.maximum(predicted["__pooled_amount"], 1e-12)
        relative_amount /= _compute_campaign_ratios(data, relative_amount, has_responded)
        scales = [Scale(pooled["p_response"], probability)]
        residual = relative_amount - has_responded
        amount = fit_effects(contrasts, scales, residual, bound_variance(baseline))
    centered = arm_contrasts - np.average(received, axis=1, weights=data.weight)
    posterior = UpliftPosterior(pooled, centered, data.has_control, response, amount, covariates)
    return posterior.simplify_arm_differences(data.X) if data.arm.max() > 1 else posterior


def select_received_arm(predictions: pl.DataFrame, data: TrainingData) -> pl.DataFrame:
    """Return the row of `predictions` for the arm that each row of `data` received, if any.

    `predictions` has all rows of `data` for each treated arm in turn. In the control group,
    `p_response` is the probability with no contact.
    """
    if data.arm is None:
        return predictions
    arm_index = np.clip(data.arm, 1, predictions.height // len(data.arm)) - 1
    received = predictions[arm_index * len(data.arm) + np.arange(len(data.arm))]
    if "response_uplift" not in received:
        return received
    uplift = received["response_uplift"] * pl.Series(data.arm == 0)
    return received.with_columns(pl.col("p_response") - uplift)


def rescale_arm_outputs(outputs: Outputs, recalibrated: Outputs) -> Outputs:
    """Return `recalibrated`, with the effects in an arm's `outputs` scaled as its outcome was."""

    def build_ratio(name: str) -> Expression:
        bounds = np.array([1e-12, 1e12])
        original = Curve((outputs[name],), bounds, bounds, 1.0)
        return Product((recalibrated[name], Apply((original,), "reciprocal")))

    ratios = [build_ratio(name) for name in ("p_response", "expected_amount") if name in outputs]
    scaled: Outputs = {"expected_value": Product((outputs["expected_value"], *ratios))}
    if "response_uplift" in outputs:
        scaled["response_uplift"] = Product((outputs["response_uplift"], ratios[0]))
    return recalibrated | scaled
