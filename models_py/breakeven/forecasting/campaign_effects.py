"""Remove, measure and apply campaign effects, which `effect_types` defines.

A model trained on strong and weak campaigns as they are would take any feature that marks the
season for the mark of a good donor. So it is trained with the campaign effects removed, and each
campaign's effect is then measured against its predictions.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from scipy.optimize import brentq
from scipy.special import expit, logit

from breakeven.common.arrays import FloatArray
from breakeven.features.phrases import BUILT_IN_PHRASES
from breakeven.fitted import Apply, Column, Expression, Model, Product, Sum
from breakeven.fitted.arithmetic import MIN_PROBABILITY, build_logit
from breakeven.forecasting.effect_types import AMOUNT_SCALE, COEFFICIENT_NAMES, CampaignEffects
from breakeven.forecasting.limits import MAX_SAMPLE_ROWS
from breakeven.training.data import TrainingData
from breakeven.training.outputs import OUTPUT_NAMES, Outputs, build_outputs
from breakeven.training.subsampling import compute_subsample_weights
from breakeven.training.uplift import rescale_arm_outputs

# The covariate limit of the regression that estimates covariate-adjusted campaign effects.
MAX_COVARIATES = 60
# These features grow with the age of the contact log, so they would be proxies for time.
CONTACT_FEATURES = [name for name in BUILT_IN_PHRASES if name.startswith("contacts_")]
# The prior standard deviation of an offer's effect on the log-odds.
OFFER_PRIOR_SD = 0.3

# An effect's coefficients, in the order of `COEFFICIENT_NAMES`, as nodes of a model's graph.
EffectExpressions = tuple[Expression, ...]


def compute_log_odds(predictions: pl.DataFrame) -> FloatArray:
    """Return the finite log-odds of `p_response` in `predictions`."""
    return logit(
        np.clip(predictions["p_response"].to_numpy(), MIN_PROBABILITY, 1 - MIN_PROBABILITY)
    )


def solve_logit_offset(
    log_odds: FloatArray, response_rate: float, weight: FloatArray | None = None
) -> float:
    """Return the offset to `log_odds` at which their mean probability is `response_rate`."""
    return float(
        brentq(
            lambda offset: np.average(expit(log_odds + offset), weights=weight) - response_rate,
            logit(response_rate) - log_odds.max() - 1,
            logit(response_rate) - log_odds.min() + 1,
        )
    )


def remove_campaign_effects(
    data: TrainingData, lookback_coverage: FloatArray, seed: int
) -> TrainingData:
    """Reweight non-responders and rescale amounts in `data`, so that all campaigns have one effect.

    Each campaign is also weighted by the square of its `lookback_coverage`.
    """
    # scikit-learn is slow to import, and a run that changes only a price does not need it.
    from sklearn.linear_model import LogisticRegression, Ridge

    assert data.campaign_index is not None
    campaigns, campaign = np.unique(data.campaign_index, return_inverse=True)
    if len(campaigns) == 1:
        return data
    weight = compute_subsample_weights(data, MAX_SAMPLE_ROWS // 2, MAX_SAMPLE_ROWS // 2, seed)
    is_sampled = weight > 0
    covariates = data.X.filter(is_sampled).select(pl.selectors.numeric())
    covariates = covariates.drop(CONTACT_FEATURES, strict=False)[:, -MAX_COVARIATES:]
    ranks = covariates.select((pl.all().rank() / pl.len() - 0.5).fill_null(0))
    design = np.column_stack([np.eye(len(campaigns))[campaign[is_sampled]], *ranks])
    has_responded = data.has_responded[is_sampled, 0]
    weight = weight[is_sampled] / weight[is_sampled].mean()

    def compute_row_ratios(regression: LogisticRegression | Ridge) -> FloatArray:
        coefficients = np.ravel(regression.coef_)[campaign]
        return np.exp(coefficients - coefficients.mean())

    logistic = LogisticRegression(C=10, solver="newton-cholesky").fit(design, has_responded, weight)
    odds_ratio = np.where(data.has_responded[:, 0], 1, compute_row_ratios(logistic))
    coverage = lookback_coverage[data.campaign_index]
    reweighted = replace(data, weight=data.weight * odds_ratio * coverage**2)
    if data.amount is None:
        return reweighted
    log_amount = np.log(data.amount[is_sampled][has_responded])
    ridge = Ridge().fit(design[has_responded], log_amount, weight[has_responded])
    return replace(reweighted, amount=data.amount / compute_row_ratios(ridge))


def measure_campaign_effects(
    predictions: pl.DataFrame, data: TrainingData, campaign_count: int
) -> CampaignEffects:
    """Estimate each campaign's effect against a model's `predictions` for the rows of `data`.

    The offset to the log-odds matches the campaign's response rate, and the amount's offset is a
    log ratio of totals. Of the `campaign_count` campaigns, one with no rows has offsets of 0.
    """
    assert data.campaign_index is not None
    campaign, has_responded = data.campaign_index, data.has_responded[:, 0]

    def sum_by_campaign(values: Any) -> Any:
        return np.bincount(campaign, values, campaign_count)

    # The weights are scaled to row counts, so that half a response is always a weak prior.
    weighted_responders = (sum_by_campaign(data.weight * has_responded) + 1e-9)[campaign]
    weight = data.weight / weighted_responders * (sum_by_campaign(has_responded) + 1e-9)[campaign]
    log_odds = compute_log_odds(predictions)
    total_weight = sum_by_campaign(weight)
    response_rate = (sum_by_campaign(weight * has_responded) + 0.5) / (total_weight + 1)
    offset = np.zeros(campaign_count)
    for index in np.flatnonzero(total_weight):
        rows = np.flatnonzero(campaign == index)
        offset[index] = solve_logit_offset(log_odds[rows], response_rate[index], weight[rows])
    probability = expit(log_odds + offset[campaign])
    information = sum_by_campaign(weight * probability * (1 - probability))

    amount_offset, amount_variance = np.zeros((2, campaign_count))
    expected_revenue = weight * probability
    if data.amount is not None:
        expected_amount = predictions["expected_amount"].to_numpy()
        expected_revenue = expected_revenue * expected_amount
        # Each total includes a prior of one average gift.
        mean_gift = data.amount[has_responded].mean()
        revenue = sum_by_campaign(weight * data.amount) + mean_gift
        predicted = sum_by_campaign(weight * has_responded * expected_amount) + mean_gift
        amount_offset = np.log(revenue / predicted)
        fitted_amount = np.exp(amount_offset)[campaign] * expected_amount
        residual = weight * has_responded * (data.amount - fitted_amount)
        amount_variance = (sum_by_campaign(residual**2) + mean_gift**2) / revenue**2
    return CampaignEffects(
        logit_offset=offset,
        logit_offset_variance=1 / (information + 0.1),
        log_amount_offset=amount_offset,
        log_amount_offset_variance=amount_variance,
        elasticity=sum_by_campaign(expected_revenue * (1 - probability))
        / np.maximum(sum_by_campaign(expected_revenue), 1e-300),
    )


def measure_offer_effects(
    predictions: pl.DataFrame, data: TrainingData, offer_count: int
) -> FloatArray:
    """Return each offer's shrunk offsets to the log-odds and the log amount: (`offer_count`, 2).

    `predictions` are for the rows of `data`, with their campaigns' effects applied.
    """
    by_offer = replace(data, campaign_index=data.offer_index)
    effects = measure_campaign_effects(predictions, by_offer, offer_count)
    offsets = np.array([effects.logit_offset, effects.log_amount_offset])
    variances = np.array(
        [effects.logit_offset_variance, effects.log_amount_offset_variance / AMOUNT_SCALE**2]
    )
    return (offsets * OFFER_PRIOR_SD**2 / (OFFER_PRIOR_SD**2 + variances)).T


def _get_log_odds_expression(probability: Expression) -> Expression:
    if isinstance(probability, Apply) and probability.function == "logistic":
        return probability.inputs[0]
    return build_logit(probability)


def apply_campaign_effect(outputs: Outputs, effect: EffectExpressions) -> Outputs:
    """Return a model's `outputs` recalibrated by `effect`."""
    intercept, amount_offset = effect
    log_odds = _get_log_odds_expression(outputs["p_response"])
    probability = Apply((Sum((log_odds, intercept), np.ones(2), 0.0),), "logistic")
    amount = None
    if "expected_amount" in outputs:
        amount = Product((outputs["expected_amount"], Apply((amount_offset,), "exp")))
    recalibrated = outputs | build_outputs(probability, amount)
    return rescale_arm_outputs(outputs, recalibrated) if "arm" in outputs else recalibrated


def recalibrate_predictions(predictions: pl.DataFrame, *effect: FloatArray | float) -> pl.DataFrame:
    """Apply to `predictions` an `effect`'s coefficients, each a scalar or a value for each row."""
    inputs = predictions.with_columns(**dict(zip(COEFFICIENT_NAMES, effect, strict=True)))
    # A table of the warehouse has an empty column for an output that the model lacks.
    names = [
        name
        for name in OUTPUT_NAMES
        if name in predictions and predictions[name].null_count() < max(predictions.height, 1)
    ]
    outputs: Outputs = {name: Column((), name, "number") for name in names}
    coefficients = tuple(Column((), name, "number") for name in COEFFICIENT_NAMES)
    recalibrated = apply_campaign_effect(outputs, coefficients)
    # The column `arm` can hold names.
    recalibrated.pop("arm", None)
    return predictions.with_columns(**Model(recalibrated).predict(inputs))
