from datetime import date

import pytest

from breakeven.config import schema
from breakeven.errors import InputError
from tests.unit.config.campaign_keys import CONTACT_KEYS, make_campaign

SECTIONS = [
    value
    for value in vars(schema).values()
    if isinstance(value, type) and issubclass(value, schema.StrictModel)
]
PLAN = {
    "campaigns": [
        {"name": "Summer", "date": "2026-07-01"},
        {"name": "Spring", "date": "2026-03-01", "cost": "0.7"},
    ]
}


@pytest.mark.parametrize("section", SECTIONS)
def test_every_section_and_key_has_description(section):
    assert section.__doc__
    for name, field in section.model_fields.items():
        assert (field.description or "").endswith("."), name
        assert "](" not in field.description, name


def test_apply_first_appeal_takes_date_and_cost_of_earliest_appeal():
    campaign = make_campaign(CONTACT_KEYS, plan=PLAN).apply_first_appeal()
    assert (campaign.as_of.audience, campaign.cost) == (date(2026, 3, 1), 0.7)
    assert [appeal.cost for appeal in campaign.plan.campaigns] == [0.7, 0.5]


def test_apply_first_appeal_rejects_partial_costs_with_cost_column():
    with pytest.raises(InputError, match="for every appeal or for none"):
        make_campaign(CONTACT_KEYS, plan=PLAN, cost="postage").apply_first_appeal()


def test_input_tables_include_joins_and_suppression_files():
    campaign = make_campaign(
        CONTACT_KEYS,
        joins={"name": "donor", "file": "donors.csv", "key": "id"},
        suppress=["opted_out.csv", {"where": "age < 18"}],
    )
    assert campaign.files_by_table == {
        "transactions": ["gifts.csv"],
        "contacts": ["appeals.csv"],
        "suppress": ["opted_out.csv"],
        "donor": ["donors.csv"],
    }
