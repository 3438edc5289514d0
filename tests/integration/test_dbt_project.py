"""The structure of the dbt project, checked on its parsed manifest."""

import json
import os
import re
import subprocess
import sys

import pytest

from breakeven.common.paths import DBT_PROJECT_DIRECTORY, PROJECT_ROOT

pytestmark = pytest.mark.xdist_group("dbt_manifest")

LAYERS = ("staging", "intermediate", "ml", "marts")
PREFIX_BY_LAYER = {"staging": "stg_", "intermediate": "int_", "ml": "ml_"}


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    directory = tmp_path_factory.mktemp("dbt")
    environment = {
        "BREAKEVEN_WAREHOUSE": str(directory / "warehouse.duckdb"),
        "DBT_TARGET_PATH": str(directory),
        "DBT_LOG_PATH": str(directory),
    }
    command = [
        sys.executable,
        "-m",
        "dbt.cli.main",
        "parse",
        "--project-dir",
        str(DBT_PROJECT_DIRECTORY),
    ]
    result = subprocess.run(
        command, cwd=PROJECT_ROOT, env=os.environ | environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return json.loads((directory / "manifest.json").read_text("utf-8"))


@pytest.fixture(scope="module")
def models(manifest):
    nodes = [node for node in manifest["nodes"].values() if node["resource_type"] == "model"]
    assert {get_layer(node) for node in nodes} == set(LAYERS)
    return nodes


def get_layer(model):
    """Return the name of the directory under `models/` that holds `model`."""
    return model["fqn"][1]


def test_every_model_uses_a_materialization_of_the_package(manifest, models):
    names = {model["config"]["materialized"] for model in models}
    assert names == {"breakeven_table", "breakeven_view"}
    defined = {
        macro["name"]
        for macro in manifest["macros"].values()
        if macro["package_name"] == "breakeven" and macro["name"].startswith("materialization_")
    }
    assert defined == {f"materialization_{name}_duckdb" for name in names}


def test_every_ref_names_the_package(manifest):
    packages = {ref["package"] for node in manifest["nodes"].values() for ref in node["refs"]}
    assert packages == {"breakeven"}


def test_every_model_follows_the_campaign(manifest, models):
    roots = {model["name"] for model in models if not model["depends_on"]["nodes"]}
    assert roots == {"stg_campaign", "stg_tables"}
    assert not manifest["sources"]


def test_no_model_reads_a_later_layer(models):
    layer_index = {model["unique_id"]: LAYERS.index(get_layer(model)) for model in models}
    violations = [
        (model["name"], parent_id)
        for model in models
        for parent_id in model["depends_on"]["nodes"]
        if parent_id in layer_index and layer_index[parent_id] > layer_index[model["unique_id"]]
    ]
    assert violations == []


@pytest.mark.parametrize(("layer", "prefix"), PREFIX_BY_LAYER.items())
def test_prefix_is_used_by_exactly_the_models_of_its_layer(models, layer, prefix):
    expected = {model["name"] for model in models if get_layer(model) == layer}
    assert {model["name"] for model in models if model["name"].startswith(prefix)} == expected


def test_every_model_has_a_description(models):
    assert [model["name"] for model in models if not model["description"].strip()] == []


def test_documented_models_are_marts_with_described_columns(models):
    documented = [model for model in models if model["config"]["meta"].get("documented")]
    assert {get_layer(model) for model in documented} == {"marts"}
    for model in documented:
        descriptions = [column["description"] for column in model["columns"].values()]
        assert descriptions, model["name"]
        assert all(descriptions), model["name"]


def test_only_joined_tables_are_read_as_text_outside_staging(models):
    arguments = {
        argument
        for model in models
        if get_layer(model) != "staging"
        for argument in re.findall(r"to_landed_view\((.*?)\)", model["raw_code"])
    }
    assert arguments == {"join.source", "join.parent"}
