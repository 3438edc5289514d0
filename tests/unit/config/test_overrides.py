from datetime import date
from pathlib import Path

import pytest

from breakeven.config.overrides import expand_overrides, parse_campaign_dict, parse_override_value
from breakeven.errors import InputError

KEYS = {
    "history": Path("past.csv"),
    "audience": "next.csv",
    "amount": "gift",
    "cost": 1,
    "budget": 50,
    "as_of": {"history": date(2025, 1, 1), "audience": date(2026, 1, 1)},
}


def apply_overrides(texts):
    values = {key: parse_override_value(key, text) for key, text in texts.items()}
    return parse_campaign_dict(KEYS, expand_overrides(values))


def test_dotted_key_keeps_its_siblings():
    as_of = apply_overrides({"as_of.audience": "2026-02-03"}).as_of
    assert (as_of.history, as_of.audience) == (date(2025, 1, 1), date(2026, 2, 3))


def test_values_are_yaml_whose_scalars_stay_text():
    campaign = apply_overrides({"id": "007", "exclude": "[no, 1.10]"})
    assert (campaign.id, campaign.exclude) == ("007", ["no", "1.10"])


def test_empty_value_removes_key():
    assert apply_overrides({"budget": ""}).budget is None


@pytest.mark.parametrize(
    ("texts", "expected_message"),
    [
        ({"budgte": ""}, "Did you mean 'budget'"),
        ({"as_of.": "1"}, "no such key"),
        ({"exclude": "[a"}, "not valid YAML"),
        ({"history": "postgresql://jo:secret@db/crm#gifts"}, "^--set holds a password"),
    ],
)
def test_invalid_override_is_input_error(texts, expected_message):
    with pytest.raises(InputError, match=expected_message):
        apply_overrides(texts)
