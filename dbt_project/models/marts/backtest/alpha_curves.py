from typing import Any

from breakeven.backtest.alpha_rule import compute_alpha_curves
from breakeven.forecasting.stored_fits import StoredFits


def model(dbt: Any, session: Any) -> Any:
    dbt.config(materialized="breakeven_table")
    stored = StoredFits(session, dbt.ref("stg_settings"), dbt.ref("ml_fitted_models"))
    return compute_alpha_curves(stored, dbt.ref("int_priced_contacts"))
