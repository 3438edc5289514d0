"""scikit-learn's estimator checks, with the failures expected of every public estimator."""

from sklearn.utils.estimator_checks import check_estimator

EXPECTED_FAILED_CHECKS = {
    "check_sample_weight_equivalence_on_dense_data": "a sampling weight is not a count of rows",
}


def assert_passes_estimator_checks(estimator):
    check_estimator(estimator, expected_failed_checks=EXPECTED_FAILED_CHECKS, on_skip=None)
