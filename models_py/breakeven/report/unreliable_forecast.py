"""The sentences that replace the recommendation while the forecast has a warning."""

import json

from breakeven.common.formatting import format_count, format_noun_count
from breakeven.report.results import CampaignResults

_SAMPLE_ADVICE = (
    "Check that the exports hold all the recent gifts and their codes. If they do, contact a small "
    "random sample first, and decide on its result."
)
RFM_FALLBACK_MESSAGE = (
    "What the models learned may not hold after the collapse, so people are ranked by recency, "
    "frequency and amount alone."
)
_EXPORT_ADVICE = "Export the log up to date, or correct as_of, and run again."


def describe_unreliable_forecast(results: CampaignResults) -> list[str]:
    """Return sentences on what `results` still hold, and on how to get a reliable forecast."""
    rows = results.run_query("select code, parameters from forecast_warnings order by priority")
    parameters_by_code = {row.code: json.loads(row.parameters) for row in rows}
    sentences = [
        f"The last list to miss was forecast to bring {results.money(miss['forecast_profit'])} in "
        f"{results.label_measure('profit')}, and brought {results.money(miss['profit'])}."
        for miss in parameters_by_code.values()
        if "miss_count" in miss
    ]
    if forecast := results.forecast:
        listed = format_count(forecast.contacts) if forecast.contacts else "none"
        sentences.append(
            f"The ranking is written, and the list holds {listed} of the "
            f"{format_noun_count(forecast.audience)}. That number is not advice: it rests on the "
            "same forecast, as does every expected amount in the files and in the report."
        )
    if results.scoring_model.model == "rfm":
        sentences.append(RFM_FALLBACK_MESSAGE)
    if "log_outdated" in parameters_by_code:
        sentences.append(_EXPORT_ADVICE)
    if parameters_by_code.keys() - {"log_outdated"}:
        sentences.append(_SAMPLE_ADVICE)
    return sentences
