from typing import Any

from breakeven.training.propensities import forward_tests


def model(dbt: Any, session: Any) -> Any:
    settings, terms = dbt.ref("stg_settings"), dbt.ref("int_propensity_terms")
    contacts, predicted = dbt.ref("int_propensity_contacts"), dbt.ref("ml_propensity_predictions")
    return forward_tests(settings, terms, contacts, predicted)
