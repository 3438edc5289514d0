from typing import Any

from breakeven.backtest.comparison import compare_models
from breakeven.forecasting.stored_fits import StoredFits


def model(dbt: Any, session: Any) -> Any:
    dbt.config(materialized="breakeven_table")
    stored = StoredFits(session, dbt.ref("stg_settings"), dbt.ref("ml_fitted_models"))
    return compare_models(
        stored,
        dbt.ref("ml_backtest_scores"),
        dbt.ref("ml_backtest_options"),
        dbt.ref("ml_backtest_outcomes"),
        dbt.ref("int_baseline_selection"),
        has_response_collapsed=bool(dbt.ref("ml_response_collapse").fetchall()),
    )
