"""The campaign's cached fits, as the dbt models downstream of `ml_fitted_models` read them."""

from typing import TYPE_CHECKING, Any

import polars as pl
from duckdb import DuckDBPyConnection, DuckDBPyRelation
from pydantic import BaseModel

from breakeven.common.relations import fetch_single_row
from breakeven.config.settings import Settings
from breakeven.forecasting.effect_types import CampaignEffectForecast
from breakeven.training.fit_cache import FitCache
from breakeven.training.uplift_error import UpliftError

if TYPE_CHECKING:
    from breakeven.fitted import Model


class SeasonCurve(BaseModel):
    """A campaign effect's coefficients at each of some offsets from the next campaign's date."""

    # In days since 1970.
    send_day: float
    day_offsets: list[int]
    coefficients: list[list[float]]


class PastOffer(BaseModel):
    """An offer of the contact log, with its median cost."""

    offer: str
    cost: float | None
    row_count: int
    # Its offsets to the log-odds and to the log amount.
    effect: list[float]


class StoredFit(BaseModel):
    """A row of `ml_fitted_models`: one candidate's fit, and its forecast of the next campaign."""

    # The candidate's label, and its learner's name and kind in the registry.
    model: str
    name: str
    kind: str
    has_alpha: bool
    leaves: int | None
    # Of two models that do equally well, the one with the lower value is selected.
    complexity: float
    # Whether the backtest ran forward in time.
    is_forward: bool
    # The arms other than the control group. A model numbers them from 1, in this order.
    arms: list[str]
    # The estimation error of their effects. None with no arms.
    uplift_error: UpliftError | None = None
    # By split and response, the relative standard error of the training total. Split 0 is final.
    relative_errors: list[list[float]]

    fit_key: str
    # Changes whenever the dbt model is rebuilt, since its inputs may change while no fit does.
    build_key: str

    # For the next campaign and a plan's later appeals.
    appeal_effects: list[CampaignEffectForecast]
    # None unless the history has several campaigns, whose effects were measured.
    season: SeasonCurve | None
    offers: list[PastOffer]
    # The model of `forecasting.overlap`, if anybody in the audience is out of support.
    overlap_json: str | None


def tabulate_fits(fits: list[StoredFit]) -> pl.DataFrame:
    """Return `fits` as `ml_fitted_models`: each whole as JSON, beside the fields that SQL reads."""
    rows = [
        fit.model_dump(include={"model", "has_alpha"}) | {"fit_json": fit.model_dump_json()}
        for fit in fits
    ]
    return pl.DataFrame(rows).with_columns(position=pl.int_range(pl.len()))


class StoredFits:
    """The campaign's settings, each candidate's `StoredFit`, and the cache that holds them."""

    def __init__(
        self,
        session: DuckDBPyConnection,
        settings: DuckDBPyRelation,
        fitted_models: DuckDBPyRelation,
    ) -> None:
        self.settings, self.cache = Settings.from_relation(settings), FitCache(session)
        rows = fitted_models.order("position").project("fit_json").fetchall()
        self.fits = [StoredFit.model_validate_json(fit_json) for (fit_json,) in rows]
        self.arms = self.fits[0].arms

    def get_scoring_fit(self, comparison: DuckDBPyRelation) -> StoredFit:
        """Return the fit that `comparison` marks as `is_scoring`."""
        label = fetch_single_row(comparison.filter("is_scoring")).model
        return next(fit for fit in self.fits if fit.model == label)

    def read_table(self, fit: StoredFit, name: str) -> pl.DataFrame:
        return self.cache.read_table(fit.fit_key, name)

    def load_model(self, fit: StoredFit) -> tuple["Model", dict[str, Any]]:
        """Return the final model of `fit` and its metadata. Only this method imports Numba."""
        from breakeven.fitted.storage import from_json

        return from_json(self.cache.read_model_json(fit.fit_key))
