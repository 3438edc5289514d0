"""Totals for a tree's nodes, over the same people as the headline, so that they sum to it."""

from dataclasses import dataclass

from breakeven.report.results import CampaignResults, ResultRow

# For each advice, the minimum share of a node's people who are contacted.
ADVICE_THRESHOLDS = ((0.95, "Contact"), (0.5, "Contact most"), (0.1, "Contact some"))


@dataclass(frozen=True)
class NodeSummary:
    """Totals for the people in one node of a tree.

    `response_rate` and `expected_value` are forecasts per person. `profit` is the total over the
    `contacts`.
    """

    people: float
    contacts: float
    response_rate: float | None = None
    expected_value: float | None = None
    profit: float | None = None

    @property
    def advice(self) -> str:
        if not round(self.contacts):
            return "Leave out"
        share = self.contacts / self.people
        return next(
            (advice for min_share, advice in ADVICE_THRESHOLDS if share >= min_share),
            "Leave out most",
        )

    def subtract_parts(self, parts: list["NodeSummary"]) -> "NodeSummary":
        """Return the totals of the people who are in none of `parts`."""
        profit = sum(part.profit or 0 for part in parts)
        return NodeSummary(
            self.people - sum(part.people for part in parts),
            self.contacts - sum(part.contacts for part in parts),
            profit=None if self.profit is None else self.profit - profit,
        )


def summarize_nodes(
    results: CampaignResults, tree: list[ResultRow], nodes: list[ResultRow]
) -> dict[int, NodeSummary]:
    """Return a summary of each of `nodes`, which belong to `tree`, keyed by node number."""
    if any(node.rule_sql is None for node in nodes):
        return _estimate_from_shares(results, tree)
    memberships_sql = ", ".join(f"if({node.rule_sql}, {node.node}, null)" for node in nodes)
    rows = results.run_query(
        f"""with members as (
            select __key, unnest([{memberships_sql}]) as node from int_model_features
        )
        select response, node, fsum(weight) as people, fsum(weight * is_selected::int) as contacts,
            fsum(weight * p_response) / people as response_rate,
            fsum(weight * expected_value) / people as expected_value,
            fsum(weight * is_selected::int * profit) as profit
        from headline_contacts inner join members on contact_key = __key
        where node is not null group by all"""
    )
    return {node.node: NodeSummary(0, 0) for node in nodes} | {
        row.node: NodeSummary(
            row.people, row.contacts, row.response_rate, row.expected_value, row.profit
        )
        for row in rows
        if row.response == results.response
    }


def _estimate_from_shares(
    results: CampaignResults, tree: list[ResultRow]
) -> dict[int, NodeSummary]:
    """Estimate a summary of each node of `tree` from its share of the training data.

    With imputation a node has no SQL rule to select its people, so the contacts are assigned to the
    leaves in decreasing order of expected value.
    """
    settings, totals = results.settings, results.totals
    remaining, contacts = totals.contacts, {}
    for leaf in sorted(
        (node for node in tree if node.is_leaf), key=lambda node: -node.expected_value
    ):
        contacts[leaf.node] = min(remaining, leaf.share * totals.people)
        remaining -= contacts[leaf.node]
    for node in reversed(tree[1:]):
        contacts[node.parent] = contacts.get(node.parent, 0) + contacts[node.node]
    has_stated_value = settings.mode.is_money and not settings.mode.has_amounts
    return {
        node.node: NodeSummary(
            node.share * totals.people,
            contacts[node.node],
            node.response_rate,
            expected_value=node.expected_value * (node.mean_amount if has_stated_value else 1),
        )
        for node in tree
    }
