import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from breakeven.learn.two_stage.elastic_net import L1_RATIO, solve_elastic_net


def test_elastic_net_matches_scikit_learn():
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(500, 8)).astype(np.float32)
    is_positive = rng.random(500) < expit(matrix[:, 0] - 0.5 * matrix[:, 1] - 1)
    parameters = solve_elastic_net(matrix, is_positive, np.ones(500), 0.05, np.zeros(9))
    reference = LogisticRegression(C=1 / (0.05 * 500), l1_ratio=L1_RATIO, solver="saga", tol=1e-7)
    reference.fit(matrix, is_positive)
    assert parameters == pytest.approx(np.append(reference.intercept_, reference.coef_), abs=2e-3)
    assert np.array_equal(parameters[1:] == 0, reference.coef_[0] == 0)
