import pytest

from breakeven.report.incrementality import describe_assumptions
from tests.unit.report.warehouses import build_results

STATED = {"basis": "stated", "prompted_share": 0.2}
ESTIMATED = {"basis": "estimated", "prompted_share": 0.2, "log_share_sd": 0.5}


@pytest.mark.parametrize(
    ("options", "expected_phrases"),
    [
        ({}, []),
        ({"is_all_revenue": True}, ["set incrementality", "set margin"]),
        ({"is_all_revenue": True, "trade": "charity"}, ["set incrementality"]),
        ({"trade": "shop"}, ["set margin"]),
        ({"trade": "shop", "margin": 0.4, "applied_share": STATED}, ["a contact causes 20%"]),
        ({"applied_share": STATED | {"estimated_share": 0.1}}, ["suggests 10%"]),
        ({"applied_share": ESTIMATED}, ["(likely 9% to 46%)"]),
        ({"applied_share": ESTIMATED | {"prompted_share": 1.1}}, ["adds 10%"]),
        ({"applied_share": ESTIMATED | {"prompted_share": 0.998}}, []),
        ({"design": "controlled_test", "incrementality": 0.2}, ["incrementality is not used"]),
    ],
)
def test_each_assumption_gets_a_sentence(options, expected_phrases):
    sentences = describe_assumptions(build_results(**options))
    for phrase, sentence in zip(expected_phrases, sentences, strict=True):
        assert phrase in sentence


def test_revenue_is_called_profit_once_a_share_applies():
    results = build_results(is_all_revenue=True, applied_share=STATED)
    assert results.label_measure("profit") == "added profit"
