"""Find and read run records.

A record is a directory under `runs` in the output directory. Each run that makes a list adds one,
and none is ever overwritten.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any, Self

import polars as pl
import yaml

from breakeven.common.macros import load_macros
from breakeven.common.paths import RUNS_DIRECTORY_NAME
from breakeven.config import Campaign, load_campaign, parse_campaign
from breakeven.config.overrides import DICT_CAMPAIGN_NAME
from breakeven.config.schema import AsOfSection
from breakeven.errors import InputError
from breakeven.features.migration import migrate_recipe
from breakeven.features.recipe import Recipe

RECORD_FORMAT_VERSION = 2
# Contacts within this many days of a run's send date belong to the run's own mailing.
SAME_MAILING_DAYS = 10
# The schemas of the tables that a record holds only if they have rows.
OPTIONAL_TABLE_SCHEMAS: dict[str, Any] = {
    # Recurring payments, which the export of one response window is too short to detect again.
    "regular_payments": {"id": pl.String, "amount": pl.Decimal(18, 4)},
    "arrivals": {"campaign": pl.String, "days_after": pl.Int64, "amount": pl.Float64},
}


@dataclass(frozen=True)
class RunRecord:
    """Everything that `reconcile` needs from the record of a run."""

    directory: Path
    # The contents of `record.json`: the run's settings and its forecast.
    metadata: dict[str, Any]
    # The people on the list or in the control group.
    people: pl.DataFrame
    # How the run parsed its transaction log and its response columns.
    recipe: Recipe
    regular_payments: pl.DataFrame
    arrivals: pl.DataFrame

    @classmethod
    def from_directory(cls, run_directory: Path) -> Self:
        """Read the record in `run_directory`, which may be in any earlier format."""
        metadata, people = read_record(run_directory)
        tables = {
            name: _read_optional_table(run_directory, name) for name in OPTIONAL_TABLE_SCHEMAS
        }
        return cls(
            run_directory, metadata, people, _parse_recipe(run_directory, metadata), **tables
        )

    @property
    def source_codes(self) -> list[str]:
        """The distinct source codes of the run's mailing file, sorted."""
        return sorted(set(self.people.get_column("source_code", default=pl.Series())))

    @property
    def has_codes(self) -> bool:
        """Whether gifts are attributed by appeal code, as those of the past campaigns were."""
        log, recipe = self.recipe.log, self.recipe
        are_contacts_coded = not recipe.contacts or load_macros().has_campaign_codes(
            recipe.to_macro_context()
        )
        return bool(
            log and log.campaign_column and are_contacts_coded and not self.metadata["window_days"]
        )

    @property
    def has_holdouts(self) -> bool:
        """Whether the forecast is of what a contact adds to all payments in the window."""
        return bool(self.metadata.get("has_holdouts"))

    @property
    def window_days(self) -> int:
        """The length of the response window."""
        stored_days = self.metadata["window_days"] or self.metadata.get("credit_days")
        return int(stored_days or AsOfSection.model_fields["window"].default)


def load_recorded_campaign(path: Path) -> Campaign:
    """Return the campaign at `path`, for a command that reads what its runs left.

    If `path` is an output directory, the campaign is that of its latest record. A file that is
    incomplete without a run's overrides takes the keys that it lacks from its latest record.
    """
    if path.is_dir():
        if not (runs := list_all_runs(path)):
            raise InputError(f"{path} holds no recorded run. Name a campaign file, or its output.")
        campaign = read_campaign_copy(runs[-1])
        return campaign.model_copy(update={"output": str(path.absolute())})
    try:
        return load_campaign(path)
    except InputError:
        with suppress(OSError, yaml.YAMLError, InputError):
            keys = yaml.load(path.read_bytes(), yaml.BaseLoader)
            if isinstance(keys, dict):
                output = Path(str(keys.get("output") or Campaign.model_fields["output"].default))
                for run in reversed(list_all_runs(path.parent / output.expanduser())):
                    if _read_campaign_path(run).resolve() == path.resolve():
                        return parse_campaign(path, (run / "campaign.yml").read_bytes(), [keys])
        raise


def list_runs(campaign: Campaign) -> list[Path]:
    """Return the directories of the records that `campaign` made, oldest first."""
    return [run for run in list_all_runs(campaign.output_directory) if _is_run_of(run, campaign)]


def has_latest_run(campaign: Campaign, file_name: str) -> bool:
    """Return whether the latest run recorded under `file_name` is one of those of `campaign`."""
    runs = list_all_runs(campaign.output_directory)
    runs = [run for run in runs if _read_campaign_path(run).name == file_name]
    return bool(runs) and _is_run_of(runs[-1], campaign)


def list_other_destinations(campaign: Campaign) -> list[str]:
    """Return each `publish` in the records of the output of `campaign`, other than its own."""
    destinations = set()
    for run_directory in list_all_runs(campaign.output_directory):
        with suppress(InputError):
            destinations.add(read_campaign_copy(run_directory).publish)
    return sorted(name for name in destinations if name and name != campaign.publish)


def find_run(campaign: Campaign, name: str | None) -> Path:
    """Return the directory of the run of `campaign` whose name or number is `name`.

    If `name` is None, return that of the latest run. A dict has no name to tell it from other
    dicts, so its latest run with the same keys comes first.
    """
    runs = list_runs(campaign)
    if not runs:
        raise InputError(
            f"{campaign.output_directory / RUNS_DIRECTORY_NAME} holds no list of "
            f"{campaign.path.name}. "
            "Make one with `breakeven run`, on a campaign that has an audience, "
            "or name another with --campaign."
        )
    matches = [run for run in runs if not name or name.zfill(4) in (run.name, run.name[:4])]
    if not matches:
        run_names = ", ".join(run.name for run in runs)
        raise InputError(f"{campaign.path.name} has no run {name!r}. Its runs: {run_names}.")
    if not name and campaign.path.name == DICT_CAMPAIGN_NAME:
        matches = [run for run in matches if _has_same_keys(run, campaign)] or matches
    return matches[-1]


def read_record(run_directory: Path) -> tuple[dict[str, Any], pl.DataFrame]:
    """Return the `metadata` and `people` in `run_directory`, as `RunRecord` describes them."""
    metadata = read_metadata(run_directory)
    with translate_record_errors(run_directory):
        return metadata, pl.read_parquet(run_directory / "people.parquet", glob=False)


def has_results(run_directory: Path) -> bool:
    """Return whether the run in `run_directory` has been reconciled."""
    return any(run_directory.glob("results/*.parquet"))


def list_all_runs(output_directory: Path) -> list[Path]:
    """Return the directories of every campaign's records in `output_directory`, oldest first."""
    metadata_paths = (output_directory / RUNS_DIRECTORY_NAME).glob("*/record.json")
    return sorted(path.parent for path in metadata_paths)


def _read_campaign_path(run_directory: Path) -> Path:
    """Return the path that the campaign of `run_directory` had. Format 1 gives the default."""
    stored_name = read_metadata(run_directory).get("campaign_file") or "../campaign.yml"
    return Path(os.path.normpath(run_directory.absolute().parents[1] / stored_name))


def read_campaign_copy(run_directory: Path) -> Campaign:
    """Return the campaign whose copy is in `run_directory`."""
    with translate_record_errors(run_directory):
        content = (run_directory / "campaign.yml").read_bytes()
    return parse_campaign(_read_campaign_path(run_directory), content)


def _has_same_keys(run_directory: Path, campaign: Campaign) -> bool:
    recorded_text = (run_directory / "campaign.yml").read_bytes()
    return yaml.load(recorded_text, yaml.BaseLoader) == yaml.load(campaign.text, yaml.BaseLoader)


def _is_run_of(run_directory: Path, campaign: Campaign) -> bool:
    """Return whether `campaign` made the run in `run_directory`.

    The dicts of an output directory count as one campaign, as the versions of a file do. A dict and
    a file count as one if they name the same input files.
    """
    names = {_read_campaign_path(run_directory).name, campaign.path.name}
    if DICT_CAMPAIGN_NAME not in names:
        return _find_campaign_file(run_directory, campaign) == campaign.path.resolve()
    with suppress(InputError):
        return len(names) == 1 or (
            read_campaign_copy(run_directory).files_by_table == campaign.files_by_table
        )
    return False


def _find_campaign_file(run_directory: Path, campaign: Campaign) -> Path:
    """Return the file that made a run, among those that share the output of `campaign`."""
    output_directory = campaign.output_directory
    stored_name = read_metadata(run_directory).get("campaign_file")
    if stored_name and (output_directory / stored_name).is_file():
        return (output_directory / stored_name).resolve()

    # Format 1 names no file, and a file may have been renamed, so compare with the record's copy.
    candidates = [campaign.path]
    for path in sorted(campaign.path.parent.glob("*.y*ml")):
        with suppress(InputError):
            if load_campaign(path).output_directory.resolve() == output_directory.resolve():
                candidates.append(path)
    stored_tokens = (run_directory / "campaign.yml").read_bytes().split()

    def compute_similarity(path: Path) -> float:
        return SequenceMatcher(None, stored_tokens, path.read_bytes().split()).ratio()

    return max(candidates, key=compute_similarity).resolve()


def read_metadata(run_directory: Path) -> dict[str, Any]:
    """Return the contents of `record.json` in `run_directory`."""
    with translate_record_errors(run_directory):
        metadata = json.loads((run_directory / "record.json").read_bytes())
        if metadata["format"] <= RECORD_FORMAT_VERSION:
            return metadata
    raise InputError(f"The record {run_directory} is from a newer Breakeven. Upgrade to read it.")


def _read_optional_table(run_directory: Path, name: str) -> pl.DataFrame:
    path = run_directory / f"{name}.parquet"
    if not path.exists():
        return pl.DataFrame(schema=OPTIONAL_TABLE_SCHEMAS[name])
    return pl.read_parquet(path, glob=False)


def _parse_recipe(run_directory: Path, metadata: dict[str, Any]) -> Recipe:
    with translate_record_errors(run_directory):
        if metadata["format"] == 1:
            return migrate_recipe({"log": metadata["log"], "columns": metadata["log_columns"]}, [])
        return Recipe.model_validate(metadata["recipe"])


@contextmanager
def translate_record_errors(run_directory: Path) -> Iterator[None]:
    """Raise `InputError` if the block fails to read or parse a file of `run_directory`."""
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, pl.exceptions.PolarsError) as error:
        raise InputError(
            f"The record {run_directory} is damaged ({error}). "
            f"Restore it, or move it out of {run_directory.parent}."
        ) from None
