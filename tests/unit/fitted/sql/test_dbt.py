import json
import subprocess
import sys

import duckdb
import polars as pl
import pytest
import sqlglot

from breakeven.fitted import Lookup, Model
from breakeven.fitted.sql import dbt_model, query
from tests.unit.fitted.graphs import make_number_column, make_text_column, to_floats

X = make_number_column("x")
IDENTITY_MODEL = Model({"y": X})


@pytest.mark.engines
def test_dbt_model_builds_and_preserves_braces(tmp_path):
    categories = ("{{ 1 + 1 }}", "{% endraw %}", "{# note", "{{{", "}}", "{% if %}", "2")
    name = "{{ column }}\r"
    lookup = Lookup((make_text_column(name),), categories, to_floats(1, 2, 3, 4, 5, 6, 7), 0, 0)
    pl.DataFrame({name: categories}).write_parquet(tmp_path / "people.parquet")
    profile = {"target": "t", "outputs": {"t": {"type": "duckdb", "path": "crm.duckdb"}}}
    project = {"name": "crm", "profile": "crm", "flags": {"send_anonymous_usage_stats": False}}
    files = {
        "profiles.yml": json.dumps({"crm": profile}),
        "dbt_project.yml": json.dumps(project),
        "models/people.sql": "{{ config(alias='renamed') }} select * from 'people.parquet'",
        "models/scores.sql": dbt_model(query(Model({"y": lookup}), "people"), "duckdb", ["people"]),
    }
    (tmp_path / "models").mkdir()
    for path, content in files.items():
        (tmp_path / path).write_text(content)
    command = [sys.executable, "-m", "dbt.cli.main", "--no-version-check", "run"]
    subprocess.run(
        [*command, "--profiles-dir", ".", "--project-dir", "."], cwd=tmp_path, check=True
    )
    with duckdb.connect(tmp_path / "crm.duckdb") as connection:
        assert connection.sql("select y from scores").pl()["y"].to_list() == [1, 2, 3, 4, 5, 6, 7]


def test_dbt_model_converts_only_listed_tables_to_refs():
    source = sqlglot.parse_one("select people.x from people, raw.people as other, gifts")
    sql = dbt_model(query(IDENTITY_MODEL, source, "postgres"), "postgres", refs=["people"])
    assert '{{ ref("people") }} AS people, raw.people AS other, gifts AS _table_' in sql
    assert 'pre_hook="set local jit = off"' in sql
