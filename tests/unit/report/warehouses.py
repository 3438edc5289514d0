"""An in-memory warehouse that holds a campaign's settings, with no dbt run."""

from typing import get_origin

import duckdb

from breakeven.config.mode import CampaignMode
from breakeven.config.settings import Limits, Prices, Settings
from breakeven.report.results import CampaignResults

DEFAULT_SETTINGS = {
    "training_source": "history",
    "outcome": "amount",
    "design": "single_offer",
    "method": "{}",
    "currency": "$",
    "responses": ["gift"],
    "cost": 1.0,
    "margin": 1.0,
}
# A value for each required field that `DEFAULT_SETTINGS` omits, by type.
ZERO_VALUES = {str: "", bool: False, int: 0, float: 0.0}


def create_settings_table(warehouse, **columns):
    """Create the mart `settings` in `warehouse`, with defaults except for the given `columns`."""
    row_types = (Settings, Prices, Limits)
    row = {
        name: [] if get_origin(field.annotation) is list else ZERO_VALUES.get(field.annotation)
        for row_type in row_types
        for name, field in row_type.model_fields.items()
        if name not in row_type.FLATTENED_FIELDS
    }
    row |= DEFAULT_SETTINGS | columns
    row |= CampaignMode.model_validate(row).model_dump(mode="json")
    definitions = ", ".join(row_type.build_column_definitions() for row_type in row_types)
    warehouse.execute(f"create table settings ({definitions})")
    placeholders = ", ".join("?" for _ in row)
    warehouse.execute(
        f"insert into settings ({', '.join(row)}) values ({placeholders})", list(row.values())
    )


def build_results(sql="select 1", is_all_revenue=False, applied_share=None, **settings):
    """Return the results of a warehouse with `settings`, and the tables that `sql` creates.

    `applied_share` overrides columns of `int_incrementality`.
    """
    warehouse = duckdb.connect()
    create_settings_table(warehouse, **settings)
    [(has_control,)] = warehouse.execute("select has_control from settings").fetchall()
    row = {
        "basis": "control_group" if has_control else "assumed",
        **{"prompted_share": 1.0, "log_share_sd": 0.0, "estimated_share": None},
        "is_all_revenue": is_all_revenue,
    } | (applied_share or {})
    columns = ", ".join(f"${name} as {name}" for name in row)
    warehouse.execute(f"create table int_incrementality as select {columns}", row)
    warehouse.execute(sql)
    return CampaignResults.from_warehouse(warehouse)
