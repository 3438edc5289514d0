import json
from datetime import date, timedelta

import pytest
import yaml

from breakeven.config import load_campaign
from breakeven.runs.control_draw import CONTROL_DRAW_FIELD, choose_control_draw
from tests.recorded_runs import RECORDED_KEYS, write_record

TODAY = date(2026, 1, 1)
LOG_KEYS = {
    "transactions": {"file": "gifts.csv", "id": "id", "date": "day", "amount": "amount"},
    "contacts": {"file": "appeals.csv", "id": "id", "date": "day"},
    "cost": 1,
}


@pytest.fixture
def draw_key(tmp_path):
    """A function that records a run of a campaign, and returns the key of its draw."""

    def record_run(keys, *, digest="a", day_count=0, is_reconciled=False):
        (tmp_path / "campaign.yml").write_text(yaml.safe_dump(keys))
        today = TODAY + timedelta(day_count)
        draw = choose_control_draw(load_campaign(tmp_path / "campaign.yml"), [digest], today)
        number = len(list(tmp_path.glob("out/runs/*"))) + 1
        directory = write_record(tmp_path, number, [], keys, built_on=str(today))
        metadata = json.loads((directory / "record.json").read_text())
        metadata[CONTROL_DRAW_FIELD] = draw.model_dump(mode="json")
        (directory / "record.json").write_text(json.dumps(metadata))
        if is_reconciled:
            (directory / "results").mkdir()
            (directory / "results" / "0001.parquet").touch()
        return draw.key

    return record_run


def build_dated_keys(send_date, **keys):
    return LOG_KEYS | {"as_of": {"audience": send_date}} | keys


def build_plan_keys(**dates):
    appeals = [{"name": name, "date": send_date} for name, send_date in dates.items()]
    return LOG_KEYS | {"plan": {"campaigns": appeals}}


def test_key_survives_new_exports_a_new_name_and_a_move_into_next_month(draw_key):
    expected = draw_key(build_dated_keys("2026-01-29"))
    assert draw_key(build_dated_keys("2026-02-03"), digest="b") == expected
    assert draw_key(build_dated_keys("2026-02-03", name="Spring")) == expected


def test_each_campaign_has_its_own_key_and_keeps_it_on_rerun(draw_key):
    dates = ["2026-03-02", "2026-03-16", "2026-03-30", "2026-06-01", "2027-03-02"]
    keys = [draw_key(build_dated_keys(send_date)) for send_date in dates]
    assert len(set(keys)) == len(dates)
    assert [draw_key(build_dated_keys(send_date)) for send_date in dates] == keys


def test_campaign_a_week_after_a_reconciled_one_has_new_key(draw_key):
    first = draw_key(build_dated_keys("2026-03-02"), is_reconciled=True)
    assert draw_key(build_dated_keys("2026-03-09")) != first
    assert draw_key(build_dated_keys("2026-03-02")) == first


def test_weekly_runs_do_not_pass_one_key_on_indefinitely(draw_key):
    keys = [draw_key(build_dated_keys(f"2026-03-{day:02}")) for day in (2, 9, 16)]
    assert keys[2] != keys[0]


def test_plan_keeps_key_for_its_own_appeals_only(draw_key):
    dates = {"spring": "2026-03-01", "summer": "2026-07-01", "winter": "2026-11-01"}
    expected = draw_key(build_plan_keys(**dates), is_reconciled=True)
    rolled_keys = build_plan_keys(summer="2026-07-20", winter="2026-11-01", spring="2027-03-01")
    assert draw_key(rolled_keys, digest="b") == expected
    assert draw_key(build_dated_keys("2026-11-01")) == expected
    assert draw_key(build_plan_keys(spring="2027-03-01", summer="2027-07-01")) != expected


def test_key_survives_removal_of_past_appeals_without_record(tmp_path):
    keys = set()
    for dates in ({"spring": "2026-03-01", "winter": "2026-11-01"}, {"winter": "2026-11-04"}):
        (tmp_path / "campaign.yml").write_text(yaml.safe_dump(build_plan_keys(**dates)))
        keys.add(choose_control_draw(load_campaign(tmp_path / "campaign.yml"), [], TODAY).key)
    assert len(keys) == 1


def test_undated_campaign_is_new_if_renamed_or_if_inputs_change_after_it_is_over(draw_key):
    first = draw_key(RECORDED_KEYS)
    assert draw_key(RECORDED_KEYS, digest="b", day_count=3) == first
    assert draw_key(RECORDED_KEYS, day_count=300) == first
    second = draw_key(RECORDED_KEYS, digest="c", day_count=300, is_reconciled=True)
    third = draw_key(RECORDED_KEYS, digest="d", day_count=301)
    fourth = draw_key(RECORDED_KEYS | {"name": "Other"}, digest="d", day_count=301)
    assert len({first, second, third, fourth}) == 4
