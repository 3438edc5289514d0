"""Parsers for the values of `campaign.yml`, all of which arrive as text.

Each raises `ValueError` with a message for the user, to which the loader adds the key's name.
"""

import re
from collections.abc import Sequence
from datetime import date
from typing import Any

import yaml
from pydantic import ValidationError

from breakeven.common.vocabulary import KEYWORDS
from breakeven.errors import suggest_name

# Far above any real price, and within the range of the list's exact decimal sums.
MAX_PRICE = 1e11
# The kind and the format that each type name under `types` stands for.
COLUMN_TYPES = {
    "number": ("number", None),
    "decimal_point": ("number", "decimal_point"),
    "decimal_comma": ("number", "decimal_comma"),
    "text": ("text", None),
    "category": ("text", None),
    "flag": ("flag", None),
    "date": ("date", None),
    "day_first": ("date", "day_first"),
    "month_first": ("date", "month_first"),
}
MONTH_NAMES = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)


def to_list(value: Any) -> list[Any]:
    """Return `value` if it is a list, and otherwise a list that holds only `value`."""
    return value if isinstance(value, list) else [value]


def parse_number_or_column(value: Any) -> Any:
    """Return `value` as a float from 0 to `MAX_PRICE`, or unchanged if it names a column."""
    if not isinstance(value, str | int | float):
        raise ValueError("give one number or one column")
    number: float | None
    try:
        number = float(value)
    except ValueError:
        number = _parse_formatted_price(str(value))
    if number is None:
        return value
    if not 0 <= number <= MAX_PRICE:
        raise ValueError(f"{value} must be from 0 to {MAX_PRICE:,.0f}")
    return number


def _parse_formatted_price(value: str) -> float | None:
    """Return the price in a `value` such as `£1.50`, `1,50` or `85p`, or None for a column name."""
    sign, cents = ("|".join(KEYWORDS[f"init_{topic}"]) for topic in ("currency_sign", "hundredths"))
    pattern = rf"-?(?:{sign})?(-?[.,]?\d[\d.,'\u2019]*)-?(?:{sign}|euros?|({cents}))?"
    text = "".join(value.split())
    match = re.fullmatch(pattern, text, re.IGNORECASE)
    # A column name can start with a year, but not with a price.
    if not match and not re.match(rf"(?:{sign})\d|\d+[.,]\d", text):
        return None
    digits = re.sub(r"['\u2019]", "", match[1]) if match else ""
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", digits):
        left, right = re.split("[.,]", digits)
        raise ValueError(f"{value} can be read two ways. Write {left}{right} or {left}.{right}")
    if re.fullmatch(r"[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?", digits):
        thousands_separator = digits.strip("0123456789")[0]
        digits = digits.replace(thousands_separator, "")
    if not match or not re.fullmatch(r"-?(\d+[.,]?|\d*[.,]\d+)", digits):
        raise ValueError(f"write {value} as a plain number, such as 1.50")
    exponent = "e-2" if match[2] else ""
    number = float(digits.replace(",", ".") + exponent)
    return -abs(number) if text.startswith("-") else number


def parse_price(value: Any) -> Any:
    """Return `value` as a float. Unlike `parse_number_or_column`, reject a column name."""
    if isinstance(number := parse_number_or_column(value), str):
        raise ValueError(f"write {value!r} as a plain number, such as 1.50")
    return number


def parse_cost(value: Any) -> Any:
    """Return `value` as a float, a column name, or a mapping from each offer to its price."""
    if not (isinstance(value, dict) and value):
        return parse_number_or_column(value)
    if len({offer.strip().casefold() for offer in value}) < len(value):
        raise ValueError("an offer has two prices. Keep one")
    return {offer.strip(): parse_price(price) for offer, price in value.items()}


def parse_date_or_column(value: Any) -> Any:
    """Return `value` as a date if it has only digits and separators, or else as a column name."""
    if not isinstance(value, str):
        raise ValueError("give one date or one column")
    if not re.fullmatch(r"[\d/. -]+", value):
        return value
    try:
        return date.fromisoformat(value)
    except ValueError:
        raise ValueError(f"write {value} as year-month-day, such as 2026-03-31") from None


def is_duration(value: Any) -> bool:
    """Return whether `value` is a number followed by a unit of time, such as `3 years`."""
    return bool(re.fullmatch(r"[\d.,]+ *(day|week|month|year)s?", str(value).lower()))


def parse_duration(value: Any) -> int:
    """Return the duration `value`, such as `2 weeks`, in days. The default unit is the day."""
    match = re.fullmatch(r"(\d+) *(day|week|month|year)?s?", str(value).lower())
    if not match:
        raise ValueError(f"write {value!r} as a length of time, such as '90 days'")
    days_per_unit = {"week": 7, "month": 365 / 12, "year": 365}.get(match[2], 1)
    return round(int(match[1]) * days_per_unit)


def validate_ask_multiples(multiples: list[float]) -> list[float]:
    """Return `multiples` if they are three positive numbers in increasing order."""
    if len(multiples) != 3 or not 0 < multiples[0] < multiples[1] < multiples[2]:
        raise ValueError("give three rising multiples, such as [1, 1.5, 2.5]")
    return multiples


def validate_column_type(value: str) -> str:
    """Return `value` if it is a key of `COLUMN_TYPES` or a date format that DuckDB accepts."""
    if "%" in value:
        import duckdb

        try:
            duckdb.connect().execute("select try_strptime('', ?)", [value])
        except duckdb.Error as error:
            cause = str(error).splitlines()[0].rpartition(": ")[2]
            raise ValueError(
                f"{value!r} is not a date format such as '%d/%m/%Y' ({cause})"
            ) from None
    elif value not in COLUMN_TYPES:
        raise ValueError(
            f"{value!r} is not a type. Use one of {', '.join(COLUMN_TYPES)}, "
            "or a date format such as '%d/%m/%Y'"
        )
    return value


def parse_separator(value: str) -> str:
    """Return the character that `value` names: itself, a tab or a space."""
    character = {"tab": "\t", "\\t": "\t", "space": " "}.get(value.lower(), value)
    if len(character) != 1:
        raise ValueError(f"{value!r} must be one character, or tab, or space")
    return character


def parse_estimator_choice(value: Any, names: Sequence[str]) -> Any:
    """Return the fields of an `EstimatorChoice`, from a `value` of `name` or `{name: {settings}}`.

    The name must be one of `names`. A `value` that already holds the fields is returned unchanged.
    """
    if isinstance(value, dict) and set(value) == {"name", "settings"}:
        return value
    entry = {value: None} if isinstance(value, str) else value
    if not isinstance(entry, dict) or len(entry) != 1:
        raise ValueError("write a name, or {name: {setting: value}}")
    [(name, settings)] = entry.items()
    if name not in names:
        raise ValueError(f"{name!r} is not one of {', '.join(names)}.{suggest_name(name, names)}")
    if not isinstance(settings or {}, dict):
        raise ValueError(f"write the settings of {name} as {{setting: value}}")
    parsed = {key: _parse_hyperparameter(text) for key, text in (settings or {}).items()}
    return {"name": name, "settings": parsed}


def _parse_hyperparameter(value: Any) -> Any:
    """Return `value` with the type that YAML gives it, except that `1e-3` is a number."""
    if isinstance(value, list):
        return [_parse_hyperparameter(element) for element in value]
    if not isinstance(value, str):
        return value
    try:
        return float(value) if re.fullmatch(r"[\d.]+e-?\d+", value) else yaml.safe_load(value)
    except yaml.YAMLError:
        raise ValueError(f"{value!r} cannot be read. Give a number or a word") from None


def resolve_column_type(type_name: str) -> tuple[Any, str | None]:
    """Return the kind and the format of `type_name`, a key of `COLUMN_TYPES` or a date format."""
    return COLUMN_TYPES.get(type_name, ("date", type_name))


def get_validation_cause(error: ValidationError) -> str:
    """Return the message of the first problem in `error`, in its validator's own words."""
    problem = error.errors()[0]
    return str(problem["ctx"]["error"]) if problem["type"] == "value_error" else problem["msg"]


def parse_year_start(value: Any) -> str:
    """Return the day of the year in `value`, such as `April`, `4` or `Apr 6`, as `6 April`."""
    text = " ".join(str(value).lower().split())
    day_pattern = r"(0?[1-9]|1\d|2[0-8])(?:st|nd|rd|th)?"
    for number, name in enumerate(MONTH_NAMES, 1):
        month_pattern = f"(?:{name}|{name[:3]})".lower()
        pattern = f"0?{number}|(?:{day_pattern} )?{month_pattern}|{month_pattern} {day_pattern}"
        if match := re.fullmatch(pattern, text):
            return f"{int(match[1] or match[2] or 1)} {name}"
    raise ValueError(f"write {value} as a month, or a day up to 28 and a month, such as 6 April")
