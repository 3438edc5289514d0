"""Score input files with a saved model, in parallel batches."""

import logging
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain
from pathlib import Path

import polars as pl
import pyarrow.parquet as parquet
from duckdb import DuckDBPyConnection
from joblib import Parallel, delayed

from breakeven.common.macros import load_macros, quote_identifier
from breakeven.common.threads import MAX_THREADS
from breakeven.config.schema import FileLayout
from breakeven.errors import InputError, translate_output_errors
from breakeven.features.database import define_functions, open_sandbox_database
from breakeven.features.recipe import LOG_TABLE, PEOPLE_TABLE, SuppressionSpec
from breakeven.files import ROW
from breakeven.files.writers import escape_formulas
from breakeven.ingestion.column_problems import AdviceContext
from breakeven.ingestion.landing import InputFile
from breakeven.ingestion.point_in_time import check_point_in_time_rows
from breakeven.ingestion.rules.currency import check_currency_rates
from breakeven.ingestion.rules.statuses import resolve_new_statuses
from breakeven.ingestion.typed_files import build_typed_query, require_columns
from breakeven.scoring.saved_model import CARRIED_COLUMNS, SavedModel

BATCH_ROWS = 100_000
# A file with more columns than this is streamed in proportionally fewer rows per batch.
FULL_BATCH_COLUMNS = 50
# Date and number formats are inferred from this many rows, and then checked on every row.
FORMAT_SAMPLE_ROWS = 20_000

# A function that returns one batch of the model's inputs. It is called on a worker thread.
BatchLoader = Callable[[], pl.DataFrame]


def get_main_source(file_names: Mapping[str, object]) -> str:
    """Return the source in `file_names` that supplies the people to score."""
    return PEOPLE_TABLE if PEOPLE_TABLE in file_names else LOG_TABLE


def write_scores(
    saved_model: SavedModel,
    file_names: Mapping[str, str],
    layouts: Mapping[str, FileLayout],
    as_of: str | None,
    output_path: Path,
) -> int:
    """Score the people in the input files as of `as_of`, a date in SQL, and return their number.

    `file_names` has a file for each source table of `saved_model`, and `layouts` may override the
    inferred layout of any source. `output_path`, a CSV or Parquet file, gets the scores in the
    order of the input, and is replaced only if every row is scored.
    """
    suppression = saved_model.metadata.suppression or SuppressionSpec()
    list_sources = {id_list.source for id_list in suppression.id_lists}
    with ExitStack() as resources:
        files = []
        for source, file_name in file_names.items():
            columns = saved_model.recipe.get_columns(source)
            file = InputFile(
                source,
                file_name,
                reference_header=[column.name for column in columns],
                layouts={file_name: layouts[source]} if source in layouts else None,
            )
            files.append(resources.enter_context(file))
            if source in list_sources:
                file.select_id_columns([columns[0].name])
            else:
                require_columns(file, columns)
        session, directory = resources.enter_context(open_sandbox_database(saved_model.recipe))
        define_functions(session, saved_model.recipe, saved_model.letters)
        append_scores = resources.enter_context(_open_score_writer(output_path))
        if list(file_names) == [PEOPLE_TABLE] and not suppression.record_columns:
            loaders = _stream_batches(saved_model, files[0], as_of, session)
        else:
            loaders = _join_batches(saved_model, files, list_sources, as_of, session, directory)

        scores_query = saved_model.build_scores_sql("predictions")
        jobs = (
            delayed(_score_batch)(saved_model, loader, session, scores_query, _is_csv(output_path))
            for loader in loaders
        )
        # Only one batch is queued for a thread, since each holds its text in memory.
        parallel = Parallel(
            MAX_THREADS, "threading", "generator", batch_size=1, pre_dispatch=MAX_THREADS + 1
        )
        id_hashes = []
        for scores in parallel(jobs):
            append_scores(scores)
            id_hashes.append(scores.to_series().hash())
        for note in chain.from_iterable(file.notes for file in files):
            logging.getLogger("breakeven").info(note)
        _check_ids(id_hashes, file_names[get_main_source(file_names)])
    return sum(map(len, id_hashes))


def _check_ids(id_hashes: list[pl.Series], file_name: str) -> None:
    """Raise `InputError` if the batches of `id_hashes` are empty or hold a duplicate."""
    if not (row_count := sum(map(len, id_hashes))):
        raise InputError(
            f"{file_name} has nobody to score. Check the file, and --as-of if it is a log."
        )
    if duplicate_count := row_count - pl.concat(id_hashes).n_unique():
        raise InputError(
            f"{file_name}: {duplicate_count:,} rows repeat an earlier id. "
            "Keep one row for each person."
        )


def _stream_batches(
    saved_model: SavedModel, file: InputFile, as_of: str | None, session: DuckDBPyConnection
) -> Iterator[BatchLoader]:
    """Yield the batches of `file`, whose rows are independent, without holding it all in memory."""
    reader, columns = file.reader, saved_model.recipe.get_columns(PEOPLE_TABLE)
    recipe_names = dict(zip(reader.columns, file.header, strict=True))
    selected_names = [ROW, *(column.name for column in columns)]
    frames = _coalesce_frames(frame.rename(recipe_names)[:, selected_names] for frame in reader)
    if (first_frame := next(frames, None)) is None:
        return
    session.register("first_rows", first_frame.head(FORMAT_SAMPLE_ROWS))
    session.execute(f"create schema landed; create table {file.view} as from first_rows")
    batch_query = build_typed_query(
        session, file, saved_model.recipe, columns, "batch", AdviceContext.TYPE_OPTION
    )
    inputs_query = saved_model.build_inputs_sql({PEOPLE_TABLE: batch_query}, as_of)

    def compute_inputs(frame: pl.DataFrame) -> pl.DataFrame:
        with session.cursor() as cursor:
            return cursor.register("batch", frame).sql(inputs_query).pl()

    row_offset = 0
    for frame in chain([first_frame], frames):
        yield partial(compute_inputs, frame.with_row_index("__number", row_offset + 1))
        row_offset += frame.height


def _coalesce_frames(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Concatenate consecutive `frames` into batches large enough to amortize query planning."""
    buffered_frames: list[pl.DataFrame] = []
    for frame in frames:
        buffered_frames.append(frame)
        min_rows = min(BATCH_ROWS, FULL_BATCH_COLUMNS * BATCH_ROWS // frame.width)
        if sum(map(len, buffered_frames)) >= min_rows:
            yield pl.concat(buffered_frames)
            buffered_frames = []
    if buffered_frames:
        yield pl.concat(buffered_frames)


def _join_batches(
    saved_model: SavedModel,
    files: list[InputFile],
    list_sources: Collection[str],
    as_of: str | None,
    session: DuckDBPyConnection,
    directory: Path,
) -> Iterator[BatchLoader]:
    """Yield batches of features that one query builds from all `files`, spilling if it must.

    The files of `list_sources` are lists of ids to suppress.
    """
    recipe, typed_queries = saved_model.recipe, {}
    for file in files:
        file.land_rows(session, directory)
        if file.source in list_sources:
            id_column = quote_identifier(recipe.get_columns(file.source)[0].name)
            typed_queries[file.source] = f"select id as {id_column} from {file.view}"
            continue
        typed_queries[file.source] = build_typed_query(
            session,
            file,
            recipe,
            recipe.get_columns(file.source),
            advice_context=AdviceContext.TYPE_OPTION,
        )
        for join in recipe.joins:
            if join.source == file.source and join.is_point_in_time:
                typed_rows = f"(select * exclude (__number) from ({typed_queries[file.source]}))"
                check_point_in_time_rows(session, file, join, typed_rows)
        if file.source == LOG_TABLE and recipe.log:
            log = resolve_new_statuses(session, recipe.log, file)
            saved_model = saved_model.replace_recipe(recipe.replace(log=log))
            log_query = load_macros().classify_transactions(
                recipe.to_macro_context()["log"], f"({typed_queries[LOG_TABLE]})"
            )
            if any(rule.status == "no rate" for rule in recipe.log.rules):
                check_currency_rates(session, file.name, log_query)
    inputs_query = saved_model.build_inputs_sql(typed_queries, as_of)
    session.execute(f"create table inputs as {inputs_query} order by __row")
    for batch in session.sql("from inputs").to_arrow_reader(BATCH_ROWS):
        yield partial(pl.DataFrame, batch)


def _score_batch(
    saved_model: SavedModel,
    load_batch: BatchLoader,
    session: DuckDBPyConnection,
    scores_query: str,
    is_csv: bool,
) -> pl.DataFrame:
    inputs = load_batch()
    for role in ("cost", "value"):
        if saved_model.recipe.find_role_column(role) and inputs[f"__{role}"].has_nulls():
            row_number = inputs.filter(pl.col(f"__{role}").is_null())["__row"][0]
            raise InputError(f"Row {row_number} has no {role}. Fill it in.")
    predictions = pl.DataFrame(saved_model.model.predict(inputs))
    with session.cursor() as cursor:
        cursor.register("predictions", predictions.hstack(inputs.select(CARRIED_COLUMNS)))
        scores = cursor.sql(scores_query).pl()
    return escape_formulas(scores) if is_csv else scores


def _is_csv(path: Path) -> bool:
    return path.suffix.lower() == ".csv"


@contextmanager
def _open_score_writer(output_path: Path) -> Iterator[Callable[[pl.DataFrame], None]]:
    """Yield a function that appends to a temporary file, which becomes `output_path` on success."""
    temporary_path = output_path.with_name(f".{output_path.name}.tmp")
    with translate_output_errors(output_path):
        stream = temporary_path.open("wb")
    parquet_writer: parquet.ParquetWriter | None = None

    def append_scores(scores: pl.DataFrame) -> None:
        nonlocal parquet_writer
        if _is_csv(output_path):
            scores.write_csv(stream, include_header=stream.tell() == 0)
            return
        table = scores.to_arrow()
        if parquet_writer is None:
            parquet_writer = parquet.ParquetWriter(stream, table.schema, use_dictionary=False)
        parquet_writer.write_table(table)

    try:
        with stream:
            try:
                yield append_scores
            finally:
                if parquet_writer is not None:
                    parquet_writer.close()
        with translate_output_errors(output_path):
            temporary_path.replace(output_path)
    finally:
        temporary_path.unlink(missing_ok=True)
