"""The ingestion of a point-in-time join: its errors, and the latest row's consent."""

import polars as pl
import pytest

from benchmarks.headers import read_tables, simulate_exports
from breakeven.errors import InputError

pytestmark = pytest.mark.long
HEADER = ["Donor ID", "dbt_valid_from", "dbt_valid_to", "Address", "Do Not Mail"]
JOIN = {"name": "people", "file": "people.csv", "key": "Donor ID"}


def read_snapshot(rows, join_keys=None, **keys):
    """Ingest a dbt snapshot of `rows`, and of one current row for each other person."""
    tables, ids = simulate_exports(), {row[0] for row in rows}
    other_rows = [
        (person_id, "1900-01-01", None, address, "No")
        for person_id, address in tables["people"].rows()
        if person_id not in ids
    ]
    snapshot = pl.DataFrame(rows + other_rows, dict.fromkeys(HEADER, pl.String), orient="row")
    tables["people"] = snapshot.with_row_index("dbt_scd_id")
    return read_tables(tables, joins=[JOIN | (join_keys or {})], **keys)


def test_latest_row_decides_suppression():
    rows = [
        ("1000", "2025-03-01", None, "1 First Road", "Yes"),
        ("1000", "2024-01-01", "2025-03-01", "1 First Road", "No"),
        ("1001", "2024-01-01", "2025-03-01", "2 Second Road", "Yes"),
        ("1001", "2025-03-01", "9999-12-31", "2 Second Road", "No"),
        ("1002", "2024-01-01", "2026-01-01", "3 Same Day Road", "No"),
        ("1002", "2026-01-01", None, "3 Same Day Road", "Yes"),
        ("1003", "2024-01-01", "2025-03-01", "4 Fourth Road", "No"),
        ("1003", "2025-03-01", None, None, "No"),
        ("1004", "2024-01-01", "2025-03-01", "5 Fifth Road", "No"),
        ("1005", "2025-03-01 15:00:00", None, "6 Corrected Road", "No"),
        ("1005", "2025-03-01 09:00:00", "2025-03-01 15:00:00", "6 Corrected Road", "Yes"),
        *[("1006", "2025-03-01", None, "7 Seventh Road", "No")] * 2,
    ]
    assert read_snapshot(rows).suppressed_ids == {"1000", "1002", "1003", "1004"}


@pytest.mark.parametrize(
    ("valid_from", "message"),
    [
        ("2025-03-01", "row 3: '1000' has two rows that are valid from 2025-03-01"),
        (None, "column 'dbt_valid_from', row 3: valid_from has no date"),
    ],
)
def test_conflicting_or_undated_row_is_rejected(valid_from, message):
    rows = [
        ("1000", "2025-03-01", None, "1 Test Street", "No"),
        ("1000", valid_from, None, None, "No"),
    ]
    with pytest.raises(InputError, match=message):
        read_snapshot(rows)


@pytest.mark.parametrize("column", ["dbt_valid_to", "dbt_scd_id"])
def test_custom_feature_cannot_read_snapshot_metadata(column):
    with pytest.raises(InputError, match="never a feature"):
        read_snapshot([], features={"is_current": f"{column} is null"})


@pytest.mark.parametrize(
    ("join_keys", "message"),
    [
        ({"date": "dbt_valid_from", "valid_from": "dbt_valid_from"}, "Keep one"),
        ({"valid_to": "dbt_valid_to"}, "valid_to needs valid_from"),
        ({"valid_from": "month"}, "joins.people.valid_from: people.csv has no column 'month'"),
    ],
)
def test_invalid_join_keys_are_rejected(join_keys, message):
    with pytest.raises(InputError, match=message):
        read_snapshot([], join_keys)
