"""Run a campaign, and reconcile its results. The commands of the same names call these."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from uuid import uuid4

import duckdb
import polars as pl

from breakeven.common.formatting import MoneyFormatter
from breakeven.common.paths import WAREHOUSE_FILE
from breakeven.config import Campaign, load_campaign
from breakeven.config.overrides import expand_overrides, parse_campaign_dict
from breakeven.errors import OUTPUTS_WRITTEN_NOTE, InputError
from breakeven.files.address import check_no_password
from breakeven.pipeline.fingerprints import compute_fingerprints
from breakeven.pipeline.outputs import check_inputs_not_overwritten, write_outputs
from breakeven.pipeline.process_state import preserve_process_state
from breakeven.pipeline.publication import check_destination, publish_tables
from breakeven.pipeline.runner import run_dbt_build
from breakeven.pipeline.tables import Table, check_table_names, stage_tables, write_table
from breakeven.pipeline.workspace import (
    BUILD_ID_KEY,
    CONTACT_LIST_FILE,
    LIST_FILES,
    MODEL_FILE,
    OUTPUT_FILES,
    Workspace,
    find_other_campaign,
    lock_workspace,
    open_warehouse,
)
from breakeven.runs.policy_groups import POLICY_GIFTS_DIRECTORY
from breakeven.runs.reconciliation import MatchedResults, match_results
from breakeven.runs.record import RunRecord, find_run, list_runs, load_recorded_campaign
from breakeven.runs.record_writer import stage_record
from breakeven.runs.results import save_results
from breakeven.runs.summary import format_reconciliation

CampaignSource = str | os.PathLike[str] | Mapping[str, Any]
# Messages give this name to results that are a table.
_RESULTS_TABLE_NAME = "results"


@dataclass(frozen=True, eq=False)
class CampaignResult:
    """The outcome of `run_campaign`. It holds no lock and no connection.

    Attributes
    ----------
    run_name : str or None
        The name of the run's record, or None if the run made no list.
    output_directory : Path
        The absolute path of the campaign's `output`.
    file_names : list of str
        The files of `output_directory` to use. Without a list, the lists' files are left out.
    summary : str
        The text that `breakeven run` prints.
    scores, forecast : polars.DataFrame
        Copies of the warehouse's tables of these names.
    """

    run_name: str | None
    output_directory: Path
    file_names: list[str] = field(repr=False)
    summary: str = field(repr=False)
    scores: pl.DataFrame = field(repr=False)
    forecast: pl.DataFrame = field(repr=False)
    _build_id: str = field(repr=False)

    def query(self, sql: str) -> pl.DataFrame:
        """Return the rows of `sql` on the warehouse of this run, which is opened read-only.

        Raise `InputError` if the query fails, or if anything but a reconciliation has since
        changed the warehouse.
        """
        path = self.output_directory / WAREHOUSE_FILE
        with open_warehouse(path) as warehouse:
            # The file is opened before the check, so no later run can replace it in between.
            if Workspace(self.output_directory).read_build_id() != self._build_id:
                raise InputError(
                    f"{path} has changed since this run. Query the latest result, or give each "
                    "run an output of its own."
                )
            try:
                relation = warehouse.sql(sql)
                return pl.DataFrame() if relation is None else relation.pl()
            except duckdb.Error as error:
                raise InputError(f"The query failed. {error}") from None


@dataclass(frozen=True, eq=False)
class ReconciliationResult:
    """The outcome of `reconcile_campaign`.

    Attributes
    ----------
    run_name : str
        The name of the run that was reconciled.
    output_directory : Path
        The absolute path of the campaign's `output`.
    run_count : int
        The number of recorded runs of the campaign.
    summary : str
        The text that `breakeven reconcile` prints.
    notes : list of str
        Messages on how the results were read and matched.
    totals, deciles : polars.DataFrame
        The run's rows of the tables `reconciliation` and `reconciliation_deciles`.
    """

    run_name: str
    output_directory: Path
    run_count: int = field(repr=False)
    summary: str = field(repr=False)
    notes: list[str] = field(repr=False)
    totals: pl.DataFrame = field(repr=False)
    deciles: pl.DataFrame = field(repr=False)


@preserve_process_state()
def run_campaign(
    campaign: CampaignSource,
    tables: Mapping[str, Table] | None = None,
    *,
    overrides: Mapping[str, Any] | None = None,
) -> CampaignResult:
    """Build the warehouse, list, model and report of a campaign, and record the run.

    Parameters
    ----------
    campaign : path or dict
        A campaign file, or its keys. A dict's paths are relative to the working directory.
    tables : dict, optional
        A Polars, pandas or Arrow table for any name that `campaign` uses as a file.
    overrides : dict, optional
        Values that replace those of `campaign`, by dotted key. None removes a key.

    Raises
    ------
    InputError
        If the input is invalid. Its subclass `LockError` means that a retry may succeed.
    """
    layers = expand_overrides(overrides or {})
    if isinstance(campaign, Mapping):
        config = parse_campaign_dict(campaign, layers)
    else:
        config = load_campaign(_to_path(campaign), layers)
    check_table_names(config, tables)
    check_inputs_not_overwritten(config)
    check_destination(config)
    with lock_workspace(config.output_directory) as workspace:
        result = _build_outputs(stage_tables(config, tables, workspace.table_directory), workspace)
        try:
            publish_tables(config, result.output_directory / WAREHOUSE_FILE, result.run_name)
        except BaseException as error:
            error.add_note(OUTPUTS_WRITTEN_NOTE)
            raise
    return result


def _build_outputs(campaign: Campaign, workspace: Workspace) -> CampaignResult:
    """Rebuild what has changed in `campaign`, and publish its outputs from `workspace`."""
    current, previous = compute_fingerprints(campaign), workspace.read_fingerprints()
    changed_sources = [name for name in current if current[name] != previous.get(name)]
    is_full_build = "inputs" in changed_sources
    with workspace.stage_warehouse(copy_published=not is_full_build) as warehouse:
        # Every run adds its rows to `runs` and `score_history`, even if nothing has changed.
        run_dbt_build(warehouse, workspace.build_directory, campaign, [*changed_sources, "runs"])
        staging_directory = workspace.staging_directory
        summary = write_outputs(warehouse, staging_directory)
        scores, forecast = (warehouse.table(name).pl() for name in ("scores", "forecast"))
        if has_list := not forecast.is_empty():
            files = [staging_directory / MODEL_FILE, staging_directory / CONTACT_LIST_FILE]
            stage_record(campaign, warehouse, files)
    build_id = uuid4().hex
    run_directory = workspace.publish_outputs(current | {BUILD_ID_KEY: build_id})
    return CampaignResult(
        run_name=run_directory.name if run_directory else None,
        output_directory=workspace.output_directory,
        file_names=[name for name in OUTPUT_FILES if has_list or name not in LIST_FILES],
        summary=summary,
        scores=scores,
        forecast=forecast,
        _build_id=build_id,
    )


@preserve_process_state()
def reconcile_campaign(
    campaign: CampaignSource,
    results: str | os.PathLike[str] | Table,
    tables: Mapping[str, Table] | None = None,
    *,
    run_name: str | None = None,
    id_column: str | None = None,
    amount_column: str | None = None,
    code: str | None = None,
) -> ReconciliationResult:
    """Add `results` to the record of a run, and compare them with its forecast.

    Parameters
    ----------
    campaign : path or dict
        As for `run_campaign`, or an output directory, for the campaign of its latest record.
    results : path or table
        The gifts or responses that came in, or the whole transaction log.
    tables : dict, optional
        As for `run_campaign`. The contact log and merged records are read again.
    run_name : str, optional
        The run's name or number. The default is the latest run.
    id_column, amount_column : str, optional
        The columns of `results`, if they differ from the campaign's.
    code : str, optional
        The appeal's code, if the source codes and the dates do not show it.

    Raises
    ------
    InputError
        If the input is invalid. Its subclass `LockError` means that a retry may succeed.
    """
    # This loads Altair, which importing the package must not.
    from breakeven.report.policy_comparison import describe_policy_comparison

    if isinstance(results, str | os.PathLike):
        check_no_password(os.fspath(results))
    if isinstance(campaign, Mapping):
        config = parse_campaign_dict(campaign)
    else:
        config = load_recorded_campaign(_to_path(campaign))
    check_table_names(config, tables)
    with lock_workspace(config.output_directory) as workspace:
        config = stage_tables(config, tables, workspace.table_directory)
        run_directory = find_run(config, None if run_name is None else str(run_name))
        record = RunRecord.from_directory(run_directory)
        outcomes, policy_gifts, notes = _match_results(
            config, record, results, workspace, id_column, amount_column, code
        )
        if policy_gifts is not None:
            save_results(run_directory, policy_gifts, POLICY_GIFTS_DIRECTORY)
        save_results(run_directory, outcomes)

        fingerprints = workspace.read_fingerprints()
        owns_warehouse = not find_other_campaign(config)
        with workspace.stage_warehouse(copy_published=owns_warehouse) as warehouse:
            run_dbt_build(warehouse, workspace.build_directory, config, ["results"])
            summary = format_reconciliation(warehouse, run_directory.name, record.metadata)
            money = MoneyFormatter(record.metadata["currency"])
            if sentences := describe_policy_comparison(warehouse, money):
                summary = "\n".join([summary, "", *sentences])
            totals, deciles = (
                warehouse.sql(f"from {name} where run = ?", params=[run_directory.name]).pl()
                for name in ("reconciliation", "reconciliation_deciles")
            )
        # Another campaign's warehouse is left unchanged. The record has the results either way.
        if owns_warehouse:
            workspace.publish_outputs(fingerprints | {"results": None} if fingerprints else {})
        return ReconciliationResult(
            run_name=run_directory.name,
            output_directory=workspace.output_directory,
            run_count=len(list_runs(config)),
            summary=summary,
            notes=notes,
            totals=totals,
            deciles=deciles,
        )


def _match_results(
    campaign: Campaign,
    record: RunRecord,
    results: str | os.PathLike[str] | Table,
    workspace: Workspace,
    *options: str | None,
) -> MatchedResults:
    """Call `match_results` with `options`, on a file of `results` that is temporary for a table."""
    if isinstance(results, str | os.PathLike):
        return match_results(campaign, record, os.fspath(results), *options)
    path = workspace.table_directory / f"{_RESULTS_TABLE_NAME}.parquet"
    write_table(results, _RESULTS_TABLE_NAME, path)
    try:
        matched = match_results(campaign, record, str(path), *options)
    except InputError as error:
        raise type(error)(str(error).replace(str(path), _RESULTS_TABLE_NAME)) from None
    notes = [note.replace(str(path), _RESULTS_TABLE_NAME) for note in matched.notes]
    return matched._replace(notes=notes)


def _to_path(campaign: object) -> Path:
    if not isinstance(campaign, str | os.PathLike):
        raise InputError(f"campaign must be a path or a dict, not {type(campaign).__name__}.")
    return Path(campaign)
