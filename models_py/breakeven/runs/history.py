"""Read a run's record, in any format, as its rows of the marts `runs` and `decisions`."""

import hashlib
import json
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any

import polars as pl
from pydantic import BaseModel

from breakeven.config import Campaign
from breakeven.config.schema import LOADER_FIELDS
from breakeven.config.table_row import BIGINT, TableRow
from breakeven.ingestion.merges import MERGES_SCHEMA
from breakeven.ingestion.source_rows import FileDigest
from breakeven.runs.record import (
    read_campaign_copy,
    read_metadata,
    read_record,
    translate_record_errors,
)

DECISIONS_FILE, MERGES_FILE = "decisions.parquet", "merges.parquet"
# The columns of the mart `decisions`. The first group is also in `score_history`.
HISTORY_SCHEMA: dict[str, Any] = {
    **dict.fromkeys(("id", "response", "status", "reason", "offer"), pl.String),
    "rank": pl.Int64,
    **dict.fromkeys(("p_response", "expected_amount"), pl.Float64),
    **dict.fromkeys(("expected_profit", "cash_profit"), pl.Float64),
}
DECISIONS_SCHEMA: dict[str, Any] = HISTORY_SCHEMA | {
    "cost": pl.Float64,
    "as_of_date": pl.Date,
    "feature_reasons": pl.String,
    "planned_campaigns": pl.List(pl.String),
}


class LibraryVersion(BaseModel):
    name: str
    version: str


class RunRow(TableRow):
    """A row of the mart `runs`. A field that defaults to None is absent from older records."""

    run: str
    built_on: date | None = None
    built_at: datetime | None = None
    is_current: bool = False
    is_recorded: bool = True
    audience_count: Annotated[int, BIGINT]
    contact_count: Annotated[int, BIGINT]
    control_count: Annotated[int, BIGINT]
    suppressed_count: Annotated[int, BIGINT]
    inputs: list[FileDigest] | None = None
    input_hash: str | None = None
    settings_hash: str
    model: str
    model_hash: str
    version: str
    code_hash: str | None = None
    library_versions: list[LibraryVersion] | None = None


def compute_json_hash(value: Any) -> str:
    """Return a hash of the JSON-serializable `value`, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def dump_settings(campaign: Campaign, *, exclude_defaults: bool = False) -> dict[str, Any]:
    """Return the parsed keys of `campaign` as JSON data."""
    return campaign.model_dump(
        mode="json", exclude=set(LOADER_FIELDS), exclude_defaults=exclude_defaults
    )


def compute_settings_hash(campaign: Campaign) -> str:
    """Return a hash of the keys of `campaign`, on which no comment or key at its default bears."""
    return compute_json_hash(dump_settings(campaign, exclude_defaults=True))


def describe_model(model_json: str | bytes) -> dict[str, str]:
    """Return the fields of `RunRow` that come from `model_json`, the text of `model.json`.

    The hash covers the fitted graph only, so that it does not change with the cost or the margin.
    """
    document = json.loads(model_json)
    graph = [document[key] for key in ("outputs", "levels", "expressions")]
    return {
        "model": document["about"]["model"],
        "model_hash": compute_json_hash(graph),
        "version": document["version"],
    }


def read_run_row(run_directory: Path) -> RunRow:
    """Return the row of `runs` for the record in `run_directory`."""
    with translate_record_errors(run_directory):
        fields = read_metadata(run_directory).get("run") or _derive_run_fields(run_directory)
        return RunRow.model_validate(fields | {"run": run_directory.name, "is_current": False})


def _derive_run_fields(run_directory: Path) -> dict[str, Any]:
    """Return the fields of `RunRow` that the files of a record with no stored row determine."""
    metadata, people = read_record(run_directory)
    forecast = metadata["forecast"][0]
    try:
        built_on = date.fromisoformat(run_directory.name[5:15])
    except ValueError:  # The directory was renamed.
        built_on = None
    return {
        "built_on": built_on,
        "audience_count": forecast["audience"],
        "contact_count": people.remove("is_control")["id"].n_unique(),
        "control_count": people.filter("is_control")["id"].n_unique(),
        "suppressed_count": forecast["suppressed"],
        "settings_hash": compute_settings_hash(read_campaign_copy(run_directory)),
        **describe_model((run_directory / "model.json").read_bytes()),
    }


def has_whole_audience(run_directory: Path) -> bool:
    """Return whether the record in `run_directory` has the people who were not selected."""
    return (run_directory / DECISIONS_FILE).exists()


def read_decisions(run_directory: Path, columns: list[str] | None = None) -> pl.DataFrame:
    """Return the `columns`, by default all, of `decisions` from the record in `run_directory`.

    Unless it `has_whole_audience`, the rows are those of the list and the control group.
    """
    columns = columns or list(DECISIONS_SCHEMA)
    with translate_record_errors(run_directory):
        if has_whole_audience(run_directory):
            return pl.read_parquet(run_directory / DECISIONS_FILE, columns=columns, glob=False)
        decisions = _derive_decisions(run_directory)
        return decisions.select(
            (pl.col(name) if name in decisions else pl.lit(None))
            .cast(DECISIONS_SCHEMA[name])
            .alias(name)
            for name in columns
        )


def _derive_decisions(run_directory: Path) -> pl.DataFrame:
    """Return those columns of `decisions` that `people.parquet` and `contact_list.csv` hold."""
    people = read_record(run_directory)[1].with_columns(
        status=pl.when("is_control").then(pl.lit("control")).otherwise(pl.lit("contact")),
        offer=pl.when(~pl.col("is_control")).then("arm"),
        cash_profit="expected_profit",
    )
    listed = pl.read_csv(run_directory / "contact_list.csv", infer_schema=False, glob=False)
    # The CSV file escapes ids that look like formulas, so the rank is the key.
    keys = ["response", "rank"] if people["response"].n_unique() > 1 else ["rank"]
    listed = listed.select(
        pl.col(keys).exclude("rank"),
        pl.col("rank").cast(pl.Int64),
        pl.col("^(expected_amount|later_value)$").cast(pl.Float64),
        feature_reasons="reasons",
    )
    people = people.join(listed, on=keys, how="left", maintain_order="left")
    if "later_value" in people:
        return people.with_columns(expected_profit=pl.col("cash_profit") + pl.col("later_value"))
    return people


def read_recorded_merges(run_directory: Path) -> pl.DataFrame:
    """Return the merged records that the run in `run_directory` knew."""
    if not (path := run_directory / MERGES_FILE).exists():
        return pl.DataFrame(schema=MERGES_SCHEMA)
    with translate_record_errors(run_directory):
        return pl.read_parquet(path, glob=False)
