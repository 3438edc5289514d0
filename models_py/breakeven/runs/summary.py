"""Format the summary that `breakeven reconcile` prints."""

from collections.abc import Iterator

from duckdb import DuckDBPyConnection

from breakeven.common.formatting import (
    UNATTRIBUTED_REVENUE_NOTE,
    MoneyFormatter,
    format_count,
    format_percent,
    sanitize_text,
)
from breakeven.features.recipe import Row

_NET_PROFIT_STATISTICS = {
    "least": "least_net",
    "mean": "mean_net",
    "greatest": "greatest_net",
    "standard deviation": "net_deviation",
}


def format_reconciliation(warehouse: DuckDBPyConnection, run_name: str, metadata: Row) -> str:
    """Return the rows of `reconciliation` and `reconciliation_deciles` for `run_name`, as text.

    `metadata` is the contents of that run's `record.json`.
    """
    money = MoneyFormatter(metadata["currency"])
    is_all_revenue = metadata["window_days"] or metadata.get("is_all_revenue")
    if metadata["is_incremental"]:
        profit_label, profit_header = "Revenue less cost", "Added"
    elif is_all_revenue:
        profit_label, profit_header = "Revenue less cost", "Net"
    else:
        profit_label = profit_header = "Profit"
    rows = warehouse.sql("from reconciliation where run = ?", params=[run_name]).pl().to_dicts()
    lines = []
    for row in rows:
        query = "from reconciliation_deciles where run = ? and response = ?"
        deciles = warehouse.sql(query, params=[run_name, row["response"]]).pl().to_dicts()
        title = f"Run {run_name}"
        if len(rows) > 1:
            title += f", {sanitize_text(row['response'])}"
        lines += ["", *_format_totals(row, title, money, profit_label)]
        lines += ["", *_format_deciles(deciles, money, profit_header)]
    if lines and is_all_revenue:
        lines += ["", UNATTRIBUTED_REVENUE_NOTE]
    return "\n".join(lines) or f"Run {run_name} contacted nobody, so there is nothing to reconcile."


def _format_totals(row: Row, title: str, money: MoneyFormatter, profit_label: str) -> Iterator[str]:
    """Yield a sentence for each figure that `row`, from `reconciliation`, has."""

    def format_interval(prefix: str) -> str:
        return f"90% range {money.format_range(row[f'{prefix}_low'], row[f'{prefix}_high'])}"

    yield (
        f"{title}: {format_count(row['responses'])} of the "
        f"{format_count(row['contacts'])} contacted responded, against a forecast of "
        f"{format_count(row['forecast_responses'] or 0)}."
    )
    if row["profit"] is not None:
        verb = "was" if row["is_complete"] else "so far is"
        yield f"{profit_label} {verb} {money(row['profit'], 2)}."
    if round(unprompted := row["unprompted_profit"] or 0):
        clause = (
            f"About {money(unprompted)} of that would have come anyway, and is not in the forecast."
            if unprompted > 0
            else f"The forecast also counts about {money(-unprompted)} under other codes."
        )
        yield f"{clause} On the forecast's basis, it is {money(row['profit'] - unprompted)}."
    if row["projected_profit"] is not None:
        yield (
            "Gifts are still coming in. At the pace of past campaigns, it will end at "
            f"{money(row['projected_profit'])} ({format_interval('projected')})."
        )
    if row["control_people"]:
        rate = format_percent(row["control_response_rate"], 1)
        yield f"Of the {format_count(row['control_people'])} held back, {rate} responded."
    if row["incremental_low"] is not None:
        yield (
            f"Against them, contacting added {money(row['incremental_profit'])} after costs "
            f"({format_interval('incremental')})."
        )
    if row["profit"] is not None:
        qualifier = " for what contacting would add" if row["is_incremental"] else ""
        coverage_clauses = {True: ", which held", False: ", which missed", None: ""}
        if row["is_incremental"] and row["is_complete"]:
            coverage_clauses[True] = ", which held within the error of that measurement"
        yield (
            f"The forecast{qualifier} was {money(row['forecast_profit'])} "
            f"({format_interval('forecast')}{coverage_clauses[row['is_within_forecast']]})."
        )
        if row["is_incremental"] and row["incremental_low"] is None:
            yield (
                "This run had no control group, so nothing measures that forecast. Set "
                "control_share for the next."
            )
    if row["net_deviation"] is not None:
        statistics = ", ".join(
            f"{label} {money(row[column], 2)}" for label, column in _NET_PROFIT_STATISTICS.items()
        )
        yield f"Net of each contact: {statistics}."


def _format_deciles(deciles: list[Row], money: MoneyFormatter, profit_header: str) -> Iterator[str]:
    """Yield the lines of a table of `deciles`, with profit columns only if there is a profit."""
    has_profit = any(decile["profit"] is not None for decile in deciles)
    rows = [("Tenth", "Responses", "Forecast", profit_header, "Forecast")] + [
        (
            *(format_count(decile[name]) for name in ("decile", "responses", "forecast_responses")),
            *(money(decile[name]) for name in ("profit", "forecast_profit")),
        )
        for decile in deciles
    ]
    for row in rows:
        yield "".join(f"{cell:>12}" for cell in row[: 5 if has_profit else 3])
