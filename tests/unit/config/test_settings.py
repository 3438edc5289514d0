from datetime import date

import duckdb
import pytest

from breakeven.config import Campaign
from breakeven.config.settings import Limits, Prices, Settings, select_input_keys
from breakeven.ingestion.source_rows import write_source
from tests.unit.config.campaign_keys import (
    CONTACT_KEYS,
    HISTORY_KEYS,
    TRANSACTION_KEYS,
    make_campaign,
)

PLAN_KEYS = CONTACT_KEYS | {
    "cost": {"Letter": "0.85", "Phone": "4"},
    "budget": "500",
    "max_contacts": str(10**30),
    "later_value": "3 years",
    "models": [{"cart": {"max_depth": ["2", "3"]}}],
    "plan": {"campaigns": [{"name": "Spring", "date": "2026-03-01"}]},
}


@pytest.fixture
def session():
    with duckdb.connect() as connection:
        yield connection


def test_limits_column_definitions():
    assert Limits.build_column_definitions() == "budget double, max_contacts bigint"


@pytest.mark.parametrize("row_class", [Settings, Prices, Limits])
@pytest.mark.parametrize("keys", [HISTORY_KEYS, PLAN_KEYS])
def test_row_round_trips_through_duckdb(session, row_class, keys):
    row = row_class.from_campaign(make_campaign(keys))
    write_source(session, "example", row_class, [row])
    assert row_class.from_relation(session.sql("from raw.example")) == row


def test_mode_predicates_are_columns_of_settings(session):
    write_source(session, "settings", Settings, [Settings.from_campaign(make_campaign(PLAN_KEYS))])
    query = "select design, has_contacts, has_control from raw.settings"
    assert session.sql(query).fetchall() == [("priced_offers", True, False)]


def test_key_declared_in_schema_and_settings_reaches_table(session):
    class ExtendedCampaign(Campaign):
        rest_days: int = 0

    class ExtendedSettings(Settings):
        rest_days: int

    campaign = ExtendedCampaign.model_validate(HISTORY_KEYS | {"path": "c.yml", "rest_days": "14"})
    write_source(session, "settings", ExtendedSettings, [ExtendedSettings.from_campaign(campaign)])
    assert session.sql("select rest_days from raw.settings").fetchall() == [(14,)]
    assert select_input_keys(campaign)["rest_days"] == 14


@pytest.mark.parametrize(
    "change", [{"cost": "2"}, {"margin": "0.4"}, {"budget": "100"}, {"max_contacts": "10"}]
)
def test_input_keys_ignore_prices_and_limits(change):
    expected = select_input_keys(make_campaign(HISTORY_KEYS))
    assert select_input_keys(make_campaign(HISTORY_KEYS | change)) == expected


@pytest.mark.parametrize(
    "change", [{"cost": "postage"}, {"cost": {"Letter": "1"}}, {"seed": "1"}, {"exclude": "age"}]
)
def test_input_keys_change_with_form_of_cost_and_other_keys(change):
    original = select_input_keys(make_campaign(HISTORY_KEYS))
    assert select_input_keys(make_campaign(HISTORY_KEYS | change)) != original


@pytest.mark.parametrize(
    ("log_end", "expected"),
    [(date(2025, 6, 30), date(2025, 4, 2)), (date(2026, 6, 30), date(2025, 10, 3))],
)
def test_default_history_window_ends_by_log_end_and_audience_date(log_end, expected):
    settings = Settings.from_campaign(make_campaign(TRANSACTION_KEYS), date(2020, 1, 1), log_end)
    assert settings.history_date == expected


@pytest.mark.parametrize(
    ("name", "expected"), [(None, "APPEAL2601"), ("Noël", "NOEL2601"), ("Spring 26", "SPRING26")]
)
def test_default_source_code_derives_from_name_and_date(name, expected):
    settings = Settings.from_campaign(make_campaign(TRANSACTION_KEYS, name=name))
    assert settings.source_code == expected
