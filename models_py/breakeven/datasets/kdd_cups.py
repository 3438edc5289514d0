"""Download of the KDD Cups' public data sets, with the campaign files that run their tasks."""

import hashlib
import logging
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

import polars as pl

from breakeven.errors import InputError
from breakeven.files import ROW, read_batches

CAMPAIGN_TEMPLATE_DIRECTORY = Path(__file__).parent / "campaigns"
KDD09_RESPONSES = ("appetency", "churn", "upselling")
TREE_STUDY_COLUMNS = (
    *("AGE", "AVGGIFT", "CARDGIFT", "CARDPM12", "CARDPROM", "CLUSTER2", "DOMAIN", "GENDER"),
    *("GEOCODE2", "HIT", "HOMEOWNR", "HPHONE_D", "INCOME", "LASTGIFT", "MAXRAMNT", "MDMAUD_F"),
    *("MDMAUD_R", "MINRAMNT", "NGIFTALL", "NUMPRM12", "PCOWNERS", "PEPSTRFL", "PETS", "RAMNTALL"),
    *("RECINHSE", "RFA_2A", "RFA_2F", "STATE", "TIMELAG"),
)


@dataclass(frozen=True)
class KddCup:
    """The source files of one KDD Cup."""

    base_url: str
    checksums: dict[str, str]  # SHA-256 digests by file name.
    prepare_tables: Callable[[Path], None]  # Derives the campaigns' inputs in a download directory.


def _prepare_kdd98(directory: Path) -> None:
    """Write the tree study's columns of the learning set to `directory`, as Parquet."""
    learning_set = pl.concat(
        batch.select("CONTROLN", "TARGET_B", "TARGET_D", *TREE_STUDY_COLUMNS)
        for batch in read_batches(directory / "cup98lrn.zip")
    )
    learning_set.write_parquet(directory / "tree_study.parquet")


def _prepare_kdd09(directory: Path) -> None:
    """Join the label files in `directory` to the features by position, and write Parquet."""
    table = pl.concat(read_batches(directory / "orange_small_train.data.zip")).drop(ROW)
    for response in KDD09_RESPONSES:
        labels_path = directory / f"orange_small_train_{response}.labels"
        labels = labels_path.read_text("utf-8").split()
        if len(labels) != table.height:
            raise InputError(
                f"{labels_path} has {len(labels)} labels for {table.height} rows. Fetch it again."
            )
        table = table.with_columns(pl.Series(response, labels))
    table.write_parquet(directory / "orange_small.parquet")


KDD_CUPS = {
    "kdd98": KddCup(
        "https://kdd.ics.uci.edu/databases/kddcup98/epsilon_mirror/",
        {
            "cup98lrn.zip": "9517071741c689cf9a27aad4a84d453dc9675d2b2981f90d16a776457daf15bf",
            "cup98val.zip": "3112e81cc1d830a534078e65b93067805b199848a35fd41db32f1a4286dbab96",
            "valtargt.txt": "6d2051306c319fa0771bbc3758ad4fde3f521dee58898927629d2a7dc9b09c4c",
        },
        _prepare_kdd98,
    ),
    "kdd09": KddCup(
        "https://kdd.org/cupfiles/KDDCupData/2009/",
        {
            "orange_small_train.data.zip": (
                "31ccb810bdbb71c16e079326443166dc3dfbf73cd358fc4a4ce7440fb1bc6040"
            ),
            "orange_small_train_appetency.labels": (
                "edbfa40e7513804cf25c3f8b3c8f4a6cf5c77116cffc2f87ef770351250a963c"
            ),
            "orange_small_train_churn.labels": (
                "fe8891cc574bd55a214514e522a5bed1eec2c3f347a49a36e51620009e7b6f5b"
            ),
            "orange_small_train_upselling.labels": (
                "86effe68394fe1ab21c2d855f74adf70f442990aa95dfe5c97340fc924440e68"
            ),
        },
        _prepare_kdd09,
    ),
}


def _compute_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _download_file(url: str, target: Path, expected_checksum: str) -> None:
    """Download `url` to `target`, unless `target` already has the SHA-256 `expected_checksum`.

    A partial or mismatched download is deleted, and an existing file is never overwritten.
    """
    if target.exists():
        if _compute_sha256(target) == expected_checksum:
            return
        raise InputError(f"{target} is not the cup's file: its hash differs. Move it away.")
    logging.getLogger("breakeven").info(f"Downloading {url}")
    temporary_path = target.with_name(f"{target.name}.part")
    try:
        with urlopen(url, timeout=60) as response, temporary_path.open("wb") as file:
            shutil.copyfileobj(response, file)
        if (actual_checksum := _compute_sha256(temporary_path)) != expected_checksum:
            raise InputError(
                f"{url} has the SHA-256 {actual_checksum}, not {expected_checksum}. "
                "Try another --mirror."
            )
        temporary_path.replace(target)
    except (OSError, HTTPException) as error:
        raise InputError(
            f"{url} could not be downloaded: {error}. Try again, give another --mirror, "
            f"or put the file at {target} yourself."
        ) from None
    finally:
        temporary_path.unlink(missing_ok=True)


def fetch_cup(name: str, directory: Path, mirror: str | None = None) -> list[Path]:
    """Download the cup `name` into `directory`, and return the paths of its campaign files.

    `mirror` replaces the cup's base URL. An existing campaign file is not overwritten.
    """
    cup = KDD_CUPS[name]
    directory.mkdir(parents=True, exist_ok=True)
    base_url = (mirror or cup.base_url).rstrip("/")
    for file_name, checksum in cup.checksums.items():
        _download_file(f"{base_url}/{file_name}", directory / file_name, checksum)
    cup.prepare_tables(directory)
    templates = sorted((CAMPAIGN_TEMPLATE_DIRECTORY / name).glob("*.yml"))
    for template in templates:
        if not (directory / template.name).exists():
            shutil.copyfile(template, directory / template.name)
    return [directory / template.name for template in templates]
