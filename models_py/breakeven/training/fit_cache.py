"""Finished fits on disk, keyed by a hash of all of their inputs."""

import hashlib
import json
import shutil
from collections.abc import Callable
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection

from breakeven.common.paths import FITS_DIRECTORY_NAME, compute_code_hash, get_cache_directory

# The most recent fits that the campaign does not use are kept, in case a setting is changed back.
MAX_UNUSED_FITS = 12


def create_session_cache_directory(session: DuckDBPyConnection) -> Path:
    """Create and return the cache directory of the schema that `session` is building.

    It is beside the database's file, or in the working directory if the database has none.
    """
    [(path, schema)] = session.execute(
        "select coalesce(path, database_name), current_schema() from duckdb_databases() "
        "where database_name = current_database()"
    ).fetchall()
    directory = get_cache_directory(Path(path).absolute())
    if schema != "main":
        directory /= schema
    directory.mkdir(parents=True, exist_ok=True)
    # The directory holds personal data, and may be inside a repository.
    (directory / ".gitignore").write_text("*\n")
    return directory


def compute_cache_key(*inputs: Any) -> str:
    """Return a hash of `inputs` (frames, arrays or plain data) and of the product's code."""
    digest = hashlib.sha256(compute_code_hash().encode())
    for value in inputs:
        if isinstance(value, pl.DataFrame):
            digest.update(repr(value.schema).encode())
            value = value.hash_rows().to_numpy()
        if isinstance(value, np.ndarray):
            digest.update(value.tobytes())
        else:
            digest.update(json.dumps(value, sort_keys=True, default=str).encode())
    return digest.hexdigest()[:32]


class FitCache:
    """A directory for each fit, which holds its model and some named tables."""

    def __init__(self, session: DuckDBPyConnection) -> None:
        self._directory = create_session_cache_directory(session) / FITS_DIRECTORY_NAME
        self._directory.mkdir(parents=True, exist_ok=True)

    def __contains__(self, key: str) -> bool:
        return (self._directory / key).is_dir()

    def save_fit(self, key: str, model_json: str, tables: dict[str, pl.DataFrame]) -> None:
        """Store `model_json` and `tables` under `key`. A killed run leaves no partial fit."""
        temporary_directory = Path(mkdtemp(dir=self._directory))
        (temporary_directory / "model.json").write_text(model_json, "utf-8")
        for name, table in tables.items():
            table.write_parquet(temporary_directory / f"{name}.parquet", compression="lz4")
        temporary_directory.rename(self._directory / key)

    def read_model_json(self, key: str) -> bytes:
        return (self._directory / key / "model.json").read_bytes()

    def read_table(self, key: str, name: str) -> pl.DataFrame:
        return pl.read_parquet(self._directory / key / f"{name}.parquet", glob=False)

    def memoize_table(
        self, key: str, name: str, version: str, build_table: Callable[[], pl.DataFrame]
    ) -> pl.DataFrame:
        """Return the table `name` of the fit `key`, calling `build_table` for a new `version`."""
        path = self._directory / key / f"{name}-{version}.parquet"
        if path.exists():
            return self.read_table(key, path.stem)
        for stale_path in path.parent.glob(f"{name}-*"):
            stale_path.unlink()
        table, temporary_path = build_table(), path.with_suffix(".tmp")
        table.write_parquet(temporary_path, compression="lz4")
        temporary_path.replace(path)
        return table

    def prune_unused(self, keys_in_use: list[str]) -> None:
        """Delete all but the newest `MAX_UNUSED_FITS` fits that are not among `keys_in_use`."""
        unused = [path for path in self._directory.iterdir() if path.name not in keys_in_use]
        for directory in sorted(unused, key=lambda path: path.stat().st_mtime)[:-MAX_UNUSED_FITS]:
            shutil.rmtree(directory)
