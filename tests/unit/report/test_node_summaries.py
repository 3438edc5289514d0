import pytest

from breakeven.report.node_summaries import NodeSummary


@pytest.mark.parametrize(
    ("contacts", "expected"),
    [
        (0, "Leave out"),
        (9, "Leave out most"),
        (10, "Contact some"),
        (50, "Contact most"),
        (95, "Contact"),
    ],
)
def test_advice_follows_share_contacted(contacts, expected):
    assert NodeSummary(100, contacts).advice == expected


def test_subtract_parts_returns_remaining_totals():
    parts = [NodeSummary(30, 20, profit=15), NodeSummary(10, 0)]
    assert NodeSummary(100, 50, profit=40).subtract_parts(parts) == NodeSummary(60, 30, profit=25)
    assert NodeSummary(100, 50).subtract_parts(parts).profit is None
