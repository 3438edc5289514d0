"""The phrase that describes each feature in reason codes, tree rules and score drivers."""

from pathlib import Path
from typing import NamedTuple

import yaml

from breakeven.common.macros import load_macros, quote_identifier, quote_literal
from breakeven.common.vocabulary import contains_phrase
from breakeven.features import expressions
from breakeven.features.recipe import PEOPLE_TABLE, Row


class Phrase(NamedTuple):
    """The texts that describe a feature and its values to a reader."""

    title: str
    unit: str  # text, number, count, times, money, share, days, age, or presence
    # The value replaces the last {}. This is not a format string: it can contain a user's text.
    template: str
    missing_text: str
    # If set, these replace the template for values up to the median, and above it.
    low_text: str = ""
    high_text: str = ""

    def fill_template(self, value: str) -> str:
        """Return the template with `value` in its last placeholder."""
        before, _, after = self.template.rpartition("{}")
        return before + value + after


BUILT_IN_PHRASES = {
    name: Phrase(*fields)
    for name, fields in yaml.safe_load(Path(__file__).with_suffix(".yml").read_bytes()).items()
}
# The features whose values mean nothing to a reader. A readable tree does not split on them.
UNINTERPRETABLE_FEATURES = {name for name, phrase in BUILT_IN_PHRASES.items() if phrase.low_text}
_AGGREGATE_LABELS = {"sum": "total", "mean": "average", "least": "lowest", "greatest": "highest"}


def to_label(text: str) -> str:
    """Return `text` with single spaces for underscores and white space, or "blank" if empty."""
    return " ".join(text.replace("_", " ").split()) or "blank"


def is_category_share(expression: str) -> bool:
    """Return whether `expression` is the built-in share of a person's rows in one category.

    The names of these features depend on the data, so only the expression identifies them. A
    user's expression never matches, because it is stored as sqlglot formats it.
    """
    columns = expressions.list_column_references(expression)
    categories = expressions.list_string_literals(expression)
    if not (columns and categories):
        return False
    column, category = quote_identifier(columns[0]), quote_literal(categories[0])
    return expression == str(load_macros().build_column_feature("share", column, category, True))


def _build_default_phrase(title: str, unit: str) -> Phrase:
    return Phrase(title, unit, f"{title} is {{}}", f"{title} is blank")


def _build_numeric_phrase(title: str, column: str) -> Phrase:
    if contains_phrase("age", title):
        return Phrase(title, "number", "aged {}", "age is not known")
    is_money = contains_phrase("money", column) and not contains_phrase("not_money", column)
    return _build_default_phrase(title, "money" if is_money else "number")


def _describe_counted_category(expression: str) -> str:
    """Return "<column> is <category>" for an `expression` that counts one category's rows."""
    column = min(expressions.list_column_references(expression))
    category = min(expressions.list_string_literals(expression))
    return f"{to_label(column)} is {to_label(category).title()}"


def build_phrase(feature: Row) -> Phrase:
    """Return the phrase for `feature`, a row of `int_feature_profile`."""
    derivation, name, source = feature["derivation"], feature["feature_name"], feature["source"]
    table, column = to_label(source), to_label(feature["column_name"] or name)
    no_rows_text = f"has no row in {table}"
    if derivation == "log":
        return BUILT_IN_PHRASES[name]
    if feature["form"] == "presence":
        return Phrase(f"Whether {column} is filled in", "presence", f"{column} is {{}}", "")
    if feature["form"] == "prefix":
        return Phrase(column, "text", f"{column} starts with {{}}", f"{column} is blank")
    if derivation == "days" and contains_phrase("birth", column):
        return Phrase("Age", "age", "aged {}", "age is not known")
    if derivation in ("days", "days_first"):
        if source != PEOPLE_TABLE and name.startswith(
            (f"days_since_last_{source}_", f"days_since_first_{source}_")
        ):
            column = f"{'first' if derivation == 'days_first' else 'latest'} {column} in {table}"
        return Phrase(f"Time since {column}", "days", f"{column} was {{}} ago", f"has no {column}")
    if derivation == "matched":
        return Phrase(f"Whether they are in {table}", "presence", f"row in {table} is {{}}", "")
    if derivation == "count":
        return Phrase(f"Rows in {table}", "times", f"appears {{}} in {table}", no_rows_text)
    if derivation in _AGGREGATE_LABELS:
        title = f"{_AGGREGATE_LABELS[derivation]} {column} in {table}"
        return _build_numeric_phrase(title, column)._replace(missing_text=no_rows_text)
    if derivation == "distinct":
        template = f"kinds of {column} in {table}: {{}}"
        return Phrase(f"Kinds of {column}", "count", template, no_rows_text)
    if derivation == "level":
        clause = _describe_counted_category(feature["expression"])
        return Phrase(f"How often {clause}", "times", f"{clause} {{}} in {table}", no_rows_text)
    if derivation == "rows" and is_category_share(feature["expression"]):
        clause = _describe_counted_category(feature["expression"])
        title, template = f"Share of gifts whose {clause}", f"{clause} for {{}} of their gifts"
        return Phrase(title, "share", template, "has never given")
    if feature["kind"] == "number":
        return _build_numeric_phrase(column, column)
    return _build_default_phrase(column, "text")
