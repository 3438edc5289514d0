"""The demo: a simulated programme, written as CSV exports and a campaign file."""

from pathlib import Path

from breakeven.datasets.programme import Programme, simulate_programme
from breakeven.errors import InputError

DEMO_COST = 0.85
_CAMPAIGN_TEMPLATE = """\
# A simulated campaign: none of these people exist.
name: {on:%B} appeal
transactions: {{file: gifts.csv, id: Donor ID, date: Gift Date, amount: Amount, campaign: Appeal}}
contacts: {{file: appeals.csv, id: Donor ID, date: Date Mailed, campaign: Appeal}}
joins: [{{name: donor, file: donors.csv, key: Donor ID}}]
as_of: {{audience: {on}}}  # the day on which the appeal goes out
cost: {cost}                     # of one contact
"""


def write_demo(directory: Path) -> Path:
    """Write the demo's files into `directory`, and return the path of its `campaign.yml`."""
    return write_programme(directory, simulate_programme(8_000))


def write_programme(directory: Path, programme: Programme) -> Path:
    """Write `programme` into `directory`, and return the path of its `campaign.yml`.

    Raise InputError, before writing anything, if an existing file has different content.
    """
    contents_by_name = {
        f"{name}.csv": getattr(programme, name).write_csv()
        for name in ("gifts", "appeals", "donors")
    }
    contents_by_name["campaign.yml"] = _CAMPAIGN_TEMPLATE.format(on=programme.on, cost=DEMO_COST)
    for name, text in contents_by_name.items():
        path = directory / name
        if path.exists() and not (path.is_file() and path.read_bytes() == text.encode()):
            raise InputError(
                f"{path} is not as the demo writes it, and the demo would overwrite it. "
                "Name an empty folder, or run that campaign with `breakeven run`."
            )
    directory.mkdir(parents=True, exist_ok=True)
    for name, text in contents_by_name.items():
        (directory / name).write_bytes(text.encode())
    return directory / "campaign.yml"
