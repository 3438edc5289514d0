import pytest

from breakeven.cli.arguments import build_parser
from breakeven.cli.commands.score import parse_layouts
from breakeven.errors import InputError


def parse_options(options):
    """Return the header row and separator that `options` give each source."""
    arguments = ["score", "m.json", "a.csv", "--out=s.csv", "--with=donor=d.csv", *options.split()]
    parsed = build_parser().parse_args(arguments)
    layouts = parse_layouts(parsed.header_rows, parsed.separators, "history", parsed.extra_tables)
    return {source: (layout.header_row, layout.separator) for source, layout in layouts.items()}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", {}),
        ("--header-row 3 --separator tab", {"history": (3, "\t")}),
        ("--header-row 0 --header-row donor=2", {"history": (0, None), "donor": (2, None)}),
        ("--separator space --separator donor=;", {"history": (None, " "), "donor": (None, ";")}),
        ("--separator = --separator donor==", {"history": (None, "="), "donor": (None, "=")}),
    ],
)
def test_layout_options_apply_to_main_file_or_named_table(options, expected):
    assert parse_options(options) == expected


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--header-row -1", "--header-row -1: .* greater than or equal to 0"),
        ("--header-row donor=x", "--header-row donor=x: .* valid integer"),
        ("--separator ;;", "--separator ;;: ';;' must be one character, or tab, or space"),
        ("--header-row doner=2", "no --with table is called 'doner'. Did you mean 'donor'"),
        ("--header-row a.csv=2", "For the main file, leave out a.csv="),
    ],
)
def test_invalid_layout_option_is_named_in_error(options, expected):
    with pytest.raises(InputError, match=expected):
        parse_options(options)
