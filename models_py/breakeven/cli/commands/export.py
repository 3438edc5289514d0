"""`breakeven export`."""

import logging
from pathlib import Path

from breakeven.errors import InputError, raise_input_errors, translate_output_errors
from breakeven.fitted.sql import dbt_model, render, syntax
from breakeven.scoring.export_arguments import ExportArgumentParser
from breakeven.scoring.saved_model import SavedModel
from breakeven.scoring.sql_export import build_scoring_query


def export_model(
    model_file: Path,
    table: str,
    dialect: str,
    as_dbt: bool,
    output_path: Path | None,
    id_column: str | None,
    as_of: str | None,
    extra_tables: dict[str, str],
    skips_suppression: bool,
) -> None:
    """Print a `select` in `dialect` that scores `table`, or write it to `output_path`.

    `extra_tables` names the table of any other source that the model in `model_file` reads. With
    `skips_suppression`, everybody is scored and has the status `unknown`.
    """
    syntax.check_dialect(dialect)
    saved_model = SavedModel.load(model_file)
    if output_path and output_path.exists() and output_path.samefile(model_file):
        raise InputError(f"--out {output_path} would overwrite the model. Name another.")
    if skips_suppression:
        saved_model = saved_model.remove_suppression()
    saved_model = saved_model.skip_missing_lists(extra_tables)
    table_names = saved_model.resolve_sources(table, extra_tables)
    raise_input_errors(
        saved_model.describe_missing_table(source, "TABLE")
        for source in saved_model.suppression_tables
        if not table_names[source]
    )
    parser = ExportArgumentParser(dialect, as_dbt)
    tables = {source: parser.parse_table(name or source) for source, name in table_names.items()}
    as_of_sql = None if as_of is None else parser.parse_date(as_of)
    saved_model = saved_model.restrict_to_tables(list(tables), id_column, as_of_sql)
    if "history" in tables and not saved_model.recipe.find_role_column("id"):
        logging.getLogger("breakeven").warning(
            "The campaign had no id, so rows are numbered as the engine happens to read them. "
            "Name the table's id column with --id."
        )
    query = build_scoring_query(saved_model, tables, dialect, as_of_sql)
    sql = dbt_model(query, dialect, jinja=parser.jinja) if as_dbt else render(query, dialect)
    if output_path is None:
        print(sql)
        return
    with translate_output_errors(output_path):
        output_path.write_text(f"{sql}\n", "utf-8", newline="\n")
