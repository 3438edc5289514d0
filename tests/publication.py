"""A warehouse with only the published tables, and a campaign that publishes them."""

from datetime import date

import duckdb
import polars as pl

from breakeven.config import load_campaign
from breakeven.pipeline.publication import publish_tables
from tests.campaigns import write_campaign

SCORES = pl.DataFrame(
    {
        "Donor ID": ["007", "=8", 'a,"b"\n\\.', "Zo\u00eb's"],
        "rank": [1, 2, 3, None],
        "p_response": [0.1 + 0.2, 1e-7, 0.0, None],
        "status": ["contact", "control", "", None],
        "date": [date(2026, 11, 10)] * 4,
    }
)
FORECAST = pl.DataFrame({"profit": [12.5], "is_season_seen": [True]})


def load_publishing_campaign(directory, destination, **keys):
    """Write a campaign with `publish: destination` and `keys` in `directory`, and return it."""
    defaults = {"history": "history.csv", "id": "id", "response": "gave"}
    write_campaign(directory, **(defaults | keys), publish=destination)
    return load_campaign(directory / "campaign.yml")


def publish_scores(directory, destination, scores=SCORES, run_name="0001", forecast=FORECAST):
    """Publish `scores` and `forecast` to `destination`, from a warehouse in `directory`."""
    path = directory / "warehouse.duckdb"
    with duckdb.connect(path) as warehouse:
        for name, rows in {"crm_scores": scores, "forecast": forecast}.items():
            warehouse.register("new_rows", rows)
            warehouse.execute(f"create or replace table {name} as from new_rows")
    publish_tables(load_publishing_campaign(directory, destination), path, run_name)
