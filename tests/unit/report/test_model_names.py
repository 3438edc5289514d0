from types import SimpleNamespace

import pytest

from breakeven.report.model_names import format_model_label, shorten_label


@pytest.mark.parametrize(
    ("label", "arm", "expected"),
    [
        ("contact_all", None, "Contact everybody"),
        ("contact_all", "Letter", "Contact everybody with 'Letter'"),
        ("your_rule", None, "Your rule"),
        ("cart(cp=0.1)", None, "Decision tree: cart(cp=0.1)"),
        ("unregistered", None, "unregistered"),
    ],
)
def test_format_model_label_names_family_or_policy(label, arm, expected):
    assert format_model_label(label, arm) == expected


def test_shorten_label_drops_hyperparameters_shared_by_family():
    labels = ["ctree(alpha=0.1, max_depth=1)", "ctree(alpha=0.1, max_depth=4)", "cart(cp=0.1)"]
    results = SimpleNamespace(models=[SimpleNamespace(model=label) for label in labels])
    assert [shorten_label(results, label) for label in labels] == [
        "ctree(max_depth=1)",
        "ctree(max_depth=4)",
        "cart(cp=0.1)",
    ]
