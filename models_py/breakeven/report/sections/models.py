"""The sections that compare the models, and the diagnostics of trees and two-stage models."""

from collections.abc import Iterator

from breakeven.common.formatting import format_count, format_percent, sanitize_text
from breakeven.report import charts
from breakeven.report.blocks import ChartBlock, ReportBlock, TableBlock, TextBlock
from breakeven.report.charts import CENTS_FORMAT, DEPTH_AXIS, MAX_SERIES, MONEY_FORMAT, Axis
from breakeven.report.comparisons import compute_backtest_gain
from breakeven.report.model_names import POLICY_NAMES, get_display_name, shorten_label
from breakeven.report.results import CampaignResults, ResultRow
from breakeven.report.unreliable_forecast import RFM_FALLBACK_MESSAGE

MAX_TABLE_MODELS, MAX_CHART_MODELS, MAX_TWO_STAGE_MODELS = 30, 12, 2


def _truncate_models(models: list[ResultRow], max_count: int) -> list[ResultRow]:
    """Return `max_count` of `models` in order: every policy baseline, and the first others."""
    baselines = [model for model in models if model.model in ("contact_all", *POLICY_NAMES)]
    others = [model for model in models if model not in baselines][: max_count - len(baselines)]
    return [model for model in models if model in baselines or model in others]


def _format_name_with_status(results: CampaignResults, model: ResultRow) -> str:
    name = get_display_name(results, model)
    if not model.is_chosen:
        return name
    return name + (" (best with no limit)" if results.is_contact_all_capped else " (chosen)")


def build_comparison_section(results: CampaignResults) -> Iterator[ReportBlock]:
    """Yield the validation scheme, and the models compared by profit or by AUC."""
    settings = results.settings
    validation_scheme = (
        f"on {settings.repeats} random draws of {format_percent(settings.test_share)} "
        "of the history"
        if settings.repeats
        else "on the whole history, a part at a time"
    )
    validation_scheme += ", always on people it had not learned from"
    if results.past_campaigns:
        validation_scheme = (
            f"on {results.backtest_description}, each time having learned only from earlier ones"
        )
    reason = "Of those that did as well as the best, allowing for luck, the simplest was chosen."
    if results.scoring_model.model == "rfm":
        reason = RFM_FALLBACK_MESSAGE
    yield TextBlock(
        f"Each model was tested {validation_scheme}. {reason} Ranges are 90% intervals."
    )
    if settings.mode.is_money:
        yield from _compare_by_profit(results)
    elif results.is_uplift:
        yield TextBlock(
            f"{get_display_name(results, results.chosen_model)} was chosen, by the area under its "
            "Qini curve."
        )
    else:
        yield from _compare_by_auc(results)


def _compare_by_profit(results: CampaignResults) -> Iterator[ReportBlock]:
    money, profit_label = results.money, results.label_measure("profit").capitalize()
    charted = _truncate_models(results.models, MAX_CHART_MODELS)
    intervals = [
        (
            _format_name_with_status(results, model),
            model.profit,
            model.profit_low,
            model.profit_high,
        )
        for model in charted
    ]
    title = f"{profit_label} in the test" + (": the leaders" if charted != results.models else "")
    yield ChartBlock(title, charts.plot_intervals(intervals, Axis(profit_label, MONEY_FORMAT)))
    baseline_name = "what was mailed" if results.settings.mode.has_contacts else "everybody"
    header = ["Model", "Contacts", profit_label, f"Lead over {baseline_name}", "Range of the lead"]
    rows = [
        [
            _format_name_with_status(results, model),
            format_count(model.contacts),
            money(model.profit),
            money(compute_backtest_gain(model, results.reference_baseline)),
            money.format_range(model.gain_low, model.gain_high),
            *([] if results.is_uplift else [f"{model.auc:.3f}"]),
        ]
        for model in _truncate_models(results.models, MAX_TABLE_MODELS)
    ]
    header += [] if results.is_uplift else ["AUC"]
    yield TableBlock(
        "", header, rows, 1, len(results.models), "model_comparison", highlighted_row=0
    )


def _compare_by_auc(results: CampaignResults) -> Iterator[ReportBlock]:
    yield TextBlock(
        "AUC is how often a model puts a case ahead of someone who is not one: "
        "0.5 is a coin, and 1 is perfect."
    )
    models = [model for model in results.models if model.model != "contact_all"]
    intervals = [
        (_format_name_with_status(results, model), model.auc, model.auc_low, model.auc_high)
        for model in _truncate_models(results.models, MAX_CHART_MODELS)
    ]
    yield ChartBlock("AUC in the test", charts.plot_intervals(intervals, Axis("AUC")))
    has_several_responses = len(results.by_response) > 1
    rows = [
        [
            _format_name_with_status(results, model),
            f"{model.auc:.3f}",
            f"{model.auc_low:.3f} to {model.auc_high:.3f}",
            *([f"{model.mean_auc:.3f}"] if has_several_responses else []),
        ]
        for model in models[:MAX_TABLE_MODELS]
    ]
    header = ["Model", "AUC", "Range"]
    if has_several_responses:
        header.append("Mean AUC of all responses")
    yield TableBlock("", header, rows, 1, len(models), "model_comparison", highlighted_row=0)


def build_contacted_section(results: CampaignResults) -> Iterator[ReportBlock]:
    """Yield each model's selection in the backtest, in the format of the 1998 KDD Cup.

    The least and the greatest net amount are omitted, since each is one person's.
    """
    summaries = {row.model: row for row in results.select_rows("contacted_summary")}
    models = [model for model in results.models if model.model in summaries]
    if not models:
        return
    money = results.money
    yield TextBlock(
        "Those whom each model picked in the test, in the form of the 1998 KDD Cup's results. "
        "A net amount is what one person brought, less the cost. The most possible is the "
        f"{results.label_measure('profit')} from contacting just those who repaid it."
    )
    rows = []
    for model in models[:MAX_TABLE_MODELS]:
        row = summaries[model.model]
        percent_of_possible = (
            "" if row.percent_of_possible is None else f"{row.percent_of_possible:z.1f}%"
        )
        cells = (
            format_count(row.contacts),
            *map(money.format_per_person, (row.mean_net, row.net_deviation)),
            money(row.profit),
            percent_of_possible,
        )
        rows.append([_format_name_with_status(results, model), *cells])
    header = [
        *("Model", "Contacts", "Mean net", "Standard deviation"),
        results.label_measure("profit").capitalize(),
        "Of the most possible",
    ]
    yield TableBlock("", header, rows, 1, len(models), "contacted_summary")


def build_tree_study_section(results: CampaignResults) -> Iterator[ReportBlock]:
    """Yield the curves of the tree models by depth, if there are at least two."""
    trees = [model for model in results.models if model.leaves is not None]
    if len(trees) < 2 or not results.settings.mode.is_money:
        return
    repeats = results.settings.repeats
    yield TextBlock(
        "Each line is one setting of a tree"
        + (f", averaged over {repeats} tests." if repeats else ".")
        + (f" The best {MAX_SERIES} of {len(trees)} are drawn." if trees[MAX_SERIES:] else "")
    )
    curves = {
        get_display_name(results, tree): results.select_profit_curve(tree.model)
        for tree in trees[:MAX_SERIES]
    }
    amount_label = results.label_measure("amount")
    measures = {
        "cumulative_profit": Axis(results.label_measure("profit").capitalize(), MONEY_FORMAT),
        "cumulative_amount": Axis(f"Total {amount_label}", MONEY_FORMAT),
        "mean_amount": Axis(f"Mean {amount_label} for a contact", CENTS_FORMAT),
        "amount_share": Axis(f"Share of all the {amount_label}", ".0%"),
    }
    for column, axis in measures.items():
        series = {
            name: [(point.contact_share, getattr(point, column)) for point in curve]
            for name, curve in curves.items()
        }
        yield ChartBlock(
            f"{axis.title}, by depth", charts.plot_lines(series, DEPTH_AXIS, axis), "half"
        )


def _select_two_stage_models(results: CampaignResults) -> list[ResultRow]:
    return [model for model in results.models if model.model.startswith("two_stage")]


def build_alpha_section(results: CampaignResults) -> Iterator[ReportBlock]:
    """Yield profit against alpha for the best two-stage models."""
    tuned_labels = {
        row.model for row in results.run_query("select distinct model from alpha_curves")
    }
    if not (models := [model for model in results.models if model.model in tuned_labels]):
        return
    text = (
        "The two-stage model multiplies each person's worth by a number, alpha, before "
        "setting it against the cost. Alpha is taken from the peak of the smoothed line."
    )
    if len(models) > MAX_TWO_STAGE_MODELS:
        text += f" The best {MAX_TWO_STAGE_MODELS} of {len(models)} settings are drawn."
    yield TextBlock(text)
    for model in models[:MAX_TWO_STAGE_MODELS]:
        curve = results.run_query("from alpha_curves where model = ? order by alpha", model.model)
        series = {
            "Smoothed": [(point.alpha, point.smoothed_profit) for point in curve],
            "As counted": [(point.alpha, point.profit) for point in curve],
        }
        best_alpha = next(point.alpha for point in curve if point.is_best)
        y_axis = Axis(results.label_measure("profit").capitalize(), MONEY_FORMAT)
        chart = charts.plot_lines_with_marker(
            series, Axis("Alpha"), y_axis, best_alpha, f"Alpha {best_alpha:.3g}", type="log"
        )
        yield ChartBlock(
            f"{y_axis.title} by alpha: {sanitize_text(shorten_label(results, model.model))}", chart
        )


def build_distributions_section(results: CampaignResults) -> Iterator[ReportBlock]:
    """Yield histograms of the predictions of the scoring model and the two-stage models."""
    measures = {"p_response": Axis("Chance of a response", "~%")}
    if results.settings.mode.has_amounts:
        amount_label = "amount" if results.is_uplift else results.label_measure("amount")
        measures["expected_amount"] = Axis(
            f"Expected {amount_label}, given a response", MONEY_FORMAT
        )
    yield TextBlock(
        "How the predictions are spread over the history. The last bar takes all beyond it."
    )
    models = [results.scoring_model, *_select_two_stage_models(results)[:MAX_TWO_STAGE_MODELS]]
    for label in dict.fromkeys(model.model for model in models):
        for measure, axis in measures.items():
            rows = results.select_rows(
                "score_distributions", "bin_low", model=label, measure=measure
            )
            bins = [(row.bin_low, row.bin_high, row.share) for row in rows]
            chart = charts.plot_histogram(bins, axis._replace(title=axis.title.partition(",")[0]))
            yield ChartBlock(
                f"{axis.title}: {sanitize_text(shorten_label(results, label))}", chart, "half"
            )
