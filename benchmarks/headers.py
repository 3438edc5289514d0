"""Measure how columns that the vocabulary never saw are read: `python -m benchmarks.headers`.

Each model-labelled column of `headers.yml` is added to a simulated charity's exports, and is
judged right, asked or silently wrong.
"""

from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
import yaml

from breakeven.config import load_campaign
from breakeven.errors import InputError
from breakeven.features.database import open_sandbox_database
from breakeven.features.recipe import Recipe
from breakeven.ingestion.sources import write_inputs

PERSON_COUNT, GIFT_COUNT, MARKED_ROW_COUNT = 200, 600, 12
CAMPAIGN_KEYS = {
    "transactions": {"file": "log.csv", "id": "Donor ID", "date": "Date", "amount": "Amount"},
    "joins": [{"name": "people", "file": "people.csv", "key": "Donor ID"}],
    "as_of": {"audience": "2026-01-01"},
    "cost": 1,
}


@dataclass(frozen=True)
class Reading:
    """What ingestion decides: the one-off and the regular money, and the suppressed ids."""

    one_off_amount: float
    regular_amount: float
    suppressed_ids: frozenset[str]


def simulate_exports(seed: int = 0) -> dict[str, pl.DataFrame]:
    """Return a log of one-off gifts, and its people, all of whom may be sent a letter."""
    rng = np.random.default_rng(seed)
    ids = [str(1000 + index) for index in range(PERSON_COUNT)]
    log = {
        "Donor ID": ids * (GIFT_COUNT // PERSON_COUNT),
        "Date": [date(2024, 1, 1) + timedelta(int(d)) for d in rng.integers(0, 731, GIFT_COUNT)],
        "Amount": rng.integers(5, 90, GIFT_COUNT),
    }
    people = {"Donor ID": ids, "Address": [f"{person_id} Test Street" for person_id in ids]}
    return {"log": pl.DataFrame(log), "people": pl.DataFrame(people)}


def read_campaign(path: Path) -> Reading:
    """Ingest the campaign at `path`. Raise `InputError` if a question is open."""
    with open_sandbox_database(Recipe()) as (session, directory):
        profiler = write_inputs(load_campaign(path), session, directory / "landed")
        assert profiler
        people = f'select "{profiler.log.id_column}" as id from landed__transactions'
        queries = [
            f"select id from ({people}) where coalesce(id in ({keys}), false) <> {is_negated}"
            for keys, is_negated in session.sql(
                "select keys, is_negated from raw.suppression_rules where 'landed__' in keys"
            ).fetchall()
        ]
        rows = session.sql(" union ".join(["select id from landed__suppress", *queries])).fetchall()
        log_rows = session.sql(profiler.build_rows_query())
        amounts = dict(log_rows.aggregate("status, sum(amount)::double").fetchall())
    return Reading(amounts.get("used", 0), amounts.get("regular", 0), frozenset(r[0] for r in rows))


def read_tables(tables: dict[str, pl.DataFrame], **keys: Any) -> Reading:
    """Ingest `tables`, by name, as a campaign with `CAMPAIGN_KEYS` and `keys`."""
    with TemporaryDirectory() as name:
        for table_name, table in tables.items():
            table.write_csv(Path(name, f"{table_name}.csv"))
        path = Path(name, "campaign.yml")
        path.write_text(yaml.safe_dump(CAMPAIGN_KEYS | keys), "utf-8")
        return read_campaign(path)


def add_column(table: pl.DataFrame, header: str, cells: list[str]) -> pl.DataFrame:
    """Return `table` with a new column of `cells`, the first of which is in most rows."""
    marked = [cell for cell in cells[1:] for _ in range(MARKED_ROW_COUNT)]
    values = marked + cells[:1] * (table.height - len(marked))
    return table.with_columns(pl.Series(header, [value or None for value in values], pl.String))


def judge_column(table_name: str, header: str, labels: dict[str, str]) -> str:
    """Return `right`, `asked` or `wrong` for a column whose values have the true `labels`."""
    tables = simulate_exports()
    tables[table_name] = add_column(tables[table_name], header, list(labels))
    row_labels = tables[table_name][header].fill_null("").replace_strict(labels)
    amounts = tables["log"]["Amount"]
    if table_name == "log":
        totals = (amounts.filter(row_labels == label).sum() for label in ("count", "regular"))
        expected = Reading(*totals, frozenset())
    else:
        ids = tables["people"]["Donor ID"].filter(row_labels == "suppress")
        expected = Reading(amounts.sum(), 0, frozenset(ids))
    try:
        return "right" if read_tables(tables) == expected else "wrong"
    except InputError as error:
        if header not in str(error):
            raise
        return "asked"


def main() -> None:
    counts: Counter[tuple[str, str]] = Counter()
    for item in yaml.load(Path(__file__).with_suffix(".yml").read_bytes(), yaml.BaseLoader):
        verdict = judge_column(item["table"], item["header"], item["values"])
        is_harmless = set(item["values"].values()) <= {"allow", "count"}
        counts["harmless" if is_harmless else "decisive", verdict] += 1
        if verdict == "wrong":
            print(item)
    for (kind, verdict), count in sorted(counts.items()):
        print(f"{kind:9}{verdict:6}{count:4}")


if __name__ == "__main__":
    main()
