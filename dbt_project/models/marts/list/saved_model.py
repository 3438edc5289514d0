from typing import Any

from breakeven.forecasting.stored_fits import StoredFits
from breakeven.scoring.audience import AudienceScorer
from breakeven.scoring.model_builder import build_model_json, list_skipped_campaigns


def model(dbt: Any, session: Any) -> Any:
    dbt.config(materialized="breakeven_table")
    stored = StoredFits(session, dbt.ref("stg_settings"), dbt.ref("ml_fitted_models"))
    scorer = AudienceScorer(
        stored, dbt.ref("ml_model_comparison"), dbt.ref("stg_prices"), dbt.ref("int_offer_costs")
    )
    return build_model_json(
        scorer,
        dbt.ref("stg_recipe"),
        dbt.ref("int_feature_profile"),
        dbt.ref("int_later_rates"),
        dbt.ref("int_incrementality"),
        list_skipped_campaigns(dbt.ref("int_past_campaigns"), dbt.ref("int_past_contacts")),
    )
