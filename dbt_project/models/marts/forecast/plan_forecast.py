from typing import Any

from breakeven.forecasting.plan import forecast_plan
from breakeven.forecasting.stored_fits import StoredFits


def model(dbt: Any, session: Any) -> Any:
    dbt.config(materialized="breakeven_table")
    stored = StoredFits(session, dbt.ref("stg_settings"), dbt.ref("ml_fitted_models"))
    return forecast_plan(
        stored,
        dbt.ref("ml_model_comparison"),
        dbt.ref("plan"),
        dbt.ref("ml_appeals"),
        dbt.ref("stg_prices"),
        dbt.ref("scoring_backtest"),
        dbt.ref("forecast"),
        dbt.ref("int_incrementality"),
    )
