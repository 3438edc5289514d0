from typing import Any

from breakeven.profit.budgeting import choose_options


def model(dbt: Any, session: Any) -> Any:
    dbt.config(materialized="breakeven_table")
    return choose_options(dbt.ref("ml_audience_options"), dbt.ref("int_limits"))
