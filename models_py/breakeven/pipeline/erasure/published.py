"""Erase people from the scores that the key `publish` wrote to a database."""

from pathlib import Path

import polars as pl

from breakeven.common.formatting import format_rows
from breakeven.config import Campaign
from breakeven.errors import InputError
from breakeven.pipeline.publication.destination import Destination
from breakeven.pipeline.publication.transaction import SCORES_TABLE


class PublishedEraser:
    """Erases people from the destination of `campaign`, if it has one.

    A failure is kept in `error` and not raised, so that an unreachable server does not prevent
    the erasure of the local files.
    """

    def __init__(self, campaign: Campaign) -> None:
        self._campaign = campaign
        self._destination: Destination | None = None
        self.error: InputError | None = None
        # The id of each published row.
        self.ids = pl.Series(dtype=pl.String)
        if not campaign.publish:
            return
        try:
            destination = Destination.from_text(campaign.publish, campaign.path.parent)
            if not destination.is_absent_file:
                with destination.begin_transaction() as transaction:
                    self.ids = pl.Series(values=transaction.read_ids(), dtype=pl.String)
                self._destination = destination
        except InputError as error:
            self.error = error

    def is_at(self, path: Path) -> bool:
        """Return whether the destination is the SQLite file at `path`."""
        location = self._destination and self._destination.location
        return isinstance(location, Path) and location.resolve() == path.resolve()

    def erase_people(self, ids: list[str], is_dry_run: bool) -> list[str]:
        """Delete the published rows of `ids` unless `is_dry_run`, and return the lines to print."""
        if not self._destination:
            return []
        row_count = int(self.ids.is_in(ids).sum())
        if row_count and not is_dry_run:
            try:
                with self._destination.begin_transaction() as transaction:
                    transaction.delete_people(ids)
                    transaction.commit()
            except InputError as error:
                self.error = error
                return []
        return [
            f"{'To do' if is_dry_run else 'Done'} in {self._destination.name}:",
            f"- {SCORES_TABLE}: remove {format_rows(row_count)}.",
        ]
