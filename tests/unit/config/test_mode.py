import pytest

from breakeven.config.mode import CampaignMode
from tests.unit.config.campaign_keys import (
    CONTACT_KEYS,
    HISTORY_KEYS,
    TRANSACTION_KEYS,
    make_campaign,
)

RANKING_KEYS = {"history": "history.csv", "response": "responded"}
MONEY = {"is_money", "has_amounts"}


@pytest.mark.parametrize(
    ("keys", "expected_choices", "expected_predicates"),
    [
        (HISTORY_KEYS, ("history", "amount", "single_offer"), MONEY),
        (RANKING_KEYS, ("history", "response", "single_offer"), set()),
        (
            RANKING_KEYS | {"value": "0"},
            ("history", "valued_response", "single_offer"),
            {"is_money"},
        ),
        (
            TRANSACTION_KEYS,
            ("transactions", "window_revenue", "single_offer"),
            MONEY | {"is_window_revenue"},
        ),
        (
            TRANSACTION_KEYS | {"history": "history.csv"},
            ("history", "window_revenue", "single_offer"),
            MONEY | {"is_window_revenue"},
        ),
        (CONTACT_KEYS, ("contact_log", "amount", "single_offer"), MONEY | {"has_contacts"}),
        (
            CONTACT_KEYS | {"cost": {"Letter": "1", "Phone": "4"}},
            ("contact_log", "amount", "priced_offers"),
            MONEY | {"has_contacts", "has_offers"},
        ),
        (
            HISTORY_KEYS | {"treatment": {"column": "arm"}},
            ("history", "amount", "offer_test"),
            MONEY | {"has_offers"},
        ),
        (
            HISTORY_KEYS | {"treatment": {"column": "arm", "control": "none"}},
            ("history", "amount", "controlled_test"),
            MONEY | {"has_offers", "has_control"},
        ),
    ],
)
def test_mode_follows_from_keys(keys, expected_choices, expected_predicates):
    mode = make_campaign(keys).mode
    assert (mode.training_source, mode.outcome, mode.design) == expected_choices
    predicates = {name for name in CampaignMode.model_computed_fields if getattr(mode, name)}
    assert predicates == expected_predicates
