"""Generate the reference pages of campaign keys and warehouse tables.

Usage: python docs/generate_reference.py
"""

import inspect
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from breakeven.config import Campaign
from breakeven.config.schema import LOADER_FIELDS

DOCS_DIRECTORY = Path(__file__).resolve().parent
MODELS_DIRECTORY = DOCS_DIRECTORY.parent / "dbt_project" / "models"

CAMPAIGN_INTRODUCTION = """\
<!-- Generated from the campaign's schema by docs/generate_reference.py. Do not edit. -->

# Keys of campaign.yml

[`breakeven init`](init.md) can write this file for you, and each page of the guide has an example.

- Paths are relative to the file. Any path can be [a database table](file-formats.md#databases).
- Column names match whatever their letter case, and with `_` for a space.
- A column that a key names as an id, an outcome, a cost, a weight or an arm is never a feature.
- [Prices](init.md#prices) can be written as `1.50`, `£1.50`, `1,50` or `85p`.
- An unknown key is an error. All of a file's errors are reported together."""

TABLES_INTRODUCTION = """\
<!-- Generated from the dbt project's YAML by docs/generate_reference.py. Do not edit. -->

# Tables

These tables are in the default schema of `out/warehouse.duckdb`. [The warehouse](warehouse.md)
shows how to query them, and gives the conventions that they share."""


def format_table(header: list[str], rows: Iterable[list[str]]) -> str:
    """Return a Markdown table of `rows`, with each cell on one line."""
    lines = []
    for row in [header, ["---"] * len(header), *rows]:
        cells = [" ".join(cell.split()).replace("|", r"\|") for cell in row]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def is_named_choice(section: type[BaseModel]) -> bool:
    """Return whether users write `section` as `name` or `{name: {settings}}`, not by its fields."""
    return set(section.model_fields) == {"name", "settings"}


def format_value(value: Any) -> str:
    """Return `value` as `campaign.yml` spells it, or "" if it is absent or a nested section."""
    if isinstance(value, BaseModel):
        return str(dict(value)["name"]) if is_named_choice(type(value)) else ""
    if value is None or value in ([], (), {}):
        return ""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(format_value, value))}]"
    return str(value)


def format_default(field: FieldInfo) -> str:
    """Return the text of the Default column for `field`."""
    if field.is_required():
        return "required"
    default = format_value(field.get_default(call_default_factory=True))
    return f"`{default}`" if default else ""


def get_keys(section: type[BaseModel]) -> dict[str, FieldInfo]:
    """Return the fields of `section` that users write: its own first, then the inherited ones."""
    return {
        name: section.model_fields[name]
        for base in section.__mro__
        for name in inspect.get_annotations(base)
        if name in section.model_fields and name not in LOADER_FIELDS
    }


def find_sections(annotation: Any) -> Iterator[type[BaseModel]]:
    """Yield each section class that the type `annotation` contains."""
    if inspect.isclass(annotation) and issubclass(annotation, BaseModel):
        if not is_named_choice(annotation):
            yield annotation
    else:
        for argument in get_args(annotation):
            yield from find_sections(argument)


def format_section(section: type[BaseModel], prefix: str = "") -> Iterator[str]:
    """Yield the table of the keys of `section`, then each nested section, named after `prefix`."""
    keys = get_keys(section)
    rows = [
        [f"`{name}`", format_default(field), field.description or ""]
        for name, field in keys.items()
    ]
    yield format_table(["Key", "Default", "Meaning"], rows)
    for name, field in keys.items():
        for nested_section in find_sections(field.annotation):
            yield f"## `{prefix}{name}`"
            if nested_section.__doc__:
                yield inspect.cleandoc(nested_section.__doc__)
            yield from format_section(nested_section, f"{prefix}{name}.")


def load_documented_models() -> dict[str, list[dict[str, Any]]]:
    """Return the dbt models that have `meta.documented`, by directory, in the YAML's order."""
    models_by_directory = defaultdict(list)
    for path in sorted(MODELS_DIRECTORY.rglob("*.yml")):
        for model in yaml.safe_load(path.read_text("utf-8")).get("models", []):
            if model.get("config", {}).get("meta", {}).get("documented"):
                directory = path.parent.relative_to(MODELS_DIRECTORY).as_posix()
                models_by_directory[directory].append(model)
    return models_by_directory


def format_models() -> Iterator[str]:
    """Yield a heading for each directory, and each documented model's description and columns."""
    for directory, models in load_documented_models().items():
        yield "## " + re.sub(r"^marts/", "", directory).replace("_", " ").capitalize()
        for model in models:
            yield f"### `{model['name']}`"
            yield model["description"].strip()
            if columns := model.get("columns"):
                rows = [[f"`{column['name']}`", column["description"]] for column in columns]
                yield format_table(["Column", "Meaning"], rows)


def build_pages() -> dict[Path, str]:
    """Return the text of each generated page, by its path."""
    paragraphs_by_name = {
        "campaign.md": [CAMPAIGN_INTRODUCTION, "## Top-level keys", *format_section(Campaign)],
        "tables.md": [TABLES_INTRODUCTION, *format_models()],
    }
    return {
        DOCS_DIRECTORY / "reference" / name: "\n\n".join(paragraphs) + "\n"
        for name, paragraphs in paragraphs_by_name.items()
    }


if __name__ == "__main__":
    for page, text in build_pages().items():
        page.write_text(text, "utf-8", newline="\n")
