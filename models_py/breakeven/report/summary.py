"""The summary that a run prints to the terminal."""

from duckdb import DuckDBPyConnection

from breakeven.common.formatting import quote_name, sanitize_text
from breakeven.report.notes import read_notes
from breakeven.report.recommendation import build_recommendation, list_caveats
from breakeven.report.results import CampaignResults
from breakeven.report.sections import propensities

MAX_NOTES_PER_TOPIC = 8


def summarise(warehouse: DuckDBPyConnection) -> str:
    """Return the plain-text summary of a campaign's run.

    Parameters
    ----------
    warehouse : duckdb.DuckDBPyConnection
        A connection to the warehouse of a completed run. Nothing else of the campaign is read.

    Returns
    -------
    str
        The sentences of the report's first screen, the chosen model's name and the notes on the
        data, in paragraphs separated by blank lines.
    """
    results = CampaignResults.from_warehouse(warehouse)
    paragraphs = [[sanitize_text(results.settings.name)]] if results.settings.name else []
    for response_results in results.by_response:
        recommendation = build_recommendation(response_results)
        headline = recommendation.headline
        # Only a ranking's headline names its response.
        if results.settings.mode.is_money and len(results.by_response) > 1:
            headline = f"{quote_name(response_results.response)}: {headline}"
        paragraphs.append([headline, *recommendation.sentences])
    paragraphs.append(
        [*list_caveats(results), *read_notes(results, "meaning"), _describe_chosen_model(results)]
    )
    if propensity_sentences := propensities.describe_propensities(results):
        paragraphs.append(propensity_sentences)
    if notes := read_notes(results, "log"):
        paragraphs.append(["The log's rows and amounts:", *(f"- {note}" for note in notes)])
    if notes := read_notes(results, "contacts"):
        paragraphs.append(["The past contacts:", *(f"- {note}" for note in notes)])
    notes = read_notes(results, "exceptional", "bar", "guard") + read_notes(
        results, "drift", "join", "file", max_per_topic=MAX_NOTES_PER_TOPIC
    )
    if notes:
        paragraphs.append(["Notes on the data:", *(f"- {note}" for note in notes)])
    return "\n\n".join("\n".join(lines) for lines in paragraphs)


def _describe_chosen_model(results: CampaignResults) -> str:
    chosen, scoring = results.chosen_model, results.scoring_model
    if chosen.is_baseline:
        qualifier = ", within the limits" if results.is_contact_all_capped else ""
        return f"Chosen: {chosen.model}{qualifier}. Ranked by: {sanitize_text(scoring.model)}."
    if results.settings.mode.is_money or results.is_uplift:
        return f"Chosen: {sanitize_text(chosen.model)}."
    auc_prefix = "mean " if len(results.by_response) > 1 else ""
    return f"Chosen: {sanitize_text(chosen.model)} ({auc_prefix}AUC {chosen.mean_auc:.3f})."
