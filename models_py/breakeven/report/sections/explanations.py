"""The sections that explain the scores: feature importance, and a tree with its rules."""

from collections import defaultdict
from collections.abc import Iterator
from heapq import heappop, heappush

import polars as pl

from breakeven.common.formatting import (
    MIN_GROUP_SIZE,
    format_count,
    format_noun_count,
    format_percent,
    sanitize_text,
)
from breakeven.fitted.tree_chart import build_tree_chart
from breakeven.report.blocks import (
    BarCell,
    OutlineItem,
    ReportBlock,
    TableBlock,
    TextBlock,
    TreeBlock,
)
from breakeven.report.charts import Plot
from breakeven.report.model_names import shorten_label
from breakeven.report.node_summaries import NodeSummary, summarize_nodes
from breakeven.report.results import CampaignResults, ResultRow

MAX_DRIVERS, MAX_RULES, MAX_DRAWN_LEAVES, MAX_DRAWN_DEPTH = 15, 40, 30, 5
MAX_CONDITION_LENGTH, MAX_RULE_LENGTH = 160, 500


def build_drivers_section(results: CampaignResults) -> Iterator[ReportBlock]:
    """Yield the columns with the greatest influence on the score."""
    rows = results.select_rows("score_drivers", "round(influence, 9) desc, column_name")
    if not rows:
        return
    yield TextBlock(
        "The share of each in moving people up or down the ranking. "
        "This shows what the model leans on, not what causes people to act."
    )
    cells: list[list[str | BarCell]] = [
        [
            sanitize_text(row.title),
            BarCell(format_percent(row.influence, 1), row.influence / rows[0].influence),
        ]
        for row in rows[:MAX_DRIVERS]
    ]
    yield TableBlock(
        "", ["What is known", "Share of the influence"], cells, 2, len(rows), "score_drivers"
    )


def build_tree_section(results: CampaignResults) -> Iterator[ReportBlock]:
    """Yield the rules and the chart of the best tree that has a split.

    A leaf with fewer than `MIN_GROUP_SIZE` people is withheld.
    """
    trees = [candidate for candidate in results.models if candidate.leaves is not None]
    if not trees:
        return
    model = next((candidate for candidate in trees if candidate.leaves > 1), trees[0])
    nodes = results.select_rows("tree_nodes", "position", model=model.model)
    if len(nodes) == 1:
        yield TextBlock("No simple rule held up in testing, so the tree treats everyone alike.")
        return
    role_sentence = (
        "It is the model that ranks people."
        if model.is_scoring
        else "It is a simpler picture, not the model that ranks people."
    )
    yield TextBlock(
        f"This tree, {sanitize_text(shorten_label(results, model.model))}, divides people step by "
        f"step. {role_sentence} {_describe_figure_source(results, nodes[0])}"
    )
    drawn_nodes = _select_drawn_nodes(nodes)
    leaves = [node for node in nodes if node.is_leaf]
    disclosable_leaves = [leaf for leaf in leaves if leaf.people >= MIN_GROUP_SIZE]
    disclosable_leaves.sort(key=lambda leaf: -round(leaf.expected_value, 9))
    listed_leaves = disclosable_leaves[:MAX_RULES]
    summaries = summarize_nodes(
        results, nodes, list({node.node: node for node in drawn_nodes + listed_leaves}.values())
    )
    if listed_leaves:
        rules = [
            (sanitize_text(node.rule, MAX_RULE_LENGTH), summaries[node.node])
            for node in listed_leaves
        ]
        yield _build_rules_table(results, rules, len(leaves))
    if withheld_count := len(leaves) - len(disclosable_leaves):
        yield TextBlock(
            f"Withheld for covering fewer than {format_count(MIN_GROUP_SIZE)} people: "
            f"{format_noun_count(withheld_count, 'rule', 'rules')}."
        )

    parents, depths, outline = {node.parent for node in drawn_nodes}, {None: -1}, []
    for node in drawn_nodes:
        depths[node.node] = depths[node.parent] + 1
        condition = sanitize_text(node.condition or "Everyone", MAX_CONDITION_LENGTH)
        label = _format_node_label(
            results, node, summaries[node.node], is_terminal=node.node not in parents
        )
        outline.append(OutlineItem(depths[node.node], condition, label))
    frame = pl.DataFrame(
        [
            (node.node, node.parent, item.condition, item.label)
            for node, item in zip(drawn_nodes, outline, strict=True)
        ],
        {"node": pl.Int64, "parent": pl.Int64, "condition": pl.String, "label": pl.String},
        orient="row",
    )
    title = "The tree" if len(drawn_nodes) == len(nodes) else "The tree's main branches"
    yield TreeBlock(title, Plot(build_tree_chart(frame)), outline)


def _describe_figure_source(results: CampaignResults, root: ResultRow) -> str:
    if root.rule_sql is None:
        return "Missing values were filled in, so the counts are estimates from the past's shares."
    if results.forecast:
        return "The figures are forecasts for the people on offer, and add up to the list's."
    return (
        f"The figures are from the test on {results.backtest_description}. Each part of the test "
        "had its own fit, so a group may be picked only in part. The groups were drawn from that "
        "same past, so their results will differ less next time."
    )


def _select_drawn_nodes(nodes: list[ResultRow]) -> list[ResultRow]:
    """Return the top of the tree `nodes`, expanding the largest nodes first.

    A node is not expanded if any child has fewer than `MIN_GROUP_SIZE` people.
    """
    children = defaultdict(list)
    for node in nodes:
        children[node.parent].append(node)
    selected, heap = {nodes[0].node}, [(0, nodes[0].node, 0)]
    while heap and len(selected) < 2 * MAX_DRAWN_LEAVES - 1:
        _, parent, depth = heappop(heap)
        if depth < MAX_DRAWN_DEPTH and all(
            child.people >= MIN_GROUP_SIZE for child in children[parent]
        ):
            for child in children[parent]:
                selected.add(child.node)
                heappush(heap, (-child.people, child.node, depth + 1))
    return [node for node in nodes if node.node in selected]


def _format_expected_value(results: CampaignResults, summary: NodeSummary) -> str:
    """Return the expected amount per person in `summary` or, in a ranking, the probability."""
    if results.settings.mode.is_money:
        return results.money.format_per_person(summary.expected_value)
    return format_percent(summary.expected_value, 1)


def _has_advice(results: CampaignResults) -> bool:
    """Return whether the list has a reliable cutoff. A plain ranking has one only under a limit."""
    has_cutoff = results.settings.mode.is_money or results.is_uplift or results.binding_limit
    return bool(has_cutoff) and not results.warning


def _format_node_label(
    results: CampaignResults, node: ResultRow, summary: NodeSummary, is_terminal: bool
) -> str:
    """Return the lines that describe `node`. `is_terminal` means that no child is drawn."""
    lines = [format_noun_count(summary.people)]
    if not summary.people:
        return lines[0]
    if results.settings.mode.is_money:
        period = f" in {results.settings.window_days} days" if results.is_unattributed else ""
        verb = "adds" if results.is_uplift else "brings"
        lines.append(f"{verb} {_format_expected_value(results, summary)} each{period}")
    else:
        prefix = "adds " if results.is_uplift else ""
        lines.append(f"{prefix}{_format_expected_value(results, summary)} cases")
    if is_terminal and _has_advice(results):
        lines.append(summary.advice)
    if is_terminal and not node.is_leaf:
        lines.append("(divides further)")
    return "\n".join(lines)


def _build_rules_table(
    results: CampaignResults, rules: list[tuple[str, NodeSummary]], leaf_count: int
) -> TableBlock:
    """Return a table of `rules`, with a row for the rest of the `leaf_count` leaves and a total."""
    totals, money = results.totals, results.money
    rules = sorted(
        rules,
        key=lambda rule: (rule[1].expected_value is None, -round(rule[1].expected_value or 0, 9)),
    )
    has_profit = any(summary.profit is not None for _, summary in rules)
    profit = (results.forecast or results.chosen_model).profit if has_profit else None
    total = NodeSummary(totals.people, totals.contacts, profit=profit)
    title = "Its rules, best first"
    if len(rules) < leaf_count:
        title += f": {len(rules)} of {format_count(leaf_count)}. The table tree_rules has them all."
        rules.append(("The other groups", total.subtract_parts([summary for _, summary in rules])))
    names, summaries = zip(*rules, ("In all", total), strict=True)

    columns = {"Who": list(names)}
    if _has_advice(results):
        columns["Advice"] = [
            summary.advice if summary.people and summary is not total else ""
            for summary in summaries
        ]
    text_column_count = len(columns)
    columns["People"] = [format_count(summary.people) for summary in summaries]
    if _has_advice(results):
        columns["Contacts"] = [format_count(summary.contacts) for summary in summaries]
    value_label = f"share of {results.label_measure('cases')}"
    if results.settings.mode.is_money:
        columns["Expected to respond"] = [
            format_percent(summary.response_rate, 1) for summary in summaries
        ]
        value_label = f"{results.label_measure('amount')}, each"
    columns[f"Expected {value_label}"] = [
        _format_expected_value(results, summary) for summary in summaries
    ]
    if profit is not None and results.settings.mode.is_money:
        header = f"{results.label_measure('profit').capitalize()} from the contacts"
        columns[header] = [money(summary.profit) for summary in summaries]
    rows = list(zip(*columns.values(), strict=True))
    return TableBlock(title, list(columns), rows, text_column_count, highlighted_row=len(rows) - 1)
