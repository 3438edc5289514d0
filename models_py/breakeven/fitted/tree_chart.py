"""An Altair chart of a tree, laid out left to right so that leaves add height, not width."""

import textwrap
from collections import defaultdict
from itertools import accumulate, pairwise
from typing import Any

import altair as alt
import polars as pl

from breakeven.common.colors import TEXT_COLOR

# Sizes are in pixels, except the wrap widths, which are in characters.
FONT_SIZE, LINE_HEIGHT = 11, 13
WIDE_CHARACTER_WIDTH, NARROW_CHARACTER_WIDTH = 8.0, 6.0
WRAP_WIDTH, MAX_WRAP_WIDTH, MAX_TEXT_LINES = 22, 40, 6
PADDING, HORIZONTAL_GAP, VERTICAL_GAP = 5, 16, 6
EDGE_COLOR, INNER_FILL, LEAF_FILL = "#9aa5b1", "#f5f7fa", "#d9ebf7"

MarkData = dict[str, Any]


def build_tree_chart(nodes: pl.DataFrame) -> alt.LayerChart:
    """Return a chart of the tree `nodes`, which has one row per node, with siblings in order.

    The columns are `node`, `parent` (null for the root), `condition` (the split that leads from the
    parent) and `label` (the node's prediction, which may have several lines). Long text is
    truncated in the chart and shown in full as a tooltip.
    """
    rows = {row["node"]: row for row in nodes.iter_rows(named=True)}
    children = defaultdict(list)
    for node, row in rows.items():
        children[row["parent"]].append(node)
    if len(children[None]) != 1:
        raise ValueError(
            f"`nodes` must have one row with a null parent, not {len(children[None])}."
        )

    boxes: dict[Any, MarkData] = {}
    stack = [(children[None][0], 0)]
    while stack:
        node, depth = stack.pop()
        condition, label = rows[node]["condition"] or "Everyone", rows[node]["label"] or ""
        heading, body = _wrap_text(condition), _wrap_text(label)
        boxes[node] = {
            "depth": depth,
            "heading": heading,
            "body": body,
            "condition": condition,
            "label": label,
            "height": LINE_HEIGHT * len(heading + body) + 2 * PADDING,
            "fill": INNER_FILL if children[node] else LEAF_FILL,
        }
        stack += [(child, depth + 1) for child in reversed(children[node])]
    width_by_depth: dict[int, float] = defaultdict(float)
    for box in boxes.values():
        width_by_depth[box["depth"]] = max(
            width_by_depth[box["depth"]], *map(_estimate_box_width, box["heading"] + box["body"])
        )
    left_by_depth = [0, *accumulate(width + HORIZONTAL_GAP for width in width_by_depth.values())]
    centers = _compute_vertical_centers(boxes, children)

    positioned_boxes, edges = [], []
    for node, box in boxes.items():
        x, width = left_by_depth[box["depth"]], width_by_depth[box["depth"]]
        top = centers[node] - box["height"] / 2
        body_top = top + LINE_HEIGHT * len(box["heading"])
        positioned_boxes.append(
            box | {"x": x, "x2": x + width, "y": top, "y2": top + box["height"]}
        )
        positioned_boxes[-1]["body_y"] = body_top
        if (parent := rows[node]["parent"]) is not None:
            elbow_x, y, parent_y = x - HORIZONTAL_GAP / 2, centers[node], centers[parent]
            corners = [(x - HORIZONTAL_GAP, parent_y), (elbow_x, parent_y), (elbow_x, y), (x, y)]
            edges += [
                {"x": start[0], "y": start[1], "x2": end[0], "y2": end[1]}
                for start, end in pairwise(corners)
            ]
    return _build_layers(positioned_boxes, edges)


def _estimate_box_width(line: str) -> float:
    return 2 * PADDING + sum(
        NARROW_CHARACTER_WIDTH if character <= "9" or character.islower() else WIDE_CHARACTER_WIDTH
        for character in line
    )


def _wrap_text(text: str) -> list[str]:
    max_word_length = max(map(len, text.split()), default=0)
    width = min(max(WRAP_WIDTH, max_word_length), MAX_WRAP_WIDTH)
    return [
        line
        for paragraph in text.splitlines()
        for line in textwrap.wrap(paragraph, width, max_lines=MAX_TEXT_LINES, placeholder=" ...")
    ]


def _compute_vertical_centers(
    boxes: dict[Any, MarkData], children: dict[Any, list[Any]]
) -> dict[Any, float]:
    """Return the y coordinate of each node's center, in pixels from the top.

    Subtrees are stacked as closely as their contours allow, as in the Reingold-Tilford layout.
    `boxes` must be in preorder, and `children` maps each node to its children.
    """
    # For each subtree, its top and bottom at each depth, relative to its root's center.
    contours: dict[Any, list[tuple[float, float]]] = {}
    offsets: dict[Any, float] = {}
    for node in reversed(boxes):
        merged: list[tuple[float, float]] = []
        shift = 0.0
        for child in children[node]:
            contour = contours.pop(child)
            overlaps = [
                upper[1] + VERTICAL_GAP - lower[0]
                for upper, lower in zip(merged, contour, strict=False)
            ]
            offsets[child] = shift = max(overlaps, default=0.0)
            shifted = [(top + shift, bottom + shift) for top, bottom in contour]
            shared = [(upper[0], lower[1]) for upper, lower in zip(merged, shifted, strict=False)]
            merged = shared + merged[len(shared) :] + shifted[len(shared) :]
        for child in children[node]:
            offsets[child] -= shift / 2
        half_height = boxes[node]["height"] / 2
        contours[node] = [
            (-half_height, half_height),
            *((top - shift / 2, bottom - shift / 2) for top, bottom in merged),
        ]
    ((root, contour),) = contours.items()
    centers = {root: -min(top for top, _ in contour)}
    for node in boxes:
        centers |= {child: centers[node] + offsets[child] for child in children[node]}
    return centers


def _build_layers(boxes: list[MarkData], edges: list[MarkData]) -> alt.LayerChart:
    x, y = alt.X("x:Q", scale=None), alt.Y("y:Q", scale=None)
    extent = {"x": x, "y": y, "x2": alt.X2("x2:Q"), "y2": alt.Y2("y2:Q")}
    base = alt.Chart(alt.Data(values=boxes)).encode(tooltip=["condition:N", "label:N"])
    text_style: dict[str, Any] = {
        "align": "left",
        "baseline": "top",
        "dx": PADDING,
        "dy": PADDING + 1,
        "fontSize": FONT_SIZE,
        "lineHeight": LINE_HEIGHT,
        "color": TEXT_COLOR,
    }
    return alt.LayerChart(
        layer=[
            alt.Chart(alt.Data(values=edges)).mark_rule(color=EDGE_COLOR).encode(**extent),
            base.mark_rect(cornerRadius=4, stroke=EDGE_COLOR, strokeWidth=0.5).encode(
                **extent, fill=alt.Fill("fill:N", scale=None)
            ),
            base.mark_text(fontWeight="bold", **text_style).encode(x=x, y=y, text="heading:N"),
            base.mark_text(**text_style).encode(
                x=x, y=alt.Y("body_y:Q", scale=None), text="body:N"
            ),
        ],
        width=max(box["x2"] for box in boxes),
        height=max(box["y2"] for box in boxes),
        view=alt.ViewBackground(stroke=None),
    )
