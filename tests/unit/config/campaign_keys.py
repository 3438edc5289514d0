"""Campaigns built from their keys, with no file."""

from pathlib import Path

from breakeven.config import Campaign

HISTORY_KEYS = {"history": "history.csv", "amount": "gift", "cost": "0.5"}
TRANSACTION_KEYS = {
    "transactions": {"file": "gifts.csv", "id": "id", "date": "date", "amount": "amount"},
    "as_of": {"audience": "2026-01-01"},
    "cost": "0.5",
}
CONTACT_KEYS = TRANSACTION_KEYS | {"contacts": {"file": "appeals.csv", "id": "id", "date": "date"}}


def make_campaign(keys, directory=Path(), **overrides):
    """Return the campaign of `keys` and `overrides`, as if its file were in `directory`."""
    return Campaign.model_validate(keys | overrides | {"path": directory / "campaign.yml"})
