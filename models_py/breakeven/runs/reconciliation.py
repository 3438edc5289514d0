"""Match a results file to the list of a recorded run, allowing for contacts made since."""

from datetime import date
from pathlib import Path
from typing import NamedTuple

import polars as pl
from duckdb import DuckDBPyConnection

from breakeven.common.macros import load_macros
from breakeven.config import Campaign
from breakeven.features.database import open_sandbox_database
from breakeven.ingestion.contact_files import add_campaign_codes
from breakeven.ingestion.landing import InputFile
from breakeven.ingestion.merges import read_merges
from breakeven.ingestion.typed_files import build_typed_query, require_columns
from breakeven.runs.policy_groups import list_sent_runs, select_policy_gifts
from breakeven.runs.record import SAME_MAILING_DAYS, RunRecord
from breakeven.runs.results import read_recorded_contacts
from breakeven.runs.results_file import ResultsFile

# An id that was contacted keeps its own gifts. Those of the person's other ids go to the contacted
# id with the best rank or, if there is none, to one in the control group.
_CREDITED_IDS_QUERY = """
    with person_ids as (from merges union select survivor_id, survivor_id from merges),
    listed_ids as (
        select survivor_id, arg_min(id, (is_control, rank, id)) as listed_id
        from person_ids inner join recorded_people using (id)
        group by survivor_id
    )
    select id, listed_id as survivor_id from person_ids inner join listed_ids using (survivor_id)
    where id not in (select id from recorded_people where not is_control)
"""


class MatchedResults(NamedTuple):
    # The outcome for each person of the run.
    outcomes: pl.DataFrame
    # The gifts of the policy groups, or None if no run has any.
    policy_gifts: pl.DataFrame | None
    notes: list[str]


def match_results(
    campaign: Campaign,
    record: RunRecord,
    file_name: str,
    id_column: str | None,
    amount_column: str | None,
    code: str | None,
) -> MatchedResults:
    """Return the outcome in the file `file_name` for each person of `record`, and notes on it.

    `id_column`, `amount_column` and `code` are as in `ResultsFile.match_people`.
    """
    column_names = [column.name for column in record.recipe.columns]
    with (
        InputFile(
            "results", file_name, reference_header=column_names, layouts=campaign.files
        ) as input_file,
        open_sandbox_database(record.recipe) as (session, directory),
    ):
        input_file.land_rows(session, directory)
        _create_credited_ids(campaign, record, session)
        _create_later_contacts(campaign, record, session, directory)
        results_file = ResultsFile(session, input_file, record, campaign.transactions)
        outcomes, policy_gifts = results_file.match_people(id_column, amount_column, code), None
        if sent_runs := list_sent_runs(campaign, record.directory):
            is_log = results_file.is_transaction_log(bool(id_column or amount_column))
            policy_gifts = select_policy_gifts(session, sent_runs, is_log)
        return MatchedResults(outcomes, policy_gifts, results_file.notes)


def _create_credited_ids(
    campaign: Campaign, record: RunRecord, session: DuckDBPyConnection
) -> None:
    """Create the table `credited_ids`, which maps a merged person's ids to their id in `record`."""
    # A run may have inferred the column, in which case only its record names it.
    merged_into = campaign.merged_into or record.metadata.get("merged_into")
    session.register(
        "merges", read_merges(campaign.model_copy(update={"merged_into": merged_into}))
    )
    session.register("recorded_people", record.people)
    session.execute(f"create table credited_ids as {_CREDITED_IDS_QUERY}")


def _create_later_contacts(
    campaign: Campaign, record: RunRecord, session: DuckDBPyConnection, directory: Path
) -> None:
    """Create the table `later_contacts`, of the contacts made after the mailing of `record`.

    A gift with no code is attributed to the person's latest contact, which may be one of these.
    A contact by another channel is never the mailing of `record`, however near its date.
    """
    session.register("reconciled", read_recorded_contacts(campaign))
    queries = [
        """select id, fold(campaign) as code, contact_date,
        coalesce(channel <> $channel, false) as is_other_channel
        from reconciled where not is_control"""
    ]
    if contact_log := _load_contact_log(campaign, record, session, directory):
        queries.append(
            f"select id, code, contact_date, other_channel is not null from ({contact_log})"
        )
    all_contacts = load_macros().replace_merged_ids(
        f"({' union '.join(queries)})", ["id"], "credited_ids"
    )
    session.execute(
        f"create table all_contacts as {all_contacts}", {"channel": record.metadata.get("channel")}
    )
    # With no code to identify it, the run's own mailing is the first one near its send date.
    session.execute(
        f"""
        create table later_contacts as
        from all_contacts
        where is_other_channel and contact_date > $send_date
        or contact_date > {SAME_MAILING_DAYS} + (
            select coalesce(min(contact_date), $send_date) from all_contacts
            where not is_other_channel and contact_date
                between $send_date - {SAME_MAILING_DAYS} and $send_date + $max_delay_days::int
        )
        """,
        {
            "send_date": record.people["as_of_date"].min() or date.min,
            "max_delay_days": 0
            if record.has_codes
            else int(load_macros().get_max_mailing_delay_days()),
        },
    )


def _load_contact_log(
    campaign: Campaign, record: RunRecord, session: DuckDBPyConnection, directory: Path
) -> str | None:
    """Land the current contact log in `directory` and return a query of it, or None if absent."""
    recipe = record.recipe
    sources = recipe.contacts.tables if recipe.contacts else []
    if not (sources and campaign.files_by_table.keys() >= set(sources)):
        return None
    typed_queries = {"calendar": ""}
    for source in sources:
        columns = recipe.get_columns(source)
        column_names = [column.name for column in columns]
        with InputFile.from_campaign(
            campaign, source, campaign.files_by_table[source], column_names
        ) as input_file:
            if source == "contacts":
                add_campaign_codes(input_file, campaign)
            require_columns(input_file, columns)
            input_file.land_rows(session, directory)
        typed_queries[source] = f"({build_typed_query(session, input_file, recipe, columns)})"
    return load_macros().select_contact_rows(
        recipe.to_macro_context(), typed_queries["contacts"], typed_queries["calendar"]
    )
