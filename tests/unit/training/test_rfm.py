import numpy as np
import polars as pl
import pytest

from breakeven.fitted import Model
from breakeven.training.rfm import fit_rfm
from tests.unit.training.builders import make_data


def test_cells_predict_their_group_mean_with_a_prior_of_one_average_person():
    rng = np.random.default_rng(0)
    recency, frequency = rng.random((2, 2000))
    amount = (rng.random(2000) < recency) * rng.gamma(4, 5, 2000)
    data = make_data({"recency": recency, "frequency": frequency}, amount)
    predicted = Model(fit_rfm(data, data.X.columns)).predict(data.X)

    quintiles = data.X.select((pl.all().rank("ordinal") - 1) // 400)
    cells = quintiles.with_columns(expected_value=amount, p_response=1.0 * (amount > 0))
    for name in ("expected_value", "p_response"):
        mean = (pl.col(name).sum() + cells[name].mean()) / (pl.len() + 1)
        expected = cells.select(mean.over("recency", "frequency")).to_series().to_numpy()
        assert predicted[name] == pytest.approx(expected)
    product = predicted["p_response"] * predicted["expected_amount"]
    assert product == pytest.approx(predicted["expected_value"])


def test_empty_cell_predicts_the_weighted_overall_mean():
    x = np.arange(100.0)
    data = make_data({"x": x}, x >= 80, weight=np.where(x >= 80, 4.0, 1.0), has_amounts=False)
    missing = pl.DataFrame({"x": [None]}, {"x": pl.Float64})
    predicted = Model(fit_rfm(data, ["x"])).predict(missing)
    assert predicted == {"p_response": pytest.approx([0.5]), "expected_value": pytest.approx([0.5])}
