from breakeven.report.holdouts import describe_holdouts
from tests.unit.report.warehouses import build_results

SUMMARY = {
    "status": "imprecise",
    "control_count": 300,
    "relative_error": 0.2,
    "imbalance": None,
    "imbalanced_count": 0,
    "is_exported": False,
    "is_window_doubled": False,
}


def test_no_holdouts_give_no_sentence():
    assert describe_holdouts(build_results()) == []


def test_small_holdout_says_how_many_are_needed():
    reason, requirement = describe_holdouts(build_results(holdouts=SUMMARY))
    assert reason == "These figures do not rest on the holdouts, as they are too few."
    assert requirement.endswith("which needs about 1,200.")
