import pytest

from breakeven.errors import InputError
from breakeven.files import text
from tests.unit.files.inputs import BODY, BODY_VALUES, HEADER

NON_ASCII_CSV = 'id,name,gift\n007,"Müller, Zoë",12.50\n8,Ann O’Neil,\n9,NA,€5\n'  # noqa: RUF001
NON_ASCII_ROWS = [
    (2, "007", "Müller, Zoë", "12.50"),
    (3, "8", "Ann O\u2019Neil", None),
    (4, "9", "NA", "€5"),
]


@pytest.mark.parametrize(
    ("name", "separator", "row_count"),
    [
        ("cdnow.txt", None, 69_659),
        ("berka/district.asc", ";", 77),
        ("ebay_auctions.csv", ",", 1_972),
        ("kdd98_format/first_98_rows.csv", ";", 98),
    ],
)
def test_read_text_matches_str_split_on_real_files(
    land_and_read, real_data, name, separator, row_count
):
    lines = [line for line in (real_data / name).read_text().splitlines() if line.strip()]
    header, *expected_rows = [
        [cell.strip(' "') or None for cell in line.split(separator)] for line in lines
    ]
    landed, actual_rows = land_and_read(real_data / name)
    assert (landed.columns, landed.rows) == (header, row_count)
    assert [list(row[1:]) for row in actual_rows] == expected_rows


@pytest.mark.parametrize(("header_end", "row_end"), [(",", ","), ("", ","), (",,", "")])
def test_read_text_ignores_trailing_separators(land_and_read, header_end, row_end):
    _, rows = land_and_read(
        HEADER.replace("\n", header_end + "\n") + BODY.replace("\n", row_end + "\n")
    )
    assert [row[1:] for row in rows] == BODY_VALUES


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_read_text_decodes_each_encoding_and_newline(land_and_read, encoding, newline):
    landed, rows = land_and_read(NON_ASCII_CSV.replace("\n", newline).encode(encoding))
    assert (landed.columns, landed.notes, rows) == (["id", "name", "gift"], [], NON_ASCII_ROWS)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize(
    "value", ["é", "£5", "€5", "Søren Åberg", "Côté", "a\xa0b", "39 °C ± ½", "M™ller", "MñA"]
)
def test_read_text_decodes_late_non_ascii_character(land_and_read, encoding, value):
    _, rows = land_and_read(("id,name\n" + "1,Ann\n" * 12_000 + f"2,{value}\n").encode(encoding))
    assert rows[-1][2] == value


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("block_bytes", range(40, 60, 2))
def test_read_text_decodes_across_any_block_boundary(
    land_and_read, monkeypatch, encoding, block_bytes
):
    monkeypatch.setattr(text, "BLOCK_BYTES", block_bytes)
    name, bom = ("Zoë €", "") if encoding == "cp1252" else ("Zoë 😀", "\ufeff")
    content = f"{bom}id,name\r\n" + "1,Ann\r\n" * 20 + f"22,{name}\r\n3\r\n" * 20
    _, rows = land_and_read(content.encode(encoding))
    values = [("1", "Ann")] * 20 + [("22", name), ("3", None)] * 20
    assert rows == [(number, *row) for number, row in enumerate(values, 2)]


def test_read_text_rejects_mixed_encodings(land_and_read):
    with pytest.raises(InputError, match="two text encodings, which garbles 'Ã©'"):
        land_and_read("id,a\n1,é\n".encode() + b"2,\xe9\n")


@pytest.mark.parametrize(
    ("content", "options", "expected_columns", "expected_first_row"),
    [
        ("a,b\nid,city\nAnn,Rome\n", {"header_row": 2}, ["id", "city"], (3, "Ann", "Rome")),
        ('"a\nb"\n\n1;2\n3;4\n', {"header_row": 3}, ["1", "2"], (4, "3", "4")),
        ("Ann\nBo\n", {"header_row": 0}, ["column_1"], (1, "Ann")),
        ("id:gift\n1:5\n", {"separator": ":"}, ["id", "gift"], (2, "1", "5")),
        ("a;b,c\n1;2,3\n", {"separator": ","}, ["a;b", "c"], (2, "1;2", "3")),
        ("name city\nAnn Rome\n", {"separator": " "}, ["name", "city"], (2, "Ann", "Rome")),
    ],
)
def test_read_text_layout_options_override_detection(
    land_and_read, content, options, expected_columns, expected_first_row
):
    landed, rows = land_and_read(content, **options)
    assert (landed.columns, rows[0]) == (expected_columns, expected_first_row)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"header_row": row}, f"header_row is {row}, but") for row in (-1, 2, 9)),
        *(
            ({"separator": separator}, "one ASCII character")
            for separator in ("", ";;", '"', "\n", "§")
        ),
        ({"header_row": 1}, "row 3 has more values.*state header_row or separator under files"),
    ],
)
def test_read_text_rejects_invalid_layout_options(land_and_read, options, message):
    with pytest.raises(InputError, match=message):
        land_and_read("Gifts\n\nid,gift\n1,5\n", **options)
