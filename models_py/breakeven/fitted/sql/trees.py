"""Translation of trees to SQL: one node as a predicate, and a whole tree as one CASE."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from sqlglot import exp

from breakeven.fitted.expressions import Column, Expression
from breakeven.fitted.sql import syntax
from breakeven.fitted.sql.syntax import CaseBranch, Sql
from breakeven.fitted.trees import Trees

# DuckDB plans a join for each longer IN list, and takes minutes to plan hundreds of joins. So a
# list is split into chunks of this size, unless it is long enough to justify the join.
DUCKDB_IN_CHUNK_SIZE = 4
MAX_DUCKDB_CHUNKED_CATEGORIES = 256

# Builds the predicate that a text is one of a list of categories.
MembershipBuilder = Callable[[Sql, list[str]], Sql]


def goes_left(
    trees: Trees, node: int, dialect: str = "duckdb", inputs: Sequence[Sql] | None = None
) -> Sql:
    """Build the predicate that a row at an internal node goes to its left child.

    Parameters
    ----------
    trees : Trees
        The trees that contain the node.
    node : int
        The index of an internal node.
    dialect : {"duckdb", "postgres", "spark", "snowflake", "bigquery"}, default="duckdb"
        The engine that will evaluate the predicate.
    inputs : sequence of SQLGlot expression, optional
        SQL for each of `trees.inputs`, which is NULL where missing. By default they are read as
        columns, with NaN and the infinities as missing; pass bare columns if the table holds
        neither.

    Returns
    -------
    SQLGlot expression
        A predicate that is never NULL. It includes the surrogates and the default direction.
    """
    syntax.check_dialect(dialect)
    tested_inputs = trees.test_input[trees.get_tests(node)]
    sources = inputs or {index: _translate_column(trees.inputs[index]) for index in tested_inputs}
    build_membership = partial(_build_in_list, dialect=dialect)
    predicates = _build_test_predicates(trees, node, True, sources, build_membership)
    default = exp.Boolean(this=bool(trees.default_left[node]))
    return exp.Coalesce(this=predicates[0], expressions=[*predicates[1:], default])


def _translate_column(source: Expression) -> Sql:
    if not isinstance(source, Column):
        raise ValueError(
            f"`inputs` is required, because an input of `trees` is a {type(source).__name__} "
            "and not a Column."
        )
    value = syntax.build_cast(syntax.quote_column(source.name), source.kind)
    return value if source.is_text else syntax.nullify_non_finite(value)


def build_tree_cases(trees: Trees, inputs: Sequence[Sql], dialect: str) -> list[Sql]:
    """Return a CASE in `dialect` for each of `trees`, which gives the leaf value for `inputs`."""
    build_membership: MembershipBuilder = (
        _build_chunked_in_list if dialect == "duckdb" else partial(_build_in_list, dialect=dialect)
    )
    leaf_counts = np.ones(len(trees.left), dtype=np.int64)
    for node in np.flatnonzero(trees.left >= 0)[::-1]:
        leaf_counts[node] = leaf_counts[trees.left[node]] + leaf_counts[trees.right[node]]

    def build_subtree(node: int) -> Sql:
        # Only the smaller child nests, so a tree of any depth nests at most log2(leaves) deep.
        branches: list[CaseBranch] = []
        while trees.left[node] >= 0:
            left, right = trees.left[node], trees.right[node]
            is_left = bool(leaf_counts[left] <= leaf_counts[right])
            split, *fallbacks = _build_test_predicates(
                trees, node, is_left, inputs, build_membership
            )
            if trees.default_left[node] == is_left:
                fallbacks.append(exp.true())
            condition = exp.Coalesce(this=split, expressions=fallbacks) if fallbacks else split
            branches.append((condition, build_subtree(left if is_left else right)))
            node = right if is_left else left
        value = trees.value[node]
        # A cast on each leaf is long, and Snowflake's decimals hold values in this range exactly.
        if dialect == "snowflake" and (value == 0 or 1e-9 < abs(value) < 1e9):
            return syntax.build_case(branches, syntax.build_float_literal(value))
        return syntax.build_case(branches, syntax.build_double(value, dialect))

    cases = [build_subtree(root) for root in trees.roots]
    if dialect == "snowflake":
        return [syntax.build_cast(case, "number") for case in cases]
    return cases


def _build_test_predicates(
    trees: Trees,
    node: int,
    is_left: bool,
    inputs: Sequence[Sql] | dict[int, Sql],
    build_membership: MembershipBuilder,
) -> list[Sql]:
    """Return, for each test of `node`, the predicate that a row takes the `is_left` branch.

    A predicate is NULL where its test does not apply to the row.
    """
    predicates: list[Sql] = []
    tests = trees.get_tests(node)
    for test in tests:
        value = inputs[trees.test_input[test]]
        if not np.isnan(trees.cut[test]):
            comparison = exp.LTE if trees.low_goes_left[test] == is_left else exp.GT
            threshold = syntax.build_comparison_literal(trees.cut[test])
            predicates.append(comparison(this=value.copy(), expression=threshold))
            continue
        included = trees.get_branch_categories(test, is_left)
        excluded = trees.get_branch_categories(test, not is_left)
        if test != tests[-1]:
            branches: list[CaseBranch] = [
                (build_membership(value, included), exp.true()),
                (build_membership(value, excluded), exp.false()),
            ]
            predicates.append(syntax.build_case(branches))
        elif trees.default_left[node] == is_left:
            # The last test need not list the categories that take the default direction.
            predicates.append(exp.Not(this=build_membership(value, excluded)))
        else:
            predicates.append(build_membership(value, included))
    return predicates


def _build_in_list(text: Sql, categories: list[str], dialect: str) -> Sql:
    if not categories:
        return exp.false()
    literals = [syntax.build_string_literal(category, dialect) for category in categories]
    return exp.In(this=text.copy(), expressions=literals)


def _build_chunked_in_list(text: Sql, categories: list[str]) -> Sql:
    if not DUCKDB_IN_CHUNK_SIZE < len(categories) <= MAX_DUCKDB_CHUNKED_CATEGORIES:
        return _build_in_list(text, categories, "duckdb")
    chunks = (
        _build_in_list(text, categories[start : start + DUCKDB_IN_CHUNK_SIZE], "duckdb")
        for start in range(0, len(categories), DUCKDB_IN_CHUNK_SIZE)
    )
    return exp.Paren(this=syntax.chain_operands(exp.Or, chunks))
