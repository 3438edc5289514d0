import numpy as np
import pytest

from breakeven.backtest.splits import plan_splits
from breakeven.config.schema import ModelingConfig
from tests.unit.training.builders import make_data, make_timeline

PERSON_INDEX = np.tile(np.arange(200), 3)
HAS_RESPONDED = np.random.default_rng(0).random(600) < 0.2
DATA = make_data({"x": PERSON_INDEX}, HAS_RESPONDED, has_amounts=False, person_index=PERSON_INDEX)


def has_shared_person(split):
    return bool(set(PERSON_INDEX[split.train]) & set(PERSON_INDEX[split.test]))


def test_folds_test_each_row_once_and_never_train_on_a_tested_person():
    final, *tests = plan_splits(DATA, None, ModelingConfig())
    assert final.train.all()
    assert not final.test.any()
    assert (sum(split.test for split in tests) == 1).all()
    assert not any(map(has_shared_person, tests))


def test_repeats_hold_out_different_people_at_the_test_share():
    tests = plan_splits(DATA, None, ModelingConfig(evaluation={"repeats": 3, "test_share": 0.25}))[
        1:
    ]
    assert [split.test.mean() for split in tests] == pytest.approx([0.25] * 3, abs=0.02)
    assert len({split.test.tobytes() for split in tests}) == 3
    assert not any(map(has_shared_person, tests))


@pytest.mark.parametrize("evaluation", [{}, {"repeats": 2}])
def test_forward_split_trains_only_on_campaigns_with_complete_outcomes(evaluation):
    campaign, send_days = np.repeat(np.arange(19), 100), np.arange(19) * 365.25 / 6
    has_responded = np.arange(1900) % 5 == 0
    data = make_data({"x": campaign}, has_responded, has_amounts=False, campaign_index=campaign)
    tests = plan_splits(data, make_timeline(send_days, 80), ModelingConfig(evaluation=evaluation))[
        1:
    ]
    assert tests[-1].test[campaign == 18].any()
    for split in tests:
        assert split.is_forward
        assert send_days[campaign[split.train]].max() + 80 <= send_days[campaign[split.test]].min()


def test_campaigns_with_overlapping_windows_fall_back_to_folds():
    tests = plan_splits(DATA, make_timeline([0, 10, 20], 80), ModelingConfig())[1:]
    assert [split.is_forward for split in tests] == [False] * 5


@pytest.mark.parametrize(("holdouts", "is_forward"), [([0, 2], True), ([2], False), ([0], False)])
def test_only_campaigns_with_a_holdout_are_tested_and_training_has_one(holdouts, is_forward):
    campaign = np.arange(600) // 200
    arm = np.where(np.isin(campaign, holdouts), np.arange(600) % 2, 1)
    data = make_data({"x": PERSON_INDEX}, HAS_RESPONDED, arm=arm, campaign_index=campaign)
    for split in plan_splits(data, make_timeline([0, 100, 200], 30), ModelingConfig())[1:]:
        assert split.is_forward == is_forward
        assert set(campaign[split.test]) == {holdouts[-1]}
        assert data.select_rows(split.train).has_control
