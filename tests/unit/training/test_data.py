import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor

from breakeven.training.data import TrainingData
from tests.unit.training.builders import make_data


def test_select_rows_keeps_features_and_arrays_aligned():
    row = np.arange(6)
    data = make_data({"x": row}, row, weight=row + 10.0, person_index=row + 20)
    subset = data.select_rows(row % 2 == 0)
    assert subset.X["x"].to_list() == subset.amount.tolist() == [0, 2, 4]
    assert subset.has_responded[:, 0].tolist() == [False, True, True]
    assert subset.weight.tolist() == [10, 12, 14]
    assert subset.person_index.tolist() == [20, 22, 24]
    assert subset.arm is None


def test_several_responses_form_a_bit_mask_and_split_into_one_outcome_each():
    has_responded = np.array([[0, 0], [1, 0], [0, 1], [1, 1]], dtype=bool)
    data = TrainingData(pl.DataFrame({"x": range(4)}), has_responded, np.ones(4))
    assert data.response_pattern.tolist() == [0, 1, 2, 3]
    outcomes = [subset.outcome.tolist() for subset in data.split_by_response()]
    assert outcomes == [[0, 1, 0, 1], [0, 0, 1, 1]]


@pytest.mark.parametrize(("arm", "has_control"), [([0, 1, 2], True), ([1, 1, 2], False)])
def test_control_group_is_arm_zero(arm, has_control):
    data = make_data({"x": range(3)}, [0, 1, 0], arm=np.array(arm))
    assert data.has_control == has_control


def test_strata_separate_arms_and_group_gifts_of_similar_rank():
    amount, arm = np.append(np.arange(1.0, 101), np.zeros(100)), np.arange(200) % 2
    strata = make_data({"x": amount}, amount, arm=arm).strata
    for stratum in np.unique(strata):
        assert np.ptp(arm[strata == stratum]) == 0
        assert np.ptp(amount[strata == stratum]) < 10
    assert len(np.unique(strata[amount == 0])) == 2
    assert not set(strata[amount == 0]) & set(strata[amount > 0])


def test_fit_estimator_passes_weights_only_to_an_estimator_that_accepts_them():
    data = make_data({"x": [0.0, 0.0]}, [0, 4], weight=np.array([1.0, 3.0]))
    assert data.fit_estimator(LinearRegression(), data.amount).intercept_ == pytest.approx(3)
    assert data.fit_estimator(KNeighborsRegressor(2), data.amount).predict(data.X)[0] == 2
