from typing import Any

from breakeven.features.definitions import build_feature_definitions


def model(dbt: Any, session: Any) -> Any:
    dbt.config(materialized="breakeven_table")
    return build_feature_definitions(
        dbt.ref("stg_recipe"), dbt.ref("int_column_cardinality"), dbt.ref("stg_columns")
    )
