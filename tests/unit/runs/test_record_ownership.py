"""Which of the records in a shared output directory belong to a dict, and which to a file."""

import json
from pathlib import Path

import pytest
import yaml

from breakeven.config import load_campaign
from breakeven.config.overrides import parse_campaign_dict
from breakeven.errors import InputError
from breakeven.runs.record import (
    find_run,
    list_other_destinations,
    list_runs,
    load_recorded_campaign,
)

KEYS = {"history": "past.csv", "amount": "gift", "cost": 1}


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_record(name, campaign):
    directory = campaign.output_directory / "runs" / name
    directory.mkdir(parents=True)
    metadata = {"format": 2, "campaign_file": f"../{campaign.path.name}"}
    (directory / "record.json").write_text(json.dumps(metadata))
    (directory / "campaign.yml").write_text(campaign.text)
    return directory


def write_file(keys):
    path = Path("campaign.yml")
    path.write_text(yaml.safe_dump(keys))
    return path


@pytest.mark.parametrize(("history", "is_shared"), [("past.csv", True), ("other.csv", False)])
def test_dict_and_file_share_runs_only_if_they_name_the_same_inputs(history, is_shared):
    campaigns = [parse_campaign_dict(KEYS), load_campaign(write_file(KEYS | {"history": history}))]
    runs = [write_record(f"000{index}", campaign) for index, campaign in enumerate(campaigns)]
    for campaign, run in zip(campaigns, runs, strict=True):
        assert list_runs(campaign) == (runs if is_shared else [run])


def test_dict_prefers_its_latest_run_with_the_same_keys():
    first = write_record("0001", parse_campaign_dict(KEYS))
    second = write_record("0002", parse_campaign_dict(KEYS | {"cost": 2}))
    assert find_run(parse_campaign_dict(KEYS), None) == first
    assert find_run(parse_campaign_dict(KEYS | {"cost": 3}), None) == second


def test_output_directory_names_the_campaign_of_its_latest_record():
    run = write_record("0001", parse_campaign_dict(KEYS | {"output": "elsewhere"}))
    assert list_runs(load_recorded_campaign(Path("elsewhere"))) == [run]


def test_destination_of_an_override_is_listed():
    path = write_file(KEYS | {"publish": "usual.db"})
    write_record("0001", load_campaign(path))
    write_record("0002", load_campaign(path, [{"publish": "once.db"}]))
    assert list_other_destinations(load_campaign(path)) == ["once.db"]


def test_incomplete_file_takes_missing_keys_from_its_record_but_keeps_its_errors():
    path = write_file({"history": "past.csv", "amount": "gift"})
    write_record("0001", load_campaign(path, [{"cost": 2}]))
    assert load_recorded_campaign(path).cost == 2
    with pytest.raises(InputError, match="unknown key 'cots'"):
        load_recorded_campaign(write_file(KEYS | {"cots": 1}))
