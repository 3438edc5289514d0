"""Build the marts `runs` and `score_history`, from the record of runs and the current build.

The rows of a recorded run always follow its record. A build by plain dbt has no record, so its
rows are kept from the mart itself, which is where `breakeven forget` erases people.
"""

from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa
from duckdb import DuckDBPyConnection, DuckDBPyRelation

from breakeven.common.macros import quote_identifier
from breakeven.common.paths import RUNS_DIRECTORY_NAME, compute_code_hash, get_library_versions
from breakeven.common.relations import fetch_single_row
from breakeven.config import Campaign
from breakeven.files.digests import compute_input_digest
from breakeven.ingestion.source_rows import FileDigest, build_table
from breakeven.runs.history import (
    HISTORY_SCHEMA,
    RunRow,
    compute_json_hash,
    compute_settings_hash,
    describe_model,
    read_decisions,
)
from breakeven.runs.record_writer import build_next_name
from breakeven.runs.results import list_training_results

_COUNTS = """
    count(distinct id) filter (status <> 'unscored') as audience_count,
    count(distinct id) filter (status = 'contact') as contact_count,
    count(distinct id) filter (status = 'control') as control_count,
    count(distinct id) filter (status = 'suppressed') as suppressed_count
"""
_SCORE_COLUMNS = ("rank", "p_response", "expected_amount", "expected_profit", "cash_profit")


def _has_table(session: DuckDBPyConnection, table_name: str) -> bool:
    query = """
        from duckdb_tables()
        where (database_name, schema_name, table_name) = (current_database(), current_schema(), ?)
    """
    return bool(session.execute(query, [table_name]).fetchall())


def _list_inputs(campaign: Campaign, files: DuckDBPyRelation) -> list[FileDigest]:
    """Return the files in `files`, which is `stg_files`, and the results that the run learns."""
    inputs = [FileDigest(**item) for (item,) in files.select("unnest(digests)").fetchall()]
    for path in list_training_results(campaign):
        name, digest = (
            f"the results of run {path.parents[1].name}",
            compute_input_digest(path, None),
        )
        inputs.append(FileDigest(source="results", file=name, row_count=None, digest=digest))
    return inputs


def build_runs(
    session: DuckDBPyConnection,
    table_name: str,
    campaign: Campaign,
    is_recorded: bool,
    recorded_runs: DuckDBPyRelation,
    files: DuckDBPyRelation,
    saved_model: DuckDBPyRelation,
    decisions: DuckDBPyRelation,
) -> pa.Table:
    """Return the new rows of `runs`, which is stored as `table_name`, oldest first.

    `recorded_runs` is `stg_runs`, and `files` is `stg_files`. If `is_recorded`, the current build
    takes the name of the next record of `campaign`. A build with no audience has no row.
    """
    rows = recorded_runs.pl().to_dicts()
    if _has_table(session, table_name):
        rows += (
            session.sql(f"from {quote_identifier(table_name)} where not is_recorded")
            .pl()
            .to_dicts()
        )
    runs = [RunRow.model_validate(row | {"is_current": False}) for row in rows]

    counts = fetch_single_row(decisions.aggregate(_COUNTS))
    if counts.audience_count:
        now, inputs = datetime.now(UTC), _list_inputs(campaign, files)
        name = f"dbt-{now:%Y-%m-%d-%H%M%S-%f}"
        if is_recorded:
            name = build_next_name(campaign.output_directory / RUNS_DIRECTORY_NAME)
        versions = get_library_versions().items()
        fields = {
            "run": name,
            "built_on": now.astimezone().date(),
            "built_at": now.replace(tzinfo=None),
            "is_current": True,
            "is_recorded": is_recorded,
            "inputs": inputs,
            "input_hash": compute_json_hash([(item.source, item.digest) for item in inputs]),
            "settings_hash": compute_settings_hash(campaign),
            "code_hash": compute_code_hash(),
            "library_versions": [{"name": key, "version": value} for key, value in versions],
            **describe_model(fetch_single_row(saved_model).model_json),
            **vars(counts),
        }
        runs.append(RunRow.model_validate(fields))
    return build_table(session, RunRow, runs)


def update_score_history(
    session: DuckDBPyConnection,
    table_name: str,
    recorded_runs: DuckDBPyRelation,
    runs: DuckDBPyRelation,
    decisions: DuckDBPyRelation,
    spine: DuckDBPyRelation,
    merges: DuckDBPyRelation,
) -> None:
    """Bring `score_history`, which is stored as `table_name`, into line with `runs`.

    `recorded_runs` is `stg_runs`, and `spine` is `int_contact_spine`. The table is changed in
    place, in one transaction, and only one record is in memory at a time.
    """
    table, columns = quote_identifier(table_name), ", ".join(HISTORY_SCHEMA)
    relations = f"""
        with all_runs as ({runs.sql_query()}),
        current_rows as ({decisions.sql_query()}),
        merged_ids as ({merges.sql_query()}),
        objectors as (select id from current_rows where status = 'unscored'),
        known_ids as (select id from ({spine.sql_query()}) union from objectors)
    """

    def include_merged_ids(ids: str) -> str:
        return f"from {ids} union select id from merged_ids where survivor_id in (from {ids})"

    current_query = f"select run, {columns} from all_runs cross join current_rows where is_current"
    # The command starts from an empty warehouse whenever a record or an export may have lost a
    # person. Plain dbt does not, so it reads the records again.
    is_command = bool(runs.filter("is_current and is_recorded").fetchall())
    session.execute(f"""
        begin;
        create table if not exists {table} as {relations} {current_query} limit 0;
        {relations} delete from {table} where run not in (
            select run from all_runs where not is_current and ({is_command} or not is_recorded)
        )
    """)
    stored_names = {name for (name,) in session.sql(f"select distinct run from {table}").fetchall()}
    for name, directory in recorded_runs.select("run, directory").fetchall():
        if name not in stored_names:
            session.register("recorded_rows", read_decisions(Path(directory), list(HISTORY_SCHEMA)))
            # The record may hold people who have left the exports, whose ids stay out.
            query = f"""
                {relations} insert into {table} select ?, * replace (
                    if(id in ({include_merged_ids("known_ids")}), id, null) as id
                )
                from recorded_rows
            """
            session.execute(query, [name]).unregister("recorded_rows")
    session.execute(f"""
        {relations} update {table} set {", ".join(f"{name} = null" for name in _SCORE_COLUMNS)}
        where rank is not null and id in ({include_merged_ids("objectors")});
        {relations} insert into {table} {current_query};
        commit
    """)
