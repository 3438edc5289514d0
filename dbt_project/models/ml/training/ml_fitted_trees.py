from typing import Any

from breakeven.forecasting.stored_fits import StoredFits
from breakeven.scoring.tree_rules import describe_trees


def model(dbt: Any, session: Any) -> Any:
    dbt.config(materialized="breakeven_table")
    stored = StoredFits(session, dbt.ref("stg_settings"), dbt.ref("ml_fitted_models"))
    return describe_trees(
        stored,
        dbt.ref("int_contacts"),
        dbt.ref("int_model_features"),
        dbt.ref("int_feature_profile"),
    )
