"""A final fit, calibrated for the next campaign: its scores, reason codes and drivers."""

from collections.abc import Callable

import numpy as np
import polars as pl

from breakeven.fitted import Model, Sum, build_constant
from breakeven.fitted.reasons import TopContributions, alike_columns, strongest, typical_of
from breakeven.forecasting.campaign_effects import EffectExpressions, apply_campaign_effect
from breakeven.training.outputs import Outputs, get_response_outputs, split_by_arm

# Maps a series of feature values to phrases. The series' name identifies the feature.
ValueFormatter = Callable[[pl.Series], pl.Series]
DRIVERS_SCHEMA = {"response": pl.String, "column_name": pl.String, "influence": pl.Float64}


def _calibrate_outputs(
    outputs: Outputs, effect: EffectExpressions | None, overlap: Outputs | None
) -> Outputs:
    """Apply to `outputs` the campaign's `effect`, and the `overlap` model's penalty."""
    if effect is None and overlap is None:
        return outputs
    intercept, amount_offset = effect or (build_constant(0), build_constant(0))
    if overlap is not None:
        intercept = Sum((intercept, overlap["log_odds_penalty"]), np.ones(2), 0.0)
        outputs = outputs | {"is_outside": overlap["is_outside"]}
    return apply_campaign_effect(outputs, (intercept, amount_offset))


def _find_top_contributions(
    model: Model, X: pl.DataFrame, background: pl.DataFrame, weight: pl.Series
) -> TopContributions:
    baseline = typical_of(model, "expected_value", background, weight.to_numpy())
    groups = alike_columns(background[list(model.columns)])
    return strongest(model, "expected_value", X, baseline, alike=groups)


class CampaignModel:
    """A model for each response and each of its options: the arms of a test, or priced offers.

    In each method, `background` is a sample of the history's features, and `weight` its weights.
    """

    def __init__(
        self,
        fitted: Model,
        responses: list[str],
        only_arm: int | None,
        effects: list[EffectExpressions | None],
        has_priced_offers: bool,
        overlap: Outputs | None,
    ) -> None:
        """`effects` holds the next campaign's effect or, if `has_priced_offers`, each offer's."""
        self.options: dict[str, list[Model]] = {response: [] for response in responses}
        for index, response in enumerate(responses):
            for arm_outputs in split_by_arm(get_response_outputs(fitted, index), only_arm):
                for offer_number, effect in enumerate(effects, 1):
                    outputs = _calibrate_outputs(arm_outputs, effect, overlap)
                    if has_priced_offers:
                        outputs = outputs | {"arm": build_constant(offer_number)}
                    self.options[response].append(Model(outputs))
        self._models = [
            (response, model) for response, models in self.options.items() for model in models
        ]
        self.columns = list(
            dict.fromkeys(column for _, model in self._models for column in model.columns)
        )

    def compute_drivers(self, background: pl.DataFrame, weight: pl.Series) -> pl.DataFrame:
        """Return each feature's share of the mean absolute contribution, for each response."""
        rows = []
        for response, model in self._models:
            if model.columns:
                top = _find_top_contributions(model, background, background, weight)
                rows += [
                    (response, *row) for row in zip(top.columns, top.mean_absolute, strict=True)
                ]
        influence = pl.col("influence")
        return (
            pl.DataFrame(rows, DRIVERS_SCHEMA, orient="row")
            .filter(influence > 0)
            .group_by("response", "column_name", maintain_order=True)
            .sum()
            .with_columns(influence / influence.sum().over("response"))
        )

    def predict_with_reasons(
        self,
        X: pl.DataFrame,
        raw_X: pl.DataFrame,
        background: pl.DataFrame,
        weight: pl.Series,
        format_values: ValueFormatter,
    ) -> pl.DataFrame:
        """Return the outputs and `reasons` for each `row` of `X`, each response and each option.

        `raw_X` is `X` with its text as the user wrote it, which the reasons quote.
        """
        tables = []
        for response, model in self._models:
            reasons = pl.lit("")
            if model.columns:
                top = _find_top_contributions(model, X, background, weight)
                reasons = pl.lit(_format_reasons(top, raw_X, format_values))
            tables.append(
                pl.DataFrame(model.predict(X))
                .with_row_index("row")
                .with_columns(
                    response=pl.lit(response),
                    reasons=reasons.replace("", "nothing sets this person apart"),
                )
            )
        return pl.concat(tables)


def _format_reasons(
    top: TopContributions, raw_X: pl.DataFrame, format_values: ValueFormatter
) -> pl.Series:
    """Return each row's reasons, such as `last gave $25 (up); aged 84 (down)`."""
    reasons_by_rank = [pl.repeat(None, raw_X.height, dtype=pl.String, eager=True)]
    for feature_indices, contributions in zip(top.positions.T, top.contributions.T, strict=True):
        row_groups, phrase_groups = [], []
        for feature_index in np.unique(feature_indices[contributions != 0]):
            rows = np.flatnonzero((feature_indices == feature_index) & (contributions != 0))
            values = raw_X[top.columns[feature_index]].gather(rows)
            is_positive = (contributions[rows] > 0).astype(np.uint8)
            row_groups.append(rows)
            phrase_groups.append(
                format_values(values) + pl.Series([" (down)", " (up)"]).gather(is_positive)
            )
        if row_groups:
            phrases = pl.concat(phrase_groups)
            # A row with no reason of this rank takes the null that is appended to the phrases.
            phrase_index = np.full(raw_X.height, len(phrases))
            phrase_index[np.concatenate(row_groups)] = np.arange(len(phrases))
            reasons_by_rank.append(phrases.extend_constant(None, 1).gather(phrase_index))
    return pl.select(pl.concat_str(reasons_by_rank, separator="; ", ignore_nulls=True)).to_series()
