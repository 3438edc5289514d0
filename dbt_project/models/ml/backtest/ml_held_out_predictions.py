from typing import Any

from breakeven.backtest.predictions import read_held_out_predictions
from breakeven.forecasting.stored_fits import StoredFits


def model(dbt: Any, session: Any) -> Any:
    dbt.config(materialized="breakeven_table")
    stored = StoredFits(session, dbt.ref("stg_settings"), dbt.ref("ml_fitted_models"))
    return read_held_out_predictions(stored)
