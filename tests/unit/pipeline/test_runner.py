import os
from contextlib import suppress
from pathlib import Path

from breakeven.pipeline.runner import isolate_dbt_environment


def test_isolated_environment_hides_only_dbt_variables(monkeypatch):
    monkeypatch.setenv("DBT_TARGET", "production")
    monkeypatch.setenv("MY_DBT_NOTE", "visible")
    with isolate_dbt_environment(Path("a.duckdb")):
        assert "DBT_TARGET" not in os.environ
        assert os.environ["MY_DBT_NOTE"] == "visible"
        assert os.environ["BREAKEVEN_WAREHOUSE"] == "a.duckdb"


def test_isolated_environment_is_restored_after_exception(monkeypatch):
    monkeypatch.setenv("DBT_TARGET", "production")
    monkeypatch.setenv("BREAKEVEN_WAREHOUSE", "original.duckdb")
    expected = dict(os.environ)
    with suppress(RuntimeError), isolate_dbt_environment(Path("a.duckdb")):
        os.environ["SET_BY_DBT"] = "1"
        raise RuntimeError
    assert dict(os.environ) == expected
