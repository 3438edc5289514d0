"""Build `model.json`: the scoring model, with its prices and the recipe for its features."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import polars as pl
from duckdb import DuckDBPyRelation

from breakeven import fitted
from breakeven.common.dates import DAYS_PER_YEAR
from breakeven.common.macros import load_macros, quote_identifier
from breakeven.common.relations import fetch_single_row
from breakeven.config.mode import OutcomeKind
from breakeven.features.candidates import build_column_feature
from breakeven.features.normalization import collect_non_ascii_letters
from breakeven.features.phrases import is_category_share
from breakeven.features.recipe import (
    LOG_TABLE,
    PEOPLE_TABLE,
    ColumnSpec,
    FeatureSpec,
    ModelMetadata,
    PriceSpec,
    Recipe,
    SkippedCampaignSpec,
    SuppressionSpec,
)
from breakeven.fitted import Expression, Model, Product, build_constant
from breakeven.fitted.arithmetic import build_affine
from breakeven.fitted.graph import sort_topologically
from breakeven.fitted.storage import to_json
from breakeven.forecasting.campaign_effects import EffectExpressions
from breakeven.forecasting.stored_fits import SeasonCurve
from breakeven.scoring.audience import AudienceScorer
from breakeven.scoring.formulas import compile_formula
from breakeven.training.outputs import Outputs, select_best_option

LIFECYCLE_SEGMENTS = ("new", "lapsed", "active")
INTERNAL_OUTPUTS = ("z", "is_outside", "response_uplift", "expected_profit")


def _merge_people_columns(recipe: Recipe, unused_roles: set[str]) -> Recipe:
    """Return `recipe` with the history's and the audience's columns as one table of people.

    The date is the audience's, if there is one. No column keeps any of `unused_roles`.
    """
    dated_source = "audience" if recipe.get_columns("audience") else PEOPLE_TABLE
    columns: dict[tuple[str, str], ColumnSpec] = {}
    for column in recipe.columns:
        roles = set(column.roles) - {"carry", *unused_roles}
        if column.source != dated_source:
            roles.discard("as_of")
        source = PEOPLE_TABLE if column.source == "audience" else column.source
        merged = column.model_copy(update={"source": source, "roles": sorted(roles)})
        earlier = columns.get((source, column.name))
        # A rule that reads the audience's cells as text outranks the history's kind.
        if earlier and not ("bar" in roles and earlier.kind != column.kind):
            update = {
                "roles": sorted(roles.union(earlier.roles)),
                "letters": column.letters + earlier.letters,
                # The audience's missing words are the history's, but for its mistyped dates.
                "has_unlisted_words": earlier.has_unlisted_words
                or (column.has_unlisted_words and column.kind == "date"),
                "valid_years": earlier.valid_years or column.valid_years,
                "has_missing_words": column.has_missing_words or earlier.has_missing_words,
            }
            merged = earlier.model_copy(update=update)
        missing_values = sorted({*column.missing_values, *merged.missing_values})
        columns[source, column.name] = merged.model_copy(update={"missing_values": missing_values})
    return recipe.replace(columns=list(columns.values()))


def _remove_unused_letters(recipe: Recipe, model: Model) -> Recipe:
    """Return `recipe` without the `letters` that no score of `model` depends on.

    A rare letter may come from one person's name. Text that is only looked up whole needs just the
    letters of the model's categories, since text with any other letter matches none of them.
    """
    categories: list[str] = []
    sliced_names = set()
    for node in sort_topologically(model.outputs.values()):
        if isinstance(node, fitted.Lookup):
            categories += node.levels
        elif isinstance(node, fitted.Trees):
            categories += chain(*node.levels)
        elif isinstance(node, fitted.Substring):
            sliced_names |= set(Model({"text": node}).columns)

    def is_compared_whole(feature: FeatureSpec, column: str) -> bool:
        value = build_column_feature(feature.name, feature.source, "value", column).expression
        is_sliced = feature.form == "prefix" or feature.name in sliced_names
        return (feature.expression == value and not is_sliced) or is_category_share(
            feature.expression
        )

    transformed_names = {
        name
        for feature in recipe.features
        for name in recipe.list_input_columns(feature)
        if not is_compared_whole(feature, name)
    }
    used_letters = set(collect_non_ascii_letters(categories))

    def remove_letters(column: ColumnSpec) -> ColumnSpec:
        if column.name in transformed_names or set(column.roles) - {"feature", "baseline", "bar"}:
            return column
        letters = "".join(sorted(used_letters.intersection(column.letters)))
        return column.model_copy(update={"letters": letters})

    return recipe.replace(columns=list(map(remove_letters, recipe.columns)))


def _add_feature(
    features: list[FeatureSpec], name: str, source: str, expression: str, **fields: Any
) -> Expression:
    """Append a feature to `features` under an unused form of `name`, and return it as an input."""
    while name in (feature.name.lower() for feature in features):
        name += "_"
    features.append(FeatureSpec(name=name, source=source, expression=expression, **fields))
    return fitted.Column((), name, "number")


def _build_seasonal_effect(season: SeasonCurve, features: list[FeatureSpec]) -> EffectExpressions:
    """Return the campaign effect as curves of the scoring date, which is added to `features`."""
    days = f"(date_diff('day', cast('1970-01-01' as date), __as_of) - {int(season.send_day)})"
    expression = (
        f"cast({days} - {DAYS_PER_YEAR}e0 * floor({days} / {DAYS_PER_YEAR}e0 + 0.5e0) as double)"
    )
    day_offset = _add_feature(features, "time_of_year", PEOPLE_TABLE, expression)
    knots = np.array(season.day_offsets, dtype=np.float64)
    return tuple(
        fitted.Curve((day_offset,), knots, values, values[len(values) // 2])
        for values in np.array(season.coefficients).T
    )


def _scale_probability(outputs: Outputs, share: float) -> Outputs:
    """Return `outputs` with the probability, up to 1, and the expected value times `share`."""
    if share == 1:
        return outputs
    knots, values = np.array([0, 1 / share]), np.array([0.0, 1.0])
    return outputs | {
        "p_response": fitted.Curve((outputs["p_response"],), knots, values, 0.0),
        "expected_value": build_affine(outputs["expected_value"], share),
    }


class _OfferSelector:
    """Adds to a saved model each person's later value and best offer, by the macros' formulas."""

    def __init__(
        self,
        scorer: AudienceScorer,
        recipe: Recipe,
        features: list[FeatureSpec],
        later_rates: pl.DataFrame,
    ) -> None:
        """Any input that the formulas need is appended to `features`."""

        def add_role_input(role: str, default: float | None) -> Expression:
            if column := recipe.find_role_column(role):
                return _add_feature(
                    features, f"own_{role}", PEOPLE_TABLE, quote_identifier(column.name)
                )
            return build_constant(default or 0)

        def add_rate_input(name: str) -> Expression:
            rates = dict(later_rates.select("lifecycle_segment", name).rows())
            literals = (f"{rates[segment]:e}" for segment in LIFECYCLE_SEGMENTS)
            recency = "min(age) filter (where gift > 0 or regular > 0)"
            sql = f"cast({load_macros().choose_by_segment(recency, *literals)} as double)"
            return _add_feature(features, name, LOG_TABLE, sql, otherwise=rates["new"])

        settings, prices = scorer.settings, scorer.prices
        self.costs = [scorer.offer_costs[arm] for arm in scorer.arms if scorer.offer_costs]
        self._margin = prices.margin or 1.0
        self._response_value: Expression = build_constant(1)
        has_stated_value = settings.mode.outcome is OutcomeKind.VALUED_RESPONSE
        if has_stated_value and (self.costs or settings.has_later_value):
            self._response_value = add_role_input("value", prices.value)
        self._later_rates: dict[str, Expression] = {}
        if settings.later_days:
            self._later_rates = {
                name: add_rate_input(name) for name in ("later_each", "later_share")
            }
        elif settings.has_later_value:
            self._later_rates = {
                "later_each": add_role_input("later", settings.later_each),
                "later_share": build_constant(0),
            }

    def _price_option(self, outputs: Outputs, cost: float) -> Outputs:
        """Return `outputs` with their `expected_profit` at `cost`, and any `later_value`."""
        inputs: dict[str, Expression | float] = {
            **self._later_rates,
            "revenue": Product((outputs["expected_value"], self._response_value)),
            "responses": outputs.get("response_uplift", outputs["p_response"]),
            "cost": cost,
            "margin": self._margin,
        }
        if self._later_rates:
            later_value = compile_formula(
                load_macros().compute_later_value("responses", "revenue"), inputs
            )
            outputs = outputs | {"later_value": later_value}
        formula = load_macros().compute_long_run_profit(
            "revenue", "cost", "margin", "later_value" if self._later_rates else None
        )
        return outputs | {"expected_profit": compile_formula(formula, {**outputs, **inputs})}

    def select_offer(self, options: list[Model], prompted_share: float) -> Outputs:
        """Return, row by row, the most profitable of `options`, scaled by `prompted_share`."""
        costs = self.costs if self.costs and len(options) > 1 else [0.0] * len(options)
        priced = [
            self._price_option(_scale_probability(dict(option.outputs), prompted_share), cost)
            for option, cost in zip(options, costs, strict=True)
        ]
        return select_best_option(priced, "expected_profit")


def list_skipped_campaigns(
    past_campaigns: DuckDBPyRelation, past_contacts: DuckDBPyRelation
) -> list[SkippedCampaignSpec]:
    """Return the code and dates in `past_contacts` of each campaign that lists only responders."""
    names = past_campaigns.filter("status = 'only responders are listed'").pl()["campaign"]
    spans = past_contacts.aggregate(
        "campaign, min(code) as code, min(contact_date)::varchar as first_date, "
        "max(contact_date)::varchar as last_date"
    ).pl()
    skipped = spans.filter(pl.col("campaign").is_in(names.to_list())).sort("campaign")
    return [SkippedCampaignSpec(**row) for row in skipped.drop("campaign").to_dicts()]


def build_model_json(
    scorer: AudienceScorer,
    recipe_row: DuckDBPyRelation,
    feature_profile: DuckDBPyRelation,
    later_rates: DuckDBPyRelation,
    incrementality: DuckDBPyRelation,
    skipped_campaigns: Sequence[SkippedCampaignSpec] = (),
) -> pl.DataFrame:
    """Return one row, whose `model_json` is the whole file for the model of `scorer`."""
    settings, prices, model = scorer.settings, scorer.prices, scorer.model
    definitions = feature_profile.order("position").project(
        "used_name as name, source, expression, otherwise, form"
    )
    features = [
        FeatureSpec(**row) for row in definitions.pl().to_dicts() if row["name"] in model.columns
    ]
    if scorer.fit.season:
        model = scorer.build_model(_build_seasonal_effect(scorer.fit.season, features))
    stored_row = fetch_single_row(recipe_row)
    recipe = Recipe.from_macro_context(stored_row.recipe)
    suppression = SuppressionSpec.model_validate_json(stored_row.suppression)
    if recipe.contacts:
        update = {"skipped_campaigns": list(skipped_campaigns)}
        recipe = recipe.replace(contacts=recipe.contacts.model_copy(update=update))
    scoring_recipe = _merge_people_columns(recipe, {"cost"} if scorer.offer_costs else set())
    selector = _OfferSelector(scorer, scoring_recipe, features, later_rates.pl())

    responses, share = settings.responses, fetch_single_row(incrementality)
    suffixes = [f"_{response}" for response in responses] if len(responses) > 1 else [""]
    outputs = {
        ("arm_number" if name == "arm" else name) + suffix: output
        for suffix, options in zip(suffixes, model.options.values(), strict=True)
        for name, output in selector.select_offer(options, share.prompted_share).items()
        if name not in INTERNAL_OUTPUTS
    }
    saved_prices = None
    if prices.margin is not None:
        saved_prices = PriceSpec(
            margin=prices.margin,
            cost=prices.cost,
            value=prices.value,
            errors=scorer.fit.relative_errors[0],
            offer_costs=selector.costs,
        )
    tables = [join.source for join in recipe.joins]
    if recipe.log:
        tables.append(LOG_TABLE)
    if recipe.contacts:
        tables += recipe.contacts.tables
    metadata = ModelMetadata(
        model=scorer.fit.model,
        recipe=_remove_unused_letters(
            scoring_recipe.prune_to_features(features, suppression), Model(outputs)
        ),
        prices=saved_prices,
        currency=settings.currency,
        suffixes=suffixes,
        arms=scorer.arms,
        is_window_revenue=share.is_all_revenue and share.basis == "assumed",
        tables=tables,
        suppression=suppression,
    )
    return pl.DataFrame({"model_json": to_json(Model(outputs), metadata.model_dump())})
