"""Run dbt on an open warehouse, in this process."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb
import yaml

from breakeven.common.paths import (
    DBT_PROJECT_DIRECTORY,
    PROJECT_ROOT,
    WAREHOUSE_FILE,
)
from breakeven.config import Campaign
from breakeven.errors import extract_input_error
from breakeven.ingestion.landing import drop_landed_views
from breakeven.pipeline.dbt_cache import cache_compiled_templates, load_manifest
from breakeven.pipeline.process_state import preserve_environment

# The message to log when each of these dbt models starts.
PROGRESS_MESSAGES = {
    "stg_inputs": "Reading the files",
    "int_feature_definitions": "Building and checking features",
    "ml_backtest_scores": "Comparing the models",
    "ml_audience_predictions": "Scoring and making the list",
}
# Tests of the dbt project itself, which `dbt test` runs. A run keeps those in `tests/safety`.
EXCLUDED_SELECTORS = ("resource_type:unit_test", "path:tests/audits")
# A model that takes this long has read many blocks, which DuckDB would otherwise keep in memory.
LARGE_MODEL_SECONDS = 2


class BuildError(RuntimeError):
    """A dbt model or test failed for a reason other than invalid input."""


class _DbtEventHandler:
    """A dbt callback that logs progress, and frees DuckDB's buffers after each large model."""

    def __init__(self, session: duckdb.DuckDBPyConnection) -> None:
        self._session = session
        self._node_start_time = time.monotonic()

    def __call__(self, event: Any) -> None:
        if event.info.name == "NodeStart":
            self._node_start_time = time.monotonic()
            if message := PROGRESS_MESSAGES.get(event.data.node_info.node_name):
                logging.getLogger("breakeven").info(message)
        # dbt reports an exception raised on NodeFinished, but hangs after one on NodeStart.
        elif event.info.name == "NodeFinished" and event.data.run_result.status == "success":
            self._free_memory()

    def _free_memory(self) -> None:
        if time.monotonic() > self._node_start_time + LARGE_MODEL_SECONDS:
            with suppress(duckdb.OutOfMemoryException):
                self._session.execute("checkpoint; set memory_limit = '100MB'; reset memory_limit")


@contextmanager
def isolate_dbt_environment(warehouse_path: Path) -> Iterator[None]:
    """Point dbt's profile at `warehouse_path`, and unset every `DBT_*` variable, within the block.

    Those variables configure the user's own dbt projects, and must not affect this one. On exit the
    whole environment is restored, including any variable that dbt set.
    """
    with preserve_environment():
        for name in list(os.environ):
            if name.startswith("DBT_"):
                del os.environ[name]
        os.environ["BREAKEVEN_WAREHOUSE"] = str(warehouse_path)
        yield


def _invoke_dbt(runner: Any, build_directory: Path, *arguments: str) -> Any:
    target_directory = build_directory / "dbt"
    options = [
        *(
            "--project-dir",
            DBT_PROJECT_DIRECTORY,
            "--profiles-dir",
            PROJECT_ROOT,
        ),
        *("--target-path", target_directory, "--log-path", target_directory, "--no-write-json"),
        *("--log-level", "none", "--log-level-file", "none", "--no-send-anonymous-usage-stats"),
    ]
    outcome = runner.invoke([*arguments, *map(str, options)])
    if outcome.exception:
        raise outcome.exception
    return outcome.result


def _format_variables(campaign: Campaign) -> str:
    """Return the `--vars` from which `stg_campaign` takes `campaign`."""
    source = {
        "path": str(campaign.path),
        "text": campaign.text,
        "output": campaign.output,
        "table_paths": {name: str(path) for name, path in campaign.table_paths.items()},
    }
    return yaml.safe_dump({"breakeven_command": source})


def _drop_transient_relations(session: duckdb.DuckDBPyConnection, manifest: Any) -> None:
    """Drop the relations that read the landed text, which stays out of a published warehouse."""
    session.begin()
    drop_landed_views(session)
    for node in manifest.nodes.values():
        if node.resource_type == "model" and "transient" in node.tags:
            relation_type = node.config.materialized.removeprefix("breakeven_")
            session.execute(f"drop {relation_type} if exists {node.name}")
    session.commit()


def run_dbt_build(
    session: duckdb.DuckDBPyConnection,
    build_directory: Path,
    campaign: Campaign,
    changed_sources: list[str],
) -> None:
    """Build the models of `campaign` downstream of the staging models of `changed_sources`.

    The names are those of `compute_fingerprints`, and `inputs` builds every model.
    `session` is an open connection to the warehouse in `build_directory`. A failed node raises the
    `InputError` that its message wraps, or else a `BuildError`.
    """
    from dbt.adapters.duckdb.connections import DuckDBConnectionManager
    from dbt.cli.main import dbtRunner

    arguments = ["build", "--fail-fast", "--vars", _format_variables(campaign)]
    if "inputs" not in changed_sources:
        arguments += ["--select", "stg_campaign", *(f"stg_{name}+" for name in changed_sources)]
    arguments += ["--exclude", *EXCLUDED_SELECTORS]
    with isolate_dbt_environment(build_directory / WAREHOUSE_FILE), cache_compiled_templates():
        manifest = load_manifest(
            lambda: _invoke_dbt(dbtRunner(), build_directory, "parse", "--no-partial-parse")
        )
        runner = dbtRunner(manifest, [_DbtEventHandler(session)])
        try:
            results = _invoke_dbt(runner, build_directory, *arguments)
        finally:
            if DuckDBConnectionManager._ENV:
                DuckDBConnectionManager._ENV.close()
    for result in results:
        if result.status in ("error", "fail"):
            message = result.message or ""
            raise extract_input_error(message) or BuildError(
                f"{result.node.name} failed.\n{message}"
            )
    _drop_transient_relations(session, manifest)
