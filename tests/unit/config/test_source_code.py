"""Tests of the default of `Settings.source_code`."""

import pytest

from breakeven.config import load_campaign
from breakeven.config.settings import Settings
from tests.campaigns import PROGRAMME_KEYS, write_campaign


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Łódź 2026", "LODZ2026"),
        ("Søndag", "SONDAG2611"),
        ("Зима", "ZIMA2611"),
        ("?", "APPEAL2611"),
    ],
)
def test_default_source_code_transliterates_name_to_ascii_capitals(name, expected, tmp_path):
    write_campaign(tmp_path, **PROGRAMME_KEYS | {"name": name})
    assert Settings.from_campaign(load_campaign(tmp_path / "campaign.yml")).source_code == expected
