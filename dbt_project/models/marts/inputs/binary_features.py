from typing import Any

from breakeven.scoring.feature_tables import list_binary_features


def model(dbt: Any, session: Any) -> Any:
    dbt.config(materialized="breakeven_table")
    return list_binary_features(dbt.ref("int_contacts"), dbt.ref("int_model_features"))
