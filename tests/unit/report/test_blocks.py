from breakeven.report.blocks import BarCell, TableBlock


def test_table_with_long_first_cell_is_stacked():
    table = TableBlock("", ["Who", "People"], [["word " * 6, "1"]])
    assert table.has_long_labels
    assert table.is_stacked


def test_table_is_stacked_only_if_wide_cells_cannot_wrap():
    header, rows = ["A", "B", "C"], [["a", "$1,000,000 to $2,000,000", "$3,000,000 to $4,000,000"]]
    assert TableBlock("", header, rows, text_column_count=1).is_stacked
    assert not TableBlock("", header, rows, text_column_count=3).is_stacked


def test_table_measures_bar_cell_by_its_text():
    assert not TableBlock("", ["Column", "Share"], [["age", BarCell("50%", 1)]]).is_stacked
