import json

import polars as pl
import pytest

from breakeven.config import load_campaign

CAMPAIGN_TEXT = "history: a.csv\namount: gift\ncost: 1\n"


@pytest.fixture
def campaign(tmp_path):
    (tmp_path / "campaign.yml").write_text(CAMPAIGN_TEXT)
    return load_campaign(tmp_path / "campaign.yml")


@pytest.fixture
def write_record(tmp_path):
    """A function that stores a record of two people, with keywords that override `record.json`."""

    def write_run_directory(name, **overrides):
        directory = tmp_path / "out" / "runs" / name
        directory.mkdir(parents=True)
        metadata = {
            "format": 2,
            "campaign_file": "../campaign.yml",
            "recipe": {},
            "window_days": None,
            "margin": 0.5,
            "is_incremental": False,
            "forecast": [{"response": "gift", "profit": 5, "profit_low": 1, "profit_high": 9}],
        }
        (directory / "record.json").write_text(json.dumps(metadata | overrides))
        (directory / "campaign.yml").write_text(CAMPAIGN_TEXT)
        people = pl.DataFrame({"id": ["a", "b"], "rank": [1, 2], "is_control": [False, True]})
        people.with_columns(
            response=pl.lit("gift"), cost=1.0, p_response=0.1, expected_profit=2.5
        ).write_parquet(directory / "people.parquet")
        return directory

    return write_run_directory
