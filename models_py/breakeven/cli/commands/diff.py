"""`breakeven diff`."""

import sys
from pathlib import Path

from breakeven.errors import InputError
from breakeven.files.writers import escape_formulas
from breakeven.runs.comparison import compare_lists, format_comparison
from breakeven.runs.record import find_run, list_runs, load_recorded_campaign


def compare_runs(
    old_name: str | None, new_name: str | None, campaign_file: Path, as_csv: bool
) -> None:
    """Print the differences between the runs `old_name` and `new_name` of `campaign_file`.

    They default to the last two. If `as_csv`, print a row for each person who joined or left.
    """
    campaign = load_recorded_campaign(campaign_file)
    new_directory = find_run(campaign, new_name)
    if old_name:
        old_directory = find_run(campaign, old_name)
    elif len(runs := list_runs(campaign)) > 1:
        old_directory = runs[-2]
    else:
        raise InputError(
            f"{campaign.path.name} has only the run {new_directory.name}, and `diff` needs two."
        )
    if as_csv:
        people = compare_lists(old_directory, new_directory).remove(change="stayed")
        sys.stdout.write(escape_formulas(people).write_csv())
    else:
        print(format_comparison(old_directory, new_directory))
