from typing import Any

from breakeven.backtest.propensities import predict_propensities


def model(dbt: Any, session: Any) -> Any:
    dbt.config(materialized="breakeven_table")
    return predict_propensities(
        dbt.ref("stg_settings"),
        dbt.ref("int_propensity_terms"),
        dbt.ref("int_propensity_contacts"),
        dbt.ref("int_propensity_features"),
    )
