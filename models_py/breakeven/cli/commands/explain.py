"""`breakeven explain`."""

import logging
from pathlib import Path

import polars as pl

from breakeven.common.formatting import quote_name
from breakeven.config import Campaign
from breakeven.errors import InputError
from breakeven.ingestion.merges import MERGES_SCHEMA
from breakeven.pipeline.erasure.subjects import match_ids, read_input_ids
from breakeven.runs.explanation import format_absence, format_explanation
from breakeven.runs.history import (
    has_whole_audience,
    read_decisions,
    read_recorded_merges,
)
from breakeven.runs.record import find_run, list_runs, load_recorded_campaign, read_campaign_copy

_logger = logging.getLogger("breakeven")


def explain_person(person_id: str, campaign_file: Path, run_name: str | None) -> None:
    """Print why `person_id` is on or off the list of the run `run_name`, by default the latest.

    Standard output has only the text for that person. Notes for the user are logged.
    """
    campaign, requested_id = load_recorded_campaign(campaign_file), person_id.strip()
    run_directory, latest_directory = find_run(campaign, run_name), find_run(campaign, None)
    decisions, merges = read_decisions(run_directory), read_recorded_merges(run_directory)
    recorded_campaign = read_campaign_copy(run_directory)
    stored_id = _resolve_id(requested_id, [decisions["id"], *merges], campaign, run_directory.name)
    _logger.info(f"Run {run_directory.name}, id {quote_name(stored_id)}.")
    survivor_id = _find_survivor(stored_id, merges)
    if survivor_id != stored_id:
        _logger.info(f"That record is merged into {quote_name(survivor_id)}.")
        print("We have merged your records into one, and this is about the merged record.")
    rows = decisions.filter(id=survivor_id)
    if rows.is_empty():
        print(format_absence(recorded_campaign, has_whole_audience(run_directory)))
        return
    if rows["status"][0] in ("suppressed", "unscored"):
        _logger.info(f"The first rule that applies is {quote_name(rows['reason'][0])}.")
    elif run_directory != latest_directory and _is_objector(survivor_id, latest_directory):
        _logger.info("This person has since objected to profiling, so the estimates are left out.")
        rows = rows.with_columns(reason=None, p_response=None)
    print(format_explanation(rows.to_dicts(), recorded_campaign))


def _find_survivor(person_id: str, merges: pl.DataFrame) -> str:
    return merges.filter(id=person_id)["survivor_id"].first() or person_id  # type: ignore[return-value]


def _is_objector(person_id: str, run_directory: Path) -> bool:
    survivor_id = _find_survivor(person_id, read_recorded_merges(run_directory))
    statuses = read_decisions(run_directory, ["id", "status"])
    return not statuses.filter(id=survivor_id, status="unscored").is_empty()


def _resolve_id(
    requested_id: str, recorded_ids: list[pl.Series], campaign: Campaign, run_name: str
) -> str:
    """Return the id that `requested_id` spells, in `recorded_ids` or the inputs of `campaign`.

    An exact match wins, even in the inputs or in another run, since another spelling may be
    another person's id. Raise `InputError` if no id matches, or several do.
    """
    if any(requested_id in ids for ids in recorded_ids):
        return requested_id
    if any(requested_id in read_decisions(path, ["id"])["id"] for path in list_runs(campaign)):
        return requested_id
    ids_by_file, errors = read_input_ids(campaign)
    known_ids = [*recorded_ids, *(ids for _, ids in ids_by_file)]
    if any(requested_id in ids for ids in known_ids):
        return requested_id
    matches = match_ids([requested_id], known_ids, pl.DataFrame(schema=MERGES_SCHEMA))
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(
            f"{quote_name(requested_id)} could be {' or '.join(map(quote_name, matches))}. "
            "Give the id exactly as the exports spell it."
        )
    message = f"Nobody has the id {quote_name(requested_id)} in run {run_name} or in the inputs."
    unchecked = [f"An input was not checked: {error}" for error in dict.fromkeys(errors)]
    raise InputError("\n".join([message, *unchecked]))
