"""Compute a recipe's features with the SQL export, without a fitted model."""

from breakeven.features.recipe import ModelMetadata
from breakeven.fitted import Column, Model
from breakeven.fitted.sql import parse_table, render
from breakeven.scoring.saved_model import SavedModel, build_date_sql
from breakeven.scoring.sql_export import build_scoring_query
from tests.campaigns import drop_unknown_status


def render_features_query(dialect, recipe, tables, as_of=None):
    """Return the exported SQL, in `dialect`, of the features of `recipe`, which must be numeric.

    `tables` maps each source to a table name. An identity model returns each feature as the
    probability of a separate response.
    """
    feature_by_output = {f"p_response_{feature.name}": feature.name for feature in recipe.features}
    identity_model = Model(
        {output: Column((), name, "number") for output, name in feature_by_output.items()}
    )
    defaults = {"model": "", "prices": None, "currency": "", "arms": [], "tables": []}
    suffixes = [f"_{name}" for name in feature_by_output.values()]
    metadata = ModelMetadata(recipe=recipe, suffixes=suffixes, is_window_revenue=False, **defaults)
    parsed_tables = {source: parse_table(name, dialect) for source, name in tables.items()}
    as_of_sql = as_of and build_date_sql(as_of)
    saved = SavedModel(identity_model, metadata)
    return render(build_scoring_query(saved, parsed_tables, dialect, as_of_sql), dialect)


def compute_exported_features(engine, recipe, tables, as_of=None):
    """Return the result of `render_features_query` on `engine`, with a column for each feature."""
    features = engine.run_query(render_features_query(engine.dialect, recipe, tables, as_of))
    features = drop_unknown_status(features)
    return features.rename(lambda name: name.removeprefix("p_response_")).sort("id")
