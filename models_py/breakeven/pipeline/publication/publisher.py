"""Check a campaign's destination before the build, and write the tables to it after."""

import logging
import os
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from breakeven.common.formatting import format_rows
from breakeven.config import Campaign
from breakeven.errors import InputError
from breakeven.ingestion.landing import resolve_location
from breakeven.pipeline.publication.destination import Destination
from breakeven.pipeline.publication.transaction import (
    PUBLISHED_TABLES,
    SCORES_TABLE,
    CommitUnknownError,
    Transaction,
)
from breakeven.pipeline.workspace import open_warehouse

_logger = logging.getLogger("breakeven")

# PostgreSQL truncates a longer name.
_MAX_NAME_BYTES = 63
# The columns that publishing adds, and PostgreSQL's system columns.
_RESERVED_NAMES = ("run_name", "published_at", "tableoid", "xmin", "cmin", "xmax", "cmax", "ctid")


def check_destination(campaign: Campaign) -> None:
    """Raise `InputError` if the tables cannot be written to `campaign.publish`. Change nothing."""
    if not campaign.publish:
        return
    destination = Destination.from_text(campaign.publish, campaign.path.parent)
    if isinstance(destination.location, Path):
        # SQLite writes its journal beside the file. The run creates the output directory.
        directory = destination.location.resolve().parent
        if directory != campaign.output_directory.resolve() and not (
            directory.is_dir() and os.access(directory, os.W_OK)
        ):
            raise InputError(
                f"publish: {destination.name}: {directory} is not a writable directory."
            )
    if not destination.is_absent_file:
        with destination.begin_transaction() as transaction:
            _check_no_input_overwritten(campaign, transaction)
            for table in PUBLISHED_TABLES:
                transaction.check_writable(table)


def _check_no_input_overwritten(campaign: Campaign, transaction: Transaction) -> None:
    for file_name in campaign.file_names:
        location, table = resolve_location(file_name, campaign.path.parent, campaign.table_paths)
        if not transaction.is_input(location, table):
            continue
        if table:
            raise InputError(f"it would overwrite the input {file_name}. Publish elsewhere.")
        raise InputError(
            f"it would add tables to the input {file_name}. Name that input's table after a `#`, "
            "or publish elsewhere."
        )


def publish_tables(campaign: Campaign, warehouse_path: Path, run_name: str | None) -> None:
    """Replace the rows of `crm_scores` and `forecast` at `campaign.publish`, in one transaction.

    Call this under the workspace's lock, after the output files are published.

    Parameters
    ----------
    campaign : Campaign
        Without `publish`, nothing is done.
    warehouse_path : Path
        The published warehouse, which has the two tables.
    run_name : str or None
        The name of the run's record. None means that the run made no list, and writes nothing.

    Raises
    ------
    InputError
        If the transaction fails. The message says what the run did and did not write.
    """
    if not campaign.publish:
        return
    if not run_name:
        _logger.info(f"This run made no list, so {campaign.publish} is unchanged")
        return
    written_message = f"Run {run_name} wrote its files and record in {campaign.output_directory}"
    _logger.info(f"{written_message}. Publishing to {campaign.publish}")
    try:
        tables = _read_tables(warehouse_path, run_name)
        destination = Destination.from_text(campaign.publish, campaign.path.parent)
        with destination.begin_transaction() as transaction:
            for name, rows in tables.items():
                transaction.replace_rows(name, rows)
            transaction.commit()
    except InputError as error:
        outcome = "It changed neither crm_scores nor forecast in the database"
        if isinstance(error, CommitUnknownError):
            outcome = "It replaced both crm_scores and forecast, or neither: see their run_name"
        raise type(error)(
            f"{error}\n{written_message}. {outcome}. Run again to publish them."
        ) from error
    _logger.info(f"Published crm_scores ({format_rows(tables[SCORES_TABLE].height)}) and forecast")


def _read_tables(warehouse_path: Path, run_name: str) -> dict[str, pl.DataFrame]:
    """Return the tables to publish by name, each with the columns `run_name` and `published_at`."""
    with open_warehouse(warehouse_path) as warehouse:
        tables = {name: warehouse.sql(f"from {name}").pl() for name in PUBLISHED_TABLES}
    scores = tables[SCORES_TABLE]
    ids = scores.to_series().cast(pl.String).alias(_build_id_name(scores.columns[0]))
    tables[SCORES_TABLE] = scores.replace_column(0, ids)
    published_at = datetime.now(UTC).replace(microsecond=0)
    return {
        name: rows.with_columns(run_name=pl.lit(run_name), published_at=pl.lit(published_at))
        for name, rows in tables.items()
    }


def _build_id_name(name: str) -> str:
    """Return the user's `name` of the id column, changed only where a database needs it."""
    if name.casefold() in _RESERVED_NAMES:
        return f"{name}_1"
    return name.encode()[:_MAX_NAME_BYTES].decode(errors="ignore")
