"""Plan and apply the change to each file of an output directory."""

import html
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import polars as pl

from breakeven.common.formatting import format_rows
from breakeven.common.paths import RUNS_DIRECTORY_NAME, WAREHOUSE_FILE
from breakeven.errors import InputError
from breakeven.files.writers import write_csv, write_workbook
from breakeven.pipeline.erasure.subjects import (
    ERASED_ID,
    compile_id_pattern,
    map_redacted_texts,
    match_ids,
    redact_shared_ids,
)
from breakeven.pipeline.erasure.warehouse import WarehouseEraser
from breakeven.pipeline.workspace import (
    MAILING_CSV_FILE,
    MAILING_WORKBOOK_FILE,
    OUTPUT_FILES,
    REPORT_FILE,
    Workspace,
)
from breakeven.runs.history import DECISIONS_FILE, MERGES_FILE

# The files that a run or `reconcile` writes, relative to the run store.
_RECORD_FILE_PATTERN = re.compile(
    r"[^/]+/((people|decisions|merges|regular_payments|arrivals|results/[^/]+)\.parquet"
    r"|results/results\.tmp|(contact_list|control_group)\.csv|(record|model)\.json|campaign\.yml)"
)


@dataclass(frozen=True)
class FileChange:
    """The change that erases the people from the file at `path`."""

    path: Path
    description: str
    # Writes the new contents to the given path. If it is None, the file is deleted.
    write_contents: Callable[[Path], object] | None


class OutputEraser:
    """Erases people from the output directory of a locked `workspace`.

    Every file is read before any is changed. `resources` keeps the warehouse open until then.
    """

    def __init__(self, workspace: Workspace, resources: ExitStack) -> None:
        self._workspace, self._directory = workspace, workspace.output_directory
        self._paths: list[Path] = []
        # The files that no command wrote, which are neither read nor changed.
        self.unmanaged_paths: list[Path] = []
        for path in sorted(self._directory.rglob("*")):
            if path.is_file() and not path.is_relative_to(workspace.build_directory):
                (self._paths if self._is_output(path) else self.unmanaged_paths).append(path)
        self._ids_by_path = {
            path: ids for path in self._paths if (ids := _read_ids(path)) is not None
        }
        self._warehouse = None
        if (path := self._directory / WAREHOUSE_FILE).exists():
            self._warehouse = WarehouseEraser(path, workspace.staging_directory)
            resources.enter_context(closing(self._warehouse))

    def _is_output(self, path: Path) -> bool:
        directory_name, _, name = path.relative_to(self._directory).as_posix().partition("/")
        if directory_name == RUNS_DIRECTORY_NAME:
            return bool(_RECORD_FILE_PATTERN.fullmatch(name))
        return directory_name in OUTPUT_FILES

    def find_ids(
        self, requested_ids: list[str], input_ids: list[pl.Series], input_merges: pl.DataFrame
    ) -> list[str]:
        """Return the ids of the people in `requested_ids`, among the outputs and `input_ids`.

        `input_merges` adds to the merged records that the warehouse and the records have.
        """
        known_ids = [*input_ids, *self._ids_by_path.values()]
        merges = [input_merges]
        merges += [_read_table(path) for path in self._paths if path.name == MERGES_FILE]
        if self._warehouse:
            known_ids += self._warehouse.read_ids()
            merges.append(self._warehouse.read_merges())
        return match_ids(requested_ids, known_ids, pl.concat(merges).unique())

    def plan_changes(self, ids: list[str]) -> list[FileChange]:
        """Return the changes that erase `ids`, in an order in which an interruption loses none.

        The workbook precedes the CSV file that shows whether it needs a change. The records' merges
        and the warehouse are last, because they link a person's merged records.
        """
        id_pattern = compile_id_pattern(ids)
        warehouse_changes = []
        if self._warehouse:
            row_count = self._warehouse.select_people(ids, id_pattern)
            description = f"remove {format_rows(row_count)}, and the intermediate tables"
            path = self._directory / WAREHOUSE_FILE
            warehouse_changes.append(FileChange(path, description, self._warehouse.write_copy))
        file_changes = [
            *self._plan_workbook(ids),
            *self._plan_tables(ids, id_pattern),
            *self._plan_texts(id_pattern),
        ]
        return [
            *sorted(file_changes, key=lambda change: change.path.name == MERGES_FILE),
            *warehouse_changes,
        ]

    def _plan_workbook(self, ids: list[str]) -> Iterator[FileChange]:
        path = self._directory / MAILING_WORKBOOK_FILE
        mailed_ids = self._ids_by_path.get(self._directory / MAILING_CSV_FILE)
        if not path.exists() or (mailed_ids is not None and not mailed_ids.is_in(ids).any()):
            return
        if self._warehouse and (rows := self._warehouse.read_mailing_file()) is not None:
            yield FileChange(path, "write it again without them", partial(write_workbook, rows))
        else:
            yield FileChange(path, "delete it, as no warehouse has its rows", None)

    def _plan_tables(self, ids: list[str], id_pattern: re.Pattern[str]) -> Iterator[FileChange]:
        for path, stored_ids in self._ids_by_path.items():
            row_count, new_reasons = int(stored_ids.is_in(ids).sum()), {}
            if path.name == DECISIONS_FILE:
                # A suppression rule is shown by its condition, which may list several ids.
                reasons = pl.read_parquet(path, columns=["reason"], glob=False)["reason"]
                new_reasons = map_redacted_texts(reasons.unique(), id_pattern)
            if row_count or new_reasons:
                description = f"remove {format_rows(row_count)}" if row_count else "replace the id"
                write_rows = partial(_write_other_rows, path, ids, new_reasons)
                yield FileChange(path, description, write_rows)

    def _plan_texts(self, id_pattern: re.Pattern[str]) -> Iterator[FileChange]:
        for path in self._paths:
            if path.suffix == ".tmp":
                yield FileChange(path, "delete it, as it is incomplete", None)
            if path.suffix not in (".html", ".json", ".yml"):
                continue
            text = path.read_bytes().decode("utf-8", "surrogateescape")
            if path.name == REPORT_FILE:
                page_text = html.unescape(re.sub(r"(?s)<script.*?</script>", "", text))
                if id_pattern.search(page_text):
                    yield FileChange(path, "delete it, as it names the id", None)
                continue
            if path.suffix == ".json":
                redacted_text = redact_shared_ids(text, id_pattern)
            else:
                redacted_text = id_pattern.sub(ERASED_ID, text)
            if redacted_text != text:
                data = redacted_text.encode("utf-8", "surrogateescape")
                yield FileChange(path, "replace the id", partial(Path.write_bytes, data=data))

    def apply_changes(self, changes: list[FileChange]) -> None:
        """Clear the caches, write every new file, and then replace each old one atomically."""
        self._workspace.clear_caches()
        staged_paths = [
            self._workspace.staging_directory / f"{index}{change.path.suffix}"
            for index, change in enumerate(changes)
        ]
        for change, staged_path in zip(changes, staged_paths, strict=True):
            if change.write_contents:
                change.write_contents(staged_path)
                staged_path.chmod(change.path.stat().st_mode)
        if self._warehouse:
            self._warehouse.close()  # Windows cannot replace an open file.
        for change, staged_path in zip(changes, staged_paths, strict=True):
            if change.write_contents:
                staged_path.replace(change.path)
            else:
                change.path.unlink()


def _read_table(path: Path) -> pl.DataFrame:
    try:
        if path.suffix == ".parquet":
            return pl.read_parquet(path, glob=False)
        table = pl.read_csv(path, infer_schema=False, glob=False)
        if table.width > 1:
            return table
        cause = "its separator is not a comma"
    except (OSError, pl.exceptions.PolarsError) as error:
        cause = str(error).splitlines()[0]
    raise InputError(
        f"{path} cannot be read ({cause}). Restore it or delete it, and try again. "
        "Nothing was erased."
    )


def _select_id_column(path: Path) -> pl.Expr:
    return pl.col("id") if path.suffix == ".parquet" else pl.first()


def _read_ids(path: Path) -> pl.Series | None:
    """Return the id column of the table at `path`, or None if it is not a table of people."""
    if path.suffix not in (".csv", ".parquet"):
        return None
    table = _read_table(path)
    if path.suffix == ".parquet" and "id" not in table:
        return None
    return table.select(_select_id_column(path).cast(pl.String)).to_series()


def _write_other_rows(
    source_path: Path, ids: list[str], new_reasons: dict[str, str], target_path: Path
) -> None:
    """Write the table at `source_path` to `target_path`, without the rows of `ids`.

    `new_reasons` maps values of the column `reason` to their replacements.
    """
    is_erased = _select_id_column(source_path).cast(pl.String).is_in(ids)
    table = _read_table(source_path).remove(is_erased)
    if new_reasons:
        table = table.with_columns(pl.col("reason").replace(new_reasons))
    if source_path.suffix == ".parquet":
        table.write_parquet(target_path)
    else:
        write_csv(table, target_path)
