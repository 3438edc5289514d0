"""The documented models' YAML, against the columns of built warehouses."""

import pytest

from docs.generate_reference import load_documented_models

MODELS = [model for models in load_documented_models().values() for model in models]


@pytest.mark.parametrize(
    "name", ["money_run", "ranking_run", "treatment_run", "log_run", "programme_run", "study_run"]
)
def test_every_column_of_a_documented_table_is_described(name, request):
    run = request.getfixturevalue(name)
    described = {
        (model["name"], column["name"])
        for model in MODELS
        for column in model["columns"]
        if column["description"].strip()
    }
    columns = run.query_table("select table_name, column_name from information_schema.columns")
    documented_names = {model["name"] for model in MODELS}
    actual = {column for column in columns.rows() if column[0] in documented_names}
    # The user's own columns follow the described ones, in `features` and in `people`.
    features = run.query_table("describe int_model_features")["column_name"]
    carried = run.query_table("from stg_columns where list_name is not null")["list_name"]
    user_columns = {("features", column) for column in features}
    user_columns |= {("people", column) for column in carried}
    assert len(MODELS) > 20
    assert actual - described - user_columns == set()
    assert described - actual <= {("features", "as_of_date")}
