import polars as pl

from breakeven.backtest.predictions import read_held_out_predictions
from tests.unit.training.builders import make_fit, store_fits


def test_held_out_predictions_get_contact_keys_and_names(tmp_path):
    errors = [[0.1, 0.2], [0.3, 0.4]]
    fits = [
        make_fit(label, arms=["card", "pack"], relative_errors=errors) for label in ("auto", "cart")
    ]
    stored = store_fits(tmp_path, fits, responses=["gift", "pledge"])
    held_out = {"row": [0, 4], "response": [1, 0], "arm": [1.0, 2.0], "split": 1, "z": 0.0}
    for fit in fits:
        stored.cache.save_fit(fit.fit_key, "{}", {"held_out": pl.DataFrame(held_out)})
    predictions = read_held_out_predictions(stored)
    assert predictions.select("model", "contact_key", "response", "arm").rows() == [
        ("auto", 1, "pledge", "card"),
        ("auto", 5, "gift", "pack"),
        ("cart", 1, "pledge", "card"),
        ("cart", 5, "gift", "pack"),
    ]
    assert predictions["relative_error"].to_list() == [0.4, 0.3] * 2
    assert "z" not in predictions
    assert predictions["expected_amount"].null_count() == 4
