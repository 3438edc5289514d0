"""Describe each tree among the models, node by node, in the user's own terms."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
import sqlglot
from duckdb import DuckDBPyRelation
from sqlglot import exp

from breakeven.common.formatting import MoneyFormatter
from breakeven.features.frames import read_contacts, read_features
from breakeven.fitted import Column, Expression, Trees
from breakeven.fitted.rules import NODE_RULES_SCHEMA, describe_nodes
from breakeven.forecasting.campaign_effects import recalibrate_predictions
from breakeven.forecasting.effect_types import CampaignEffectForecast
from breakeven.forecasting.stored_fits import StoredFits
from breakeven.learn.trees.estimator import find_leaf_indices
from breakeven.scoring.wording import PhraseConditionFormatter, read_phrases
from breakeven.training.outputs import get_response_outputs, split_by_arm
from breakeven.training.shrunk_trees import sum_by_node

NODES_SCHEMA = {
    **dict.fromkeys(("model", "response", "arm"), pl.String),
    "position": pl.Int64,
    **NODE_RULES_SCHEMA,
    "people": pl.Int64,
    **dict.fromkeys(("share", "population", "response_rate", "mean_amount"), pl.Float64),
    **dict.fromkeys(("expected_value", "result", "own_cost", "own_value"), pl.Float64),
}


def describe_trees(
    stored: StoredFits,
    contacts: DuckDBPyRelation,
    features: DuckDBPyRelation,
    feature_profile: DuckDBPyRelation,
) -> pl.DataFrame:
    """Return a row for each node of each tree in `stored`, for each response and arm.

    A node's figures are the tree's own predictions, which are shrunk to hold out of sample. Its
    people are those of the latest campaign in `contacts`.
    """
    tables, settings = [pl.DataFrame(schema=NODES_SCHEMA)], stored.settings
    history = read_contacts("history", contacts.filter("is_latest"))
    if settings.mode.has_contacts:
        # The figures are for the next campaign, at its own cost.
        history = history.with_columns(cost=pl.lit(None, pl.Float64))
    arm_names: list[Any] = [*stored.arms] or [None]
    for fit in (fit for fit in stored.fits if fit.kind == "tree"):
        model, _ = stored.load_model(fit)
        X = read_features(history, features, list(model.columns))
        raw_X = read_features(history, features, list(model.columns), normalize_text=False)
        wording = PhraseConditionFormatter(
            read_phrases(feature_profile), MoneyFormatter(settings.currency), raw_X
        )
        for index, response in enumerate(settings.responses):
            outputs: dict[str, Any] = get_response_outputs(model, index)
            arms: list[Any] = split_by_arm(outputs)
            if fit.season:
                arms = [_recalibrate_trees(trees, fit.appeal_effects[0]) for trees in arms]
            rules = _describe_rules(arms[0]["expected_value"], X, raw_X, wording)
            for arm, trees in zip(arm_names, arms, strict=True):
                statistics = _compute_node_statistics(trees, history, X)
                tables.append(
                    rules.with_row_index("position")
                    .join(statistics, on="node", maintain_order="left")
                    .with_columns(
                        model=pl.lit(fit.model),
                        response=pl.lit(response),
                        arm=pl.lit(arm, pl.String),
                    )
                )
    return pl.concat(tables, how="diagonal_relaxed")


def _recalibrate_trees(outputs: dict[str, Any], effect: CampaignEffectForecast) -> dict[str, Trees]:
    trees = {name: tree for name, tree in outputs.items() if name != "arm"}
    values = pl.DataFrame({name: tree.value for name, tree in trees.items()})
    if "arm" in outputs:
        values = values.with_columns(arm=1.0)
    values = recalibrate_predictions(values, *effect.coefficients)
    return {name: replace(tree, value=values[name].to_numpy()) for name, tree in trees.items()}


def _compute_node_statistics(
    trees: dict[str, Trees], history: pl.DataFrame, X: pl.DataFrame
) -> pl.DataFrame:
    tree = trees["expected_value"]
    leaf, weight = find_leaf_indices(tree, X), history["weight"].to_numpy()
    population = sum_by_node(tree, leaf, weight)

    def average_by_node(values: Any) -> Any:
        return sum_by_node(tree, leaf, weight * values) / np.maximum(population, 1e-300)

    response_value = history["response_value"].fill_null(1).to_numpy()
    statistics = {
        "node": np.arange(len(tree.left)),
        "people": sum_by_node(tree, leaf).astype(np.int64),
        "share": population / weight.sum(),
        "population": population,
        "response_rate": trees["p_response"].value,
        "expected_value": tree.value,
        "result": average_by_node(tree.value[leaf] * response_value),
    }
    if "expected_amount" in trees:
        statistics["mean_amount"] = trees["expected_amount"].value
    for name, column in (("own_cost", "cost"), ("own_value", "response_value")):
        if not history[column].has_nulls():
            statistics[name] = average_by_node(history[column].to_numpy())
    return pl.DataFrame(statistics)


def _get_source_column(expression: Expression) -> Column:
    """Return the column behind `expression`, which may impute it."""
    if isinstance(expression, Column):
        return expression
    return _get_source_column(expression.inputs[0])


def _describe_rules(
    tree: Trees, X: pl.DataFrame, raw_X: pl.DataFrame, wording: PhraseConditionFormatter
) -> pl.DataFrame:
    """Return each node's rule in words, with the spellings of `raw_X`, and as SQL."""
    columns = tuple(_get_source_column(expression) for expression in tree.inputs)
    raw_categories = []
    for column, categories in zip(columns, tree.levels, strict=True):
        pairs = pl.DataFrame({"normalized": X[column.name], "raw": raw_X[column.name]})
        spelling = dict(pairs.unique().sort("raw").rows()) if categories else {}
        raw_categories.append(tuple(spelling.get(category, category) for category in categories))
    # An unseen category is routed as a missing value.
    nullable_columns = [
        column.name
        for column, categories in zip(tree.inputs, tree.levels, strict=True)
        if isinstance(column, Column)
        and (raw_X[column.name].has_nulls() or 0 < len(categories) < raw_X[column.name].n_unique())
    ]
    unimputed = replace(tree, inputs=columns)
    rules = describe_nodes(
        replace(unimputed, levels=tuple(raw_categories)), nullable_columns, wording
    )
    if columns != tree.inputs:
        # An imputer is a model of its own, which no predicate on `features` can express.
        return rules.with_columns(rule_sql=pl.lit(None, pl.String))
    text_columns = {column.name for column in columns if column.is_text}

    def normalize_text_column(node: Any) -> Any:
        if isinstance(node, exp.Column) and node.name in text_columns:
            return exp.Anonymous(this="fold", expressions=[node.copy()])
        return node

    predicates = [
        sqlglot.parse_one(sql, dialect="duckdb").transform(normalize_text_column).sql("duckdb")
        for sql in describe_nodes(unimputed)["rule_sql"]
    ]
    return rules.with_columns(rule_sql=pl.Series(predicates))
