import numpy as np
import polars as pl
import pytest

from breakeven.backtest.alpha_rule import compute_alpha_curves, compute_alpha_priorities
from breakeven.fitted import Model, build_constant
from tests.unit.training.builders import AMOUNT_KEYS, make_fit, save_model, store_fits, to_relation

ROW = np.arange(2000)
AMOUNT = np.linspace(0.01, 4, 2000)
CONTACTS = {"contact_key": ROW + 1, "role": "history", "actual_amount": AMOUNT}
CONTACTS |= {"margin": 1.0, "prompted_share": 0.5, "cost": 0.5}


@pytest.fixture
def stored(tmp_path):
    """A fit whose split 0 predicts half of each amount, and whose split 1 predicts twice it."""
    fits = [make_fit("two_stage", has_alpha=True), make_fit("cart")]
    stored = store_fits(tmp_path, fits, AMOUNT_KEYS | {"models": ["two_stage", "cart"]})
    columns = {"row": ROW, "weight": 1.0, "p_response": 0.5, "z": 0.0}
    final, test = (
        pl.DataFrame(columns | {"split": split, "expected_amount": factor * AMOUNT})
        for split, factor in enumerate((1, 4))
    )
    metadata = {"box_cox": [{"power": 1, "unit": 1, "mean": 0, "spread": 1}] * 2}
    save_model(
        stored, Model({"z": build_constant(0)}), metadata, inner=final.vstack(test), held_out=test
    )
    return stored


def test_curve_equals_the_profit_of_each_alpha_and_peaks_where_it_corrects_the_bias(stored):
    curve = compute_alpha_curves(stored, to_relation(CONTACTS))
    expected = [(0.5 * AMOUNT - 0.5)[alpha * AMOUNT / 2 > 1].sum() for alpha in curve["alpha"]]
    assert curve["profit"].to_numpy() == pytest.approx(expected)
    assert curve.filter("is_best")["alpha"].item() == pytest.approx(2, rel=0.1)


def test_held_out_priority_uses_the_alpha_of_its_own_split(stored):
    priorities = compute_alpha_priorities(stored, to_relation(CONTACTS))
    assert priorities["contact_key"].to_list() == (ROW + 1).tolist()
    assert AMOUNT[priorities["priority"].to_numpy() > 0].min() == pytest.approx(1, rel=0.1)
