from typing import Any

from breakeven.forecasting.plan import predict_later_appeals


def model(dbt: Any, session: Any) -> Any:
    dbt.config(materialized="breakeven_table")
    return predict_later_appeals(dbt.ref("ml_appeals"), dbt.ref("ml_audience_predictions"))
