from typing import Any

from breakeven.pipeline.staging import stage_control_draw


def model(dbt: Any, session: Any) -> Any:
    dbt.config(materialized="breakeven_table")
    return stage_control_draw(dbt.ref("stg_campaign"), dbt.ref("stg_files"))
