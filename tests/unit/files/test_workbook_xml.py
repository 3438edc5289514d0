import pytest

from breakeven.common.vocabulary import KEYWORDS
from breakeven.errors import InputError
from tests.unit.files.inputs import add_namespace_prefix

GIFT_ROWS = [["id", "gift"], [1, 5], [2, 777], [3, 7]]


@pytest.mark.parametrize("transform_xml", [str, add_namespace_prefix])
@pytest.mark.parametrize(
    "cell_xml",
    [
        "><f>1+1</f><v /> ",
        "><f>1+1</f><v></v>",
        "><f>1+1</f>",
        ' t="str"><f>1+1</f>',
        ' t="n"><f t="shared" si="0"/>',
        "><f>1+1</f><v>0</v>",
    ],
)
def test_uncalculated_formula_is_rejected(
    land_and_read, write_patched_workbook, cell_xml, transform_xml
):
    with pytest.raises(InputError, match=r"'Gifts & more', cell C3 .*in Excel and save it"):
        land_and_read(
            write_patched_workbook(GIFT_ROWS, cell_xml=cell_xml, transform_xml=transform_xml)
        )


@pytest.mark.parametrize(
    ("rows", "expected_reference"),
    [([["id", 777], [1, 5]], "C1"), ([["id", "gift"], [1, 5], [777, 777], [2, 6]], "B3")],
)
def test_uncalculated_formula_in_header_or_entire_row_is_rejected(
    land_and_read, write_patched_workbook, rows, expected_reference
):
    with pytest.raises(InputError, match=f"cell {expected_reference} "):
        land_and_read(write_patched_workbook(rows, cell_xml="><f>1+1</f><v/>"))


@pytest.mark.parametrize("cell_xml", ["><f>1+1</f><v/>", "><f>1+1</f><v>0</v>"])
def test_uncalculated_formula_outside_table_is_ignored(
    land_and_read, write_patched_workbook, cell_xml
):
    rows = [[777], [], ["id", "gift"], [1, 5], [2, 6], ["Total", 777]]
    path = write_patched_workbook(rows, cell_xml=cell_xml, hidden_row=[777])
    assert land_and_read(path)[1] == [(4, "1", "5"), (5, "2", "6")]


@pytest.mark.parametrize("value", ["<v></v>", "<v/>"])
def test_formula_with_empty_string_result_is_null(land_and_read, write_patched_workbook, value):
    path = write_patched_workbook(GIFT_ROWS, cell_xml=f' t="str"><f>""</f>{value}')
    _, rows = land_and_read(path)
    assert rows[1] == (3, "2", None)


def test_formula_with_calculated_zero_is_accepted(land_and_read, write_patched_workbook):
    calculated_path = write_patched_workbook(
        GIFT_ROWS,
        cell_xml="><f>1-1</f><v>0</v>",
        transform_xml=lambda xml: xml.replace('fullCalcOnLoad="1"', ""),
    )
    assert land_and_read(calculated_path)[1][1] == (3, "2", "0")
    mixed_path = write_patched_workbook(
        [["id", "gift"], [1, "=1-1"], [2, 777]], cell_xml="><f>1+1</f><v>2</v>"
    )
    assert land_and_read(mixed_path)[1] == [(2, "1", "0"), (3, "2", "2")]


@pytest.mark.parametrize("transform_xml", [str, add_namespace_prefix])
@pytest.mark.parametrize("formula", ["", "<f>A1</f>"])
@pytest.mark.parametrize(
    ("error", "expected_text"),
    [(value, value) for value in ("#DIV/0!", "#N/A", "#NAME?", "#NUM!", "#REF!", "#VALUE!")]
    + [(value, "#VALUE!") for value in ("#SPILL!", "#CALC!", "#GETTING_DATA", "#FIELD!", "#NULL!")],
)
def test_error_cell_becomes_missing_value_marker(
    land_and_read, write_patched_workbook, error, expected_text, formula, transform_xml
):
    path = write_patched_workbook(
        GIFT_ROWS,
        cell_xml=f' t="e" vm="1">{formula}<v>{error}</v>',
        transform_xml=transform_xml,
        hidden_row=[777],
    )
    assert land_and_read(path)[1] == [(2, "1", "5"), (3, "2", expected_text), (4, "3", "7")]
    assert expected_text in KEYWORDS["missing"]


def test_corrupt_workbook_index_raises_input_error(land_and_read, write_patched_workbook):
    with pytest.raises(InputError, match="damaged"):
        land_and_read(
            write_patched_workbook(
                GIFT_ROWS, transform_xml=lambda xml: xml.replace("</sheets>", "")
            )
        )
