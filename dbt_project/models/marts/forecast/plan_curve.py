from typing import Any

from breakeven.profit.budgeting import compute_plan_curve


def model(dbt: Any, session: Any) -> Any:
    dbt.config(materialized="breakeven_table")
    return compute_plan_curve(dbt.ref("ml_audience_options"), dbt.ref("int_limits"))
