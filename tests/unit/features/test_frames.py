import duckdb
import polars as pl
import pytest

from breakeven.features.frames import read_contacts, read_features
from breakeven.features.normalization import build_macro_statements

CONTACTS = pl.DataFrame({"contact_key": [2, 4]})


@pytest.fixture
def session():
    with duckdb.connect() as connection:
        connection.execute(build_macro_statements(""))
        yield connection


@pytest.fixture
def features(session):
    return session.sql(
        "from (values (40, 'd', 4), (10, 'a', 1), (30, 'c', 3), (20, 'b', 2)) t(age, town, __key)"
    )


def test_contacts_are_filtered_by_role_and_sorted_by_key(session):
    contacts = session.sql(
        "from (values (3, 'history'), (2, 'audience'), (1, 'history')) t(contact_key, role)"
    )
    assert read_contacts("history", contacts, "contact_key").rows() == [(1,), (3,)]


def test_features_are_aligned_with_contacts_and_text_is_normalized(features):
    actual = read_features(CONTACTS, features).to_dict(as_series=False)
    assert actual == {"age": [20, 40], "town": ["B", "D"]}


def test_text_is_unchanged_without_normalization(features):
    assert read_features(CONTACTS, features, ["town"], normalize_text=False).rows() == [
        ("b",),
        ("d",),
    ]


def test_empty_column_list_preserves_row_count(features):
    assert read_features(CONTACTS, features, []).height == 2
