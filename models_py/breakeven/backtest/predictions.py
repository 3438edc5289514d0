"""The backtest's predictions, read from the stored fits."""

import numpy as np
import polars as pl

from breakeven.forecasting.stored_fits import StoredFits

PREDICTIONS_SCHEMA = {
    "model": pl.String,
    "response": pl.String,
    "contact_key": pl.Int64,
    **dict.fromkeys(("p_response", "expected_amount", "expected_value"), pl.Float64),
    "response_uplift": pl.Float64,
    "arm": pl.String,
    "relative_error": pl.Float64,
}


def conform_predictions(predictions: pl.DataFrame, **extra: type[pl.DataType]) -> pl.DataFrame:
    """Return `predictions` with exactly the columns of `PREDICTIONS_SCHEMA` and `extra`."""
    empty = pl.DataFrame(schema=PREDICTIONS_SCHEMA | extra)
    return pl.concat([empty, predictions], how="diagonal_relaxed").select(empty.columns)


def name_arms(predictions: pl.DataFrame, arms: list[str]) -> pl.DataFrame:
    """Replace each `arm` of `predictions`, a number from 1, by its name in `arms`."""
    if not arms:
        return predictions
    index = predictions["arm"].cast(pl.Int64) - 1
    return predictions.with_columns(arm=pl.Series(arms).gather(index))


def read_held_out_predictions(stored: StoredFits) -> pl.DataFrame:
    """Return the predictions of every fit in `stored` for the test rows of each split."""
    tables = []
    for fit in stored.fits:
        predictions = name_arms(stored.read_table(fit, "held_out"), stored.arms)
        errors = np.array(fit.relative_errors)[predictions["split"], predictions["response"]]
        predictions = predictions.with_columns(
            relative_error=errors,
            model=pl.lit(fit.model),
            response=pl.Series(stored.settings.responses).gather(predictions["response"]),
            # The history's keys count from 1.
            contact_key=pl.col("row") + 1,
        )
        tables.append(conform_predictions(predictions, split=pl.Int32))
    return pl.concat(tables)
