"""Store the reconciled results of runs, and read them for the dbt graph."""

from pathlib import Path

import polars as pl

from breakeven.config import Campaign
from breakeven.runs.record import RunRecord, list_runs, read_record
from breakeven.runs.record_writer import build_next_name

RECORDED_CONTACTS_SCHEMA = {
    **{"id": pl.String, "contact_date": pl.Date, "campaign": pl.String},
    **{"cost": pl.Float64, "offer": pl.String, "channel": pl.String},
    **dict.fromkeys(("is_control", "is_coded", "has_responded"), pl.Boolean),
}
RESULTS_SCHEMA = {
    **dict.fromkeys(("run", "response", "id"), pl.String),
    "rank": pl.Int64,
    **dict.fromkeys(("is_control", "has_responded", "is_incremental"), pl.Boolean),
    **dict.fromkeys(("cost", "p_response", "expected_profit", "amount", "margin"), pl.Float64),
    **dict.fromkeys(("forecast_profit", "forecast_low", "forecast_high"), pl.Float64),
    **dict.fromkeys(("whole_amount", "prompted_share", "projected_amount"), pl.Float64),
    **dict.fromkeys(("projected_low_amount", "projected_high_amount"), pl.Float64),
    "is_complete": pl.Boolean,
    "code": pl.String,
}


def save_results(run_directory: Path, results: pl.DataFrame, subdirectory: str = "results") -> None:
    """Add `results` to `subdirectory` of `run_directory`. Earlier ones are superseded, and stay."""
    directory = run_directory / subdirectory
    directory.mkdir(exist_ok=True)
    temporary_path = directory / "results.tmp"
    results.write_parquet(temporary_path)
    temporary_path.rename(directory / f"{build_next_name(directory)}.parquet")


def list_latest_results(campaign: Campaign) -> list[Path]:
    """Return the path of the latest results of each reconciled run of `campaign`."""
    return [
        max(paths)
        for run_directory in list_runs(campaign)
        if (paths := list(run_directory.glob("results/*.parquet")))
    ]


def list_training_results(campaign: Campaign) -> list[Path]:
    """Return the latest results that are training data too, as they are with a contact log."""
    return list_latest_results(campaign) if campaign.mode.has_contacts else []


def read_past_results(campaign: Campaign) -> pl.DataFrame:
    """Return a row for each person and response of each reconciled run of `campaign`."""
    tables = [pl.DataFrame(schema=RESULTS_SCHEMA)]
    for path in list_latest_results(campaign):
        run_directory = path.parents[1]
        metadata, people = read_record(run_directory)
        forecast = pl.DataFrame(metadata["forecast"]).select(
            "response",
            forecast_profit="profit",
            forecast_low="profit_low",
            forecast_high="profit_high",
        )
        # Results count every credited gift, so each person's forecast is put on that basis too.
        share, cost = metadata.get("probability_share", 1), pl.col("cost")
        if share != 1:
            people = people.with_columns(
                pl.col("p_response") / share, (pl.col("expected_profit") + cost) / share - cost
            )
        table = (
            people.join(_read_results(path), on=["id", "response"])
            .join(forecast, on="response")
            .with_columns(
                prompted_share=metadata["forecast"][0].get("prompted_share", 1),
                run=pl.lit(run_directory.name),
                margin=metadata["margin"],
                is_incremental=metadata["is_incremental"],
            )
        )
        columns = [pl.col(name).cast(dtype) for name, dtype in RESULTS_SCHEMA.items()]
        tables.append(table.select(columns))
    return pl.concat(tables)


def read_recorded_contacts(campaign: Campaign) -> pl.DataFrame:
    """Return the reconciled runs of `campaign` as rows of its contact log, if it has one.

    Of several runs for one date, the latest is taken to be the one that was sent.
    """
    contacts_by_date = {}
    for path in list_training_results(campaign):
        run_directory = path.parents[1]
        record, results = RunRecord.from_directory(run_directory), _read_results(path)
        if results["code"].has_nulls() and record.has_codes:
            continue  # The results had no codes, so no gift in the log can be attributed to it.
        is_coded = bool(results["code"].first())
        name = record.metadata.get("name") or f"run {run_directory.name[:4]}"
        contacts_by_date[record.people["as_of_date"].min()] = (
            record.people.join(results, on=["id", "response"], maintain_order="left")
            .with_columns(
                contact_date="as_of_date",
                campaign=pl.col("code") if is_coded else pl.lit(name),
                offer="arm",
                channel=pl.lit(record.metadata.get("channel"), pl.String),
                is_coded=is_coded,
            )
            .unique("id", keep="first", maintain_order=True)
            .select(*RECORDED_CONTACTS_SCHEMA)
        )
    tables = [contacts for send_date, contacts in contacts_by_date.items() if send_date]
    empty_table = pl.DataFrame(schema=RECORDED_CONTACTS_SCHEMA)
    return pl.concat([empty_table, *tables], how="vertical_relaxed")


def _read_results(path: Path) -> pl.DataFrame:
    """Read stored results. Those not from a transaction log count as complete and attributed."""
    results = pl.read_parquet(path, glob=False)
    defaults = {
        "whole_amount": pl.col("amount"),
        "is_complete": pl.lit(True),
        "code": pl.lit(None),
        **{name: pl.lit(None) for name in RESULTS_SCHEMA if name.startswith("projected")},
    }
    return results.with_columns(
        **{name: default for name, default in defaults.items() if name not in results}
    )
