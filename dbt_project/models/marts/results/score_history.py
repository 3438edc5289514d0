from typing import Any

from breakeven.runs.history_tables import update_score_history


def model(dbt: Any, session: Any) -> None:
    dbt.config(materialized="breakeven_table")
    return update_score_history(
        session,
        dbt.this.identifier,
        dbt.ref("stg_runs"),
        dbt.ref("runs"),
        dbt.ref("decisions"),
        dbt.ref("int_contact_spine"),
        dbt.ref("stg_merges"),
    )
