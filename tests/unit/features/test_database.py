import duckdb
import pytest

from breakeven.features.database import open_sandbox_database
from breakeven.features.recipe import Recipe


@pytest.mark.parametrize("query", ["from read_text('{}')", "copy (select 1) to '{}'"])
def test_sandbox_database_cannot_access_other_files(tmp_path, query):
    path = tmp_path / "other.txt"
    path.write_text("secret")
    with pytest.raises(duckdb.PermissionException), open_sandbox_database(Recipe()) as (session, _):
        session.execute(query.format(path))
    assert path.read_text() == "secret"
