"""Change detection, so that a run rebuilds only the models downstream of a changed source."""

import json
from typing import Any

from breakeven.common.paths import compute_code_hash
from breakeven.config import Campaign
from breakeven.config.settings import Limits, Prices, select_input_keys
from breakeven.files.digests import compute_input_digests
from breakeven.ingestion.landing import resolve_location
from breakeven.runs.results import list_latest_results, list_training_results

Fingerprints = dict[str, Any]


def compute_fingerprints(campaign: Campaign) -> Fingerprints:
    """Return a JSON-serializable fingerprint of each group of sources of `campaign`.

    `prices`, `limits` and `results` name staging models that can change independently. `inputs`
    covers everything else: the code, the input files and the other settings.
    """
    file_digests = [
        compute_input_digests(*resolve_location(name, campaign.path.parent, campaign.table_paths))
        for name in campaign.file_names
    ]
    result_paths = [str(path) for path in list_latest_results(campaign)]
    training_results = list_training_results(campaign)
    inputs = [compute_code_hash(), select_input_keys(campaign), file_digests, training_results]
    return {
        "inputs": json.dumps(inputs, default=str),
        "prices": Prices.from_campaign(campaign).to_row(),
        "limits": Limits.from_campaign(campaign).to_row(),
        "results": result_paths,
    }
