"""Keys of a campaign that come from no file: a dict, and overrides by dotted key."""

import json
import os
from collections.abc import Mapping, Sequence
from datetime import date
from numbers import Number
from pathlib import Path
from typing import Any

import yaml

from breakeven.config.loading import parse_campaign
from breakeven.config.schema import Campaign
from breakeven.errors import InputError, suggest_name
from breakeven.files.address import check_no_password

# The name in `Campaign.path` of a campaign that is a dict. No such file exists.
DICT_CAMPAIGN_NAME = "campaign-dict"


def parse_campaign_dict(
    keys: Mapping[str, Any], overrides: Sequence[Mapping[str, Any]] = ()
) -> Campaign:
    """Return the campaign with `keys` and then `overrides`, based in the working directory."""
    return parse_campaign(Path(DICT_CAMPAIGN_NAME), overrides=[_to_plain_data(keys), *overrides])


def parse_override_value(key: str, text: str) -> Any:
    """Return the YAML `text` given for `key`, with every scalar as text, or None if it is empty."""
    check_no_password(f"{key}={text}", "--set")
    try:
        return yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError:
        raise InputError(
            f"--set {key}: the value is not valid YAML. "
            "Put quotes around a value that holds any of % { } : # or '."
        ) from None


def expand_overrides(values_by_key: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Return a nested mapping, as `parse_campaign` takes, for each dotted key and its value."""
    overrides = []
    for key, value in _to_plain_data(values_by_key).items():
        parts = [part.strip() for part in key.split(".")]
        # Validation would not see a misspelled key whose value removes it.
        if parts[0] not in Campaign.model_fields or not all(parts):
            hint = suggest_name(parts[0], Campaign.model_fields) if all(parts) else ""
            raise InputError(f"{key!r} cannot be set, as a campaign has no such key.{hint}")
        for part in reversed(parts):
            value = {part: value}
        overrides.append(value)
    return overrides


def _to_plain_data(value: Any) -> Any:
    """Return `value` as JSON's types, with dates, paths and all mappings' keys as text."""
    if isinstance(value, Mapping):
        return {str(key): _to_plain_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_to_plain_data(item) for item in value]
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, Number | date | os.PathLike):
        return str(value)
    raise InputError(
        f"A campaign's value cannot be a {type(value).__name__}. To use a table, write a name "
        "in place of its file, and give the table under that name in `tables`."
    )
