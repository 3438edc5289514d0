"""One decision tree as rules: in English, and as SQL predicates that select each node's rows."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from breakeven.fitted.expressions import Column
from breakeven.fitted.sql import goes_left
from breakeven.fitted.trees import Trees

MAX_LISTED_CATEGORIES = 6

NODE_RULES_SCHEMA = {
    "node": pl.Int64,
    "parent": pl.Int64,
    "is_leaf": pl.Boolean,
    "condition": pl.String,
    "rule": pl.String,
    "rule_sql": pl.String,
}


@dataclass(frozen=True)
class _PathCondition:
    """A path's constraint on one column: to be in (`low`, `high`], or in `categories`."""

    low: float = -np.inf
    high: float = np.inf
    categories: frozenset[str] | None = None
    # None if a missing value cannot take this path; otherwise any columns that route it.
    surrogates: tuple[str, ...] | None = None

    def __and__(self, other: "_PathCondition") -> "_PathCondition":
        categories = surrogates = None
        if self.categories is not None and other.categories is not None:
            categories = self.categories & other.categories
        if self.surrogates is not None and other.surrogates is not None:
            surrogates = tuple(dict.fromkeys(self.surrogates + other.surrogates))
        low, high = max(self.low, other.low), min(self.high, other.high)
        return _PathCondition(low, high, categories, surrogates)


class ConditionFormatter:
    """Formats conditions with raw column names and exact thresholds. A subclass may round them."""

    def format_column_name(self, name: str) -> str:
        """Return the display name of the column `name`."""
        return name

    def format_category(self, name: str, category: str) -> str:
        """Return the display text of `category` in the column `name`, quoted if it is blank."""
        return category if category.strip() else repr(category)

    def format_membership(self, name: str, categories: str) -> str:
        """Return the condition that the column `name` is one of `categories`, a formatted list."""
        return f"{name} is {categories}"

    def format_interval(self, name: str, low: float, high: float) -> str:
        """Return the condition that the column `name` is in (`low`, `high`]."""
        bounds = [_format_bound(low, "over", "at least")] if low > -np.inf else []
        bounds += [_format_bound(high, "at most", "under")] if high < np.inf else []
        return f"{name} is {' but '.join(bounds) or 'present'}"


def describe_nodes(
    tree: Trees,
    nullable_columns: Collection[str] | None = None,
    formatter: ConditionFormatter | None = None,
) -> pl.DataFrame:
    """Describe each node of one tree as a rule.

    Parameters
    ----------
    tree : Trees
        A single tree whose inputs are all columns.
    nullable_columns : collection of str, optional
        The columns for which the text says where missing values go. By default, all of them.
    formatter : ConditionFormatter, optional
        Formats each condition. By default, with raw names and exact thresholds.

    Returns
    -------
    polars.DataFrame
        A row for each node, in preorder. `node` and `parent` are indices in `tree`. `condition`
        describes the edge from the parent, and `rule` the whole path, with each column named once.
        `rule_sql` is a DuckDB predicate that selects exactly the node's rows, surrogates included.
        The root has no parent and no condition.
    """
    if len(tree.roots) != 1:
        raise ValueError(f"`tree` must have one root, but has {len(tree.roots)}.")
    names = [source.name for source in tree.inputs if isinstance(source, Column)]
    if len(names) != len(tree.inputs):
        input_types = [type(source).__name__ for source in tree.inputs]
        raise ValueError(f"`tree.inputs` must all be columns, but their types are {input_types}.")

    def format_input_condition(index: int, condition: _PathCondition) -> str:
        is_nullable = nullable_columns is None or names[index] in nullable_columns
        return _format_condition(
            names[index],
            tree.levels[index],
            condition,
            is_nullable,
            formatter or ConditionFormatter(),
        )

    rows = []
    stack: list[tuple[int, int | None, str | None, dict[int, _PathCondition], list[str]]]
    stack = [(int(tree.roots[0]), None, None, {}, [])]
    while stack:
        node, parent, edge_text, path, predicates = stack.pop()
        rule = " and ".join(format_input_condition(*item) for item in path.items()) or "everyone"
        is_leaf = bool(tree.left[node] < 0)
        rows.append((node, parent, is_leaf, edge_text, rule, " AND ".join(predicates) or "TRUE"))
        if is_leaf:
            continue
        index = int(tree.test_input[tree.test_start[node]])
        left_sql = goes_left(tree, node).sql("duckdb")
        for child, is_left in [(tree.right[node], False), (tree.left[node], True)]:
            condition = _build_edge_condition(tree, node, is_left, names)
            child_text = format_input_condition(index, condition)
            child_path = path | {index: path[index] & condition if index in path else condition}
            child_predicates = [*predicates, left_sql if is_left else f"NOT {left_sql}"]
            stack.append((int(child), node, child_text, child_path, child_predicates))
    return pl.DataFrame(rows, schema=NODE_RULES_SCHEMA, orient="row")


def _build_edge_condition(
    tree: Trees, node: int, is_left: bool, names: list[str]
) -> _PathCondition:
    split, *surrogate_tests = tree.get_tests(node)
    first_surrogate = tuple(names[tree.test_input[test]] for test in surrogate_tests[:1])
    admits_missing = first_surrogate or tree.default_left[node] == is_left
    surrogates = first_surrogate if admits_missing else None
    threshold = float(tree.cut[split])
    if np.isnan(threshold):
        categories = frozenset(tree.get_branch_categories(split, is_left))
        return _PathCondition(categories=categories, surrogates=surrogates)
    if tree.low_goes_left[split] == is_left:
        return _PathCondition(high=threshold, surrogates=surrogates)
    return _PathCondition(low=threshold, surrogates=surrogates)


def _format_condition(
    name: str,
    all_categories: Sequence[str],
    condition: _PathCondition,
    is_nullable: bool,
    formatter: ConditionFormatter,
) -> str:
    if condition.categories is None:
        text = formatter.format_interval(name, condition.low, condition.high)
    else:
        format_category = partial(formatter.format_category, name)
        subset = _format_category_subset(condition.categories, all_categories, format_category)
        text = formatter.format_membership(name, subset)
    if not is_nullable or condition.surrogates is None:
        return text
    if condition.surrogates:
        surrogates = ", ".join(map(formatter.format_column_name, condition.surrogates))
        return f"{text} (if missing, judged by {surrogates})"
    return f"{text} (or missing)"


def _format_bound(threshold: float, comparison: str, successor_comparison: str) -> str:
    """Return `comparison` followed by `threshold`.

    If `threshold` is one ulp below a round number, return `successor_comparison` followed by that
    number, which is equivalent and shorter.
    """
    successor = float(np.nextafter(threshold, np.inf))
    if len(f"{successor:.15g}") < len(repr(threshold)) and float(f"{threshold:.15g}") != threshold:
        return f"{successor_comparison} {successor:.15g}"
    return f"{comparison} {threshold:.15g}"


def _format_category_subset(
    subset: frozenset[str], all_categories: Sequence[str], format_category: Callable[[str], str]
) -> str:
    """List `subset`, or its complement in `all_categories` if only that is short enough."""
    if not subset:
        return "none of its known values"
    if len(subset) > MAX_LISTED_CATEGORIES >= len(all_categories) - len(subset) > 0:
        complement = [category for category in all_categories if category not in subset]
        return f"not {_format_category_list(complement, format_category)}"
    return _format_category_list(sorted(subset), format_category)


def _format_category_list(categories: list[str], format_category: Callable[[str], str]) -> str:
    labels = [format_category(category) for category in categories[:MAX_LISTED_CATEGORIES]]
    if len(categories) > MAX_LISTED_CATEGORIES:
        labels[-1] = f"{len(categories) - MAX_LISTED_CATEGORIES + 1:,} others"
    labels = list(dict.fromkeys(labels))
    return f"{', '.join(labels[:-1])} or {labels[-1]}" if len(labels) > 1 else labels[0]
