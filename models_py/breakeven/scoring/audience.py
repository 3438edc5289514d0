"""Score the audience with the chosen model or, if a baseline was chosen, the most accurate one."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl
from duckdb import DuckDBPyRelation

from breakeven.backtest.alpha_rule import PRICE_COLUMNS, AlphaRule
from breakeven.backtest.predictions import conform_predictions, name_arms
from breakeven.common.formatting import MoneyFormatter
from breakeven.common.relations import fetch_single_row
from breakeven.common.sampling import subsample_rows
from breakeven.config.settings import Prices
from breakeven.features.frames import read_contacts, read_features
from breakeven.forecasting.offers import NO_EFFECT, estimate_offer_effect
from breakeven.forecasting.stored_fits import StoredFits
from breakeven.training.fit_cache import compute_cache_key

if TYPE_CHECKING:
    from breakeven.forecasting.campaign_effects import EffectExpressions
    from breakeven.scoring.campaign_model import CampaignModel

MAX_BACKGROUND_ROWS = 10_000


class AudienceScorer:
    """The scoring fit at the campaign's prices.

    Its tables are cached with the fit, so a price change that keeps the fit needs no rescoring.
    For the same reason, the modules that load Numba are imported only where they are needed.
    """

    def __init__(
        self,
        stored: StoredFits,
        comparison: DuckDBPyRelation,
        prices: DuckDBPyRelation,
        offer_costs: DuckDBPyRelation,
    ) -> None:
        self.stored, self.settings = stored, stored.settings
        self.fit, self.prices = stored.get_scoring_fit(comparison), Prices.from_relation(prices)
        self.offer_costs: dict[str, float] = dict(offer_costs.order("arm").fetchall())
        # Numbered from 1, in this order.
        self.arms = stored.arms or list(self.offer_costs)
        # A chosen baseline gives everybody the same arm.
        chosen_arm = fetch_single_row(comparison.filter("is_chosen")).arm
        self._only_arm = None if chosen_arm is None else stored.arms.index(chosen_arm) + 1
        self._has_priced_offers = self.arms != stored.arms
        if self._has_priced_offers:
            effects = {offer.offer: offer.effect for offer in self.fit.offers}
            self._offer_effects = [effects.get(offer, NO_EFFECT) for offer in self.offer_costs]
        else:
            self._offer_effects = [estimate_offer_effect(self.fit.offers, self.prices.cost)]

    @cached_property
    def model(self) -> "CampaignModel":
        """The fit with the next campaign's forecast effect."""
        from breakeven.fitted import build_constant

        if not self.fit.season:
            return self.build_model(None)
        effect = self.fit.appeal_effects[0]
        return self.build_model(tuple(map(build_constant, effect.coefficients)))

    def build_model(self, effect: "EffectExpressions | None") -> "CampaignModel":
        """Return the fit calibrated by `effect`, by each offer's effect and by the overlap."""
        from breakeven.fitted.arithmetic import build_affine
        from breakeven.fitted.storage import from_json
        from breakeven.scoring.campaign_model import CampaignModel

        effects: list[EffectExpressions | None] = [None] * len(self._offer_effects)
        if effect:
            intercept, amount_offset = effect
            effects = [
                (build_affine(intercept, 1, odds), build_affine(amount_offset, 1, amount))
                for odds, amount in self._offer_effects
            ]
        overlap_json = self.fit.overlap_json
        return CampaignModel(
            self.stored.load_model(self.fit)[0],
            self.settings.responses,
            self._only_arm,
            effects,
            self._has_priced_offers,
            from_json(overlap_json.encode())[0].outputs if overlap_json else None,
        )

    def _memoize_table(self, name: str, build_table: Callable[[], pl.DataFrame]) -> pl.DataFrame:
        version = compute_cache_key(self.fit.build_key, self._only_arm, self._offer_effects)
        return self.stored.cache.memoize_table(self.fit.fit_key, name, version, build_table)

    def _sample_background(
        self, contacts: DuckDBPyRelation, features: DuckDBPyRelation
    ) -> tuple[pl.DataFrame, pl.Series]:
        """Return the features of a sample of the history, and its weights."""
        history = read_contacts("history", contacts, "contact_key, weight")
        sample = subsample_rows(history, MAX_BACKGROUND_ROWS)
        return read_features(sample, features, self.model.columns), sample["weight"]

    def compute_drivers(
        self,
        contacts: DuckDBPyRelation,
        features: DuckDBPyRelation,
        feature_profile: DuckDBPyRelation,
    ) -> pl.DataFrame:
        """Return each feature's influence on the history in `contacts`, with its title."""

        def build_drivers() -> pl.DataFrame:
            from breakeven.scoring.wording import read_phrases

            drivers = self.model.compute_drivers(*self._sample_background(contacts, features))
            phrases = read_phrases(feature_profile)
            titles = [phrases[name].title for name in drivers["column_name"]]
            return drivers.with_columns(title=pl.Series(titles, dtype=pl.String))

        return self._memoize_table("drivers", build_drivers)

    def predict_audience(
        self,
        priced_contacts: DuckDBPyRelation,
        features: DuckDBPyRelation,
        feature_profile: DuckDBPyRelation,
    ) -> pl.DataFrame:
        """Return predictions and reasons for each option of the audience in `priced_contacts`."""
        audience = read_contacts("audience", priced_contacts, PRICE_COLUMNS)

        def build_predictions() -> pl.DataFrame:
            from breakeven.scoring.wording import build_reason_formatter, read_phrases

            background, weight = self._sample_background(priced_contacts, features)
            money = MoneyFormatter(self.settings.currency)
            predictions = self.model.predict_with_reasons(
                read_features(audience, features, self.model.columns),
                read_features(audience, features, self.model.columns, normalize_text=False),
                background,
                weight,
                build_reason_formatter(read_phrases(feature_profile), money, background),
            )
            keys = audience["contact_key"].gather(predictions["row"])
            return predictions.with_columns(contact_key=keys)

        predictions = pl.DataFrame()
        if audience.height:
            predictions = name_arms(self._memoize_table("audience", build_predictions), self.arms)
            predictions = predictions.with_columns(
                model=pl.lit(self.fit.model),
                relative_error=pl.col("response").replace_strict(
                    self.settings.responses, self.fit.relative_errors[0]
                ),
            )
            if self.fit.has_alpha:
                rule = AlphaRule(self.stored, self.fit, priced_contacts)
                priority = rule.compute_priority(predictions, audience["breakeven_amount"])
                predictions = predictions.with_columns(priority=priority)
        predictions = conform_predictions(
            predictions, priority=pl.Float64, reasons=pl.String, is_outside=pl.Float64
        )
        return predictions.with_columns(pl.col("is_outside").fill_null(0) > 0)
