"""Word a suppression rule for the person to whom it applies."""

import re
from pathlib import PureWindowsPath

from sqlglot import exp

from breakeven.config import Campaign
from breakeven.errors import InputError
from breakeven.features import selection
from breakeven.features.expressions import parse_expression
from breakeven.features.phrases import BUILT_IN_PHRASES, to_label

# The reasons that `ingestion.rules` gives in fixed words.
_FIXED_SENTENCES = {
    selection.REGULAR_GIVER_REASON: (
        "You give regularly, and we leave regular givers out of this campaign."
    ),
    selection.MERGED_REASON: "This record of yours has been merged into another.",
    selection.SURVIVOR_REASON: (
        "Your record was merged with another record of yours, which is marked not to be contacted."
    ),
    selection.DUPLICATE_REASON: (
        "Your details match those of a record that we do not contact, so we treat both alike."
    ),
}
_OPERATOR_PHRASES = {
    exp.EQ: "is",
    exp.GT: "is over",
    exp.GTE: "is at least",
    exp.LT: "is under",
    exp.LTE: "is at most",
}


def describe_rule(reason: str, campaign: Campaign) -> str:
    """Return a sentence on the rule of `campaign` that `decisions` shows as `reason`."""
    for entry in campaign.suppress:
        if reason == (entry.name or entry.file or entry.where):
            if entry.file:
                name = to_label(entry.name) if entry.name else _format_file_name(entry.file)
                return f'You are on our list "{name}", and we do not contact those on it.'
            name = f'Our rule "{to_label(entry.name)}"' if entry.name else "One of our rules"
            return f"{name} leaves you out{_describe_condition(entry.where or '')}."
    if reason in _FIXED_SENTENCES:
        return _FIXED_SENTENCES[reason]
    if match := re.fullmatch(r"(a|no) row in (.+)", reason):
        state = "on" if match[1] == "a" else "not on"
        return f'You are {state} our list "{_format_file_name(match[2])}", which rules out contact.'
    if match := re.fullmatch(r".+: under (\d+)", reason):
        return f"Our records show that you are under {match[1]}, so we do not contact you."
    if match := re.fullmatch(r"(.+?) = (?:\(contains (.+)\)|(.+))", reason, re.DOTALL):
        state = f'mentions "{match[2]}"' if match[2] else f'is "{match[3]}"'
    elif match := re.fullmatch(r"(.+) is (blank|filled)", reason, re.DOTALL):
        state = "is blank" if match[2] == "blank" else "is filled in"
    else:
        return "One of our rules leaves you out."
    return f'In your record, "{to_label(match[1])}" {state}, so we do not contact you.'


def _format_file_name(file: str) -> str:
    """Return the name of the table or file `file`, without its address, directory or suffix."""
    path, _, table = file.partition("#")
    return to_label(table.rpartition(".")[2] or PureWindowsPath(path).name.partition(".")[0])


def _format_column(name: str) -> str:
    phrase = BUILT_IN_PHRASES.get(name.lower())
    return f'"{phrase.title if phrase else to_label(name)}"'


def _describe_condition(condition: str) -> str:
    """Return a clause on the SQL `condition`, which is true of the person.

    Only comparisons that are joined by `and` are worded in full, since each is then true of the
    person. Any other condition may list other people's ids, so only its columns are named.
    """
    try:
        tree = parse_expression(condition).unnest()
    except InputError:  # It is the name of a yes/no column, which needs no quotes.
        tree = exp.column(condition)
    terms = list(tree.flatten()) if isinstance(tree, exp.And) else [tree]
    clauses = list(filter(None, map(_describe_comparison, terms)))
    if len(clauses) == len(terms):
        return f", because in your record {' and '.join(clauses)}"
    columns = dict.fromkeys(_format_column(node.name) for node in tree.find_all(exp.Column))
    return f", because of what your record shows for {' and '.join(columns)}" if columns else ""


def _describe_comparison(node: exp.Expr) -> str | None:
    """Return `node` in words if it is a yes/no column, or compares a column with a literal."""
    if isinstance(node, exp.Column):
        return f"{_format_column(node.name)} is marked"
    operator = _OPERATOR_PHRASES.get(type(node))  # type: ignore[arg-type]
    column, literal = node.this, node.expression
    if not (operator and isinstance(column, exp.Column) and isinstance(literal, exp.Literal)):
        return None
    value = f'"{literal.name}"' if literal.is_string else literal.name
    phrase = BUILT_IN_PHRASES.get(column.name.lower())
    unit = " days" if phrase and phrase.unit == "days" else ""
    return f"{_format_column(column.name)} {operator} {value}{unit}"
