import pytest

from breakeven.config import load_campaign
from breakeven.errors import InputError
from breakeven.runs.record import RunRecord, find_run, list_runs


@pytest.mark.parametrize(
    ("name", "expected"),
    [(None, "0002-2026-02-01"), ("1", "0001-2026-01-01"), ("0001-2026-01-01", "0001-2026-01-01")],
)
def test_find_run_accepts_number_or_name_and_defaults_to_latest(
    campaign, write_record, name, expected
):
    write_record("0002-2026-02-01")
    write_record("0001-2026-01-01")
    assert find_run(campaign, name).name == expected


def test_find_run_rejects_empty_store_and_unknown_name(campaign, write_record):
    with pytest.raises(InputError, match="holds no list"):
        find_run(campaign, None)
    write_record("0001-2026-01-01")
    with pytest.raises(InputError, match="no run '3'\\. Its runs: 0001-2026-01-01"):
        find_run(campaign, "3")


@pytest.mark.parametrize("stored_name", ["../other.yml", "../since_renamed.yml", None])
def test_run_belongs_to_named_or_else_most_similar_campaign(campaign, write_record, stored_name):
    other_path = campaign.path.with_name("other.yml")
    other_path.write_text("history: b.csv\namount: donation\ncost: 2\n")
    first_run = write_record("0001-2026-01-01")
    other_run = write_record("0002-2026-01-01", campaign_file=stored_name)
    (other_run / "campaign.yml").write_text(other_path.read_text())
    assert list_runs(campaign) == [first_run]
    assert list_runs(load_campaign(other_path)) == [other_run]


@pytest.mark.parametrize("file_name", ["record.json", "people.parquet"])
def test_corrupt_record_is_input_error(write_record, file_name):
    directory = write_record("0001-2026-01-01")
    (directory / file_name).write_text("{")
    with pytest.raises(InputError, match="is damaged"):
        RunRecord.from_directory(directory)


def test_newer_format_is_input_error(write_record):
    with pytest.raises(InputError, match="from a newer Breakeven"):
        RunRecord.from_directory(write_record("0001-2026-01-01", format=3))


def test_record_without_optional_data_has_empty_defaults(write_record):
    record = RunRecord.from_directory(write_record("0001-2026-01-01", credit_days=45))
    assert (record.window_days, record.source_codes, record.has_codes) == (45, [], False)
    assert (record.arrivals.shape, record.regular_payments.shape) == ((0, 3), (0, 2))
