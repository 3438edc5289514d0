from typing import Any

from breakeven.forecasting.list_forecast import forecast_list
from breakeven.forecasting.stored_fits import StoredFits
from breakeven.report.messages.warnings import add_warning


def model(dbt: Any, session: Any) -> Any:
    dbt.config(materialized="breakeven_table")
    stored = StoredFits(session, dbt.ref("stg_settings"), dbt.ref("ml_fitted_models"))
    forecast = forecast_list(
        stored,
        dbt.ref("stg_prices"),
        dbt.ref("ml_model_comparison"),
        dbt.ref("scoring_backtest"),
        dbt.ref("ml_allocations"),
        dbt.ref("int_baseline_selection"),
        dbt.ref("int_later_values"),
        dbt.ref("int_incrementality"),
    )
    return add_warning(forecast, dbt.ref("forecast_warnings"))
