from typing import Any

from breakeven.forecasting.stored_fits import StoredFits
from breakeven.scoring.feature_tables import rank_selected_features


def model(dbt: Any, session: Any) -> Any:
    dbt.config(materialized="breakeven_table")
    stored = StoredFits(session, dbt.ref("stg_settings"), dbt.ref("ml_fitted_models"))
    return rank_selected_features(stored)
