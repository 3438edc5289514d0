from typing import Any

from breakeven.report.messages.notes import build_notes


def model(dbt: Any, session: Any) -> Any:
    dbt.config(materialized="breakeven_table")
    return build_notes(dbt.ref("int_note_codes"), dbt.ref("column_drift"), dbt.ref("stg_settings"))
