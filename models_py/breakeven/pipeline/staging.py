"""The Python models of the staging layer, through which a campaign enters the dbt graph."""

from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl
import pyarrow as pa
import yaml
from duckdb import DuckDBPyConnection, DuckDBPyRelation

from breakeven.common.macros import quote_identifier
from breakeven.common.paths import (
    DBT_PROJECT_DIRECTORY,
    LANDING_DIRECTORY_NAME,
    compute_dbt_project_hash,
)
from breakeven.common.relations import fetch_single_row
from breakeven.config import Campaign, load_campaign, parse_campaign
from breakeven.config.settings import Limits, Prices
from breakeven.errors import InputError
from breakeven.features.database import open_sandbox_database
from breakeven.features.recipe import Recipe
from breakeven.files.typed_tables import write_relation
from breakeven.ingestion.landing import LANDED_VIEWS_QUERY, drop_landed_views, land_frame
from breakeven.ingestion.source_rows import build_table
from breakeven.ingestion.sources import write_inputs
from breakeven.runs.control_draw import choose_control_draw
from breakeven.runs.history import RunRow, read_run_row
from breakeven.runs.record import list_runs
from breakeven.runs.results import read_past_results, read_recorded_contacts
from breakeven.training.fit_cache import create_session_cache_directory

# The tables of `write_inputs` that the staging models unpack.
_INPUT_TABLES = ("files", "columns", "suppression_rules", "baseline", "recipe", "settings")


def _read_source(source_relation: DuckDBPyRelation) -> dict[str, Any]:
    return yaml.safe_load(fetch_single_row(source_relation).source_yaml)


def _read_project_keys(project_path: Path) -> Any:
    """Return `vars.breakeven` of the dbt project file at `project_path`, or None.

    The values are read as text, as in `campaign.yml`. dbt's own reading turns the status `No` into
    false, and the code `007` into 7.
    """
    project_vars = yaml.load(project_path.read_bytes(), yaml.BaseLoader).get("vars")
    return project_vars.get("breakeven") if isinstance(project_vars, dict) else None


def read_campaign(source_relation: DuckDBPyRelation) -> Campaign:
    """Return the campaign in `source_relation`, which is `stg_campaign`."""
    source = _read_source(source_relation)
    if "text" in source:
        campaign = parse_campaign(Path(source["path"]), source["text"].encode())
        # A command may name an output directory that has moved since the text was recorded.
        return campaign.model_copy(update={"output": source["output"]})
    project_path = Path(source["project_directory"]) / "dbt_project.yml"
    overrides = list(filter(None, [_read_project_keys(project_path), source["command_line_keys"]]))
    if not all(isinstance(keys, dict) for keys in overrides):
        raise InputError("The var `breakeven` must be a mapping of the keys of campaign.yml.")
    if any("publish" in keys for keys in overrides):
        raise InputError("publish has no effect under dbt. Remove it, and `ref` the scores.")
    if source["path"]:
        return load_campaign(Path(source["path"]), overrides)
    if not overrides:
        raise InputError(
            "No campaign is given. Write its keys under `vars: {breakeven: ...}` in your "
            "dbt_project.yml or, in Breakeven's own project, set BREAKEVEN_CAMPAIGN to its file."
        )
    return parse_campaign(project_path, overrides=overrides)


def is_recorded_build(source_relation: DuckDBPyRelation) -> bool:
    """Return whether the command, which writes a record, gave the campaign in `source_relation`."""
    return "text" in _read_source(source_relation)


def _check_package_version(package_directory: Path) -> None:
    """Raise `InputError` unless `package_directory` holds the installed library's dbt project."""
    if compute_dbt_project_hash(package_directory) != compute_dbt_project_hash():
        raise InputError(
            f"The dbt package in {package_directory} is not from the same commit as the installed "
            f"Python package. Install both from one commit, or name {DBT_PROJECT_DIRECTORY} as "
            "`local` in packages.yml, and run `dbt deps`."
        )


def stage_inputs(
    session: DuckDBPyConnection, source_relation: DuckDBPyRelation, tables: DuckDBPyRelation
) -> pa.Table:
    """Land and interpret the campaign's inputs, and return one row with a list for each result.

    `tables` is `stg_tables`. Users' expressions are checked in a database of their own, which can
    read only the landed files. Its views and functions are then defined in `session`'s schema.
    """
    source, campaign = _read_source(source_relation), read_campaign(source_relation)
    _check_package_version(Path(source.get("package_directory", DBT_PROJECT_DIRECTORY)))
    landing_directory = create_session_cache_directory(session) / LANDING_DIRECTORY_NAME
    with (
        TemporaryDirectory() as directory,
        open_sandbox_database(Recipe(), landing_directory) as (sandbox, _),
    ):
        table_paths = {name: Path(path) for name, path in source.get("table_paths", {}).items()}
        for index, name in enumerate(source.get("table_names", [])):
            table_paths[name] = Path(directory) / f"{index}.parquet"
            rows = tables.filter(f"table_index = {index}").select(f"unnest(table_{index})")
            write_relation(rows, table_paths[name])
        campaign = campaign.model_copy(update={"table_paths": table_paths})
        recorded_contacts = read_recorded_contacts(campaign)
        write_inputs(campaign, sandbox, landing_directory, recorded_contacts)
        land_frame(sandbox, "__sent", recorded_contacts, landing_directory)

        drop_landed_views(session)
        definitions = sandbox.sql(
            f"from raw.functions union all select sql from ({LANDED_VIEWS_QUERY})"
        )
        session.execute(f"begin; {' '.join(sql for (sql,) in definitions.fetchall())} commit")
        lists = ", ".join(
            f"(select list(item order by rowid) from raw.{quote_identifier(name)} as item) "
            f"as {name}_rows"
            for name in _INPUT_TABLES
        )
        return sandbox.sql(f"select {lists}").to_arrow_table()


def stage_prices(session: DuckDBPyConnection, source_relation: DuckDBPyRelation) -> pa.Table:
    """Return the row of `Prices` for the campaign in `source_relation`."""
    return build_table(session, Prices, [Prices.from_campaign(read_campaign(source_relation))])


def stage_limits(session: DuckDBPyConnection, source_relation: DuckDBPyRelation) -> pa.Table:
    """Return the row of `Limits` for the campaign in `source_relation`."""
    return build_table(session, Limits, [Limits.from_campaign(read_campaign(source_relation))])


def stage_control_draw(source_relation: DuckDBPyRelation, files: DuckDBPyRelation) -> pl.DataFrame:
    """Return the `ControlDraw` of the campaign in `source_relation`, as its key and as JSON.

    `files` is `stg_files`.
    """
    digests = [item["digest"] for (item,) in files.select("unnest(digests)").fetchall()]
    today = datetime.now(UTC).astimezone().date()
    draw = choose_control_draw(read_campaign(source_relation), digests, today)
    return pl.DataFrame({"draw_key": [draw.key], "draw_json": [draw.model_dump_json()]})


def stage_results(source_relation: DuckDBPyRelation) -> pl.DataFrame:
    """Return the reconciled results of the campaign in `source_relation`.

    They have no ids, since the record may hold people who have left the exports.
    """
    return read_past_results(read_campaign(source_relation)).drop("id")


def stage_runs(session: DuckDBPyConnection, source_relation: DuckDBPyRelation) -> pa.Table:
    """Return the `RunRow` and `directory` of each record of the campaign in `source_relation`."""
    directories = list_runs(read_campaign(source_relation))
    runs = build_table(session, RunRow, map(read_run_row, directories))
    return runs.append_column("directory", pa.array(map(str, directories), pa.string()))
