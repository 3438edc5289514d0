"""A sandboxed DuckDB database, in which a recipe runs with file access to one directory only."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb

from breakeven.common.macros import load_macros, quote_literal
from breakeven.common.threads import MAX_THREADS
from breakeven.errors import extract_input_error
from breakeven.features.normalization import build_macro_statements, collect_non_ascii_letters
from breakeven.features.recipe import Recipe

# As in profiles.yml: DuckDB shares an open file only between connections with the same options.
CONNECTION_OPTIONS: dict[str, Any] = {"autoinstall_known_extensions": False}


def to_glob_literal(path: Path) -> str:
    """Return a SQL literal of the glob pattern that matches only `path`."""
    return quote_literal(glob.escape(str(path)))


def restrict_file_access(session: duckdb.DuckDBPyConnection, directory: Path) -> None:
    """Limit all later file access in the database of `session` to `directory`."""
    session.execute(
        f"set allowed_directories = [{quote_literal(directory)}, {to_glob_literal(directory)}]; "
        f"set threads = {MAX_THREADS}; "
        "set enable_external_access = false; set enable_progress_bar = false"
    )


def define_functions(session: duckdb.DuckDBPyConnection, recipe: Recipe, letters: str = "") -> str:
    """Define in `session` the SQL functions that parse and normalize cells for `recipe`.

    `letters` are non-ASCII letters to normalize in addition to the recipe's. Return the statements.
    """
    statements = load_macros().create_functions(recipe.words) + build_macro_statements(
        collect_non_ascii_letters([recipe.letters, letters])
    )
    session.execute(statements)
    return statements


@contextmanager
def open_sandbox_database(
    recipe: Recipe, allowed_directory: Path | None = None
) -> Iterator[tuple[duckdb.DuckDBPyConnection, Path]]:
    """Yield an in-memory database for `recipe`, and the only directory that it can access.

    That is `allowed_directory`, or by default a temporary one.
    """
    with (
        TemporaryDirectory() as temporary_name,
        duckdb.connect(config=CONNECTION_OPTIONS | {"temp_directory": temporary_name}) as session,
    ):
        directory = allowed_directory or Path(temporary_name)
        restrict_file_access(session, directory)
        define_functions(session, recipe)
        try:
            yield session, directory
        except duckdb.Error as error:
            raise extract_input_error(str(error)) or error from None
