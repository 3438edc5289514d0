"""The design of a randomized history: propensities by campaign, contrasts and the balance check."""

import numpy as np

from breakeven.common.arrays import BoolArray, FloatArray
from breakeven.fitted import Model
from breakeven.learn.auto.basis import Basis, Indices, build_basis
from breakeven.learn.auto.shrinkage import compute_log_bayes_factors, compute_log_evidence
from breakeven.metrics.estimates import sum_squared_cluster_totals
from breakeven.training.data import TrainingData

# The threshold on a feature's log Bayes factor, after the correction for the number of features.
MIN_IMBALANCE_EVIDENCE = 12


def average_by_campaign(
    values: FloatArray | BoolArray, weight: FloatArray, campaign_index: Indices | None
) -> FloatArray:
    """Return for each row the mean of `values` under `weight` in its campaign.

    The mean of an arm's indicator is that arm's propensity. With no `campaign_index`, all rows are
    one campaign.
    """
    campaign = np.zeros(len(weight), dtype=np.intp) if campaign_index is None else campaign_index
    return (
        np.bincount(campaign, weight * values)[campaign] / np.bincount(campaign, weight)[campaign]
    )


def compute_contrast_weights(
    is_treated: BoolArray,
    is_control: BoolArray,
    weight: FloatArray,
    campaign_index: Indices | None = None,
) -> FloatArray:
    """Return inverse-propensity factors for the difference of two groups' means in each campaign.

    The mean under `weight` of an outcome times these is its mean where `is_treated`, less its mean
    where `is_control` if there are such rows. They are 0 in a campaign that lacks either group.
    """
    treated_share, control_share = (
        average_by_campaign(mask, weight, campaign_index) for mask in (is_treated, is_control)
    )
    contrast = is_treated / np.maximum(treated_share, 1e-300)
    if not is_control.any():
        return contrast
    contrast -= is_control / np.maximum(control_share, 1e-300)
    return np.where((treated_share > 0) & (control_share > 0), contrast, 0)


def find_comparable_rows(data: TrainingData) -> BoolArray:
    """Mark the rows of the campaigns with the most arms, which can test a choice of arm.

    If `data` has a control group, they must have it too. With no arms, all rows are marked.
    """
    if data.arm is None or data.campaign_index is None:
        return np.ones(len(data.weight), dtype=np.bool_)
    has_arm = np.zeros((data.campaign_index.max() + 1, data.arm.max() + 1), dtype=np.bool_)
    has_arm[data.campaign_index, data.arm] = True
    arm_counts = has_arm.sum(axis=1) * (has_arm[:, 0] | (not data.has_control))
    return (arm_counts == arm_counts.max())[data.campaign_index]


def compute_block_evidence(basis: Basis, gradient: FloatArray, hessian: FloatArray) -> FloatArray:
    """Return `compute_log_evidence` of the blocks of `basis`, from each row's derivatives."""
    rows = np.arange(len(gradient))
    return compute_log_evidence(
        *basis.sum_term_derivatives(rows, gradient, hessian), basis.term_block
    )


def find_imbalanced_covariate(data: TrainingData) -> str | None:
    """Return a feature of `data` that predicts the arm within campaigns, as none does at random."""
    assert data.arm is not None
    if not (basis := build_basis(data.X)):
        return None
    evidence = np.full(len(basis.block_kind), -np.inf)
    for arm in np.unique(data.arm):
        propensity = average_by_campaign(data.arm == arm, data.weight, data.campaign_index)
        gradient = data.weight * ((data.arm == arm) - propensity)
        hessian = data.weight * (propensity * (1 - propensity) > 1e-12)
        if not hessian.any():
            continue
        # Rows of one cluster that share an arm are not independent evidence.
        variance = max(sum_squared_cluster_totals(gradient, data.person_index), gradient @ gradient)
        dispersion = variance / hessian.sum()
        arm_evidence = compute_block_evidence(basis, gradient / dispersion, hessian / dispersion)
        evidence = np.maximum(evidence, compute_log_bayes_factors(arm_evidence))
    if evidence.max() - np.log(len(evidence)) < MIN_IMBALANCE_EVIDENCE:
        return None
    feature = basis.features[basis.term_feature[basis.term_block == evidence.argmax()][0]]
    return next(iter(Model({"feature": feature.source}).columns))
