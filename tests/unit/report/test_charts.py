import pytest

from breakeven.report.charts import (
    DEPTH_AXIS,
    Axis,
    DepthEstimate,
    plot_lines,
    plot_lines_with_band,
    round_for_json,
)

Y_AXIS = Axis("Profit")


def test_round_for_json_removes_summation_error():
    assert round_for_json([0.1 + 0.2, 1234.56789, 3, "text", None]) == [
        0.3,
        1234.568,
        3,
        "text",
        None,
    ]
    assert str(round_for_json(-1e-12)) == "0.0"


def test_plot_lines_merges_coincident_series():
    series = {
        "first": [(0, 0), (1, 100)],
        "distinct": [(0, 0), (0.5, 80), (1, 100)],
        "coincident": [(0, 0), (0.25, None), (0.5, 50.1), (1, 100)],
    }
    legend = plot_lines(series, DEPTH_AXIS, Y_AXIS).legend
    assert [entry.names for entry in legend] == [["first", "coincident"], ["distinct"]]
    assert legend[0].dashes != legend[1].dashes


def test_plot_lines_keeps_series_names_out_of_the_spec():
    plot = plot_lines({"user text": [(0, 0), (1, 1)]}, DEPTH_AXIS, Y_AXIS)
    assert "user text" not in plot.chart.to_json(validate=False)


@pytest.mark.parametrize("has_band", [True, False])
def test_plot_lines_with_band_draws_area_only_for_nonempty_band(has_band):
    marker = DepthEstimate(0.5, 10, 5, 15)
    band = [marker] if has_band else []
    plot = plot_lines_with_band({"model": [(0, 0), (1, 8)]}, band, Y_AXIS, marker, ["Chosen"])
    assert any(layer.mark.type == "area" for layer in plot.chart.layer) == has_band
