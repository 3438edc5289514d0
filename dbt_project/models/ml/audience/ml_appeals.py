from typing import Any

from breakeven.forecasting.plan import appeals
from breakeven.scoring.audience import ScoringModel
from breakeven.training.stored_fits import Fits


def model(dbt: Any, session: Any) -> Any:
    fits = Fits(session, dbt.ref("stg_settings"), dbt.ref("ml_fitted_models"))
    prices, offers = dbt.ref("stg_prices"), dbt.ref("int_offer_costs")
    scoring = ScoringModel(fits, dbt.ref("ml_model_comparison"), prices, offers)
    return appeals(scoring, dbt.ref("int_contacts"))
