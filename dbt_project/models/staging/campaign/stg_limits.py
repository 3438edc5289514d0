from typing import Any

from breakeven.pipeline.staging import stage_limits


def model(dbt: Any, session: Any) -> Any:
    dbt.config(materialized="breakeven_table")
    return stage_limits(session, dbt.ref("stg_campaign"))
