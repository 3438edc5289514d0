"""The display name of each model, which is unique and the same in every section."""

import re

from breakeven.common.formatting import format_noun_count, quote_name, sanitize_text
from breakeven.report.results import CampaignResults, ResultRow

MODEL_FAMILY_NAMES = {
    "auto": "Automatic model",
    "two_stage": "Two-stage model",
    "ctree": "Conditional tree",
    "cart": "Decision tree",
    "stumps": "Boosted stumps",
    "model_tree": "Logistic model tree",
    "stacked_tree": "Stacked tree",
    "mlp": "Neural network",
    "blend": "Blend of models",
    "rfm": "Recency, frequency and amount",
}
POLICY_NAMES = {
    "contact_none": "Contact nobody",
    "as_mailed": "As mailed",
    "your_rule": "Your rule",
}


def format_model_label(label: str, arm: str | None = None) -> str:
    """Return the display name of `label`, a model of `model_comparison`.

    The name includes `label` as campaign.yml spells it or, for `contact_all`, the `arm`.
    """
    if label.startswith("contact_all"):
        return "Contact everybody" + (f" with {quote_name(arm)}" if arm else "")
    if label in POLICY_NAMES:
        return POLICY_NAMES[label]
    family_name = MODEL_FAMILY_NAMES.get(label.partition("(")[0])
    return f"{family_name}: {sanitize_text(label)}" if family_name else sanitize_text(label)


def _parse_label(label: str) -> tuple[str, list[str]]:
    """Return the model family of `label` and its hyperparameters, each as `name=value`."""
    family, _, parameters = label.partition("(")
    return family, re.split(r", ?(?=\w+=)", parameters[:-1]) if parameters else []


def shorten_label(results: CampaignResults, label: str) -> str:
    """Return `label` without the hyperparameters that all models of its family share."""
    family, parameters = _parse_label(label)
    parsed_labels = (_parse_label(model.model) for model in results.models)
    siblings = [
        other_parameters
        for other_family, other_parameters in parsed_labels
        if other_family == family and other_parameters != parameters
    ]
    if not siblings:
        return label
    differing = [
        parameter
        for parameter in parameters
        if not all(parameter in other_parameters for other_parameters in siblings)
    ]
    return f"{family}({', '.join(differing)})" if differing else family


def get_display_name(results: CampaignResults, model: ResultRow) -> str:
    """Return the display name of `model`, followed by the number of rules if it is a tree."""
    if model.model.startswith("contact_all"):
        is_money = results.settings.mode.is_money
        return format_model_label(model.model, model.arm) if is_money else "No model: random order"
    leaf_count = results.leaf_counts.get(model.model)
    suffix = f", {format_noun_count(leaf_count, 'rule', 'rules')}" if leaf_count else ""
    return format_model_label(shorten_label(results, model.model)) + suffix
