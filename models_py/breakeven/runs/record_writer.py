"""Write the record of a run: stage it beside the run's outputs, then commit it to the run store."""

import json
import shutil
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection

from breakeven.common.paths import RUNS_DIRECTORY_NAME, STAGED_RECORD_NAME, to_relative_path
from breakeven.common.relations import fetch_single_row
from breakeven.config import Campaign
from breakeven.config.schema import CONTACT_TABLES
from breakeven.config.settings import Settings
from breakeven.features.recipe import CONTACT_ROW_ROLES, LOG_TABLE, Recipe
from breakeven.ingestion.merges import MERGED_INTO_ROLE
from breakeven.runs.attribution import CODE_LOOKBACK_DAYS, MAX_EARLY_SEND_DAYS
from breakeven.runs.control_draw import CONTROL_DRAW_FIELD
from breakeven.runs.history import DECISIONS_FILE, MERGES_FILE, RunRow
from breakeven.runs.policy_groups import POLICY_GROUPS_FILE
from breakeven.runs.record import RECORD_FORMAT_VERSION

_PEOPLE_QUERY = """
    select allocations.id, response, rank, is_control,
        if((select has_offers from stg_settings), allocations.arm, null) as arm, allocations.cost,
        p_response, expected_value, expected_profit - coalesce(later_value, 0) as expected_profit,
        response_value, as_of_date, source_code
    from ml_allocations as allocations inner join int_priced_contacts using (contact_key)
    inner join source_codes on allocations.arm is not distinct from source_codes.arm
    where is_selected or is_control
    order by response, rank
"""
_POLICY_GROUPS_QUERY = """
    select id, policy, policy_uniform as cluster from ml_allocations
    where policy is not null order by id
"""
# Results are compared with the cash forecast, which excludes later value.
_FORECAST_QUERY = """
    select * replace (cash_profit as profit, cash_low as profit_low, cash_high as profit_high)
    from forecast
"""
_ARRIVALS_QUERY = """
    select campaign, order_date - contact_date as days_after, fsum(amount) as amount,
        fsum(squared_amount) as squared_amount
    from int_gift_timing where role = 'credited' group by all order by all
"""
_TYPICAL_AMOUNT_QUERY = "select median(actual_amount::double) from contacts where actual_amount > 0"
_RECENT_CODES_QUERY = f"""
    select distinct code from int_contact_log
    where contact_date
        between $send_date::date - {CODE_LOOKBACK_DAYS}
        and $send_date::date - {MAX_EARLY_SEND_DAYS + 1}
    order by code
"""


def stage_record(campaign: Campaign, warehouse: DuckDBPyConnection, files: list[Path]) -> None:
    """Write the record of the list in `warehouse` into a directory `record` beside `files`.

    The record includes copies of `files` and of the YAML of `campaign`.
    """
    directory = files[0].parent / STAGED_RECORD_NAME
    directory.mkdir()
    for path in files:
        shutil.copyfile(path, directory / path.name)
    (directory / "campaign.yml").write_bytes(campaign.text.encode())
    people = warehouse.sql(_PEOPLE_QUERY).pl()
    people.write_parquet(directory / "people.parquet")
    warehouse.sql("from control_group").pl().write_csv(directory / "control_group.csv")
    warehouse.sql("from decisions").pl().write_parquet(directory / DECISIONS_FILE)
    if (merges := warehouse.sql("from stg_merges").pl()).height:
        merges.write_parquet(directory / MERGES_FILE)
    if (policy_groups := warehouse.sql(_POLICY_GROUPS_QUERY).pl()).height:
        policy_groups.write_parquet(directory / POLICY_GROUPS_FILE)

    recipe = Recipe.from_macro_context(fetch_single_row(warehouse.table("stg_recipe")).recipe)
    optional_tables = {"arrivals": _ARRIVALS_QUERY}
    if recipe.log and recipe.log.finds_rhythm:
        optional_tables["regular_payments"] = "from int_regular_payments"
    for stored_name, query in optional_tables.items():
        if (table := warehouse.sql(query).pl()).height:
            table.write_parquet(directory / f"{stored_name}.parquet")

    send_date: Any = people["as_of_date"].min()
    metadata = _build_metadata(campaign, warehouse, recipe, send_date)
    (directory / "record.json").write_text(json.dumps(metadata, indent=2) + "\n")


def commit_record(staged_directory: Path, output_directory: Path) -> Path:
    """Move `staged_directory` into the run store of `output_directory`, and return its new path.

    It takes the name that the warehouse gave the run, even if the date has changed since.
    """
    store_directory = output_directory / RUNS_DIRECTORY_NAME
    store_directory.mkdir(exist_ok=True)
    metadata = json.loads((staged_directory / "record.json").read_bytes())
    name = metadata["run"]["run"] if "run" in metadata else build_next_name(store_directory)
    return staged_directory.rename(store_directory / name)


def build_next_name(directory: Path) -> str:
    """Return `NNNN-YYYY-MM-DD`: the next sequence number in `directory`, and today's local date."""
    numbers = [int(path.name[:4]) for path in directory.glob("[0-9][0-9][0-9][0-9]-*")]
    return f"{max(numbers, default=0) + 1:04}-{datetime.now(UTC).astimezone():%Y-%m-%d}"


def _reduce_recipe(recipe: Recipe) -> Recipe:
    """Return `recipe` with only what `reconcile` parses: responses, transactions and contacts."""
    columns = [
        column
        for column in recipe.columns
        if "response" in column.roles
        or (column.source == LOG_TABLE and column.roles != ["feature"])
        or (column.source in CONTACT_TABLES and CONTACT_ROW_ROLES & set(column.roles))
        or "channel" in column.roles
    ]
    return recipe.replace(columns=columns, joins=[], features=[])


def _build_metadata(
    campaign: Campaign, warehouse: DuckDBPyConnection, recipe: Recipe, send_date: date | None
) -> dict[str, Any]:
    """Return the contents of `record.json`."""
    transactions, as_of = campaign.transactions, campaign.as_of
    settings = Settings.from_relation(warehouse.table("stg_settings"))
    recent_codes = warehouse.sql(_RECENT_CODES_QUERY, params={"send_date": send_date}).pl()["code"]
    incrementality = fetch_single_row(warehouse.sql("from int_incrementality"))
    merge_columns = (
        f"{column.source}.{column.name}"
        for column in recipe.columns
        if MERGED_INTO_ROLE in column.roles
    )
    return {
        "format": RECORD_FORMAT_VERSION,
        "campaign_file": to_relative_path(campaign.path, campaign.output_directory),
        "name": campaign.name,
        "channel": fetch_single_row(warehouse.table("settings")).channel,
        "id": campaign.id_column,
        "merged_into": next(merge_columns, None),
        "amount": campaign.amount or (transactions and transactions.amount),
        "typical_amount": warehouse.sql(_TYPICAL_AMOUNT_QUERY).fetchall()[0][0],
        "recipe": _reduce_recipe(recipe).model_dump(),
        "window_days": as_of.window if as_of and campaign.mode.is_window_revenue else None,
        "is_all_revenue": incrementality.is_all_revenue,
        "probability_share": incrementality.prompted_share,
        "credit_days": settings.window_days,
        "codes": recent_codes.to_list(),
        "has_amounts": campaign.mode.has_amounts,
        "positive": campaign.positive,
        "margin": campaign.margin,
        "currency": campaign.currency,
        "is_incremental": settings.mode.has_control,
        "has_holdouts": settings.mode.has_holdouts,
        "forecast": warehouse.sql(_FORECAST_QUERY).pl().to_dicts(),
        CONTROL_DRAW_FIELD: json.loads(
            fetch_single_row(warehouse.table("stg_control_draw")).draw_json
        ),
        "run": RunRow.from_relation(warehouse.sql("from runs where is_current")).to_row(),
    }
