"""Infer the currency of some files, or of a price."""

import re

from breakeven.common.vocabulary import KEYWORDS
from breakeven.ingestion.campaign_inference.tables import (
    ProfiledTable,
    build_cells_query,
    has_name_topic,
    query_scalar,
)
from breakeven.ingestion.profiling import FileColumn

SYMBOLS = dict(entry.split() for entry in KEYWORDS["init_currency_symbols"])
SIGN_PATTERN = re.compile(
    rf"(?<![a-z])(?:{'|'.join(KEYWORDS['init_currency_sign'])})(?![a-z])", re.IGNORECASE
)


def parse_currency(text: str) -> str | None:
    """Return the currency in the cell, header or price `text`, as a symbol if it has one."""
    if match := SIGN_PATTERN.search(text):
        return SYMBOLS.get(match[0].upper(), match[0])
    return SYMBOLS.get(text.strip("0123456789., ").upper())


def find_currency(files: list[ProfiledTable], amount: FileColumn) -> str | None:
    """Return the currency of `files`, or None if there is none or there are several.

    A currency column takes precedence over the cells of `amount`, and those over its header.
    """

    def list_affixes(column: FileColumn) -> list[str]:
        affix_sql = r"regexp_replace(cell, '[-+\x{2212}\d.,()\s\x{a0}\x{202f}]', '', 'g')"
        query = f"select list(distinct {affix_sql}) from {build_cells_query(files, cell=column)}"
        return [affix for affix in query_scalar(files, query) if affix]

    codes = [c for c in files[0].columns if has_name_topic(c, "currency") and c.kind == "text"]
    column_currencies = {
        parse_currency(affix) or affix.upper() for c in codes[:1] for affix in list_affixes(c)
    }
    cell_currencies = set(filter(None, map(parse_currency, list_affixes(amount))))
    if not (currencies := column_currencies or cell_currencies):
        return parse_currency(amount.name)
    return currencies.pop() if len(currencies) == 1 else None
