"""Quoting, deduplication and lookup of the names of columns, sheets, members and tables."""

from collections.abc import Sequence

from breakeven.common.macros import quote_identifier
from breakeven.errors import InputError, suggest_name
from breakeven.files.notes import ReaderNotes
from breakeven.files.text_table import ROW

_MAX_LISTED_NAMES = 20


def quote_qualified_name(*parts: str) -> str:
    """Return `parts`, such as a schema and a table, as a quoted name for any supported database."""
    return ".".join(map(quote_identifier, parts))


def deduplicate_names(names: dict[int, str | None], notes: ReaderNotes) -> list[str]:
    """Return column names that are non-empty and case-insensitively unique, as SQL requires.

    `names` maps each zero-based column index to its name in the file. Changes go into `notes`.
    """
    original_names = {name.strip().casefold() for name in names.values() if name}
    used_names = {ROW}
    unique_names = []
    for index, raw_name in names.items():
        original_name = " ".join((raw_name or "").strip().splitlines())
        name = stem = original_name or f"column_{index + 1}"
        suffix = 1
        while name.casefold() in used_names or (
            name != original_name and name.casefold() in original_names
        ):
            suffix += 1
            name = f"{stem}_{suffix}"
        if name != original_name:
            cause = f"cannot reuse the name {original_name!r}" if original_name else "has no name"
            notes.add_message(f"Column {index + 1} {cause}, so it is called {name!r}.")
        used_names.add(name.casefold())
        unique_names.append(name)
    return unique_names


def resolve_name(
    object_type: str, names: Sequence[str], requested_name: str | None, source_name: str
) -> str:
    """Return the one of `names` that matches `requested_name`, or the only one if that is None.

    An exact match takes precedence over a case-insensitive one. Without a unique match, raise an
    InputError that lists the names of that `object_type` (sheet, file or table) in `source_name`.
    """
    if not names:
        raise InputError(f"it has no {object_type} with anything in it. Export the table again.")
    matches = [
        name
        for name in names
        if requested_name is None or name.casefold() == requested_name.casefold()
    ]
    if requested_name in matches:
        return requested_name
    if len(matches) == 1:
        return matches[0]
    if requested_name is None:
        cause = f"has several {object_type}s"
    else:
        cause = f"has no {object_type} called {requested_name!r}"
    listing, hint = ", ".join(map(repr, names[:_MAX_LISTED_NAMES])), ""
    if unlisted_count := len(names[_MAX_LISTED_NAMES:]):
        listing += f" or {unlisted_count:,} more"
        hint = suggest_name(requested_name or "", names)
    raise InputError(
        f"it {cause}. Name one of {listing} after a `#`, as in `{source_name}#{names[0]}`.{hint}"
    )
