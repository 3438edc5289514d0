from contextlib import ExitStack

import pytest

from breakeven.features.database import open_sandbox_database
from breakeven.features.recipe import Recipe
from breakeven.ingestion.landing import InputFile


@pytest.fixture
def database():
    """An empty database, and the only directory that it can access."""
    with open_sandbox_database(Recipe()) as session_and_directory:
        yield session_and_directory


@pytest.fixture
def session(database):
    return database[0]


@pytest.fixture
def open_file(tmp_path):
    """A function that writes CSV texts to files, and opens those as the table `source`."""

    def open_texts(source, *texts, **options):
        names = [f"{source}_{index}.csv" for index in range(len(texts))]
        for name, text in zip(names, texts, strict=True):
            (tmp_path / name).write_text(text, "utf-8")
        return resources.enter_context(InputFile(source, names, tmp_path, **options))

    with ExitStack() as resources:
        yield open_texts


@pytest.fixture
def land_file(database, open_file):
    """As `open_file`, but the function also lands the table in `database`."""

    def land_texts(source, *texts, **options):
        file = open_file(source, *texts, **options)
        file.land_rows(*database)
        return file

    return land_texts
