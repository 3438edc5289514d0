from typing import Any

from breakeven.forecasting.list_forecast import forecast_past_campaigns
from breakeven.forecasting.stored_fits import StoredFits


def model(dbt: Any, session: Any) -> Any:
    dbt.config(materialized="breakeven_table")
    stored = StoredFits(session, dbt.ref("stg_settings"), dbt.ref("ml_fitted_models"))
    return forecast_past_campaigns(
        stored,
        dbt.ref("stg_prices"),
        dbt.ref("ml_model_comparison"),
        dbt.ref("scoring_backtest"),
        dbt.ref("int_contacts"),
        dbt.ref("int_incrementality"),
    )
