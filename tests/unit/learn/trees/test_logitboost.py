import numpy as np
import pytest
from scipy.special import expit, softmax

from breakeven.learn.trees.logitboost import MAX_WORKING_RESPONSE, TermMatrix, fit_logitboost


@pytest.mark.parametrize("class_count", [2, 3])
def test_fit_logitboost_matches_reference_implementation(class_count):
    rng = np.random.default_rng(0)
    matrix, weight = rng.normal(size=(300, 4)).astype(np.float32), rng.uniform(1, 3, 300)
    matrix[:, 0] = np.where(matrix[:, 0] > 1.3, 3 * matrix[:, 0], -0.5)
    terms = TermMatrix.from_dense(matrix)
    assert terms.is_sparse.tolist() == [True, False, False, False]
    y = (matrix[:, :class_count] + rng.gumbel(size=(300, class_count))).argmax(axis=1)
    scored_classes, step = ([1], 1) if class_count == 2 else ([0, 1, 2], 2 / 3)
    initial_model = rng.normal(size=(len(scored_classes), 5)) / 4
    expected = initial_model.copy()
    for _ in range(6):
        scores = expected[:, :-1] @ matrix.T + expected[:, -1:]
        probabilities = expit(scores) if class_count == 2 else softmax(scores, axis=0)
        for coefficients, k, p in zip(expected, scored_classes, probabilities, strict=True):
            z = np.clip(((y == k) - p) / (p * (1 - p)), -MAX_WORKING_RESPONSE, MAX_WORKING_RESPONSE)
            sqrt_weight = np.sqrt(weight * ((y == k) - p) / z)
            fits = [np.polyfit(x.astype(float), z, 1, w=sqrt_weight, full=True) for x in matrix.T]
            best_term = np.argmin([fit[1] for fit in fits])
            coefficients[[best_term, -1]] += step * fits[best_term][0]
    actual = fit_logitboost(terms, y, weight, initial_model, 6)
    np.testing.assert_allclose(actual, expected, atol=1e-4)
