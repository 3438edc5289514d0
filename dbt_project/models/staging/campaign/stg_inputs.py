from typing import Any

from breakeven.pipeline.staging import stage_inputs


def model(dbt: Any, session: Any) -> Any:
    dbt.config(materialized="breakeven_table", tags="transient")
    return stage_inputs(session, dbt.ref("stg_campaign"), dbt.ref("stg_tables"))
