"""`breakeven fetch`."""

from pathlib import Path

from breakeven.datasets.kdd_cups import fetch_cup


def download_dataset(cup: str, directory: Path | None, mirror: str | None) -> None:
    """Download the files of `cup` into `directory`, and print the commands that run its campaigns.

    `mirror` is a base URL that replaces the publisher's.
    """
    for campaign_file in fetch_cup(cup, directory or Path(cup), mirror):
        print(f"breakeven run {campaign_file}")
