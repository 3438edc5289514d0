import numpy as np
import pytest

from breakeven.forecasting.selection_bias import compute_relative_errors
from tests.unit.training.builders import make_data, make_settings


def test_relative_error_is_binomial_and_reads_only_the_training_rows():
    row = np.arange(2000)
    data = make_data({"x": row}, np.where(row < 1000, 10.0 * (row % 10 == 0), row))
    [error] = compute_relative_errors(make_settings(), data, row < 1000)
    assert error == pytest.approx(np.sqrt(0.9 / 100), abs=1e-4)
    assert compute_relative_errors(make_settings(), data, (row > 0) & (row < 10)) == [0]
