import re
from string import Formatter

import pytest

from breakeven.common.formatting import quote_cell
from breakeven.common.paths import DBT_PROJECT_DIRECTORY
from breakeven.report.messages import notes, problems
from breakeven.report.messages.templates import TemplateFormatter, format_list

CHECKS_DIRECTORY = DBT_PROJECT_DIRECTORY / "models" / "intermediate" / "checks"
MESSAGE_SOURCES = pytest.mark.parametrize(
    ("file_pattern", "templates"),
    [("int_*_checks.sql", problems.TEMPLATES), ("int_note_codes.sql", notes.TEMPLATES)],
    ids=["problems", "notes"],
)


def read_emitted_codes(file_pattern):
    """Return each code that the models matching `file_pattern` emit, with its parameter names."""
    sql = "\n".join(path.read_text("utf-8") for path in CHECKS_DIRECTORY.glob(file_pattern))
    selects = re.findall(
        r"select\s+('\w+'|case\b.*?\bend) as code,(.*?) as parameters", sql, re.DOTALL
    )
    assert len(selects) == sql.count(" as code,")
    return [
        (code, set(re.findall(r"'(\w+)':", parameters)))
        for expression, parameters in selects
        for code in re.findall(r"(?:^|then |else )'(\w+)'", expression)
    ]


@MESSAGE_SOURCES
def test_emitted_codes_and_templates_match_one_to_one(file_pattern, templates):
    assert sorted(code for code, _ in read_emitted_codes(file_pattern)) == sorted(templates)


@MESSAGE_SOURCES
def test_templates_use_only_emitted_parameters(file_pattern, templates):
    for code, parameter_names in read_emitted_codes(file_pattern):
        field_names = {name for _, name, _, _ in Formatter().parse(templates[code]) if name}
        assert field_names <= parameter_names, code


def test_formatter_applies_named_and_standard_specs():
    formatter = TemplateFormatter({"quoted": quote_cell})
    assert formatter.format("{id:quoted}: {count:,}", id="a", count=1234) == "'a': 1,234"


def test_formatter_does_not_parse_parameters():
    formatter = TemplateFormatter({"quoted": quote_cell})
    assert formatter.format("{file} {id:quoted}", file="{id}%s", id="{0") == "{id}%s '{0'"


def test_quote_cell_truncates_to_60_characters():
    assert quote_cell("é" * 61) == f"'{'é' * 60}'"


def test_quote_cell_does_not_escape():
    assert quote_cell("O'Neil") == "'O'Neil'"


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        (None, "none"),
        (["a", "b c", "é", "d"], "[a, b c, é]"),
        (["", "Null", "nullable"], "['', 'Null', nullable]"),
        ([" a", "a\n", "\xa0a"], "[' a', 'a\n', \xa0a]"),
        (["a,b", "O'Neil", "a\\b"], r"['a,b', 'O\'Neil', 'a\\b']"),
    ],
)
def test_format_list_truncates_and_quotes_ambiguous_items(items, expected):
    assert format_list(items, max_items=3) == expected
