"""What inference finds: rules, questions and remarks, each at a key of `campaign.yml`."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from breakeven.config import Campaign

KeyPath = tuple[str, ...]

# The last part of a key path that appends to a list. No column or cell can be empty.
LIST_ITEM = ""


@dataclass(frozen=True)
class Rule:
    """The `value` to write at `key_path`, and the `evidence` for it, which becomes a comment."""

    key_path: KeyPath
    # Text, or a list or a dict of texts, as the YAML loader would return it.
    value: Any
    evidence: str = ""


@dataclass(frozen=True)
class Question:
    """A decision that the files do not settle. With no `default`, it stops a run.

    `text` names the file, the column, the value, and its rows and money. The `evidence` of each
    answer says what that answer means.
    """

    text: str
    answers: tuple[Rule, ...]
    # The answer that continues the user's own practice, which applies if nobody can be asked.
    default: Rule | None = None


@dataclass(frozen=True)
class Remark:
    """A comment in the section at `key_path`."""

    text: str
    key_path: KeyPath = ()


Finding = Rule | Question | Remark


def apply_rules(keys: dict[str, Any], findings: Iterable[Finding]) -> dict[str, Any]:
    """Add the rules and defaults in `findings` to the nested `keys`, and return those."""
    for finding in findings:
        rule = finding.default if isinstance(finding, Question) else finding
        if not isinstance(rule, Rule):
            continue
        *section_names, name = rule.key_path
        is_list_item = name == LIST_ITEM
        if is_list_item:
            name = section_names.pop()
        section = keys
        for section_name in section_names:
            # An entry of `statuses` with no column may be spelled like a column.
            if not isinstance(section.get(section_name), dict):
                section[section_name] = {}
            section = section[section_name]
        section[name] = [*section.get(name, []), rule.value] if is_list_item else rule.value
    return keys


def complete_campaign(campaign: Campaign, findings: Iterable[Finding]) -> Campaign:
    """Return `campaign` as if the rules among `findings` were written in its file.

    The rules may set only the keys in `names`.
    """
    names = {"path", "transactions", "channel", "consent", "duplicate_key", "merged_into"}
    names.add("contacts")
    completed = Campaign.model_validate(apply_rules(campaign.model_dump(include=names), findings))
    return campaign.model_copy(update={name: getattr(completed, name) for name in names})
