from typing import Any

from breakeven.report.messages.problems import require_no_problems


def model(dbt: Any, session: Any) -> Any:
    dbt.config(materialized="breakeven_table")
    return require_no_problems(dbt.ref("int_feature_checks"))
