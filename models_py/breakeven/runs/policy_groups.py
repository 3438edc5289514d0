"""The record of a test of policies: who is in which group, and the gifts of those people."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import polars as pl
from duckdb import DuckDBPyConnection

from breakeven.config import Campaign
from breakeven.ingestion.rules.transactions import find_date_span
from breakeven.runs.control_draw import ControlDraw, is_same_mailing, read_control_draw
from breakeven.runs.record import (
    has_results,
    list_runs,
    read_record,
    translate_record_errors,
)

POLICY_GROUPS_FILE = "policy_groups.parquet"
# The subdirectory of a record in which each `reconcile` adds a file of `POLICY_GIFTS_SCHEMA`.
POLICY_GIFTS_DIRECTORY = "policy_gifts"
POLICY_GIFTS_SCHEMA: dict[str, Any] = {
    "id": pl.String,
    "amount": pl.Float64,
    # These are null unless the results were a transaction log, which spans the last two.
    **dict.fromkeys(("order_date", "log_start", "log_end"), pl.Date),
}

# A merged person's gifts go to the id that entered the test first, whether or not it was contacted.
_GIFTS_QUERY = """
    with survivors as (
        select policy_members.*, coalesce(merges.survivor_id, policy_members.id) as survivor_id
        from policy_members left join merges using (id)
    ),
    credited as (
        select survivor_id, arg_min(id, (entry_index, id <> survivor_id, id)) as id
        from survivors group by survivor_id
    )
    select credited.id, gifts.amount::double as amount, gifts.order_date
    from ({gifts}) as gifts
    left join merges on gifts.id = merges.id
    inner join credited on coalesce(merges.survivor_id, gifts.id) = credited.survivor_id
    order by all
"""
_LOG_ORDERS_QUERY = """
    select id, order_date, sum(amount) as amount from log_lines
    where status in ('used', 'regular') and order_date >= $start_date
    group by id, order_date, order_id
"""


@dataclass(frozen=True)
class SentRun:
    """The run that is taken to have been sent for one mailing."""

    directory: Path
    send_date: date | None
    draw: ControlDraw | None
    is_reconciled: bool

    @property
    def has_policy_groups(self) -> bool:
        return (self.directory / POLICY_GROUPS_FILE).exists()

    def is_superseded_by(self, other: "SentRun") -> bool:
        """Return whether this run and `other`, which has priority, made lists for one mailing."""
        if self.send_date and self.send_date == other.send_date:
            return True
        if not (self.draw and other.draw and self.draw.key == other.draw.key):
            return False
        if self.send_date is None:
            return True
        mailings = self.draw.mailings[0], other.draw.mailings[0]
        return not self.is_reconciled and is_same_mailing(*mailings, self.draw.is_plan)


def list_sent_runs(campaign: Campaign, reconciled_directory: Path | None = None) -> list[SentRun]:
    """Return a run for each mailing of `campaign`, in order, from the first with policy groups.

    A mailing's run is its latest reconciled one, or else its latest. `reconciled_directory` counts
    as reconciled. A run with no date counts only if it is reconciled.
    """
    directories = list_runs(campaign)
    if not any((directory / POLICY_GROUPS_FILE).exists() for directory in directories):
        return []
    runs = []
    for directory in reversed(directories):
        send_date: Any = read_record(directory)[1]["as_of_date"].min()
        is_reconciled = directory == reconciled_directory or has_results(directory)
        if send_date or is_reconciled:
            runs.append(SentRun(directory, send_date, read_control_draw(directory), is_reconciled))
    sent_runs: list[SentRun] = []
    for run in sorted(runs, key=lambda run: not run.is_reconciled):
        if not any(map(run.is_superseded_by, sent_runs)):
            sent_runs.append(run)
    sent_runs.sort(key=lambda run: (run.send_date or date.min, run.directory))
    while sent_runs and not sent_runs[0].has_policy_groups:
        del sent_runs[0]
    return sent_runs


def read_policy_members(runs: list[SentRun]) -> pl.DataFrame:
    """Return each person's `id`, `policy` and `cluster` in the first of `runs` that has them.

    `entry_index` is the index of that run. A later change of group is ignored (intention to treat).
    """
    tables: list[pl.DataFrame] = []
    for index, run in enumerate(runs):
        if run.has_policy_groups:
            with translate_record_errors(run.directory):
                groups = pl.read_parquet(run.directory / POLICY_GROUPS_FILE, glob=False)
            tables.append(groups.with_columns(entry_index=pl.lit(index, pl.Int64)))
            tables = [pl.concat(tables).unique("id", keep="first", maintain_order=True)]
    return tables[0]


def select_policy_gifts(
    session: DuckDBPyConnection, runs: list[SentRun], is_log: bool
) -> pl.DataFrame:
    """Return the gifts of the policy groups of `runs`, in `POLICY_GIFTS_SCHEMA`.

    `session` has the tables `merges` and `received` and, if `is_log`, `log_lines`. From a log, the
    gifts are all since the first of `runs`, whatever their code, with regular payments and refunds.
    """
    session.register("policy_members", read_policy_members(runs))
    log_start, log_end = None, None
    if is_log:
        log_start, log_end, _ = find_date_span(session, "log_lines")
        query = _GIFTS_QUERY.format(gifts=_LOG_ORDERS_QUERY)
        gifts = session.sql(query, params={"start_date": runs[0].send_date}).pl()
    else:
        # A file of one campaign's results has dates only if it also covers earlier campaigns.
        received = """
            select id, amount, null::date as order_date from received
            where amount <> 0
                and coalesce(order_date >= (select min(as_of_date) from list_members), true)
        """
        gifts = session.sql(_GIFTS_QUERY.format(gifts=received)).pl()
    gifts = gifts.with_columns(log_start=pl.lit(log_start), log_end=pl.lit(log_end))
    return gifts.select(*POLICY_GIFTS_SCHEMA).cast(pl.Schema(POLICY_GIFTS_SCHEMA))
