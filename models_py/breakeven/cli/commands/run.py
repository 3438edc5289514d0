"""`breakeven run` and `breakeven demo`."""

import json
import logging
import sys
from contextlib import redirect_stdout
from pathlib import Path

from breakeven import api
from breakeven.common.paths import RUNS_DIRECTORY_NAME
from breakeven.config.overrides import parse_override_value


def run_campaign(campaign_file: Path, override_texts: dict[str, str], as_json: bool) -> None:
    """Run `campaign_file`, and print the summary or, if `as_json`, one JSON object.

    `override_texts` has the YAML of each value to replace, by dotted key.
    """
    overrides = {key: parse_override_value(key, text) for key, text in override_texts.items()}
    with redirect_stdout(sys.stderr):  # Nothing that a library prints may precede the result.
        result = api.run_campaign(campaign_file, overrides=overrides)
    print(_format_json(result) if as_json else _format_text(result))


def run_demo(directory: Path) -> None:
    """Write a simulated campaign into `directory`, and run it."""
    from breakeven.datasets.demo import write_demo

    logging.getLogger("breakeven").info(f"Writing a simulated campaign into {directory}")
    run_campaign(write_demo(directory), override_texts={}, as_json=False)


def _format_text(result: api.CampaignResult) -> str:
    text = f"\n{result.summary}\n\nIn {result.output_directory}: {', '.join(result.file_names)}"
    if result.run_name:
        text += f"\nRecorded as {Path(RUNS_DIRECTORY_NAME, result.run_name)}"
    return text


def _format_json(result: api.CampaignResult) -> str:
    document = {
        "exit_status": 0,
        "run_name": result.run_name,
        "output_directory": str(result.output_directory),
        "file_names": result.file_names,
        "summary": result.summary,
        # Polars writes dates as text, and NaN and infinity as null.
        "forecast": json.loads(result.forecast.write_json()),
    }
    return json.dumps(document)
