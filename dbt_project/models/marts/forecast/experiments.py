from typing import Any

from breakeven.config.settings import Prices, Settings
from breakeven.forecasting.experiments import ExperimentPlanner


def model(dbt: Any, session: Any) -> Any:
    dbt.config(materialized="breakeven_table")
    return ExperimentPlanner(
        Settings.from_relation(dbt.ref("stg_settings")),
        Prices.from_relation(dbt.ref("stg_prices")),
        dbt.ref("int_limits"),
        dbt.ref("ml_audience_options"),
        dbt.ref("ml_allocations"),
        dbt.ref("scoring_backtest"),
        dbt.ref("int_contacts"),
        dbt.ref("int_orders"),
        dbt.ref("int_incrementality"),
    ).list_experiments()
