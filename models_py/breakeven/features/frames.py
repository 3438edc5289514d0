"""Read contacts and their features from the warehouse, as row-aligned data frames."""

import polars as pl
from duckdb import DuckDBPyRelation

from breakeven.common.macros import quote_identifier


def read_contacts(role: str, contacts: DuckDBPyRelation, columns: str = "*") -> pl.DataFrame:
    """Return the select list `columns` of the `contacts` that have `role`, in key order."""
    return contacts.filter(f"role = '{role}'").order("contact_key").project(columns).pl()


def read_features(
    contacts: pl.DataFrame,
    features: DuckDBPyRelation,
    columns: list[str] | None = None,
    normalize_text: bool = True,
) -> pl.DataFrame:
    """Return one row of `features` for each row of `contacts`, in the same order.

    `contacts` must be sorted by `contact_key`. `features` must have every key, in its last column
    `__key`. `columns` selects features; None selects all. Models need `normalize_text` to be true.
    """
    types = dict(zip(features.columns, map(str, features.types), strict=True))
    # A constant model reads no column, but its frame needs one to have a row count.
    names = features.columns[:-1] if columns is None else columns or features.columns[:1]
    select_list = []
    for name in dict.fromkeys(names):
        column = quote_identifier(name)
        if normalize_text and types[name] == "VARCHAR":
            select_list.append(f"fold({column}) as {column}")
        else:
            select_list.append(column)
    keys = contacts["contact_key"]
    in_key_range = features.filter(f"__key between {keys[0]} and {keys[-1]}")
    table = in_key_range.project(", ".join([*select_list, "__key"])).pl()
    table_keys = table.drop_in_place("__key")
    # Reordering copies the table, which can be large and is usually in order already.
    if table_keys.equals(keys):
        return table
    return table[table_keys.arg_sort().gather(keys - keys[0])]
