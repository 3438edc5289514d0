from typing import Any

from breakeven.pipeline.staging import stage_prices


def model(dbt: Any, session: Any) -> Any:
    dbt.config(materialized="breakeven_table")
    return stage_prices(session, dbt.ref("stg_campaign"))
