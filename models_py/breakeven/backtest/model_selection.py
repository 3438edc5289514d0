"""Select one model by the one-standard-error rule."""

from dataclasses import dataclass

import numpy as np

from breakeven.metrics.estimates import Estimate

# A smaller difference in AUC disqualifies no model, since a model can profit from amounts alone.
MIN_AUC_SHORTFALL = 0.05


@dataclass(frozen=True)
class PolicyResult:
    """The backtest of a model or of a baseline."""

    label: str
    # Profit or, in a ranking, AUC.
    selection_metric: Estimate
    log_likelihood: Estimate
    complexity: float
    family: str


def list_discriminating_models(auc_by_label: dict[str, Estimate]) -> list[str]:
    """Return the labels in `auc_by_label`, less those whose AUC is far below the best.

    Such an AUC is nearer to 0.5 than to the best, and below it by more than `MIN_AUC_SHORTFALL` and
    one paired standard error.
    """
    best = max(auc_by_label.values(), key=lambda auc: auc.value)
    max_shortfall = max(MIN_AUC_SHORTFALL, (best.value - 0.5) / 2)
    return [
        label
        for label, auc in auc_by_label.items()
        if best.value - auc.value <= max_shortfall or auc.is_within_one_error(best)
    ]


def select_policy(models: list[PolicyResult], baselines: list[PolicyResult]) -> PolicyResult:
    """Return the simplest of `models` and `baselines` within one paired standard error of the best.

    A model is eligible only if it beats every baseline. Profit is too noisy to rank good and
    poor models, so the choice must also be within one error of the best log-likelihood among
    the finalists, or be of the same family as the finalist that has it.
    """
    threshold = max((baseline.selection_metric.value for baseline in baselines), default=-np.inf)
    eligible = [baseline for baseline in baselines if baseline.selection_metric.value == threshold]
    eligible += [
        model
        for model in models
        if not baselines or model.selection_metric.value > threshold + 1e-9 * abs(threshold)
    ]
    best = max(eligible, key=lambda policy: policy.selection_metric.value)
    finalists = [
        policy
        for policy in eligible
        if policy.selection_metric.is_within_one_error(best.selection_metric)
    ]
    best_by_likelihood = max(finalists, key=lambda policy: policy.log_likelihood.value)
    equivalent = [
        policy
        for policy in finalists
        if policy.family == best_by_likelihood.family
        or policy.log_likelihood.is_within_one_error(best_by_likelihood.log_likelihood)
    ]
    return min(equivalent, key=lambda policy: (policy.complexity, -policy.selection_metric.value))
