from typing import Any

from breakeven.forecasting.prompted_share import estimate_prompted_share


def model(dbt: Any, session: Any) -> Any:
    dbt.config(materialized="breakeven_table")
    return estimate_prompted_share(dbt.ref("stg_settings"), dbt.ref("int_gift_timing"))
