import duckdb
import pytest

from breakeven import fitted
from breakeven.errors import InputError
from breakeven.features.recipe import (
    LOG_TABLE,
    PEOPLE_TABLE,
    ColumnSpec,
    FeatureSpec,
    ModelMetadata,
    PriceSpec,
    Recipe,
    TransactionLogSpec,
)
from breakeven.fitted.storage import to_json
from breakeven.scoring.saved_model import SavedModel

PEOPLE_RECIPE = Recipe(
    columns=[
        ColumnSpec(source=PEOPLE_TABLE, name="donor", kind="text", roles=["id"]),
        ColumnSpec(source=PEOPLE_TABLE, name="rate", kind="number"),
    ],
    features=[FeatureSpec(name="x", source=PEOPLE_TABLE, expression="rate")],
)
LOG_RECIPE = Recipe(
    log=TransactionLogSpec(
        id_column="donor", date_column="day", order_column=None, amount="1", where="true"
    ),
    features=[FeatureSpec(name="x", source=LOG_TABLE, expression="count(gift)")],
)


def build_saved_model(recipe=PEOPLE_RECIPE):
    """Return a model whose outputs equal the feature `x`."""
    feature = fitted.Column((), "x", "number")
    metadata = ModelMetadata(
        model="auto",
        recipe=recipe,
        prices=PriceSpec(margin=0.5, cost=1, value=20),
        currency="£",
        suffixes=[""],
        arms=[],
        is_window_revenue=False,
        tables=[],
    )
    return SavedModel(fitted.Model({"p_response": feature, "expected_value": feature}), metadata)


def write_model(directory, saved):
    path = directory / "model.json"
    path.write_text(to_json(saved.model, saved.metadata.model_dump()), "utf-8")
    return path


def test_load_restores_model_and_metadata(tmp_path):
    saved = build_saved_model()
    loaded = SavedModel.load(write_model(tmp_path, saved))
    assert (loaded.metadata, loaded.model.columns) == (saved.metadata, {"x": "number"})


def test_load_rejects_missing_file(tmp_path):
    with pytest.raises(InputError, match="cannot be read"):
        SavedModel.load(tmp_path / "model.json")


def test_load_rejects_model_input_without_feature(tmp_path):
    with pytest.raises(InputError, match="does not make 'x'"):
        SavedModel.load(write_model(tmp_path, build_saved_model(Recipe())))


@pytest.mark.parametrize(
    ("recipe", "other_locations", "expected"),
    [
        (PEOPLE_RECIPE, {}, {"history": "main.csv"}),
        (LOG_RECIPE, {}, {"transactions": "main.csv"}),
        (LOG_RECIPE, {LOG_TABLE: "log.csv"}, {"history": "main.csv", "transactions": "log.csv"}),
    ],
)
def test_main_file_is_log_only_if_model_has_no_people_table(recipe, other_locations, expected):
    assert build_saved_model(recipe).resolve_sources("main.csv", other_locations) == expected


def test_unknown_table_is_rejected():
    with pytest.raises(InputError, match="--with calls: the model has no such table"):
        build_saved_model().resolve_sources("main.csv", {"calls": "calls.csv"})


def test_id_column_argument_replaces_stored_id_column():
    recipe = build_saved_model().restrict_to_tables([PEOPLE_TABLE], "urn", None).recipe
    assert [(column.name, column.roles) for column in recipe.columns] == [
        ("rate", []),
        ("urn", ["id"]),
    ]


def test_model_of_log_requires_as_of_date():
    saved = build_saved_model(LOG_RECIPE)
    assert saved.restrict_to_tables([LOG_TABLE], None, "current_date").recipe.log == LOG_RECIPE.log
    with pytest.raises(InputError, match="--as-of"):
        saved.restrict_to_tables([LOG_TABLE], None, None)


def test_rename_features_changes_recipe_and_model():
    renamed = build_saved_model().rename_features({"x": "y"})
    assert (renamed.recipe.features[0].name, renamed.model.columns) == ("y", {"y": "number"})


def test_scores_sql_applies_value_margin_and_cost():
    predictions = """(
        select 'a' as __id, 'unknown' as __status, null as __reason,
            0.25e0 as p_response, 0.25e0 as expected_value
    )"""
    scores = duckdb.sql(build_saved_model().build_scores_sql(predictions)).pl()
    assert scores["expected_profit"].item() == 0.25 * 20 * 0.5 - 1
