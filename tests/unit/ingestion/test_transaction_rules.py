"""The inferred transaction rules count only money received, whatever else a log contains."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from breakeven.common.macros import load_macros
from breakeven.config import load_campaign
from breakeven.errors import InputError
from breakeven.features.database import open_sandbox_database
from breakeven.features.recipe import LOG_TABLE, Recipe
from breakeven.ingestion.sources import write_inputs
from tests.campaigns import write_campaign
from tests.raw_exports import (
    EXTRANEOUS_ROW_GENERATORS,
    RAW_LOG_KEYS,
    add_extraneous_rows,
    build_monthly_debits,
    simulate_clean_log,
)


def ingest_log(directory, tables, **log_keys):
    """Ingest `tables`, and return the response totals by donor and date, and the log's end."""
    write_campaign(
        directory,
        tables,
        **RAW_LOG_KEYS | {"transactions": RAW_LOG_KEYS["transactions"] | log_keys},
    )
    with open_sandbox_database(Recipe()) as (session, scratch_directory):
        log_profile = write_inputs(
            load_campaign(directory / "campaign.yml"), session, scratch_directory / "landed"
        )
        recipe = Recipe.from_macro_context(
            session.sql("from raw.recipe").fetchall()[0][0]
        ).to_macro_context()
        typed_query = load_macros().select_typed_columns(recipe, LOG_TABLE, "landed__transactions")
        rows = session.sql(f"""
            select id, order_date, round(sum(amount), 2)::double
            from ({load_macros().classify_transactions(recipe["log"], f"({typed_query})")})
            where status = 'used' and is_response group by all order by all
        """)
        return rows.fetchall(), log_profile.end_date


def summarize_log(log):
    """Return what `ingest_log` returns if every row of `log` counts."""
    daily_totals = log.group_by("Donor ID", "Date").agg(pl.col("Amount").sum())
    return sorted(daily_totals.rows()), log["Date"].max()


@pytest.mark.parametrize("kind", EXTRANEOUS_ROW_GENERATORS)
def test_ingestion_excludes_each_kind_of_extraneous_row(tmp_path, kind):
    log = simulate_clean_log(0)
    assert ingest_log(tmp_path, {"log": add_extraneous_rows(log, [kind], 0)}) == summarize_log(log)


@pytest.mark.long
@pytest.mark.parametrize("seed", range(1, 7))
def test_ingestion_excludes_mixed_kinds_of_extraneous_row(tmp_path, seed):
    log, kinds = (
        simulate_clean_log(seed),
        np.random.default_rng(seed).permutation(list(EXTRANEOUS_ROW_GENERATORS))[: 2 + seed],
    )
    assert ingest_log(tmp_path, {"log": add_extraneous_rows(log, kinds, seed)}) == summarize_log(
        log
    )


def test_post_dated_payment_does_not_extend_log_end(tmp_path):
    log = simulate_clean_log(0)
    cheque = log[:1].with_columns(Date=date(2026, 5, 1), **{"Gift ID": pl.lit("late1")})
    assert ingest_log(tmp_path, {"log": pl.concat([log, cheque])})[1] == log["Date"].max()


def test_several_files_are_concatenated_by_column_name(tmp_path):
    log = simulate_clean_log(0)
    tables = {"a": log[:900], "b": log[900:].select(reversed(log.columns))}
    assert ingest_log(tmp_path, tables, file=["a.csv", "b.csv"]) == summarize_log(log)


def test_mixed_currencies_require_plausible_rates(tmp_path):
    log, is_yen = simulate_clean_log(0), pl.col("Donor ID").str.ends_with("7")
    mixed_log = log.with_columns(
        Amount=pl.col("Amount") * pl.when(is_yen).then(125).otherwise(1),
        Currency=pl.when(is_yen).then(pl.lit("JPY")).otherwise(pl.lit("USD")),
    )
    with pytest.raises(InputError, match="without rates"):
        ingest_log(tmp_path, {"log": mixed_log})
    with pytest.raises(InputError, match=r"did you mean 0\.008"):
        ingest_log(tmp_path, {}, currency={"column": "Currency", "rates": {"USD": 1, "JPY": 125}})
    currency = {"column": "Currency", "rates": {"USD": 1, "JPY": 0.008}}
    assert ingest_log(tmp_path, {}, currency=currency) == summarize_log(log)


def test_unknown_status_is_rejected_until_configured(tmp_path):
    log = simulate_clean_log(0)
    modified_log = pl.concat([log[:50].with_columns(Status=pl.lit("Zone B")), log[50:]])
    with pytest.raises(InputError, match="Zone B"):
        ingest_log(tmp_path, {"log": modified_log})
    assert ingest_log(tmp_path, {}, statuses={"zone b": "ignore"})[0] == summarize_log(log[50:])[0]


@pytest.mark.parametrize("gift_type", ["Cash", "Recurring"])
def test_regular_payments_are_not_responses_unless_kept(tmp_path, gift_type):
    log = simulate_clean_log(0)
    combined_log = pl.concat([log, build_monthly_debits(log, gift_type)])
    assert ingest_log(tmp_path, {"log": combined_log}) == summarize_log(log)
    assert ingest_log(tmp_path, {}, keep=["regular"]) == summarize_log(combined_log)


def test_yearly_renewals_and_returned_debits_are_not_responses(tmp_path):
    log, start_date = simulate_clean_log(0), date(2024, 1, 5)
    rows = [
        (f"Y{index}-{year}", str(1000 + index), start_date + timedelta(9 * index + 365 * year), 120)
        for index in range(36)
        for year in range(2)
    ]
    rows.append(("R1", "1000", start_date + timedelta(368), -120))
    renewals = pl.DataFrame([(*row, "Completed", "Cash") for row in rows], log.schema, orient="row")
    assert ingest_log(tmp_path, {"log": pl.concat([log, renewals])}) == summarize_log(log)


def test_id_containing_guest_is_not_anonymous(tmp_path):
    log = simulate_clean_log(0).with_columns(
        pl.col("Donor ID").replace("1001", "jo.guest@example.org")
    )
    assert ingest_log(tmp_path, {"log": log}) == summarize_log(log)


def test_major_donors_typical_gift_is_not_exceptional(tmp_path):
    log = simulate_clean_log(0)
    major_gifts = log[:3].with_columns(
        Amount=pl.Series([5000.0, 4000, 6000]),
        **{"Donor ID": pl.lit("77"), "Gift ID": "M" + pl.col("Gift ID")},
    )
    combined_log = pl.concat([log, major_gifts])
    assert ingest_log(tmp_path, {"log": combined_log}) == summarize_log(combined_log)


def test_first_line_status_applies_to_whole_order(tmp_path):
    log = simulate_clean_log(0).drop("Gift Type")
    first_lines = pl.concat([log[:80].with_columns(Status=pl.lit("voided")), log[80:]])
    item_lines = first_lines[::2].with_columns(Status=None, Amount=None)
    assert ingest_log(
        tmp_path, {"log": pl.concat([first_lines, item_lines], how="vertical_relaxed")}
    ) == summarize_log(log[80:])


def test_refunded_amount_is_subtracted_from_payment(tmp_path):
    log, row_index = simulate_clean_log(0).drop("Gift Type"), pl.int_range(pl.len())
    refund = pl.when(row_index % 9 == 0).then(2.0).otherwise(0.0)
    payments = log.with_columns(
        Status=pl.when(row_index < 50).then(pl.lit("Failed")).otherwise(pl.lit("Paid")),
        Currency=pl.lit("usd"),
        Fee=0.59,
        **{"Amount Refunded": refund},
    )
    net_log = log.with_columns(pl.col("Amount") - refund)[50:]
    assert ingest_log(tmp_path, {"log": payments}) == summarize_log(net_log)
