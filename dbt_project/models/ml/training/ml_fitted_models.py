from typing import Any

from breakeven.backtest.fitted_models import fit_models


def model(dbt: Any, session: Any) -> Any:
    dbt.config(materialized="breakeven_table")
    return fit_models(
        session,
        dbt.ref("stg_settings"),
        dbt.ref("int_modeled_contacts"),
        dbt.ref("int_model_features"),
        dbt.ref("int_window_totals"),
    )
