"""Choose the key that, with the seed, draws a campaign's control group.

A run takes the key of the recorded runs of the same campaign, if there are any. Otherwise it takes
a key that no record has.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from itertools import count
from pathlib import Path

from pydantic import BaseModel

from breakeven.config import Campaign
from breakeven.runs.history import compute_json_hash, read_run_row
from breakeven.runs.record import (
    SAME_MAILING_DAYS,
    has_results,
    list_all_runs,
    list_runs,
    read_metadata,
    translate_record_errors,
)

# The key of `record.json` that holds the run's `ControlDraw`.
CONTROL_DRAW_FIELD = "control_draw"
# A plan's appeal is recognized by its name if its date has moved by at most this many days.
MAX_APPEAL_SHIFT_DAYS = 45
# A campaign with no date keeps its key for this many days, even if its inputs change.
MAX_PREPARATION_DAYS = 28


class Mailing(BaseModel):
    name: str
    send_date: date | None


class ControlDraw(BaseModel):
    """A run's `key`, and the fields by which a later run recognizes the same campaign."""

    key: str
    # The campaign itself or, with a plan, each appeal in order of date.
    mailings: list[Mailing]
    is_plan: bool
    input_hash: str


@dataclass(frozen=True)
class _RecordedDraw:
    draw: ControlDraw
    built_on: date
    is_reconciled: bool


def read_control_draw(run_directory: Path) -> ControlDraw | None:
    """Return the draw in `run_directory`, or None if a release that stored none wrote it."""
    fields = read_metadata(run_directory).get(CONTROL_DRAW_FIELD)
    with translate_record_errors(run_directory):
        return ControlDraw.model_validate(fields) if fields else None


def _list_mailings(campaign: Campaign) -> list[Mailing]:
    if campaign.plan:
        appeals = campaign.plan.campaigns
        return [Mailing(name=appeal.name.casefold(), send_date=appeal.date) for appeal in appeals]
    send_date = campaign.as_of and campaign.as_of.audience
    name = (campaign.name or campaign.source_code or "").casefold()
    return [Mailing(name=name, send_date=send_date if isinstance(send_date, date) else None)]


def is_same_mailing(first: Mailing, second: Mailing, is_plan: bool) -> bool:
    """Return whether `first` and `second` have the same date, or the same name and near dates."""
    if first.send_date is None or second.send_date is None:
        return False
    shift_days = abs((first.send_date - second.send_date).days)
    max_shift_days = MAX_APPEAL_SHIFT_DAYS if is_plan else SAME_MAILING_DAYS
    return shift_days == 0 or (first.name == second.name and shift_days <= max_shift_days)


def _is_rerun(current: ControlDraw, records: list[_RecordedDraw]) -> bool:
    """Return whether `current` has the first mailing and, with no date, the inputs of a record."""
    mailing = current.mailings[0]
    if mailing.send_date:
        return any(record.draw.mailings[0].send_date == mailing.send_date for record in records)
    return any(
        (record.draw.mailings[0], record.draw.input_hash) == (mailing, current.input_hash)
        for record in records
    )


def _is_same_campaign(current: ControlDraw, records: list[_RecordedDraw], today: date) -> bool:
    """Return whether `current` belongs with `records`, which share a key and are oldest first."""
    if _is_rerun(current, records):
        return True
    mailing, first_mailing = current.mailings[0], records[0].draw.mailings[0]
    if mailing.send_date is None:
        return (
            mailing == first_mailing
            and not any(record.is_reconciled for record in records)
            and (today - records[0].built_on).days <= MAX_PREPARATION_DAYS
        )
    # Only the runs for the first mailing define the campaign. Otherwise a plan that gains an appeal
    # at each run would hold back the same people indefinitely.
    initial_records = [
        record
        for record in records
        if is_same_mailing(record.draw.mailings[0], first_mailing, record.draw.is_plan)
    ]
    # The date of a reconciled mailing cannot move. Any other moves relative to its first date.
    is_movable = not any(record.is_reconciled for record in initial_records)
    for record in initial_records:
        first, *later = record.draw.mailings
        first = first.model_copy(update={"send_date": first_mailing.send_date})
        candidates = [first, *later] if is_movable else later
        if any(is_same_mailing(mailing, other, record.draw.is_plan) for other in candidates):
            return True
    return False


def _read_recorded_draws(campaign: Campaign, today: date) -> list[list[_RecordedDraw]]:
    """Return the draws of the records of `campaign`, grouped by key, with the latest used last."""
    records_by_key: dict[str, list[_RecordedDraw]] = {}
    for directory in list_runs(campaign):
        if draw := read_control_draw(directory):
            built_on = read_run_row(directory).built_on or today
            record = _RecordedDraw(draw, built_on, has_results(directory))
            records_by_key[draw.key] = [*records_by_key.pop(draw.key, []), record]
    return list(records_by_key.values())


def _build_unused_key(campaign: Campaign, last_mailing: Mailing) -> str:
    """Return a key that no record in the output directory of `campaign` has.

    It derives from the name and the month of `last_mailing`, so that without a record it still
    survives most small changes of date, and the removal of a plan's past appeals.
    """
    draws = map(read_control_draw, list_all_runs(campaign.output_directory))
    used_keys = {draw.key for draw in draws if draw}
    month = last_mailing.send_date and f"{last_mailing.send_date:%Y-%m}"
    keys = (compute_json_hash([last_mailing.name, month, index]) for index in count())
    return next(key for key in keys if key not in used_keys)


def choose_control_draw(campaign: Campaign, digests: Iterable[str], today: date) -> ControlDraw:
    """Return the draw of a run of `campaign` on `today`, whose input files have `digests`."""
    current = ControlDraw(
        key="",
        mailings=_list_mailings(campaign),
        is_plan=campaign.plan is not None,
        input_hash=compute_json_hash(sorted(digests)),
    )
    matches = [
        records
        for records in _read_recorded_draws(campaign, today)
        if _is_same_campaign(current, records, today)
    ]
    sent_matches = [
        records
        for records in matches
        if _is_rerun(current, [record for record in records if record.is_reconciled])
    ]
    if matches:
        key = (sent_matches or matches)[-1][0].draw.key
    else:
        key = _build_unused_key(campaign, current.mailings[-1])
    return current.model_copy(update={"key": key})
