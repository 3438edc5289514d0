import pytest

from breakeven.errors import InputError
from breakeven.ingestion.merges import read_merges
from breakeven.ingestion.sources import write_inputs
from tests.unit.config.campaign_keys import HISTORY_KEYS, make_campaign


@pytest.fixture
def make_merged_campaign(tmp_path):
    """A function that returns a campaign whose joined table has `rows` of an id and a survivor."""

    def write_files(rows, merged_into="Merged To"):
        (tmp_path / "history.csv").write_text("id,gift,region\n1,5,N\n2,0,S\n")
        (tmp_path / "donors.csv").write_text("\n".join(["Donor,Merged To", *rows]) + "\n")
        (tmp_path / "regions.csv").write_text("region,Parent\nN,S\nS,\n")
        joins = [
            {"name": "donor", "file": "donors.csv", "key": "Donor", "to": "id"},
            {"name": "area", "file": "regions.csv", "key": "region"},
        ]
        return make_campaign(HISTORY_KEYS, tmp_path, id="id", joins=joins, merged_into=merged_into)

    return write_files


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["1,2", "2,3", "3,", "4,1"], {"1": "3", "2": "3", "4": "3"}),
        (["1,1", "2,1", "3,0", "4,NULL", "5,No", "6,0.0"], {"2": "1"}),
        (["0,", "1,0"], {"1": "0"}),
        (["007,", "1,7.0", "2,99"], {"1": "007", "2": "99"}),
        (["1,", "2,"], {}),
    ],
)
def test_read_merges_maps_each_merged_id_to_last_survivor(make_merged_campaign, rows, expected):
    assert dict(read_merges(make_merged_campaign(rows)).rows()) == expected


@pytest.mark.parametrize(
    ("rows", "merged_into", "message"),
    [
        (["1,2", "2,3", "3,2"], "Merged To", "merges '2' into '3', which leads back"),
        (["1,2", "1,3", "3,"], "Merged To", "merges '1' into both '2' and '3'"),
        (["1,Y", "2,N"], "Merged To", "holds no id of any file"),
        (["1,2"], "Merged", "no table with the person's id has a column 'Merged'"),
        (["1,2"], "area.Parent", "no table with the person's id has a column"),
    ],
)
def test_read_merges_rejects_unusable_column(make_merged_campaign, rows, merged_into, message):
    with pytest.raises(InputError, match=message):
        read_merges(make_merged_campaign(rows, merged_into))


def test_write_inputs_writes_merges_and_assigns_role(make_merged_campaign, database):
    session, directory = database
    write_inputs(make_merged_campaign(["1,2", "2,"], "donor.merged_to"), session, directory / "in")
    assert session.sql("from landed____merges").fetchall() == [("1", "2")]
    query = "select roles, kind from raw.columns where column_name = 'Merged To'"
    assert session.sql(query).fetchall() == [(["merged_into"], "text")]
