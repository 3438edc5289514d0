"""`breakeven score`."""

from collections.abc import Collection
from datetime import date
from pathlib import Path

from pydantic import ValidationError

from breakeven.common.formatting import UNATTRIBUTED_REVENUE_NOTE
from breakeven.config.parsers import get_validation_cause
from breakeven.config.schema import FileLayout
from breakeven.errors import InputError, LayoutError, raise_input_errors, suggest_name
from breakeven.ingestion.landing import is_stored_at
from breakeven.scoring.batch import get_main_source, write_scores
from breakeven.scoring.saved_model import SavedModel, build_date_sql

# The values of a layout option, by the name of a `--with` table, or by None for the main file.
LayoutOption = dict[str | None, str]

_LAYOUT_HINT = (
    "`score` does not read the campaign's file. It takes header_row and separator as --header-row "
    "and --separator, with NAME= before the value for a --with table."
)


def score_file(
    model_file: Path,
    file_name: str,
    output_path: Path,
    id_column: str | None,
    as_of: date | None,
    extra_tables: dict[str, str],
    types: dict[str, str],
    header_rows: LayoutOption,
    separators: LayoutOption,
    skips_suppression: bool,
) -> None:
    """Write the scores of the people in `file_name` to `output_path`, in the file's order.

    `extra_tables` names the file of any other source that the model in `model_file` reads. With
    `skips_suppression`, everybody is scored and has the status `unknown`.
    """
    if output_path.is_dir() or output_path.suffix.lower() not in (".csv", ".parquet"):
        raise InputError(f"--out {output_path} must name a file that ends in .csv or .parquet.")
    saved_model = SavedModel.load(model_file)
    if skips_suppression:
        saved_model = saved_model.remove_suppression()
    saved_model = saved_model.skip_missing_lists(extra_tables)
    sources = saved_model.resolve_sources(file_name, extra_tables)
    file_names = {source: name for source, name in sources.items() if name}
    raise_input_errors(
        saved_model.describe_missing_table(source, "FILE")
        for source in sources
        if source not in file_names
    )
    if any(is_stored_at(name, output_path) for name in file_names.values()):
        raise InputError(f"--out {output_path} would overwrite an input. Name another file.")
    layouts = parse_layouts(header_rows, separators, get_main_source(file_names), extra_tables)
    as_of_sql = build_date_sql(as_of) if as_of else None
    saved_model = saved_model.restrict_to_tables(list(file_names), id_column, as_of_sql)
    saved_model = saved_model.override_types(types)

    try:
        row_count = write_scores(saved_model, file_names, layouts, as_of_sql, output_path)
    except LayoutError as error:
        raise InputError(f"{error}\n{_LAYOUT_HINT}") from None
    print(f"Scored {row_count:,} people into {output_path}")
    if saved_model.metadata.is_window_revenue:
        print(UNATTRIBUTED_REVENUE_NOTE)


def parse_layouts(
    header_rows: LayoutOption,
    separators: LayoutOption,
    main_source: str,
    table_names: Collection[str],
) -> dict[str, FileLayout]:
    """Return the layout of each source for which `header_rows` or `separators` has a value.

    A value without a name applies to `main_source`, and any name must be one of `table_names`.
    """
    layouts: dict[str, FileLayout] = {}
    for option, key, values in (
        ("--header-row", "header_row", header_rows),
        ("--separator", "separator", separators),
    ):
        for name, value in values.items():
            argument = f"{option} {value}" if name is None else f"{option} {name}={value}"
            if name is not None and name not in table_names:
                hint = suggest_name(name, table_names) or f" For the main file, leave out {name}=."
                raise InputError(f"{argument}: no --with table is called {name!r}.{hint}")
            source = name or main_source
            fields = dict(layouts.get(source, {})) | {key: value}
            try:
                layouts[source] = FileLayout.model_validate(fields)
            except ValidationError as error:
                raise InputError(f"{argument}: {get_validation_cause(error)}.") from None
    return layouts
