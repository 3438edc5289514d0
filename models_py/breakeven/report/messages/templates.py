"""Fill in a message's template with its parameters."""

import re
from collections.abc import Callable, Mapping, Sequence
from string import Formatter
from typing import Any

from breakeven.common.formatting import quote_cell

# DuckDB's rule for the items that it quotes when it casts a list to text.
_AMBIGUOUS_LIST_ITEM = re.compile(
    r"""\A(null)?\Z|\A\s|\s\Z|["'(),:=\[\\\]{}]""", re.ASCII | re.IGNORECASE
)


class TemplateFormatter(Formatter):
    """`str.format` with named format specs: `{id:quoted}` calls `converters["quoted"]` on `id`.

    A parameter's value is inserted as text, and is never parsed as a template.
    """

    def __init__(self, converters: Mapping[str, Callable[[Any], str]]) -> None:
        self._converters = converters

    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec in self._converters:
            return self._converters[format_spec](value)
        return format(value, format_spec)


def join_quoted(texts: Sequence[str]) -> str:
    """Return `texts`, each quoted by `quote_cell`, separated by commas."""
    return ", ".join(map(quote_cell, texts))


def format_list(items: Sequence[str] | None, max_items: int) -> str:
    """Return the first `max_items` of `items` in brackets, or "none" if there are no items."""
    if not items:
        return "none"
    return f"[{', '.join(map(_format_list_item, items[:max_items]))}]"


def _format_list_item(item: str) -> str:
    if not _AMBIGUOUS_LIST_ITEM.search(item):
        return item
    escaped = re.sub(r"['\\]", r"\\\g<0>", item)
    return f"'{escaped}'"
