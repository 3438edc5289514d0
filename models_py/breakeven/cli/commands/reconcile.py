"""`breakeven reconcile`."""

from pathlib import Path

from breakeven.api import reconcile_campaign


def reconcile_run(
    file_name: str,
    campaign_file: Path,
    run_name: str | None,
    id_column: str | None,
    amount_column: str | None,
    code: str | None,
) -> None:
    """Add the results in `file_name` to a run's record, and print them against its forecast.

    `run_name` selects a run of `campaign_file`, by default the latest.
    """
    result = reconcile_campaign(
        campaign_file,
        file_name,
        run_name=run_name,
        id_column=id_column,
        amount_column=amount_column,
        code=code,
    )
    print(result.summary, "", *result.notes, sep="\n")
    if not run_name and (run_count := result.run_count) > 1:
        print(f"This is the latest of {run_count} runs. If you sent another, name it with --run.")
