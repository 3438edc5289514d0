"""Write small records of runs, without running a campaign."""

import json

import polars as pl
import yaml

from breakeven.ingestion.merges import MERGES_SCHEMA
from breakeven.runs.history import DECISIONS_SCHEMA

RECORDED_KEYS = {"history": "people.csv", "id": "id", "amount": "gift", "cost": 1}
RUN_FIELDS = {
    **dict.fromkeys(("audience_count", "contact_count", "control_count", "suppressed_count"), 1),
    **dict.fromkeys(("settings_hash", "model_hash", "code_hash"), "a"),
    **{"model": "cart", "version": "1.0", "inputs": []},
}


def build_decision(person_id, status="contact", reason="profit", **values):
    defaults = {"response": "gift", "rank": 1, "p_response": 0.25, "expected_amount": 20.0}
    defaults |= {"expected_profit": 4.0, "cost": 1.0}
    row = {"id": person_id, "status": status, "reason": reason}
    return dict.fromkeys(DECISIONS_SCHEMA) | defaults | row | values


def write_record(directory, number, decisions, keys=None, merges=None, **run_fields):
    """Write the run `number` of a `campaign.yml` in `directory`, and return its directory."""
    run_directory = directory / "out" / "runs" / f"{number:04}-2026-01-01"
    run_directory.mkdir(parents=True)
    for parent in (directory, run_directory):
        (parent / "campaign.yml").write_text(yaml.safe_dump(keys or RECORDED_KEYS))
    metadata = {"format": 2, "campaign_file": "../campaign.yml", "run": RUN_FIELDS | run_fields}
    (run_directory / "record.json").write_text(json.dumps(metadata))
    pl.DataFrame(decisions, DECISIONS_SCHEMA).write_parquet(run_directory / "decisions.parquet")
    if merges:
        table = pl.DataFrame(list(merges.items()), MERGES_SCHEMA, orient="row")
        table.write_parquet(run_directory / "merges.parquet")
    return run_directory
