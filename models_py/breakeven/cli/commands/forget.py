"""`breakeven forget`."""

from contextlib import ExitStack
from pathlib import Path

import polars as pl

from breakeven.common.formatting import sanitize_text
from breakeven.errors import InputError
from breakeven.ingestion.merges import MERGES_SCHEMA, read_merges
from breakeven.pipeline.erasure.files import OutputEraser
from breakeven.pipeline.erasure.published import PublishedEraser
from breakeven.pipeline.erasure.subjects import read_input_ids
from breakeven.pipeline.workspace import lock_workspace
from breakeven.runs.record import list_other_destinations, load_recorded_campaign

MAX_LISTED_FOREIGN_FILES = 10


def forget_people(ids: list[str], campaign_file: Path, is_dry_run: bool) -> None:
    """Erase the people with `ids` from the output directory of `campaign_file`, and print where.

    They are erased from the destination of `publish` too. If that fails, erase the rest, and then
    raise `InputError`. If `is_dry_run`, print the same and change nothing.
    """
    requested_ids = [person_id.strip() for person_id in ids]
    if not all(any(map(str.isalnum, person_id)) for person_id in requested_ids):
        raise InputError("An ID has no letter or digit. Give each id as the exports spell it.")
    campaign = load_recorded_campaign(campaign_file)
    if not (campaign.output_directory.is_dir() or campaign.publish):
        raise InputError(
            f"There is no {campaign.output_directory}, so there is nothing to erase. "
            "If the outputs are elsewhere, name their campaign with --campaign."
        )
    with lock_workspace(campaign.output_directory) as workspace, ExitStack() as resources:
        if not is_dry_run:  # A reader would keep the replaced file, with the people's rows.
            workspace.check_warehouse_closed()
        eraser = OutputEraser(workspace, resources)
        ids_by_file, input_errors = read_input_ids(campaign)
        try:
            merges = read_merges(campaign)
        except InputError as error:
            merges = pl.DataFrame(schema=MERGES_SCHEMA)
            input_errors.append(str(error))
        published = PublishedEraser(campaign)
        external_ids = [*(file_ids for _, file_ids in ids_by_file), published.ids]
        matched_ids = eraser.find_ids(requested_ids, external_ids, merges)
        erased_ids = sorted({*requested_ids, *matched_ids})
        changes = eraser.plan_changes(erased_ids)
        # This precedes the warehouse's change, which removes the links between merged records.
        published_lines = published.erase_people(erased_ids, is_dry_run)
        if not is_dry_run:
            eraser.apply_changes(changes)

    directory = workspace.output_directory
    lines = [
        f"Matching ids: {_format_ids(matched_ids) or 'none in any list, record or input file'}.",
        f"{'To do' if is_dry_run else 'Done'} in {directory}:",
        *(f"- {change.path.relative_to(directory)}: {change.description}." for change in changes),
        f"- {workspace.build_directory.name}: delete the cached fits and the temporary files.",
        *published_lines,
    ]
    lines += [
        f"A run also published to {destination}, which was not changed. Erase the person there."
        for destination in list_other_destinations(campaign)
    ]
    for file_name, file_ids in ids_by_file:
        if remaining_ids := sorted(file_ids.filter(file_ids.is_in(matched_ids))):
            lines.append(
                f"{file_name} still has {_format_ids(remaining_ids)}, which the next run would "
                "bring back. Erase the person at the source, and export the file again."
            )
    lines += [f"An input was not checked: {error}" for error in dict.fromkeys(input_errors)]
    if unmanaged_paths := [path for path in eraser.unmanaged_paths if not published.is_at(path)]:
        names = [str(path.relative_to(directory)) for path in unmanaged_paths]
        if (extra_count := len(names) - MAX_LISTED_FOREIGN_FILES) > 0:
            names[MAX_LISTED_FOREIGN_FILES:] = [f"and {extra_count:,} more"]
        lines.append(f"No run wrote these files, so check them yourself: {', '.join(names)}.")
    if is_dry_run:
        lines.append("Nothing was changed.")
    else:
        lines.append("Close any program that opened an earlier run's outputs, as it keeps a copy.")
    print(*lines, sep="\n")
    if published.error:
        raise type(published.error)(
            f"{published.error}\nThe published scores may still have {_format_ids(erased_ids)}. "
            "Run `breakeven forget` again with each of these ids."
        )


def _format_ids(ids: list[str]) -> str:
    return ", ".join(f"'{sanitize_text(person_id)}'" for person_id in ids)
