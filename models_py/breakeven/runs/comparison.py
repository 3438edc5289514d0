"""Compare the records of two runs: their lists, inputs, settings, code and models."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from breakeven.common.formatting import format_count, format_noun_count, format_rows, sanitize_text
from breakeven.ingestion.source_rows import FileDigest
from breakeven.runs.history import (
    RunRow,
    dump_settings,
    has_whole_audience,
    read_decisions,
    read_recorded_merges,
    read_run_row,
)
from breakeven.runs.record import read_campaign_copy

MAX_LINE_LENGTH = 500
# The statuses of somebody who has no row in a record, with or without the whole audience.
ABSENT, UNKNOWN = "not in the audience", "not recorded"
# The phrases for why somebody is off the list, by status or else by reason.
_STATUS_PHRASES = {
    "control": "held back at random, for the control group",
    "suppressed": "suppressed by '{}'",
    "unscored": "not scored, by '{}'",
    "merged": "merged into another record",
    ABSENT: ABSENT,
    UNKNOWN: "off the list, for a reason that the record does not hold",
}
_REASON_PHRASES = {
    "contact_none": "left out with everybody, as no list beat contacting nobody",
    "cost": "not expected to repay the cost",
    "cutoff": "below the model's cutoff",
    "household": "left out for somebody else in the household",
    "plan": "kept for the plan's later campaigns",
    "max_contacts": "beyond max_contacts",
    "budget": "beyond the budget",
}


def compare_lists(old_directory: Path, new_directory: Path) -> pl.DataFrame:
    """Return a row for each person and response that is on the list of either run.

    `change` is `joined`, `left` or `stayed`. The status, reason and offer in each run have the
    prefixes `old_` and `new_`.
    """
    directories, value_names = (
        {"old": old_directory, "new": new_directory},
        ["status", "reason", "offer"],
    )
    old, new = (
        read_decisions(directory, ["id", "response", *value_names]).rename(
            {name: f"{side}_{name}" for name in value_names}
        )
        for side, directory in directories.items()
    )
    if old["response"].n_unique() == new["response"].n_unique() == 1:
        old = old.with_columns(response=pl.lit(new["response"][0]))  # It may have been renamed.
    was_listed, is_listed = (pl.col(f"{side}_status").eq_missing("contact") for side in directories)
    people = old.join(new, on=["id", "response"], how="full", coalesce=True)
    people = people.filter(was_listed | is_listed)
    for side, directory in directories.items():
        is_merged = pl.col("id").is_in(read_recorded_merges(directory)["id"].implode())
        default = pl.lit(ABSENT if has_whole_audience(directory) else UNKNOWN)
        missing_status = pl.when(is_merged).then(pl.lit("merged")).otherwise(default)
        people = people.with_columns(pl.col(f"{side}_status").fill_null(missing_status))
    change = pl.when(~was_listed).then(pl.lit("joined")).when(~is_listed).then(pl.lit("left"))
    return people.select(
        "id",
        "response",
        change.otherwise(pl.lit("stayed")).alias("change"),
        pl.exclude("id", "response"),
    ).sort("response", "change", "id")


def format_comparison(old_directory: Path, new_directory: Path) -> str:
    """Return the differences between the runs in `old_directory` and `new_directory`, as text."""
    old_run, new_run = read_run_row(old_directory), read_run_row(new_directory)
    old_campaign, new_campaign = map(read_campaign_copy, (old_directory, new_directory))
    people = compare_lists(old_directory, new_directory)
    lines = [f"From run {old_run.run} to run {new_run.run}.", ""]
    lists = people.partition_by("response") or [people]
    for rows in lists:
        if len(lists) > 1:
            lines.append(f"For {rows['response'][0]}:")
        lines += [*_describe_list_changes(rows), ""]
    if not (old_campaign.id_column and new_campaign.id_column):
        lines += ["A run has no `id`, so people were matched by their row in the audience.", ""]

    settings = _compare_settings(dump_settings(old_campaign), dump_settings(new_campaign))
    changes_by_title = {
        "Inputs": _compare_inputs(old_run.inputs, new_run.inputs),
        "Settings": list(settings),
        "Code": _compare_code(old_run, new_run),
        "Model": _compare_models(old_run, new_run),
    }
    for title, changes in changes_by_title.items():
        if changes is None:
            lines.append(f"{title}: not known, as an earlier release recorded one of the runs.")
        else:
            lines.append(f"{title}: {'changed' if changes else 'the same'}.")
            lines += [f"- {change}" for change in changes]
    return "\n".join(sanitize_text(line, MAX_LINE_LENGTH) for line in lines)


def _describe_list_changes(people: pl.DataFrame) -> Iterator[str]:
    """Yield the counts and the grouped reasons in `people`, one response's `compare_lists`."""
    joined, left, stayed = (people.filter(change=name) for name in ("joined", "left", "stayed"))
    yield (
        f"The list went from {format_count(stayed.height + left.height)} to "
        f"{format_noun_count(stayed.height + joined.height)}: {format_count(joined.height)} "
        f"joined, {format_count(left.height)} left and {format_count(stayed.height)} stayed."
    )
    for title, rows, side in (
        ("Those who joined were before:", joined, "old"),
        ("Those who left are now:", left, "new"),
    ):
        if rows.height:
            yield title
        counts: dict[str, int] = {}
        for status, reason, count in rows.group_by(f"{side}_status", f"{side}_reason").len().rows():
            phrase = (_STATUS_PHRASES.get(status) or _REASON_PHRASES[reason]).format(reason)
            counts[phrase] = counts.get(phrase, 0) + count
        for phrase, count in sorted(counts.items(), key=lambda item: (-item[1], item[0])):
            yield f"- {phrase}: {format_count(count)}"
    if switched_count := int(stayed["old_offer"].ne_missing(stayed["new_offer"]).sum()):
        yield f"The offer changed for {format_count(switched_count)} of those who stayed."


def _compare_inputs(
    old_inputs: list[FileDigest] | None, new_inputs: list[FileDigest] | None
) -> list[str] | None:
    """Return a line for each input that differs, or None if a run did not record its inputs."""
    if old_inputs is None or new_inputs is None:
        return None
    lines = []
    for source in dict.fromkeys(item.source for item in (*old_inputs, *new_inputs)):
        old, new = (
            {item.file: item for item in inputs if item.source == source}
            for inputs in (old_inputs, new_inputs)
        )
        pairs = [(old.get(name), new.get(name)) for name in old | new]
        if len(old) == len(new) == 1 and source != "results":  # An export may have a new name.
            pairs = [(*old.values(), *new.values())]  # type: ignore[list-item]
        lines += [f"{source}, {text}" for pair in pairs if (text := _compare_files(*pair))]
    return lines


def _compare_files(old: FileDigest | None, new: FileDigest | None) -> str | None:
    """Return how the input `new` differs from `old`, or None if it does not."""
    if not (old and new):
        item = old or new
        assert item
        size = "" if item.row_count is None else f" ({format_rows(item.row_count)})"
        return f"{item.file}: {'added' if new else 'removed'}{size}"
    name = new.file if old.file == new.file else f"{new.file} in place of {old.file}"
    if old.row_count is not None and new.row_count is not None and old.row_count != new.row_count:
        sizes = f"from {format_count(old.row_count)} to {format_rows(new.row_count)}"
        return f"{name}: {sizes} ({new.row_count - old.row_count:+,})"
    if old.digest == new.digest:
        return None
    size = "" if new.row_count is None else f", still with {format_rows(new.row_count)}"
    return f"{name}: other contents{size}"


def _compare_settings(old: Any, new: Any, key_path: tuple[str, ...] = ()) -> Iterator[str]:
    """Yield a line for each key under `key_path` whose value differs in `old` and `new`."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _compare_settings(old.get(key), new.get(key), (*key_path, key))
    elif isinstance(old, list) and isinstance(new, list) and _has_sections(old + new):
        if len(old) == len(new):
            for number, items in enumerate(zip(old, new, strict=True), 1):
                yield from _compare_settings(*items, (*key_path, str(number)))
        else:
            for verb, sections, others in (("removed", old, new), ("added", new, old)):
                for item in sections:
                    if item not in others:
                        yield f"{'.'.join(key_path)}: {verb} {_format_value(item)}"
    elif old != new:
        yield f"{'.'.join(key_path)}: from {_format_value(old)} to {_format_value(new)}"


def _has_sections(items: list[Any]) -> bool:
    return any(isinstance(item, dict) for item in items)


def _format_value(value: Any) -> str:
    """Return the setting `value` in YAML's flow style, without the keys that are not set."""
    if value is None:
        return "not set"
    if isinstance(value, dict):
        keys = [key for key, item in value.items() if item not in (None, [], {})]
        return "{" + ", ".join(f"{key}: {_format_value(value[key])}" for key in keys) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_format_value, value))}]"
    if isinstance(value, float):
        return f"{value:.15g}"
    return value if isinstance(value, str) else json.dumps(value)


def _compare_code(old: RunRow, new: RunRow) -> list[str] | None:
    """Return a line for each version that differs, or None if the records cannot tell."""
    old_versions, new_versions = (
        {"Breakeven": run.version}
        | {item.name: item.version for item in run.library_versions or []}
        for run in (old, new)
    )
    lines = [
        f"{name}: from {version} to {new_versions[name]}"
        for name, version in old_versions.items()
        if version != new_versions.get(name, version)
    ]
    if lines or not (old.code_hash and new.code_hash):
        return lines or None
    return [] if old.code_hash == new.code_hash else ["Breakeven: another build of one version"]


def _compare_models(old: RunRow, new: RunRow) -> list[str]:
    if old.model != new.model:
        return [f"from {old.model} to {new.model}"]
    return [] if old.model_hash == new.model_hash else [f"{new.model}, with other fitted values"]
