def test_deduplicate_names_ignores_case(land_and_read):
    landed, rows = land_and_read(" Gift\xa0,gift,gift_2,,,__ROW\n1,2,3,4,,6\n")
    assert landed.columns == ["Gift", "gift_3", "gift_2", "column_4", "__ROW_2"]
    assert rows == [(2, "1", "2", "3", "4", "6")]
    assert len(landed.notes) == 4


def test_column_names_with_code_syntax_are_preserved(land_and_read):
    names = ["*", "^a.*$", "{{ x }}", "<script>", "=1+1", "select", "it's", "cells"]
    landed, rows = land_and_read(",".join(names) + "\n" + ",".join("12345678") + "\n")
    assert (landed.columns, rows) == (names, [(2, *"12345678")])
