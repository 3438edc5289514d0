import numpy as np
import pytest
from scipy import stats

from breakeven.learn.two_stage.smearing import fit_box_cox


def test_box_cox_matches_scipy():
    amount = np.random.default_rng(0).gamma(2, 8, 1_000)
    transformed, power = stats.boxcox(amount)
    box_cox = fit_box_cox(amount, np.ones(1_000))
    assert box_cox.power == pytest.approx(power, abs=1e-4)
    assert box_cox.transform(amount) == pytest.approx(stats.zscore(transformed), abs=1e-3)
    assert box_cox.inverse_transform(box_cox.transform(amount)) == pytest.approx(amount)
