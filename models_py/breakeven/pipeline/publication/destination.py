"""The database that the key `publish` names."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from breakeven.errors import InputError
from breakeven.files.address import Address
from breakeven.ingestion.landing import resolve_location
from breakeven.pipeline.publication.sqlite import SQLITE_SCHEMA, begin_sqlite_transaction
from breakeven.pipeline.publication.transaction import Transaction

# A file that does not exist is created only under one of these suffixes.
_SQLITE_SUFFIXES = (".sqlite", ".sqlite3", ".db")


@dataclass(frozen=True)
class Destination:
    """The `schema` of the database at `location`, which `campaign.yml` spells as `name`."""

    name: str
    location: Path | Address
    schema: str | None

    @classmethod
    def from_text(cls, text: str, directory: Path) -> Self:
        """Parse `text`, a value of `publish` whose relative path starts at `directory`."""
        location, schema = resolve_location(text, directory)
        if isinstance(location, Path):
            is_file_name = location.suffix.lower() in _SQLITE_SUFFIXES and "://" not in text
            if not (is_file_name or location.is_file()):
                # The value is not quoted, as a connection string in another syntax has a password.
                raise InputError(
                    "publish must be a PostgreSQL schema, as in postgresql://user@host/crm#scores, "
                    "or a SQLite file. The name of a new file must end in one of "
                    f"{', '.join(_SQLITE_SUFFIXES)}."
                )
            if schema and schema.casefold() != SQLITE_SCHEMA:
                raise InputError(
                    f"publish: {text}: a SQLite file has only the schema {SQLITE_SCHEMA}. "
                    f"Remove `#{schema}`."
                )
        return cls(text, location, schema)

    @property
    def is_absent_file(self) -> bool:
        """Whether this is a SQLite file that `begin_transaction` would create."""
        return isinstance(self.location, Path) and not self.location.exists()

    @contextmanager
    def begin_transaction(self) -> Iterator[Transaction]:
        """Yield a transaction, and prefix each InputError from it with this destination's name."""
        if isinstance(self.location, Address):
            from breakeven.pipeline.publication.postgres import begin_postgres_transaction

            context = begin_postgres_transaction(self.location, self.schema)
        else:
            context = begin_sqlite_transaction(self.location)
        try:
            with context as transaction:
                yield transaction
        except InputError as error:
            raise type(error)(f"publish: {self.name}: {error}") from error
