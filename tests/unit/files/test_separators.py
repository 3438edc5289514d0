import pytest


@pytest.mark.parametrize(
    ("content", "expected_separator", "expected_first_row"),
    [
        ("id;gift\n1;12,5\n2;3,25\n", ";", ("1", "12,5")),
        ("Gifts, 2024\nid;gift\n1;12,5\n2;3,25\n", ";", ("1", "12,5")),
        ("Name, first;gift\nLee, Ann;1\nRay, Bo;2\n", ";", ("Lee, Ann", "1")),
        ("id\tname\n1\tLee, Ann\n", "\t", ("1", "Lee, Ann")),
        ("id|gift\n1|5", "|", ("1", "5")),
        ("id,tags\n1,a|b|c\n2,d|e|f\n", ",", ("1", "a|b|c")),
        ("sep=;\nid;gift\n1;5\n", ";", ("1", "5")),
        ("sep=,\nid\n1\n", ",", ("1",)),
        ('id , name \n1 , "Lee, Ann" \n', ",", ("1", "Lee, Ann")),
        (" customer_id  date\n 001 19970101\n 002 19970102\n", " ", ("001", "19970101")),
        ("id      gift\n1   1,200.50\n2   3,000.00\n", " ", ("1", "1,200.50")),
        ('"id" "name"\n1 "Ann Lee"\n2 "Bo"\n', " ", ("1", "Ann Lee")),
        ("full name\nAnn Lee\nBo Ray\n", ",", ("Ann Lee",)),
        ("address\n12 Main St\n4 High St\n", ",", ("12 Main St",)),
    ],
)
def test_detect_separator_finds_delimiter_or_alignment(
    land_and_read, content, expected_separator, expected_first_row
):
    landed, rows = land_and_read(content)
    assert (landed.separator, rows[0][1:]) == (expected_separator, expected_first_row)


def test_detect_column_offsets_allows_empty_cells_and_inner_spaces(land_and_read):
    _, rows = land_and_read(
        "id  full name  age  gift\n1   Ann Lee          5.0\n22  Bo          41  12.5\n"
    )
    assert rows == [(2, "1", "Ann Lee", None, "5.0"), (3, "22", "Bo", "41", "12.5")]
