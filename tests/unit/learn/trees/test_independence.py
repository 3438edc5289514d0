import numpy as np
import polars as pl
import pytest
from scipy import special, stats

from breakeven import ConditionalTreeClassifier, ConditionalTreeRegressor
from breakeven.learn.trees.independence import compute_log_p_value


@pytest.mark.parametrize("is_text", [False, True])
@pytest.mark.parametrize("tree_class", [ConditionalTreeRegressor, ConditionalTreeClassifier])
def test_false_positive_rate_matches_alpha_under_sampling_weights(tree_class, is_text):
    rng = np.random.default_rng(0)
    segment = rng.choice(3, 600, p=[0.7, 0.2, 0.1])
    weight = np.where(segment == 0, 6.0, 1.0) * rng.uniform(0.5, 2, 600)
    is_classification = tree_class is ConditionalTreeClassifier
    y = segment if is_classification else (segment > 0) * rng.gamma(4, 4, 600)
    noise_columns = pl.DataFrame(rng.integers(5, size=(600, 600)))
    tree = tree_class(max_depth=1, max_surrogates=0)
    is_significant = [
        tree.fit(column.to_frame(), y, weight).get_n_leaves() == 2
        for column in (noise_columns.cast(pl.String) if is_text else noise_columns)
    ]
    assert 0.03 < np.mean(is_significant) < 0.075


def test_log_p_value_is_accurate_where_p_value_underflows():
    for degrees_of_freedom in (1, 2, 7, 300, 20_000):
        offsets = np.sqrt(degrees_of_freedom) * np.array([-0.9, 0, 1, 3, 30])
        for statistic in degrees_of_freedom + offsets:
            expected = stats.chi2.logsf(statistic, degrees_of_freedom)
            assert compute_log_p_value(statistic, degrees_of_freedom) == pytest.approx(
                expected, rel=1e-8
            )
    assert compute_log_p_value(1e5, 1) == pytest.approx(np.log(2) + special.log_ndtr(-np.sqrt(1e5)))
