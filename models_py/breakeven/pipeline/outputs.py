"""Write a run's output files from its warehouse."""

import logging
from pathlib import Path

from duckdb import DuckDBPyConnection

from breakeven.config import Campaign
from breakeven.errors import raise_input_errors
from breakeven.files.writers import escape_formulas, write_csv, write_workbook
from breakeven.ingestion.landing import is_stored_at
from breakeven.pipeline.workspace import (
    CONTACT_LIST_FILE,
    CRM_SCORES_FILE,
    MAILING_CSV_FILE,
    MAILING_WORKBOOK_FILE,
    MODEL_FILE,
    OUTPUT_FILES,
    REPORT_FILE,
)


def check_inputs_not_overwritten(campaign: Campaign) -> None:
    """Raise `InputError` if an output of `campaign` would replace one of its input files."""
    output_paths = [campaign.output_directory / name for name in OUTPUT_FILES]
    raise_input_errors(
        f"{source}: this run would overwrite {file_name}. Copy it elsewhere, or change output."
        for source, file_names in campaign.files_by_table.items()
        for file_name in file_names
        if any(is_stored_at(file_name, path, campaign.path.parent) for path in output_paths)
    )


def write_outputs(warehouse: DuckDBPyConnection, directory: Path) -> str:
    """Write the lists, model and report from `warehouse` into `directory`; return the summary."""
    from breakeven.report.page import write_report
    from breakeven.report.summary import summarise

    logging.getLogger("breakeven").info("Writing the lists and the report")
    model_json = warehouse.sql("select model_json from saved_model").fetchall()[0][0]
    (directory / MODEL_FILE).write_text(model_json, "utf-8")
    mailing_rows = warehouse.sql("from mailing_file").pl()
    write_workbook(mailing_rows, directory / MAILING_WORKBOOK_FILE)
    write_csv(escape_formulas(mailing_rows), directory / MAILING_CSV_FILE)
    write_csv(escape_formulas(warehouse.sql("from crm_scores").pl()), directory / CRM_SCORES_FILE)
    write_csv(warehouse.sql("from contact_list").pl(), directory / CONTACT_LIST_FILE)
    write_report(warehouse, directory / REPORT_FILE)
    return summarise(warehouse)
