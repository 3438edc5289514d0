import json

import pytest

from breakeven.errors import InputError
from breakeven.ingestion.sources import write_inputs
from tests.unit.config.campaign_keys import HISTORY_KEYS, make_campaign


@pytest.fixture
def write_campaign_inputs(tmp_path, database):
    def write_history(text, **keys):
        session, directory = database
        (tmp_path / "history.csv").write_text(text, "utf-8")
        write_inputs(make_campaign(HISTORY_KEYS, tmp_path, **keys), session, directory / "landed")

    return write_history


def test_write_inputs_describes_files_and_columns(session, write_campaign_inputs):
    write_campaign_inputs("id,gift,Deceased\n1,5,No\n2,0,Yes\n", id="id")
    assert session.sql("select source, row_count from raw.files").fetchall() == [("history", 2)]
    assert session.sql("select column_name, roles, kind from raw.columns").fetchall() == [
        ("id", ["id"], "text"),
        ("gift", ["amount"], "number"),
        ("Deceased", ["bar"], "text"),
    ]
    assert session.sql("select keys from raw.baseline").fetchall() == []


def test_write_inputs_rejects_date_column_without_as_of(write_campaign_inputs):
    with pytest.raises(InputError, match="column 'joined' holds dates"):
        write_campaign_inputs("gift,joined\n5,2024-01-31\n")


@pytest.mark.parametrize(
    ("condition", "is_saved"),
    [
        ("spouse = 100005", False),
        (f"spouse in {tuple(range(100_000, 100_020))}", False),
        ("login like 'user5.%'", False),
        ("login like '%.even'", True),
        ("spouse > 100098", True),
    ],
)
def test_rule_that_names_a_person_is_not_saved(session, write_campaign_inputs, condition, is_saved):
    rows = [f"{i},{i % 3},{100_000 + i},user{i}.{('even', 'odd')[i % 2]}\n" for i in range(100)]
    text = "id,gift,spouse,login\n" + "".join(rows)
    write_campaign_inputs(text, id="id", suppress=[{"where": condition}])
    spec = json.loads(session.sql("select suppression from raw.recipe").fetchall()[0][0])
    assert (len(spec["rules"]), len(spec["id_lists"])) == (is_saved, not is_saved)
