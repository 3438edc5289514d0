"""Dictionary encoding of text, and lookups by category."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from breakeven.common.arrays import FloatArray

Categories = tuple[str, ...]


class CategoryDictionary:
    """The union of a model's category lists for one text, so that each row is hashed only once."""

    def __init__(self, category_lists: Iterable[Categories]) -> None:
        codes: dict[str, int] = {}
        self.codes_by_list = {
            categories: np.array(
                [codes.setdefault(category, len(codes)) for category in categories], np.intp
            )
            for categories in dict.fromkeys(category_lists)
        }
        self.category_count = len(codes)
        self.enum = pl.Enum(list(codes))

    def encode_text(
        self, text: pl.Series, indices: NDArray[np.intp] | None = None
    ) -> "EncodedText":
        """Return the codes of `text`, or of `text[indices]` if `indices` is given."""
        known_codes = text.cast(self.enum, strict=False).to_physical().cast(pl.Int64)
        codes = known_codes.fill_null(self.category_count).to_numpy()
        if text.has_nulls():
            codes = codes + text.is_null().to_numpy()
        return EncodedText(self, codes if indices is None else codes.take(indices))


@dataclass(frozen=True)
class EncodedText:
    """A text column as codes into `dictionary`.

    An unseen category has the code `dictionary.category_count`, and a missing value the next one.
    """

    dictionary: CategoryDictionary
    codes: NDArray[np.int64]


def factorize_text(text: pl.Series) -> tuple[pl.Series, NDArray[np.intp]]:
    """Return the distinct values of `text`, null included, and each row's index into them."""
    encoded: Any = text.to_arrow().dictionary_encode(null_encoding="encode")
    return pl.Series(encoded.dictionary), encoded.indices.to_numpy().astype(np.intp)


def map_categories(
    text: pl.Series | EncodedText,
    categories: Categories,
    values: NDArray[Any],
    unseen: float,
    missing: float,
) -> FloatArray:
    """Return `values[i]` for each row of `text` that equals `categories[i]`.

    A row of any other category gives `unseen`, and a null gives `missing`.
    """
    if not isinstance(text, EncodedText):
        text = CategoryDictionary([categories]).encode_text(text)
    table = np.full(text.dictionary.category_count + 2, unseen, dtype=np.float64)
    table[text.dictionary.codes_by_list[categories]] = values
    table[-1] = missing
    return table.take(text.codes, mode="clip")
