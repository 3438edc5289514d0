import pytest

from breakeven.ingestion.column_problems import AdviceContext, ColumnProblem, ProblemCode

CONTEXTS = (AdviceContext.CAMPAIGN_KEYS, AdviceContext.TYPE_OPTION, AdviceContext.NO_OPTIONS)


@pytest.mark.parametrize(
    ("problem", "prefix", "suffixes"),
    [
        (
            ColumnProblem(ProblemCode.INVALID_CELL, "A1", cell="x", kind="number"),
            "A1: 'x' is not a number like the others. Correct it or leave it blank",
            [
                ", or state the column's type under types.",
                ", or state the column's type with --type COLUMN=TYPE.",
                ".",
            ],
        ),
        (
            ColumnProblem(ProblemCode.INVALID_CELL, "A1", cell="x", kind="date", has_role=True),
            "A1: 'x' is not a date like the others. Correct it or leave it blank.",
            [
                " A date format such as '%d/%m/%Y' can go under types.",
                " A date format such as '%d/%m/%Y' can go with --type COLUMN=TYPE.",
                "",
            ],
        ),
        (
            ColumnProblem(ProblemCode.AMBIGUOUS_NUMBER, "A1", cell="1.234"),
            "A1: '1.234' could have a decimal mark or a thousands separator. ",
            [
                "Under types, state the column as decimal_point or decimal_comma.",
                "With --type COLUMN=TYPE, state the column as decimal_point or decimal_comma.",
                "Export it with two decimals and no thousands separator.",
            ],
        ),
        (
            ColumnProblem(ProblemCode.AMBIGUOUS_DATE, "A1", cell="1/2/24"),
            "A1: day and month cannot be told apart in '1/2/24'. ",
            [
                "Under types, state the column as day_first or month_first.",
                "With --type COLUMN=TYPE, state the column as day_first or month_first.",
                "Export it as year-month-day.",
            ],
        ),
        (
            ColumnProblem(ProblemCode.EMPTY, "A"),
            "A is empty, though the history has it filled. ",
            ["Fill or exclude it.", "Fill it.", "Fill it."],
        ),
        (
            ColumnProblem(ProblemCode.UNIT_MISMATCH, "A", typical=1200, reference_typical=12),
            "A is typically 1,200, where the history's is 12: it seems to be in other units. ",
            [
                "Export both alike or, if the difference is real, name it under keep.",
                "Export both alike or, if the difference is real, add --type COLUMN=number.",
                "Export both alike.",
            ],
        ),
    ],
)
def test_message_suggests_fix_available_in_context(problem, prefix, suffixes):
    messages = [problem.format_message(context) for context in CONTEXTS]
    assert messages == [prefix + suffix for suffix in suffixes]
