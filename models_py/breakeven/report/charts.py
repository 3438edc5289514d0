"""The report's chart types.

User-supplied text enters a chart only as data: never as a field, a title or part of an expression.
Series differ in dash pattern or shape as well as in color. The template renders the legend of a
line chart as HTML, so that it wraps.
"""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import altair as alt
import numpy as np

from breakeven.common.colors import MUTED_COLOR, PRIMARY_COLOR, TEXT_COLOR

SERIES_COLORS = [
    PRIMARY_COLOR,
    "#c2570c",
    "#15803d",
    "#9d3c8c",
    TEXT_COLOR,
    "#a17c00",
    "#2b9cc9",
    MUTED_COLOR,
]
DASH_PATTERNS = [[1, 0], [8, 4], [2, 3], [10, 3, 2, 3], [4, 2], [14, 6], [2, 2, 2, 7], [1, 6]]
MAX_SERIES = len(DASH_PATTERNS)
# Lines whose maximum distance is within this fraction of the y range are drawn as one.
COINCIDENCE_TOLERANCE = 0.005
FONT_SIZE, LINE_HEIGHT, PHONE_WIDTH_CHARACTERS = 13, 16, 46
DEFAULT_SIZE: dict[str, Any] = {"width": "container", "height": 260}
VEGA_CONFIG = {
    "font": "Helvetica, Arial, sans-serif",
    "background": "transparent",
    # The template labels each figure. Vega's ARIA labels would put titles into expressions.
    "aria": False,
    "view": {"stroke": None},
    "axis": {
        **{"labelFontSize": FONT_SIZE, "titleFontSize": FONT_SIZE},
        **{"titleFontWeight": 500, "titlePadding": 8},
        **{
            "labelSeparation": 8,
            "labelColor": "#3e4c59",
            "titleColor": "#3e4c59",
            "gridColor": "#e9edf1",
        },
    },
    "legend": {"labelFontSize": FONT_SIZE, "symbolStrokeWidth": 2},
    "text": {"fontSize": FONT_SIZE, "lineHeight": LINE_HEIGHT, "color": TEXT_COLOR},
}


class LegendEntry(NamedTuple):
    """An entry of a legend. It has several `names` if their lines coincide."""

    names: list[str]
    color: str
    dashes: list[int]


class Plot(NamedTuple):
    """An Altair chart, and the legend that the template renders below it."""

    chart: alt.TopLevelMixin
    legend: Sequence[LegendEntry] = ()


class Axis(NamedTuple):
    """A title, and a d3 format in which `$` stands for the campaign's currency."""

    title: str
    format: str = ",~f"

    def to_channel(self, channel: Any, field: str, **scale: Any) -> Any:
        """Return the encoding of `field` on `channel`, such as `alt.X`, with this axis."""
        axis = {"title": self.title, "format": self.format, "tickCount": 5}
        return channel(field=field, type="quantitative", axis=axis, scale=scale)


MONEY_FORMAT, CENTS_FORMAT = "$,f", "$,.2f"
DEPTH_AXIS = Axis("Share of people, best first", ".0%")
Points = Iterable[tuple[float | None, float | None]]


def round_for_json(value: Any) -> Any:
    """Return `value`, or each item of a list, with floats rounded to 7 significant digits.

    This shortens the page and drops the low-order bits, which depend on the order of summation.
    """
    if isinstance(value, list):
        return [round_for_json(item) for item in value]
    return float(f"{round(value, 8):z.7g}") if isinstance(value, float) else value


def _build_base_chart(rows: Iterable[Mapping[str, Any]]) -> alt.Chart:
    return alt.Chart(
        {"values": [{key: round_for_json(value) for key, value in row.items()} for row in rows]}
    )


def _combine_layers(*layers: Any, legend: Sequence[LegendEntry] = (), **size: Any) -> Plot:
    return Plot(alt.LayerChart(layer=list(layers), **(DEFAULT_SIZE | size)), legend)


def _build_zero_line(channel: str) -> alt.Chart:
    return _build_base_chart([{"at": 0}]).mark_rule(color=MUTED_COLOR).encode(**{channel: "at:Q"})


def _build_marker_layers(x: float, label_lines: list[str], align: Any) -> list[alt.Chart]:
    base = _build_base_chart([{"x": x, "label": label_lines}]).encode(x="x:Q")
    label_y = LINE_HEIGHT * (0.5 - len(label_lines))
    return [
        base.mark_rule(color=TEXT_COLOR, strokeDash=[4, 3]),
        base.mark_text(y=label_y, fontWeight=600, align=align).encode(text="label:N"),
    ]


def _compute_max_distance(first: np.ndarray, second: np.ndarray) -> float:
    """Return the maximum vertical distance between the lines `first` and `second`.

    Each has shape (n_points, 2) and is sorted by x. The distance is infinite if either is empty.
    """
    if not (len(first) and len(second)):
        return np.inf
    x = np.r_[first[:, 0], second[:, 0]]
    return float(abs(np.interp(x, *first.T) - np.interp(x, *second.T)).max())


def _merge_coincident_lines(series: Mapping[str, Points]) -> list[tuple[list[str], np.ndarray]]:
    """Return the names and the points of each distinct line of `series`.

    A series that coincides with an earlier one only adds its name to that line.
    """
    points_by_name = {
        name: np.array([point for point in points if None not in point], float).reshape(-1, 2)
        for name, points in series.items()
    }
    tolerance = COINCIDENCE_TOLERANCE * np.ptp(np.vstack([[0, 0], *points_by_name.values()])[:, 1])
    distinct_lines: list[tuple[list[str], np.ndarray]] = []
    for name, points in points_by_name.items():
        for names, other_points in distinct_lines:
            if _compute_max_distance(points, other_points) <= tolerance:
                names.append(name)
                break
        else:
            distinct_lines.append(([name], points))
    return distinct_lines


def _build_line_layer(
    series: Mapping[str, Points], x: Axis, y: Axis, **x_scale: Any
) -> tuple[alt.Chart, list[LegendEntry]]:
    distinct_lines = _merge_coincident_lines(series)
    rows = (
        {"line": index, "x": points[:, 0].tolist(), "y": points[:, 1].tolist()}
        for index, (_, points) in enumerate(distinct_lines)
    )
    domain = list(range(MAX_SERIES))
    chart = (
        _build_base_chart(rows)
        .transform_flatten(["x", "y"])
        .mark_line(strokeWidth=2)
        .encode(
            x=x.to_channel(alt.X, "x", **x_scale),
            y=y.to_channel(alt.Y, "y"),
            color=alt.Color(
                "line:N", scale={"domain": domain, "range": SERIES_COLORS}, legend=None
            ),
            strokeDash=alt.StrokeDash(
                "line:N", scale={"domain": domain, "range": DASH_PATTERNS}, legend=None
            ),
        )
    )
    return chart, [
        LegendEntry(names, SERIES_COLORS[index], DASH_PATTERNS[index])
        for index, (names, _) in enumerate(distinct_lines)
    ]


def plot_lines(series: Mapping[str, Points], x: Axis, y: Axis) -> Plot:
    """Return a line chart of `series`, which has at most `MAX_SERIES` entries."""
    chart, legend = _build_line_layer(series, x, y)
    return _combine_layers(chart, legend=legend)


def plot_lines_by_year(series: Mapping[str, Points], x_title: str, y: Axis) -> Plot:
    """Return a line chart of `series`, whose x values are calendar years."""
    chart, legend = _build_line_layer(series, Axis(x_title), y)
    axis = {"title": x_title, "format": "d", "tickCount": 5, "tickMinStep": 1}
    x = alt.X("x:Q", axis=axis, scale={"zero": False, "nice": False})
    return _combine_layers(chart.encode(x=x), legend=legend, height=220)


def plot_lines_with_marker(
    series: Mapping[str, Points], x: Axis, y: Axis, marker_x: float, label: str, **x_scale: Any
) -> Plot:
    """Return a line chart of `series`, with a vertical rule at `marker_x` that shows `label`."""
    chart, legend = _build_line_layer(series, x, y, nice=False, **x_scale)
    return _combine_layers(chart, *_build_marker_layers(marker_x, [label], "right"), legend=legend)


class DepthEstimate(NamedTuple):
    """A value and its interval at `depth`, the share of the ranking that is contacted."""

    depth: float
    value: float
    low: float
    high: float


def plot_lines_with_band(
    series: Mapping[str, Points],
    band: Sequence[DepthEstimate],
    y: Axis,
    marker: DepthEstimate,
    label: list[str],
) -> Plot:
    """Return a chart of `series` by depth, over the interval `band`, which may be empty.

    The point `marker` is drawn with its interval, under the lines of text in `label`.
    """
    chart, legend = _build_line_layer(series, DEPTH_AXIS, y)
    band_chart = _build_base_chart(
        {"x": estimate.depth, "y": estimate.low, "high": estimate.high} for estimate in band
    )
    point = _build_base_chart(
        [{"x": marker.depth, "value": marker.value, "y": marker.low, "high": marker.high}]
    )
    align = "left" if marker.depth < 0.25 else "right" if marker.depth > 0.75 else "center"
    extent = {"x": "x:Q", "y": "y:Q", "y2": "high:Q"}
    band_layers = (
        [band_chart.mark_area(color=PRIMARY_COLOR, opacity=0.14).encode(**extent)] if band else []
    )
    return _combine_layers(
        *band_layers,
        _build_zero_line("y"),
        chart,
        *_build_marker_layers(marker.depth, label, align),
        point.mark_rule(color=TEXT_COLOR, strokeWidth=3).encode(**extent),
        point.mark_circle(color=TEXT_COLOR, size=110, opacity=1).encode(x="x:Q", y="value:Q"),
        legend=legend,
        height=300,
    )


def plot_calculator_curve(x: Axis, y: Axis) -> Plot:
    """Return a chart of a line and a point, whose data sets `curve` and `pick` page.js fills."""
    encoding = {
        "x": x.to_channel(alt.X, "contacts", nice=False),
        "y": y.to_channel(alt.Y, "profit"),
    }
    return _combine_layers(
        _build_zero_line("y"),
        alt.Chart({"name": "curve"})
        .mark_line(color=PRIMARY_COLOR, strokeWidth=2)
        .encode(**encoding),
        alt.Chart({"name": "pick"})
        .mark_circle(color=TEXT_COLOR, size=130, opacity=1)
        .encode(**encoding),
        height=220,
    )


def _encode_decile_axis() -> alt.X:
    return alt.X("tenth:O", axis={"title": "Tenth of the ranking (1 is best)", "labelAngle": 0})


def plot_decile_bars(values: Sequence[float], y: Axis) -> Plot:
    """Return a bar chart of `values`, which has one value per decile, best first."""
    bars = _build_base_chart(
        {"tenth": decile, "y": value} for decile, value in enumerate(values, 1)
    )
    bars = bars.mark_bar(color=PRIMARY_COLOR).encode(
        x=_encode_decile_axis(), y=y.to_channel(alt.Y, "y")
    )
    return _combine_layers(bars, _build_zero_line("y"), height=200)


def plot_calibration(rows: Sequence[tuple[float, float, float]], y: Axis) -> Plot:
    """Return a chart of `rows`, which has (expected, actual, half_width) for each decile.

    The interval of that half-width is drawn around the expected value.
    """
    interval_chart = _build_base_chart(
        {"tenth": decile, "y": expected - half_width, "high": expected + half_width}
        for decile, (expected, _, half_width) in enumerate(rows, 1)
    )
    marks = _build_base_chart(
        {"tenth": decile, "kind": kind, "y": value}
        for decile, row in enumerate(rows, 1)
        for kind, value in zip(("Forecast", "What happened"), row, strict=False)
    )
    legend = {"title": None, "orient": "bottom", "symbolSize": 90}
    return _combine_layers(
        interval_chart.mark_bar(color=PRIMARY_COLOR, opacity=0.14, size=16).encode(
            x=_encode_decile_axis(), y="y:Q", y2="high:Q"
        ),
        marks.mark_point(size=90, opacity=1, strokeWidth=2).encode(
            x=_encode_decile_axis(),
            y=y.to_channel(alt.Y, "y"),
            shape=alt.Shape("kind:N", scale={"range": ["stroke", "circle"]}, legend=legend),
            color=alt.Color("kind:N", scale={"range": SERIES_COLORS}, legend=legend),
        ),
    )


def plot_intervals(rows: Sequence[tuple[str, float, float, float]], x: Axis) -> Plot:
    """Return a forest plot of `rows`, each (label, value, low, high), from the top down."""
    row_axis = {"title": None, "grid": True, "tickBand": "extent", "gridColor": "#c3ccd5"}
    row_axis |= {"labels": False, "ticks": False, "domain": False}
    # Each label is drawn above its mark, wrapped to the width of a phone.
    labels = [textwrap.wrap(label, PHONE_WIDTH_CHARACTERS) for label, *_ in rows]
    row_height = 24 + LINE_HEIGHT * max(map(len, labels))
    base = _build_base_chart(
        {"row": index, "label": labels[index], "x": value, "low": low, "high": high}
        for index, (_, value, low, high) in enumerate(rows)
    ).encode(y=alt.Y("row:O", axis=row_axis, scale={"type": "band"}))
    mark_style: dict[str, Any] = {"color": PRIMARY_COLOR, "yOffset": row_height / 2 - 11}
    return _combine_layers(
        base.mark_rule(strokeWidth=2, **mark_style).encode(x="low:Q", x2="high:Q"),
        base.mark_circle(size=80, opacity=1, **mark_style).encode(
            x=x.to_channel(alt.X, "x", zero=False)
        ),
        base.mark_text(align="left", x=0, dy=12 - row_height / 2).encode(text="label:N"),
        height=row_height * len(rows),
    )


def plot_histogram(bins: Iterable[tuple[float, float, float]], x: Axis) -> Plot:
    """Return a histogram of `bins`, each (low, high, share of people)."""
    bars = _build_base_chart(
        {"x": low, "high": high, "y": share, "floor": 0} for low, high, share in bins
    )
    y = Axis("Share of people", "~%").to_channel(alt.Y, "y")
    return _combine_layers(
        bars.mark_rect(color=PRIMARY_COLOR, stroke="white", strokeWidth=0.5).encode(
            x=x.to_channel(alt.X, "x"), x2="high:Q", y=y, y2="floor:Q"
        ),
        height=180,
    )
