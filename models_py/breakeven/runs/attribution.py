"""Attribute the gifts in an exported transaction log to a recorded list.

The queries read four tables: `list_members` (the record's people), `log_lines` (the parsed log),
`all_contacts` and `later_contacts`.
"""

from datetime import date

import polars as pl
from duckdb import DuckDBPyConnection

from breakeven.common.macros import load_macros, quote_literal
from breakeven.errors import InputError, suggest_name
from breakeven.features.recipe import Recipe

# A campaign's code is unused for this many days before its send date.
CODE_LOOKBACK_DAYS = 180
# A mailing can go out this many days before its send date.
MAX_EARLY_SEND_DAYS = 7
# A campaign's first gift arrives within this many days of its send date.
MAX_FIRST_GIFT_DAYS = 21
# An inferred code needs this many times the gifts of the runner-up.
MIN_GIFT_COUNT_RATIO = 3


def find_appeal_code(
    session: DuckDBPyConnection,
    recipe: Recipe,
    send_date: date,
    requested_code: str | None,
    past_codes: list[str],
) -> str:
    """Return the normalized code of the campaign sent on `send_date`, or "" if it has none.

    `requested_code`, from `--code`, is checked against the log. Without it, the result is the
    dominant code among those that first appear near `send_date` and are not in `past_codes`.
    Raise `InputError` if the log does not determine one.
    """
    normalized_code = load_macros().normalize_campaign_code("code", recipe.words)
    codes = session.sql(
        f"""
        select
            {normalized_code} as key,
            count(*) filter (where is_from_list and is_response) as gift_count,
            count(*) filter (where is_from_list) as payment_count,
            min(order_date) filter (
                where status = 'used' and order_date > $send_date - {CODE_LOOKBACK_DAYS}
            ) - $send_date as days_to_first_gift
        from (
            select
                *,
                order_date >= $send_date and id in (select id from list_members) as is_from_list
            from log_lines where status in ('used', 'regular')
        )
        group by key having key <> '' and payment_count > 0 order by gift_count desc, key
        """,
        params={"send_date": send_date},
    ).pl()
    if requested_code:
        [(key,)] = session.execute("select fold(trim(?))", [requested_code]).fetchall()
        if key not in codes["key"]:
            raise InputError(
                f"--code: nobody on the list gave under {requested_code!r} since {send_date}."
                f"{suggest_name(key, codes['key'].to_list())}"
            )
        return str(key)

    days_to_first_gift = pl.col("days_to_first_gift")
    new_codes = codes.filter(
        pl.col("gift_count") > 0,
        days_to_first_gift >= -MAX_EARLY_SEND_DAYS,
        ~pl.col("key").is_in(past_codes),
    )
    candidates = new_codes.filter(days_to_first_gift <= MAX_FIRST_GIFT_DAYS)
    gift_counts = candidates["gift_count"]
    if candidates.height and gift_counts[0] >= MIN_GIFT_COUNT_RATIO * gift_counts[1:2].sum():
        return str(candidates["key"][0])
    if new_codes.is_empty():
        uncoded_query = f"from log_lines where {normalized_code} = '' and order_date >= ?"
        uncoded_count = session.sql(uncoded_query, params=[send_date]).shape[0]
        # If the list made only regular payments, one of their codes may be this campaign's.
        if codes.is_empty() or uncoded_count >= max(1, codes["gift_count"].sum()):
            return ""
    top_codes = ", ".join(
        f"{key!r} ({count:,} gifts)" for key, count in codes["key", "payment_count"].head(6).rows()
    )
    raise InputError(
        f"The dates do not tell which code is this campaign's. Since {send_date}, the list gave "
        f"under {top_codes}. Name it with --code. Nothing was recorded."
    )


def list_other_channel_codes(session: DuckDBPyConnection) -> list[str]:
    """Return the codes of `all_contacts` that only channels other than the list's have used."""
    query = "select code from all_contacts group by code having bool_and(is_other_channel)"
    return [code for (code,) in session.sql(query).fetchall()]


def _build_contacts_query(code: str | None) -> str:
    """Return a subquery of the list's contacts, under `code`, and of the `later_contacts`."""
    return f"""(
        select distinct id, {quote_literal(code or "")} as code, as_of_date as contact_date
        from list_members
        union
        select id, code, contact_date from later_contacts
        where is_other_channel or code <> {quote_literal(code or "?")}
    )"""


def credit_coded_payments(
    session: DuckDBPyConnection, recipe: Recipe, code: str, window_days: int
) -> None:
    """Mark in `log_lines` each list member's first payment under `code` as a response.

    This overrides the payment's classification as regular, and that of a row that reverses it.
    """
    macros, log = load_macros(), recipe.to_macro_context()["log"]
    rows = macros.mark_coded_responses(
        "from log_lines", log, _build_contacts_query(code), window_days, recipe.words
    )
    session.execute(
        f"create or replace table log_lines as {macros.match_returned_payments(rows, log)}"
    )


def build_attribution_query(recipe: Recipe, code: str | None, window_days: int) -> str:
    """Return a query of the gifts attributed to the list and not to one of the `later_contacts`.

    A gift is attributed by `code`, or if it has no code, to the latest contact within
    `window_days`. If `code` is None, the log's codes are ignored.
    """
    gifts = load_macros().attribute_transactions(
        "log_lines", _build_contacts_query(code), code is not None, window_days, recipe.words
    )
    return f"""
        select gifts.id, gifts.order_date, gifts.response_amount as amount from ({gifts}) as gifts
        semi join list_members
            on gifts.id = list_members.id and gifts.contact_date = list_members.as_of_date
    """
