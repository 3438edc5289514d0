from pathlib import Path

import pytest

from breakeven.config import parse_campaign
from breakeven.runs.rule_wording import describe_rule
from tests.recorded_runs import RECORDED_KEYS

ENTRIES = [
    {"file": "lists/gone_away.csv"},
    {"file": "crm.sqlite#opt_outs"},
    {"name": "Staff", "where": "id in ('Q1', 'Q2')"},
    {"where": "log_recency_days > 730 and Region = 'North'"},
    {"where": "Age < 25 or Age > 90"},
    {"where": "Do Not Mail"},
]


@pytest.mark.parametrize(
    ("reason", "expected"),
    [
        ("lists/gone_away.csv", 'You are on our list "gone away",'),
        ("crm.sqlite#opt_outs", 'You are on our list "opt outs",'),
        ("Staff", 'Our rule "Staff" leaves you out, because of what your record shows for "id".'),
        (
            ENTRIES[3]["where"],
            '"Time since the last gift" is over 730 days and "Region" is "North".',
        ),
        (ENTRIES[4]["where"], 'what your record shows for "Age".'),
        ("Do Not Mail", '"Do Not Mail" is marked.'),
        ("do_not_mail = Y", '"do not mail" is "Y",'),
        ("Notes = (contains moved)", '"Notes" mentions "moved",'),
        ("Opt In is blank", '"Opt In" is blank,'),
        ("Born: under 18", "you are under 18"),
        ("no row in exports/consents.csv", 'You are not on our list "consents",'),
        ("regular giver", "You give regularly"),
    ],
)
def test_rule_is_worded_without_sql_paths_or_ids(reason, expected):
    campaign = parse_campaign(
        Path("campaign.yml"), overrides=[RECORDED_KEYS | {"suppress": ENTRIES}]
    )
    assert expected in describe_rule(reason, campaign)
