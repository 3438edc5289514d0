from typing import Any

from breakeven.scoring.feature_tables import assign_imputation_tiers


def model(dbt: Any, session: Any) -> Any:
    dbt.config(materialized="breakeven_table")
    return assign_imputation_tiers(dbt.ref("int_feature_profile"))
