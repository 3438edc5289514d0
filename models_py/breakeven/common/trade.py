"""Tell a shop's transaction log from a charity's by the words of its headers."""

from collections.abc import Iterable
from typing import Literal

from breakeven.common.vocabulary import contains_phrase

Trade = Literal["shop", "charity"]


def classify_trade(headers: Iterable[str]) -> Trade | None:
    """Return the trade whose terms more of `headers` contain, or None if neither leads."""
    lead = sum(
        contains_phrase("shop_term", header) - contains_phrase("charity_term", header)
        for header in headers
    )
    if not lead:
        return None
    return "shop" if lead > 0 else "charity"
