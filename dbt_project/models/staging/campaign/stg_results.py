from typing import Any

from breakeven.pipeline.staging import stage_results


def model(dbt: Any, session: Any) -> Any:
    dbt.config(materialized="breakeven_table")
    return stage_results(dbt.ref("stg_campaign"))
