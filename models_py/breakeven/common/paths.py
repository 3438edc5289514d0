"""The locations of the dbt project, its profile and the caches, and the key of those caches."""

import hashlib
import os
from functools import cache
from importlib.metadata import version
from pathlib import Path

PACKAGE_DIRECTORY = Path(__file__).resolve().parents[1]
# The directory of `dbt_project`, `sql` and `profiles.yml`: the package in a wheel, and the
# repository's root in a checkout.
PROJECT_ROOT = (
    PACKAGE_DIRECTORY
    if (PACKAGE_DIRECTORY / "dbt_project").is_dir()
    else PACKAGE_DIRECTORY.parents[1]
)
DBT_PROJECT_DIRECTORY = PROJECT_ROOT / "dbt_project"
QUERY_DIRECTORY = PROJECT_ROOT / "sql"
WAREHOUSE_FILE = "warehouse.duckdb"
# Subdirectories of a warehouse's cache directory.
FITS_DIRECTORY_NAME, LANDING_DIRECTORY_NAME = "fits", "landed"
# The run store in the output directory, and a record that is not yet in it.
RUNS_DIRECTORY_NAME, STAGED_RECORD_NAME = "runs", "record"

_HASHED_LIBRARIES = (
    "dbt-core",
    "dbt-duckdb",
    "duckdb",
    "lightgbm",
    "numpy",
    "polars",
    "scikit-learn",
    "scipy",
)


def get_cache_directory(warehouse_path: Path) -> Path:
    """Return the directory of the landed files and cached fits for `warehouse_path`."""
    return warehouse_path.with_name(f"{warehouse_path.stem}_cache")


def to_relative_path(path: Path | str, directory: Path) -> str:
    """Return `path` relative to `directory`, or absolute if they are on two Windows drives."""
    try:
        return os.path.relpath(path, directory)
    except ValueError:
        return str(Path(path).absolute())


def get_user_cache_directory() -> Path:
    """Return the cache directory that all of a user's campaigns share. It may not be writable."""
    cache_home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    return Path(cache_home) / "breakeven"


def get_library_versions() -> dict[str, str]:
    """Return the installed version of each library that bears on the scores, by its name."""
    return {name: version(name) for name in _HASHED_LIBRARIES}


@cache
def compute_code_hash() -> str:
    """Return a hash of the libraries' versions and of Breakeven's Python, SQL and YAML files.

    Breakeven's version number would not do, because an install from git changes only the code.
    """
    versions = " ".join(get_library_versions().values())
    paths = [
        path
        for path in PACKAGE_DIRECTORY.rglob("*.*")
        if not path.is_relative_to(DBT_PROJECT_DIRECTORY)
    ]
    return _hash_source_files(paths, versions + compute_dbt_project_hash())


@cache
def compute_dbt_project_hash(directory: Path = DBT_PROJECT_DIRECTORY) -> str:
    """Return a hash of the source files of the dbt project in `directory`."""
    names = ("macros", "models", "tests")
    paths = [path for name in names for path in (directory / name).rglob("*.*")]
    return _hash_source_files([directory / "dbt_project.yml", *paths])


def _hash_source_files(paths: list[Path], prefix: str = "") -> str:
    """Return a hash of the Python, SQL and YAML files among `paths`, whatever their newlines."""
    digest = hashlib.sha256(prefix.encode())
    for path in sorted(paths):
        if path.suffix in (".py", ".sql", ".yml"):
            digest.update((path.name + path.read_text("utf-8")).encode())
    return digest.hexdigest()[:32]
