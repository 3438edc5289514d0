from typing import Any

from breakeven.backtest.fitted_models import compute_arm_weights


def model(dbt: Any, session: Any) -> Any:
    dbt.config(materialized="breakeven_table")
    # This dependency makes dbt reject a blank arm first.
    dbt.ref("int_contact_problems")
    return compute_arm_weights(dbt.ref("int_contacts"))
