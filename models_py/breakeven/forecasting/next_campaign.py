"""Forecast the next campaign as a whole, whichever people are on its list."""

from functools import partial

import numpy as np
import polars as pl
from duckdb import DuckDBPyRelation

from breakeven.common.sampling import subsample_rows
from breakeven.config.settings import Settings
from breakeven.features.frames import read_contacts, read_features
from breakeven.fitted import Model
from breakeven.forecasting.effect_types import CampaignEffectForecast, CampaignEffects
from breakeven.forecasting.limits import MAX_SAMPLE_ROWS
from breakeven.forecasting.overlap import (
    RECENCY_FEATURE,
    SELECTION_FEATURES,
    TENURE_FEATURE,
    fit_overlap,
)
from breakeven.forecasting.point_forecast import forecast_campaign_effects
from breakeven.forecasting.seasonality import forecast_from_single_campaign
from breakeven.forecasting.stored_fits import SeasonCurve
from breakeven.forecasting.timeline import (
    CONTACT_DAY,
    Timeline,
    is_selected_population,
    to_epoch_day,
)
from breakeven.forecasting.window_totals import WindowTotals
from breakeven.training.outputs import get_response_outputs

# A saved model holds the effect at these offsets from the next campaign's date: a whole year.
SEASON_DAY_OFFSETS = range(-182, 183, 14)
# An audience with over this share of the log's people represents them all.
MIN_POPULATION_SHARE = 0.9


class CampaignEffectForecaster:
    """Forecasts for the audience's date or, with no audience, for the day the history ends."""

    def __init__(
        self,
        settings: Settings,
        history: pl.DataFrame,
        timeline: Timeline | None,
        contacts: DuckDBPyRelation,
        features: DuckDBPyRelation,
    ) -> None:
        self._settings, self._history, self._timeline = settings, history, timeline
        self._audience = read_contacts(
            "audience", contacts, "contact_key, id, as_of_date, source_row"
        )
        self._features = features
        self._send_day = self._audience.select(CONTACT_DAY.quantile(0.5, "lower")).item()
        if self._send_day is None and timeline:
            self._send_day = float(timeline.label_complete_days.max())
        self._later_appeal_days = [to_epoch_day(appeal.date) for appeal in settings.appeals[1:]]
        names = [name.lower() for name in timeline.names] if timeline else []
        self._is_like = np.isin(names, [name.lower() for name in settings.like_campaigns])

    def forecast_appeals(
        self, model: Model, effects: CampaignEffects | None
    ) -> tuple[list[CampaignEffectForecast], SeasonCurve | None]:
        """Return the effect of the next campaign and of a plan's later appeals, and the season.

        `effects` are the past campaigns' against `model`. Without them there is no season.
        """
        if self._timeline and effects:
            return self._forecast_from_timeline(model, effects, self._timeline)
        if self._send_day is None or self._history["as_of_date"].has_nulls():
            return [CampaignEffectForecast()], None
        contact_days = self._history.select(CONTACT_DAY).to_series().to_numpy()
        return [
            forecast_from_single_campaign(contact_days, day, self._settings.mode.is_window_revenue)
            for day in (self._send_day, *self._later_appeal_days)
        ], None

    def _predict_population(self, model: Model, totals: WindowTotals) -> pl.DataFrame | None:
        """Predict a sample of the log's people, or return None if the audience lacks many."""
        people = self._audience
        if is_selected_population(self._settings, people):
            if people.is_empty() or RECENCY_FEATURE not in self._features.columns:
                return None
            # Recency is null for a person who is not in the log.
            recency = read_features(people, self._features, [RECENCY_FEATURE]).to_series()
            people = people.filter(recency.is_not_null())
        if people.height <= MIN_POPULATION_SHARE * totals.count_known_people(self._send_day):
            return None
        sample = subsample_rows(people, MAX_SAMPLE_ROWS)
        X = read_features(sample, self._features, list(model.columns))
        return pl.DataFrame(Model(get_response_outputs(model, 0)).predict(X))

    def _forecast_from_timeline(
        self, model: Model, effects: CampaignEffects, timeline: Timeline
    ) -> tuple[list[CampaignEffectForecast], SeasonCurve]:
        totals = timeline.window_totals
        population = self._predict_population(model, totals) if totals else None
        inputs = effects, timeline.send_days, totals, self._send_day
        forecast = partial(forecast_campaign_effects, *inputs, population=population)
        year_days = [self._send_day + offset for offset in SEASON_DAY_OFFSETS]
        first, *year = forecast(year_days, self._is_like if self._is_like.any() else None)
        # `like` describes the next campaign only, and not a plan's later appeals.
        later = forecast(self._later_appeal_days)[1:] if self._later_appeal_days else []
        return [first, *later], SeasonCurve(
            send_day=self._send_day,
            day_offsets=list(SEASON_DAY_OFFSETS),
            coefficients=[list(effect.coefficients) for effect in year],
        )

    def fit_overlap(self, contacted: pl.DataFrame) -> Model | None:
        """Fit a model that flags audience rows outside the feature support of `contacted`, if any.

        A transaction log alone has no selection bias. The penalty shrinks an uplift toward 0.
        """
        columns = [name for name in (*SELECTION_FEATURES, TENURE_FEATURE) if name in contacted]
        is_selected = is_selected_population(self._settings, self._history)
        if not columns or self._audience.is_empty() or not is_selected:
            return None
        audience_X = read_features(self._audience, self._features, columns)
        return fit_overlap(self._history, contacted, self._audience, audience_X)
