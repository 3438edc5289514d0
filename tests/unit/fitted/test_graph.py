from breakeven.fitted import Apply, Lookup, Substring
from breakeven.fitted.graph import merge_common_subexpressions, sort_topologically
from tests.unit.fitted.graphs import NAN, make_number_column, make_sum, make_text_column, to_floats


def test_merge_common_subexpressions_merges_only_equal_expressions():
    def build_expression(weight, start):
        letter = Lookup(
            (Substring((make_text_column("t"),), start, 1),), ("a",), to_floats(1), 0, NAN
        )
        return Apply((make_sum((weight, make_number_column("x")), (1, letter)),), "exp")

    original, duplicate, other_weight, other_start = merge_common_subexpressions(
        [
            build_expression(1, 0),
            build_expression(1, 0),
            build_expression(2, 0),
            build_expression(1, 1),
        ]
    )
    assert original is duplicate
    assert len({original, other_weight, other_start}) == 3
    assert len(sort_topologically([original, other_weight, other_start])) == 6 + 2 + 4
