"""`export` validates the recipe in a `model.json`, and needs nothing else to compute features."""

import json
from pathlib import Path

import pytest

from breakeven.common.macros import load_macros
from breakeven.fitted.storage import from_json, to_json
from tests import campaigns

FORMAT_1_LOG = Path(__file__).parents[1] / "compatibility" / "format_1" / "log"
SUBQUERY = "(select content from read_text('other.txt')) = ''"
MULTIPLE_STATEMENTS = "true); copy (select 1) to 'other.txt'; --"


def capture_export_error(model_file, directory, modify_metadata):
    """Export a copy of `model_file` after `modify_metadata`, and return the error message."""
    model, metadata = from_json(model_file.read_bytes())
    modify_metadata(metadata)
    (directory / "model.json").write_text(to_json(model, metadata))
    result = campaigns.run_command(directory, "export", "model.json", "--table", "t")
    assert (result.status, result.stdout) == (2, "")
    return result.stderr


@pytest.mark.parametrize(
    "modify_metadata",
    [
        lambda metadata: metadata["log"].update(where_sql=SUBQUERY),
        lambda metadata: metadata["log"].update(amount_sql=MULTIPLE_STATEMENTS),
        lambda metadata: metadata["joins"][0].update(source="a as (from 'other.txt'), b"),
        lambda metadata: metadata.update(window_days="1) + error('x'"),
        lambda metadata: metadata["features"][0].update(derivation="other"),
        lambda metadata: metadata["columns"][0].update(kind="text) from 'other.txt' --"),
    ],
)
def test_export_rejects_invalid_format_1_model(tmp_path, modify_metadata):
    model_file = next(FORMAT_1_LOG.glob("kept/runs/*/model.json"))
    assert "model.json" in capture_export_error(model_file, tmp_path, modify_metadata)


@pytest.mark.parametrize(
    ("modify_recipe", "expected"),
    [
        (
            lambda recipe: recipe["log"].update(where="summarize 'other.txt'"),
            "summarize is not allowed",
        ),
        (lambda recipe: recipe["features"][-1].update(expression="max(version())"), "not allowed"),
        (lambda recipe: recipe["features"][-1].update(otherwise="0) from t"), "valid number"),
        (lambda recipe: recipe["features"].pop(), "does not make"),
        (lambda recipe: recipe.update(version=2), "should be 1"),
    ],
)
def test_export_rejects_invalid_recipe(log_run, tmp_path, modify_recipe, expected):
    message = capture_export_error(
        log_run.output_directory / "model.json",
        tmp_path,
        lambda metadata: modify_recipe(metadata["recipe"]),
    )
    assert expected in message


def test_export_does_not_depend_on_feature_libraries(log_run, monkeypatch):
    document = json.loads((log_run.output_directory / "model.json").read_text())
    assert document["format"] == 3
    assert all(feature["expression"] for feature in document["about"]["recipe"]["features"])
    arguments = ["export", "out/model.json", "--table", "log", "--as-of", "2024-06-01"]
    expected = campaigns.run_command(log_run.directory, *arguments).stdout
    for library in ("list_log_features", "build_column_feature"):
        monkeypatch.delattr(load_macros(), library)
    assert campaigns.run_command(log_run.directory, *arguments).stdout == expected != ""
