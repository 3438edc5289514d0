from typing import Any

from breakeven.pipeline.staging import read_campaign
from breakeven.runs.policy_comparison import compare_policies


def model(dbt: Any, session: Any) -> Any:
    dbt.config(materialized="breakeven_table")
    # This reference rebuilds the model after each `reconcile`.
    dbt.ref("stg_results")
    return compare_policies(read_campaign(dbt.ref("stg_campaign")))
