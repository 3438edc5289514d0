from typing import Any

from breakeven.forecasting.stored_fits import StoredFits
from breakeven.scoring.audience import AudienceScorer


def model(dbt: Any, session: Any) -> Any:
    dbt.config(materialized="breakeven_table")
    stored = StoredFits(session, dbt.ref("stg_settings"), dbt.ref("ml_fitted_models"))
    scorer = AudienceScorer(
        stored, dbt.ref("ml_model_comparison"), dbt.ref("stg_prices"), dbt.ref("int_offer_costs")
    )
    return scorer.compute_drivers(
        dbt.ref("int_contacts"), dbt.ref("int_model_features"), dbt.ref("int_feature_profile")
    )
