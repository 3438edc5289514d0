import pytest

from tests.unit.files.inputs import BODY, BODY_VALUES, HEADER


@pytest.mark.parametrize(
    "title",
    [
        "Spring appeal\n\n",
        "Spring appeal,,\n,,\n",
        "Gifts, by donor, 2024\n\n",
        "Exported:,2025-01-08\nBy:,Ann\n",
        "# Source: CRM\n",
        "Donor,,Values\n",
        '"Spring\nappeal"\n',
    ],
)
def test_detect_layout_skips_and_notes_titles(land_and_read, title):
    landed, rows = land_and_read(title + HEADER + BODY)
    assert landed.columns == ["id", "name", "gift"]
    assert [row[1:] for row in rows] == BODY_VALUES
    assert landed.notes[0].startswith("Skipped row 1, above the table")


def test_detect_layout_skips_and_notes_units_row(land_and_read):
    landed, rows = land_and_read(HEADER + ",,USD\n" + BODY)
    assert [row[1:] for row in rows] == BODY_VALUES
    assert landed.notes == ["Skipped row 2, which gives units: 'USD'."]


@pytest.mark.parametrize(
    "content",
    [
        "1,Ann,5\n2,Bo,6\n",
        "1,Ann,NA\n2,Bo,6\n",
        "1,,\n2,Bo,6\n",
        "00123\n00456\n",
        "2001\n17\n",
        "-1\r\n1\r\n",
        "D-17\nD-2041\n",
        "003A0x\n003bB7\n",
        "ann@example.org\nbo@example.org\n",
    ],
)
def test_detect_layout_keeps_first_row_without_header(land_and_read, content):
    landed, rows = land_and_read(content)
    assert landed.columns[0] == "column_1"
    assert [row[0] for row in rows] == [1, 2]
    assert "values, not names" in landed.notes[0]


@pytest.mark.parametrize(
    "header", ["name,2019,2020", "name,spent,12", ",x,y", "A1,A2,A3", "#,gift 1,gift 2"]
)
def test_detect_layout_finds_header_with_digits_or_missing_names(land_and_read, header):
    _, rows = land_and_read(header + "\nAnn,5,6\nBo,7,8\n")
    assert [row[0] for row in rows] == [2, 3]


def test_detect_layout_reads_header_only_file_as_empty_table(land_and_read):
    landed, rows = land_and_read("id,gift")
    assert (landed.columns, rows) == (["id", "gift"], [])
