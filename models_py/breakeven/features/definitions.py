"""Build `int_feature_definitions`, the table of candidate features."""

from typing import Any

import polars as pl
from duckdb import DuckDBPyRelation

from breakeven.common.relations import fetch_single_row
from breakeven.features.candidates import CandidateFeature, build_candidates
from breakeven.features.phrases import is_category_share
from breakeven.features.recipe import COUNTED_ROWS_TABLE, LOG_TABLE, Recipe, Row

DEFINITIONS_SCHEMA: dict[str, Any] = {
    "position": pl.Int32,
    **dict.fromkeys(("feature_name", "source", "column_name", "kind", "derivation"), pl.String),
    **dict.fromkeys(("expression", "sql", "prefix_name", "presence_name"), pl.String),
    **dict.fromkeys(("special_category", "special_column"), pl.String),
    "otherwise": pl.Float64,
    "is_kept": pl.Boolean,
    **dict.fromkeys(("header_topics", "columns_read"), pl.List(pl.String)),
}


def _list_dependencies(recipe: Recipe, candidate: CandidateFeature) -> list[tuple[str, str]]:
    """Return the table and name of each column that `candidate` reads or is joined by."""
    source = candidate.feature.source
    table = LOG_TABLE if source == COUNTED_ROWS_TABLE else source
    dependencies = [(table, name) for name in recipe.list_input_columns(candidate.feature)]
    for join in reversed(recipe.joins):
        if join.source == source:
            dependencies += [(source, join.key_column), (join.parent, join.parent_column)]
            source = join.parent
    return dependencies


def _find_special_category(
    recipe: Recipe, candidate: CandidateFeature, categories: dict[tuple[str, str], str]
) -> Row:
    """Return the `special_category` that `candidate` may reveal, and its `special_column`.

    `categories` maps a table and column to its category. `special_column` is the name that a note
    gives: the user's name for a feature of their own, and otherwise the column's.
    """
    for table, name in _list_dependencies(recipe, candidate) if categories else ():
        if category := categories.get((table, name)):
            is_custom = candidate.derivation in ("own", "rows") and not is_category_share(
                candidate.feature.expression
            )
            # A key's bare name may also be the id's, which `keep` refuses.
            is_key = any((join.source, join.key_column) == (table, name) for join in recipe.joins)
            qualified_name = f"{table}.{name}" if is_key else name
            label = candidate.column_name if is_custom else qualified_name
            return {"special_category": category, "special_column": label}
    return {"special_category": None, "special_column": None}


def build_feature_definitions(
    recipe_relation: DuckDBPyRelation,
    cardinality: DuckDBPyRelation,
    input_columns: DuckDBPyRelation,
) -> pl.DataFrame:
    """Return one row for each candidate feature, with its compiled SQL.

    `recipe_relation` is `stg_recipe`, `cardinality` is `int_column_cardinality`, and
    `input_columns` is `stg_columns`.
    """
    recipe = Recipe.from_macro_context(fetch_single_row(recipe_relation).recipe)
    columns = cardinality.order("position").pl().to_dicts()
    point_in_time_sources = [join.source for join in recipe.joins if join.is_point_in_time]
    candidates = build_candidates(columns, recipe.features, point_in_time_sources)
    features = [candidate.feature for candidate in candidates]
    compiled_features = recipe.replace(features=features).to_macro_context()["features"]
    columns_by_key = {(column["source"], column["column_name"]): column for column in columns}
    special_columns = input_columns.filter("special_category is not null").pl().to_dicts()
    categories = {
        (column["source"], column["column_name"]): column["special_category"]
        for column in special_columns
    }
    rows = []
    for feature, candidate in zip(compiled_features, candidates, strict=True):
        is_custom = candidate.derivation == "own"
        rows.append(
            {"is_kept": False, "header_topics": []}
            | columns_by_key.get((feature["source"], candidate.column_name), {})
            | feature
            | candidate._asdict()
            | {"feature_name": feature["name"]}
            | {"columns_read": recipe.list_input_columns(candidate.feature) if is_custom else []}
            | _find_special_category(recipe, candidate, categories)
        )
    return pl.DataFrame(
        {key: [row[key] for row in rows] for key in DEFINITIONS_SCHEMA}, DEFINITIONS_SCHEMA
    )
