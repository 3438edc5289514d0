from typing import Any

from breakeven.pipeline.staging import is_recorded_build, read_campaign
from breakeven.runs.history_tables import build_runs


def model(dbt: Any, session: Any) -> Any:
    dbt.config(materialized="breakeven_table")
    return build_runs(
        session,
        dbt.this.identifier,
        read_campaign(dbt.ref("stg_campaign")),
        is_recorded_build(dbt.ref("stg_campaign")),
        dbt.ref("stg_runs"),
        dbt.ref("stg_files"),
        dbt.ref("saved_model"),
        dbt.ref("decisions"),
    )
