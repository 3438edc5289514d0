"""Compare every model and baseline on the priced backtest, and mark the one that is selected."""

from functools import reduce
from operator import add
from typing import Any

import numpy as np
import polars as pl
from duckdb import DuckDBPyRelation

from breakeven.backtest.model_selection import (
    PolicyResult,
    list_discriminating_models,
    select_policy,
)
from breakeven.backtest.policies import (
    Policy,
    PolicyMetrics,
    build_baseline_policies,
    estimate_all_arm_likelihoods,
    get_contact_all_label,
    measure_policy,
)
from breakeven.config.settings import Settings
from breakeven.forecasting.intervals import clip_lower_bound
from breakeven.forecasting.stored_fits import StoredFits
from breakeven.metrics.estimates import Estimate
from breakeven.metrics.scores import compute_calibration_ratios

COMPARISON_SCHEMA = {
    **dict.fromkeys(("model", "response", "arm"), pl.String),
    **dict.fromkeys(("contacts", "profit", "profit_low", "profit_high"), pl.Float64),
    **dict.fromkeys(("gain", "gain_low", "gain_high", "forecast_profit"), pl.Float64),
    **dict.fromkeys(("rule_gain", "rule_gain_low", "rule_gain_high"), pl.Float64),
    **dict.fromkeys(("auc", "auc_low", "auc_high", "mean_auc"), pl.Float64),
    "leaves": pl.Int64,
    **dict.fromkeys(("is_baseline", "is_chosen", "is_scoring"), pl.Boolean),
}
# An uplift tree is grown on the noisy effect alone, so it counts as the least simple model.
UPLIFT_TREE_COMPLEXITY = 2e9

# By policy's label, then by response.
MetricsByPolicy = dict[str, dict[str, PolicyMetrics]]


def _read_model_policies(stored: StoredFits, backtest: DuckDBPyRelation) -> dict[str, Policy]:
    scores = backtest.project("* exclude (id, arm, later_value)").pl()
    scores = scores.sort("contact_key", "split", "response")
    # A model's error in forecasting each campaign's effect is noise, so log-likelihoods exclude it.
    ratios = np.ones(scores.height)
    if stored.fits[0].season:
        for _, rows in scores.with_row_index("row").group_by("model", "campaign"):
            ratios[rows["row"].to_numpy()] = compute_calibration_ratios(
                *(rows[name].to_numpy() for name in ("actual_value", "expected_value", "weight"))
            )
    scores = scores.with_columns(calibration_ratio=ratios)
    return {fit.model: Policy(scores.filter(model=fit.model)) for fit in stored.fits}


def _select_labels(
    stored: StoredFits, metrics: MetricsByPolicy, options: DuckDBPyRelation
) -> tuple[str, str]:
    """Return the labels of the chosen policy and of the model that scores the audience."""
    mode, fits = stored.settings.mode, {fit.model: fit for fit in stored.fits}
    has_campaign_effects = stored.fits[0].season is not None
    arm_likelihoods = estimate_all_arm_likelihoods(stored.settings, options) if stored.arms else {}
    # The profit of a test of arms, or of a few campaigns, is too noisy to select by.
    selects_by_likelihood = has_campaign_effects or bool(stored.arms and mode.is_money)

    def sum_metric(label: str, name: str) -> Estimate:
        return reduce(add, (getattr(response, name) for response in metrics[label].values()))

    def summarize_policy(label: str) -> PolicyResult:
        family, complexity = "baseline", 0.0
        if fit := fits.get(label):
            family, complexity = fit.name if fit.kind == "model" else fit.kind, fit.complexity
        likelihood = sum_metric(label, "log_likelihood")
        if arm_likelihoods:
            likelihood = arm_likelihoods.get(label, arm_likelihoods[None])
            if family == "tree":
                complexity += UPLIFT_TREE_COMPLEXITY
        metric = likelihood if selects_by_likelihood else sum_metric(label, "selection_metric")
        return PolicyResult(label, metric, likelihood, complexity, family)

    labels = [fit.model for fit in stored.fits if fit.kind != "baseline"]
    # A model of the effect of an arm need not tell responders from others.
    if not stored.arms:
        labels = list_discriminating_models(
            {label: sum_metric(label, "auc") * (1 / len(metrics[label])) for label in labels}
        )
    models = [summarize_policy(label) for label in labels]
    baselines = []
    # The best baseline over pooled campaigns does not predict the best one for the next campaign.
    if mode.is_money and not (mode.has_contacts or has_campaign_effects):
        labels = [label for label in ("contact_none", "contact_all") if label in metrics]
        best_label = max(labels, key=lambda label: sum_metric(label, "selection_metric").value)
        baselines.append(summarize_policy(best_label))
    chosen = select_policy(models, baselines)
    if chosen.family != "baseline":
        return chosen.label, chosen.label
    return chosen.label, max(models, key=lambda model: model.log_likelihood.value).label


def _to_interval_columns(name: str, estimate: Estimate) -> dict[str, float]:
    return dict(zip((name, f"{name}_low", f"{name}_high"), estimate.interval, strict=True))


def _build_profit_columns(
    settings: Settings, metrics: MetricsByPolicy, label: str, response: str
) -> dict[str, float]:
    """Return the profit of the policy `label` on `response`, and its gains over the baselines."""
    policy = metrics[label][response]
    columns = _to_interval_columns("profit", policy.selection_metric)
    columns["profit_low"] = clip_lower_bound(columns["profit_low"], columns["profit"], policy.cost)
    for name, baseline in (("gain", get_contact_all_label(settings)), ("rule_gain", "your_rule")):
        if baseline in metrics:
            gain = policy.selection_metric - metrics[baseline][response].selection_metric
            columns |= _to_interval_columns(name, gain)
    return columns | {"contacts": policy.contact_count}


def compare_models(
    stored: StoredFits,
    backtest: DuckDBPyRelation,
    options: DuckDBPyRelation,
    outcomes: DuckDBPyRelation,
    baseline_selection: DuckDBPyRelation,
    has_response_collapsed: bool = False,
) -> pl.DataFrame:
    """Return a row for each model or baseline, and each response.

    `backtest` has each model's best option for each held-out contact, `options` all of them, and
    `outcomes` what each would have brought. `baseline_selection` is the user's own rule. If
    `has_response_collapsed`, the backtest cannot validate a model on the present regime, so the
    RFM cells are selected, which do not extrapolate.
    """
    settings, fits = stored.settings, {fit.model: fit for fit in stored.fits}
    policies = _read_model_policies(stored, backtest)
    policies |= build_baseline_policies(
        settings,
        policies[stored.fits[0].model].scores,
        outcomes.project("contact_key, response, arm, cost, actual_value, actual_profit").pl(),
        baseline_selection.pl(),
    )
    metrics = {
        label: {
            response: measure_policy(settings, policy.scores.filter(response=response))
            for response in settings.responses
        }
        for label, policy in policies.items()
    }
    if has_response_collapsed and "rfm" in fits:
        chosen_label = scoring_label = "rfm"
    else:
        chosen_label, scoring_label = _select_labels(stored, metrics, options)

    rows = []
    for label, by_response in metrics.items():
        fit = fits.get(label)
        for response, response_metrics in by_response.items():
            row: dict[str, Any] = {
                **{"model": label, "response": response, "arm": policies[label].arm},
                **_to_interval_columns("auc", response_metrics.auc),
                "mean_auc": np.mean([other.auc.value for other in by_response.values()]),
                "leaves": fit and fit.leaves,
                "is_baseline": fit is None or (fit.kind == "baseline" and label != scoring_label),
                "is_chosen": label == chosen_label,
                "is_scoring": label == scoring_label,
            }
            if settings.mode.is_money:
                row |= _build_profit_columns(settings, metrics, label, response)
                row["forecast_profit"] = response_metrics.forecast_profit if fit else None
            rows.append(row)
    return pl.DataFrame(rows, COMPARISON_SCHEMA)
