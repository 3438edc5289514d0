from typing import Any

from breakeven.pipeline.staging import stage_runs


def model(dbt: Any, session: Any) -> Any:
    dbt.config(materialized="breakeven_table", tags="transient")
    return stage_runs(session, dbt.ref("stg_campaign"))
