import json

import pytest
import yaml

from breakeven.config import load_campaign
from breakeven.pipeline.fingerprints import compute_fingerprints

HISTORY_KEYS = {"history": "a.csv", "amount": "gift", "cost": 1}
CONTACT_LOG_KEYS = {
    "transactions": {"file": "a.csv", "id": "id", "date": "day", "amount": "gift"},
    "contacts": {"file": "a.csv", "id": "id", "date": "day"},
    "as_of": {"audience": "2026-01-01"},
    "cost": 1,
}


@pytest.fixture
def directory(tmp_path):
    (tmp_path / "a.csv").write_text("gift\n10\n")
    return tmp_path


def fingerprint_campaign(directory, keys):
    (directory / "campaign.yml").write_text(yaml.safe_dump(keys))
    return compute_fingerprints(load_campaign(directory / "campaign.yml"))


def list_changes(before, after):
    return [name for name in after if before[name] != after[name]]


@pytest.mark.parametrize(
    ("new_keys", "expected"),
    [
        ({}, []),
        ({"cost": 2}, ["prices"]),
        ({"budget": 100}, ["limits"]),
        ({"seed": 7}, ["inputs"]),
        ({"cost": "postage"}, ["inputs", "prices"]),
    ],
)
def test_changed_key_changes_only_dependent_fingerprints(directory, new_keys, expected):
    stored = json.loads(json.dumps(fingerprint_campaign(directory, HISTORY_KEYS)))
    assert (
        list_changes(stored, fingerprint_campaign(directory, HISTORY_KEYS | new_keys)) == expected
    )


def test_changed_file_of_equal_size_changes_inputs(directory):
    before = fingerprint_campaign(directory, HISTORY_KEYS)
    (directory / "a.csv").write_text("gift\n20\n")
    assert list_changes(before, fingerprint_campaign(directory, HISTORY_KEYS)) == ["inputs"]


@pytest.mark.parametrize(
    ("keys", "expected"), [(HISTORY_KEYS, ["results"]), (CONTACT_LOG_KEYS, ["inputs", "results"])]
)
def test_new_results_change_inputs_only_with_contact_log(directory, keys, expected):
    before = fingerprint_campaign(directory, keys)
    run_directory = directory / "out" / "runs" / "0001-2026-01-01"
    (run_directory / "results").mkdir(parents=True)
    (run_directory / "results" / "0001-2026-02-01.parquet").touch()
    (run_directory / "record.json").write_text('{"format": 2, "campaign_file": "../campaign.yml"}')
    assert list_changes(before, fingerprint_campaign(directory, keys)) == expected
