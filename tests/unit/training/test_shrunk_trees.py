import numpy as np
import pytest

from breakeven.fitted import Model
from breakeven.learn.trees import CartRegressor
from breakeven.training.shrunk_trees import fit_shrunk_trees, fit_uplift_trees, sum_by_node
from tests.unit.training.builders import make_data

ROW_COUNT = 6000
X = np.random.default_rng(0).normal(size=(ROW_COUNT, 4))
UNIFORM = np.random.default_rng(1).random(ROW_COUNT)
IS_HIGH = X[:, 0] > 0


def predict_with_tree(data, max_leaf_nodes=2):
    trees = [CartRegressor(cp=0, max_leaf_nodes=max_leaf_nodes)]
    if data.arm is None:
        [outputs] = fit_shrunk_trees(trees, data, 0)
    else:
        [outputs], _ = fit_uplift_trees(trees, data, 0)
    return Model(outputs).predict(data.X)


def test_sum_by_node_equals_adding_each_row_along_its_path():
    data = make_data(X, UNIFORM)
    estimator = CartRegressor(cp=0, max_leaf_nodes=6).fit(data.X, UNIFORM)
    tree, leaf = estimator.tree_, estimator.apply(data.X)

    def list_leaves(node):
        if tree.left[node] < 0:
            return [node]
        return list_leaves(tree.left[node]) + list_leaves(tree.right[node])

    expected = [UNIFORM[np.isin(leaf, list_leaves(node))].sum() for node in range(len(tree.left))]
    assert sum_by_node(tree, leaf, UNIFORM) == pytest.approx(expected)
    assert sum_by_node(tree, leaf)[0] == ROW_COUNT


def test_real_difference_between_leaves_is_kept():
    probability = np.where(IS_HIGH, 0.6, 0.1)
    predicted = predict_with_tree(make_data(X, 20 * (probability > UNIFORM)))
    assert np.abs(predicted["p_response"] - probability).mean() < 0.02
    assert predicted["expected_amount"] == pytest.approx(20)


def test_leaves_grown_on_noise_are_shrunk_to_the_overall_mean():
    data = make_data(X, 20 * (UNIFORM < 0.3))
    unshrunk = CartRegressor(cp=0, max_leaf_nodes=20).fit(data.X, data.amount).predict(data.X)
    predicted = predict_with_tree(data, 20)["expected_value"]
    assert 0 < predicted.std() < 0.3 * unshrunk.std()
    assert predicted.mean() == pytest.approx(data.amount.mean())


def test_uplift_tree_splits_on_the_effect_and_averages_to_the_true_effect():
    arm = np.arange(ROW_COUNT) % 2
    amount = 20 * (0.1 + 0.3 * (X[:, 1] > 0) + 0.4 * arm * IS_HIGH > UNIFORM)
    uplift = predict_with_tree(make_data(X, amount, arm=arm))["expected_value:1"]
    assert uplift.mean() == pytest.approx(8 * IS_HIGH.mean(), abs=0.25)
    assert [uplift[IS_HIGH].mean(), uplift[~IS_HIGH].mean()] == pytest.approx([8, 0], abs=1)


def test_arms_without_a_control_group_predict_their_whole_outcome():
    arm = 1 + np.arange(ROW_COUNT) % 2
    predicted = predict_with_tree(make_data(X, 20 * (0.2 * arm > UNIFORM), arm=arm))
    means = [predicted[f"expected_value:{number}"].mean() for number in (1, 2)]
    assert means == pytest.approx([4, 8], abs=0.5)
