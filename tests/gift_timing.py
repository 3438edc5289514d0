"""Build `int_gift_timing` from gifts and contacts, with no dbt run."""

import duckdb
import jinja2
import polars as pl

from breakeven.common.macros import load_macros
from breakeven.common.paths import DBT_PROJECT_DIRECTORY

MODEL_PATH = DBT_PROJECT_DIRECTORY / "models/intermediate/contacts/int_gift_timing.sql"
WORDS = {"missing": [""]}
INPUT_TABLES_SQL = """
    create macro fold(text) as upper(text);
    create table stg_settings as
        select max(order_date) as log_end, null::date as audience_date, 90 as window_days,
            true as has_contacts, false as has_control, false as is_window_revenue
        from gift_rows;
    create table int_transactions as
        select *, 'used' as status, true as is_response from gift_rows;
    create table int_orders as select *, amount as response_amount from gift_rows;
    create table int_past_contacts as
        select *, code as campaign, false as is_control from contact_rows;
    create table int_past_campaigns as select distinct code as campaign, 'complete' as status
        from contact_rows;
    create table int_contact_spine as
        select *, contact_date as as_of_date, 'history' as role from int_past_contacts;
    create table int_attributed_transactions as {attributed};
"""


def build_gift_timing(gifts: pl.DataFrame, contacts: pl.DataFrame) -> pl.DataFrame:
    """Return the model's rows, with every campaign complete.

    Both have `id` and `code`. `gifts` has `order_date` and `amount`; `contacts`, `contact_date`.
    """
    macros = load_macros()
    context = vars(macros) | {"ref": str, "get_recipe": lambda: {"words": WORDS}}
    sql = jinja2.Template(MODEL_PATH.read_text()).render(context, has_campaign_codes=bool)
    attributed = macros.attribute_transactions("int_transactions", "contact_rows", True, 90, WORDS)
    with duckdb.connect() as session:
        session.register("gift_rows", gifts)
        session.register("contact_rows", contacts)
        session.execute(INPUT_TABLES_SQL.format(attributed=attributed))
        return session.sql(sql).order("all").pl()
