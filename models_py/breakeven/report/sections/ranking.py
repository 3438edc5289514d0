"""The sections on treatment effects, and on the ranking's discrimination and calibration."""

from collections.abc import Iterator

from breakeven.common.formatting import format_count, format_percent, sanitize_text
from breakeven.metrics.estimates import Z90
from breakeven.report import charts
from breakeven.report.blocks import ChartBlock, ReportBlock, TableBlock, TextBlock
from breakeven.report.charts import CENTS_FORMAT, DEPTH_AXIS, MAX_SERIES, MONEY_FORMAT, Axis
from breakeven.report.model_names import get_display_name
from breakeven.report.results import CampaignResults, ResultRow

MAX_ARMS = 20
RANDOM_SERIES_NAME = "Picking at random"
# For a calibrated model, P(fewer than 7 of 10 deciles within their 90% intervals) is about 1/80.
MIN_COVERED_DECILES = 7


def _get_response_noun(results: CampaignResults) -> str:
    return "responses" if results.settings.mode.is_money else "cases"


def _select_top_models(results: CampaignResults) -> tuple[list[ResultRow], str]:
    """Return the best models that have a curve, and a sentence if any are omitted."""
    labels_with_curve = {
        row.model for row in results.run_query("select distinct model from profit_curves")
    }
    models = [model for model in results.models if model.model in labels_with_curve]
    truncation_note = f" The best {MAX_SERIES - 1} of {len(models)} models are drawn."
    return models[: MAX_SERIES - 1], truncation_note if len(models) >= MAX_SERIES else ""


def _build_depth_series(
    results: CampaignResults, models: list[ResultRow], column: str
) -> dict[str, charts.Points]:
    """Return `column` by depth for each of `models`, and for random selection."""
    series: dict[str, charts.Points] = {
        get_display_name(results, model): [
            (point.contact_share, getattr(point, column))
            for point in results.select_profit_curve(model.model)
        ]
        for model in models
    }
    return series | {RANDOM_SERIES_NAME: [(0, 0), (1, getattr(results.backtest_curve[-1], column))]}


def build_uplift_section(results: CampaignResults) -> Iterator[ReportBlock]:
    """Yield each arm's effect and the Qini curves, if the history has a control group."""
    if not results.is_uplift:
        return
    is_money, money = results.settings.mode.is_money, results.money
    yield TextBlock(
        "In the past, people were put into groups at random, and one group was left alone. "
        "A group's lead over that one is what its contact added, before the cost."
    )

    def format_effect(value: float) -> str:
        return money.format_per_person(value) if is_money else f"{100 * value:z.2f} in 100"

    arms = results.run_query(
        "from treatment_effects order by is_control_arm desc, effect desc, arm"
    )
    rows = [
        [
            sanitize_text(arm.arm) + (" (left alone)" if arm.is_control_arm else ""),
            format_count(arm.people),
            format_percent(arm.response_rate, 2),
            *([money.format_per_person(arm.mean_amount)] if is_money else []),
            *(
                ("", "")
                if arm.is_control_arm
                else (
                    format_effect(arm.effect),
                    f"{format_effect(arm.effect_low)} to {format_effect(arm.effect_high)}",
                )
            ),
        ]
        for arm in arms[:MAX_ARMS]
    ]
    amount_header = ["Brought, each"] if is_money else []
    header = ["Group", "People", "Responded", *amount_header, "Added, each", "Range"]
    yield TableBlock("", header, rows, 1, len(arms), "treatment_effects")

    models, truncation_note = _select_top_models(results)
    series = _build_depth_series(results, models, "cumulative_result")
    yield TextBlock(
        "A model is useful if its line rises above the straight one: "
        f"it then finds the people whom a contact moves.{truncation_note}"
    )
    y_axis = (
        Axis("Added amount, before the cost", MONEY_FORMAT) if is_money else Axis("Added cases")
    )
    yield ChartBlock(
        "What the contact adds, by depth (Qini curve)",
        charts.plot_lines(series, DEPTH_AXIS, y_axis),
    )


def build_offers_section(results: CampaignResults) -> Iterator[ReportBlock]:
    """Yield each arm's results, for a randomized test with no control group."""
    arms = results.run_query(
        "from treatment_effects order by mean_amount desc, response_rate desc, arm"
    )
    if results.is_uplift or not arms:
        return
    is_money, money = results.settings.mode.is_money, results.money
    yield TextBlock(
        "In the past, people were given these at random. Nobody was left alone, so the figures are "
        "all that each brought. Offers whose ranges overlap may differ only by luck."
    )
    rows = [
        [sanitize_text(arm.arm), format_count(arm.people), format_percent(arm.response_rate, 2)]
        + (
            [
                money.format_per_person(arm.mean_amount),
                f"± {money.format_per_person(arm.mean_reach)}",
            ]
            if is_money
            else [f"± {format_percent(arm.mean_reach, 2)}"]
        )
        for arm in arms[:MAX_ARMS]
    ]
    amount_header = ["Brought, each"] if is_money else []
    header = ["Offer", "People", "Responded", *amount_header, "Range"]
    yield TableBlock("", header, rows, 1, len(arms), "treatment_effects")


def build_deciles_section(results: CampaignResults) -> Iterator[ReportBlock]:
    """Yield the scoring model's backtest by decile."""
    deciles = results.select_rows("gains_by_decile", "decile", model=results.scoring_model.model)
    money, response_noun = results.money, _get_response_noun(results)
    columns = {
        "Tenth": [str(row.decile) for row in deciles],
        "People": [format_count(row.people) for row in deciles],
    }
    # With a control group, a decile's responses mix the treated and the control arms.
    if not results.is_uplift:
        columns[response_noun.capitalize()] = [format_count(row.responses) for row in deciles]
        columns["Rate"] = [format_percent(row.response_rate, 1) for row in deciles]
        columns[f"Share of {response_noun} so far"] = [
            format_percent(row.share_of_responses) for row in deciles
        ]
    if results.settings.mode.is_money:
        profit_label = results.label_measure("profit").capitalize()
        columns[results.label_measure("amount").capitalize()] = [
            money(row.amount) for row in deciles
        ]
        columns[profit_label] = [money(row.profit) for row in deciles]
        columns[f"{profit_label} so far"] = [money(row.cumulative_profit) for row in deciles]
        values, axis = [row.profit for row in deciles], Axis(profit_label, MONEY_FORMAT)
    elif results.is_uplift:
        columns["Added cases"] = [format_count(row.result) for row in deciles]
        values, axis = [row.result for row in deciles], Axis("Added cases")
    else:
        values, axis = [row.response_rate for row in deciles], Axis("Share who are cases", "~%")
    text = "The past, cut into ten equal groups from the model's best to its worst."
    if results.has_several_arms:
        text += (
            " Each person gets the kind of contact that the model picks, so the total may not "
            "be that of giving everybody the same."
        )
    yield TextBlock(text)
    if results.scoring_model.leaves == 1:
        yield TextBlock("This model treats everyone alike, so the groups differ only by chance.")
    yield ChartBlock(f"{axis.title} in each tenth", charts.plot_decile_bars(values, axis))
    yield TableBlock(
        "", list(columns), list(zip(*columns.values(), strict=True)), text_column_count=0
    )


def build_roc_section(results: CampaignResults) -> Iterator[ReportBlock]:
    """Yield the gains and ROC curves of the best models, unless they predict uplift."""
    if results.is_uplift:
        return
    recall_axis = Axis(f"Share of {_get_response_noun(results)} found", ".0%")
    models, truncation_note = _select_top_models(results)
    gains = _build_depth_series(results, models, "true_positive_rate")
    roc: dict[str, charts.Points] = {
        f"{get_display_name(results, model)}, AUC {model.auc:.3f}": [
            (point.false_positive_rate, point.true_positive_rate)
            for point in results.select_rows("roc_curves", "contact_share", model=model.model)
        ]
        for model in models
    }
    roc[RANDOM_SERIES_NAME] = [(0, 0), (1, 1)]
    ordering_note = ""
    if results.settings.mode.is_money:
        ordering_note = (
            " The gains curve has people in order of expected profit, as the list does. The ROC "
            "curve has them by their chance of responding, and the area under it is the AUC."
        )
    yield TextBlock(
        "The higher a line, the sooner it finds the "
        f"{_get_response_noun(results)}.{ordering_note}{truncation_note}"
    )
    yield ChartBlock("Gains curve", charts.plot_lines(gains, DEPTH_AXIS, recall_axis), "half")
    false_positive_axis = Axis("Share of the others picked", ".0%")
    yield ChartBlock("ROC curve", charts.plot_lines(roc, false_positive_axis, recall_axis), "half")


def build_calibration_section(results: CampaignResults) -> Iterator[ReportBlock]:
    """Yield the expected and the actual value in each decile of the backtest."""
    rows = [
        (row.expected_value, row.actual_value, Z90 * row.standard_error)
        for row in results.select_rows("calibration", "decile")
    ]
    covered_count = sum(
        abs(actual - expected) <= half_width + 1e-9 for expected, actual, half_width in rows
    )
    yield TextBlock(
        "For each tenth of the past, the model's forecast beside what happened. The shading is how "
        "far luck alone could part them; sound forecasts stay inside it about nine times in ten. "
        f"Here {covered_count} of the {len(rows)} do"
        + (", so treat the forecasts as rough." if covered_count < MIN_COVERED_DECILES else ".")
    )
    if results.settings.mode.is_money:
        axis = Axis(f"{results.label_measure('amount').capitalize()} for each person", CENTS_FORMAT)
    else:
        axis = Axis(
            "Share who are cases" if not results.is_uplift else "Added share of cases", "~%"
        )
    yield ChartBlock("Forecast against outcome (calibration)", charts.plot_calibration(rows, axis))
