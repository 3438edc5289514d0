"""Measure a contact policy on the backtest, and build the baseline policies that fit no model."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from duckdb import DuckDBPyRelation

from breakeven.config.settings import Settings
from breakeven.metrics.estimates import Estimate
from breakeven.metrics.scores import compute_auc, compute_log_likelihood_terms

MEAN_ACTUAL_VALUE = pl.col("weight").dot("actual_value") / pl.col("weight").sum()


class Policy(NamedTuple):
    """A contact selection, as rows of `backtest_scores`, and its `arm` if that is constant."""

    scores: pl.DataFrame
    arm: str | None = None


@dataclass(frozen=True)
class PolicyMetrics:
    """One policy's backtest on one response. Under `repeats`, totals are means over the splits."""

    auc: Estimate
    log_likelihood: Estimate
    # Profit; in a ranking, the AUC or, with a control group, the area under the Qini curve.
    selection_metric: Estimate
    # These are 0 in a ranking.
    contact_count: float = 0.0
    cost: float = 0.0
    forecast_profit: float = 0.0


def get_contact_all_label(settings: Settings) -> str:
    """Return the label of contacting all who were tested: with a contact log, all who were sent."""
    return "as_mailed" if settings.mode.has_contacts else "contact_all"


def _get_clusters(settings: Settings, scores: pl.DataFrame) -> tuple[Any, Any]:
    """Return each row's cluster as an index from 0, and its weight in a mean over the repeats.

    A cluster is a contact or, if `scores` has `cluster_index`, a household in one campaign.
    """
    has_households = "cluster_index" in scores and not scores["cluster_index"].has_nulls()
    keys = pl.struct("cluster_index", "campaign") if has_households else pl.col("contact_key")
    contact_index = scores.select(keys.rank("dense")).to_series().to_numpy() - 1
    return contact_index, scores["weight"].to_numpy() / (settings.repeats or 1)


def _estimate_log_likelihood(settings: Settings, scores: pl.DataFrame) -> Estimate:
    expected = scores["expected_value"] * scores["calibration_ratio"]
    terms = compute_log_likelihood_terms(
        scores["actual_value"].to_numpy(), expected.to_numpy(), settings.mode.has_control
    )
    contact_index, weight = _get_clusters(settings, scores)
    return Estimate.from_terms(weight * terms, contact_index)


def estimate_all_arm_likelihoods(
    settings: Settings, options: DuckDBPyRelation
) -> dict[str | None, Estimate]:
    """Return each model's log-likelihood over every arm in `options`, not only those it chooses.

    The key None has that of predicting each arm's mean.
    """
    columns = "model, arm, contact_key, weight, actual_value, expected_value"
    rows = options.order("model, contact_key, split, arm").project(columns).pl()
    by_model = rows.with_columns(calibration_ratio=1).partition_by("model")
    arm_means = by_model[0].with_columns(expected_value=MEAN_ACTUAL_VALUE.over("arm"))
    estimates = {
        scores["model"][0]: _estimate_log_likelihood(settings, scores) for scores in by_model
    }
    return estimates | {None: _estimate_log_likelihood(settings, arm_means)}


def measure_policy(settings: Settings, scores: pl.DataFrame) -> PolicyMetrics:
    """Return the metrics of one policy's `scores` for one response."""
    contact_index, weight = _get_clusters(settings, scores)
    values = {column.name: column.to_numpy() for column in scores if column.dtype != pl.String}
    auc = compute_auc(values["p_response"], values["has_responded"], weight, contact_index)
    metrics = PolicyMetrics(auc, _estimate_log_likelihood(settings, scores), selection_metric=auc)

    if settings.mode.is_money:
        revenue = values["actual_profit"] + values["cost"]
        null_variance = np.average(revenue**2, weights=weight)
        if not settings.mode.has_control:
            # A rare gift's variance is proportional to its mean, which under the null is the cost.
            mean_revenue = max(np.average(np.abs(revenue), weights=weight), 1e-300)
            null_variance *= values["cost"] / mean_revenue
        null_sd = values["is_selected"] * np.sqrt(null_variance * weight / (settings.repeats or 1))
        selected_weight = weight * values["is_selected"]
        profits = selected_weight * values["actual_profit"]
        return replace(
            metrics,
            selection_metric=Estimate.from_terms(profits, contact_index, null_sd),
            contact_count=selected_weight.sum(),
            cost=selected_weight @ values["cost"],
            forecast_profit=selected_weight @ values["expected_profit"],
        )
    if settings.mode.has_control:
        centered_rank = scores["score"].rank().to_numpy() / scores.height - 0.5
        qini_terms = weight * centered_rank * values["actual_value"]
        return replace(metrics, selection_metric=Estimate.from_terms(qini_terms, contact_index))
    return metrics


def build_baseline_policies(
    settings: Settings, tested: pl.DataFrame, outcomes: pl.DataFrame, rule: pl.DataFrame
) -> dict[str, Policy]:
    """Return baseline policies on `tested` by label: contact-all per arm, `rule` and contact-none.

    `outcomes` has each contact's result under each arm.
    """
    constant_scores: dict[str, Any] = {
        "expected_value": MEAN_ACTUAL_VALUE.over("response"),
        "p_response": 0.0,
        "score": 0.0,
    }
    scores_by_arm = {
        arm: tested.drop("actual_value", "actual_profit", "cost")
        .join(arm_outcomes, on=["contact_key", "response"], maintain_order="left")
        .with_columns(**constant_scores, is_selected=True)
        for (arm,), arm_outcomes in outcomes.sort("arm").group_by("arm", maintain_order=True)
    }
    mode, label = settings.mode, get_contact_all_label(settings)
    objective = "actual_profit" if mode.is_money else "actual_value"
    best_arm = max(
        scores_by_arm,
        key=lambda arm: float(scores_by_arm[arm]["weight"].dot(scores_by_arm[arm][objective]) or 0),
    )
    policies = {
        label if arm == best_arm else f"{label}({arm})": Policy(scores, arm)
        for arm, scores in scores_by_arm.items()
    }
    with_rule = scores_by_arm[best_arm].join(rule, on="contact_key", maintain_order="left")
    if with_rule.height:
        is_in_rule = pl.col("is_in_rule")
        with_rule = with_rule.with_columns(
            is_selected=is_in_rule, p_response=is_in_rule * 1.0, score=is_in_rule * 1.0
        )
        policies["your_rule"] = Policy(with_rule, best_arm)
    # Window revenue does not stop when nobody is contacted, unless a control group isolates uplift.
    if mode.is_money and (mode.has_control or not mode.is_window_revenue):
        policies["contact_none"] = Policy(scores_by_arm[best_arm].with_columns(is_selected=False))
    return policies
