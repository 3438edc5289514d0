"""The reasons, rules and drivers of whole campaigns are formatted for a reader."""

import re

import pytest

RUN_FIXTURES = ("money_run", "log_run", "programme_run", "study_run")
UNFORMATTED_TEXT = re.compile(r"_|\d\.\d{3}|\d{3}\.\d|\de[+-]")


@pytest.mark.parametrize("fixture_name", RUN_FIXTURES)
def test_reasons_rules_and_drivers_have_no_underscore_or_unrounded_number(fixture_name, request):
    query = (
        "select reasons from scores union select rule from tree_rules "
        "union select title from score_drivers"
    )
    texts = request.getfixturevalue(fixture_name).query_table(query).to_series().to_list()
    assert texts
    assert [text for text in texts if UNFORMATTED_TEXT.search(text)] == []
