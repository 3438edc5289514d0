"""The directory in which a run builds, and from which it publishes its outputs."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb
from filelock import FileLock, Timeout

from breakeven.common.macros import quote_identifier, quote_literal
from breakeven.common.paths import (
    FITS_DIRECTORY_NAME,
    LANDING_DIRECTORY_NAME,
    STAGED_RECORD_NAME,
    WAREHOUSE_FILE,
    get_cache_directory,
)
from breakeven.config import Campaign
from breakeven.config.overrides import DICT_CAMPAIGN_NAME
from breakeven.errors import InputError, LockError, is_database_locked, is_file_locked
from breakeven.features.database import CONNECTION_OPTIONS, restrict_file_access
from breakeven.pipeline.fingerprints import Fingerprints
from breakeven.runs.record import has_latest_run
from breakeven.runs.record_writer import commit_record

CONTACT_LIST_FILE = "contact_list.csv"
MAILING_CSV_FILE = "mailing_file.csv"
MAILING_WORKBOOK_FILE = "mailing_file.xlsx"
CRM_SCORES_FILE = "crm_scores.csv"
MODEL_FILE = "model.json"
REPORT_FILE = "report.html"
LIST_FILES = (CONTACT_LIST_FILE, MAILING_CSV_FILE, MAILING_WORKBOOK_FILE, CRM_SCORES_FILE)
# The outputs are published in this order.
OUTPUT_FILES = (*LIST_FILES, MODEL_FILE, REPORT_FILE, WAREHOUSE_FILE)
LOCK_FILE = "lock"
# The worker of a run that was just killed takes a moment to release its lock.
LOCK_TIMEOUT_SECONDS = 3
# The key, among the saved fingerprints, of a value that is unique to the run that saved them.
BUILD_ID_KEY = "build_id"


def open_warehouse(path: Path, *, read_only: bool = True) -> duckdb.DuckDBPyConnection:
    """Connect to the warehouse at `path`, with no access to any other file.

    Raise `LockError` if another connection excludes this one, and `InputError` if the file is
    absent or corrupt.
    """
    if not path.exists():
        raise InputError(f"There is no warehouse at {path}. Make it with `breakeven run`.")
    # Connecting by path would share any instance that this process has open there, even one whose
    # file has since been replaced.
    session = duckdb.connect(config=CONNECTION_OPTIONS | {"temp_directory": f"{path}.tmp"})
    name = quote_identifier(path.stem)
    try:
        return session.execute(
            f"attach {quote_literal(path)} as {name} (type duckdb, read_only {read_only}); "
            f"use {name}; set enable_external_access = false; set enable_progress_bar = false"
        )
    except duckdb.Error as error:
        session.close()
        if is_database_locked(error):
            raise LockError(
                f"{path} is locked by another program. Close it there, and try again.\n{error}"
            ) from None
        raise InputError(
            f"{path} cannot be opened. Move it away, and run again.\n{error}"
        ) from None


def find_other_campaign(campaign: Campaign) -> str | None:
    """Return the name of another campaign, if its run built the warehouse of `campaign`.

    Campaign files in one directory, and dicts, may share an output directory and thus a warehouse.
    """
    with (
        suppress(InputError, duckdb.Error),
        open_warehouse(campaign.output_directory / WAREHOUSE_FILE) as warehouse,
    ):
        [(name,)] = warehouse.sql("select campaign_file from settings").fetchall()
        if name == campaign.path.name:
            return None
        if DICT_CAMPAIGN_NAME in (name, campaign.path.name):
            return None if has_latest_run(campaign, name) else name
        if campaign.path.with_name(name).exists():
            return name
    return None


@contextmanager
def _translate_replacement_errors(path: Path) -> Iterator[None]:
    """Raise an `OSError` from the block as a `LockError` or an `InputError` about `path`."""
    try:
        yield
    except OSError as error:
        if is_file_locked(error, path):
            raise LockError(
                f"{path} cannot be replaced, as another program has it open. "
                "Close it there, and try again."
            ) from None
        raise InputError(f"{path} cannot be replaced: {error.strerror}.") from None


class Workspace:
    """The directory `.build` within an output directory. Get one from `lock_workspace`.

    A run writes its outputs into `staging_directory`. Publishing renames that directory to `ready`,
    and then moves each file out of it. Moving the contact list is the commit point: the next run
    completes a publication that was interrupted after it, and discards one interrupted before it.
    """

    def __init__(self, output_directory: Path) -> None:
        self.output_directory = output_directory
        self.build_directory = output_directory / ".build"
        self.staging_directory = self.build_directory / "drafts"
        # The Parquet copies of the data frames that stand for input files.
        self.table_directory = self.build_directory / "tables"
        self._ready_directory = self.build_directory / "ready"
        self._cache_directory = get_cache_directory(self.build_directory / WAREHOUSE_FILE)
        self.landing_directory = self._cache_directory / LANDING_DIRECTORY_NAME
        self._state_path = self._cache_directory / "state.json"
        self._published_warehouse = output_directory / WAREHOUSE_FILE

    def read_fingerprints(self) -> Fingerprints:
        """Return the published warehouse's fingerprints, or {} if it cannot be reused."""
        with suppress(OSError, ValueError):
            state = json.loads(self._state_path.read_bytes())
            if state["stamp"] == self._compute_warehouse_signature():
                return state["fingerprints"]
        return {}

    def read_build_id(self) -> str | None:
        """Return the build id saved with the published warehouse, or None if that has changed."""
        with suppress(OSError, ValueError):
            state = json.loads(self._state_path.read_bytes())
            # The cached fits, which a failed run can add to, are not compared.
            if state["stamp"][:2] == self._compute_warehouse_signature()[:2]:
                return state["fingerprints"].get(BUILD_ID_KEY)
        return None

    def check_warehouse_closed(self) -> None:
        """Raise `LockError` if any program has the published warehouse open, even read-only.

        Otherwise merge any write-ahead log into the warehouse.
        """
        if self._published_warehouse.exists():
            open_warehouse(self._published_warehouse, read_only=False).close()

    @contextmanager
    def stage_warehouse(self, copy_published: bool) -> Iterator[duckdb.DuckDBPyConnection]:
        """Yield a connection to a new warehouse, and stage that warehouse if the block succeeds.

        It starts as a copy of the published warehouse if `copy_published`, and otherwise empty.
        """
        path = self.build_directory / WAREHOUSE_FILE
        if copy_published and self._published_warehouse.exists():
            shutil.copyfile(self._published_warehouse, path)
        with duckdb.connect(path, config=CONNECTION_OPTIONS) as session:
            restrict_file_access(session, self.landing_directory)
            yield session
            session.execute("checkpoint")
        path.replace(self.staging_directory / WAREHOUSE_FILE)

    def publish_outputs(self, fingerprints: Fingerprints) -> Path | None:
        """Move the staged files into the output directory, and save `fingerprints` unless empty.

        Return the directory of the run's record, or None if no record was staged.
        """
        self._check_outputs_replaceable()
        self.staging_directory.rename(self._ready_directory)
        run_directory = self._move_ready_files()
        if fingerprints:
            state = {"stamp": self._compute_warehouse_signature(), "fingerprints": fingerprints}
            self._state_path.write_text(json.dumps(state))
        return run_directory

    def clear_caches(self) -> None:
        """Empty the build directory but for its lock, so that the next run builds everything."""
        for path in self.build_directory.iterdir():
            if path.is_dir():
                shutil.rmtree(path)
            elif path.name != LOCK_FILE:
                path.unlink()
        self.staging_directory.mkdir()

    def _check_outputs_replaceable(self) -> None:
        """Raise `LockError` if the warehouse has a writer, or the system has locked an output.

        On POSIX a reader is no obstacle: it keeps the replaced file until it closes that.
        """
        if self._published_warehouse.exists():
            open_warehouse(self._published_warehouse).close()
        for path in (self.output_directory / name for name in OUTPUT_FILES):
            with _translate_replacement_errors(path), suppress(FileNotFoundError):
                path.open("r+b").close()

    def _compute_warehouse_signature(self) -> list[Any]:
        """Return a value that changes if the published warehouse or its cached fits change."""
        stat = self._published_warehouse.stat()
        fit_names = sorted(
            path.name for path in (self._cache_directory / FITS_DIRECTORY_NAME).iterdir()
        )
        return [stat.st_size, stat.st_mtime_ns, fit_names]

    def _move_ready_files(self) -> Path | None:
        """Move each file atomically, and the record last so that no unpublished list has one."""
        for name in OUTPUT_FILES:
            if not (self._ready_directory / name).exists():
                continue
            with _translate_replacement_errors(self.output_directory / name):
                if name == WAREHOUSE_FILE:  # DuckDB would replay a killed writer's log on it.
                    (self.output_directory / f"{name}.wal").unlink(missing_ok=True)
                (self._ready_directory / name).replace(self.output_directory / name)
        staged_record = self._ready_directory / STAGED_RECORD_NAME
        run_directory = None
        if staged_record.exists():
            run_directory = commit_record(staged_record, self.output_directory)
        self._ready_directory.rmdir()
        return run_directory

    def _has_unpublished_list(self) -> bool:
        return (self._ready_directory / CONTACT_LIST_FILE).exists()

    def _recover_interrupted_run(self) -> None:
        """Complete an interrupted publication if and only if its contact list was published."""
        self._check_outputs_replaceable()
        if self._ready_directory.exists() and not self._has_unpublished_list():
            self._move_ready_files()
        self._remove_temporary_files()
        self.staging_directory.mkdir()

    def _remove_temporary_files(self) -> None:
        """Remove the temporary files, except those of a publication past its commit point."""
        directories = [self.staging_directory, self.landing_directory, self.table_directory]
        if self._has_unpublished_list():
            directories.append(self._ready_directory)
        for directory in directories:
            shutil.rmtree(directory, ignore_errors=True)
        for name in (WAREHOUSE_FILE, f"{WAREHOUSE_FILE}.wal"):
            (self.build_directory / name).unlink(missing_ok=True)


@contextmanager
def lock_workspace(output_directory: Path) -> Iterator[Workspace]:
    """Yield the workspace of `output_directory`, locked against other runs.

    An interrupted run is recovered on entry, and temporary files are removed on exit.
    """
    workspace = Workspace(output_directory.absolute())
    try:
        workspace.build_directory.mkdir(parents=True, exist_ok=True)
        lock = FileLock(workspace.build_directory / LOCK_FILE).acquire(timeout=LOCK_TIMEOUT_SECONDS)
    except Timeout:
        raise LockError(
            f"Another run is writing to {workspace.output_directory}. Wait for it to end."
        ) from None
    except OSError as error:
        raise InputError(
            f"output: cannot write to {workspace.output_directory}. Name another. {error}"
        ) from None
    with lock:
        workspace._recover_interrupted_run()
        try:
            yield workspace
        finally:
            workspace._remove_temporary_files()
