"""Infer each column's kind and format from the statistics of all its rows."""

from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from duckdb import DuckDBPyConnection

from breakeven.common.formatting import MAX_QUOTED_LENGTH, MIN_GROUP_SIZE
from breakeven.common.macros import load_macros, quote_identifier, quote_literal
from breakeven.common.vocabulary import KEYWORDS, matches_keyword
from breakeven.features.normalization import collect_non_ascii_letters
from breakeven.features.recipe import ColumnSpec
from breakeven.ingestion.column_problems import ColumnProblem, ProblemCode
from breakeven.ingestion.landing import InputFile
from breakeven.ingestion.point_in_time import BOOKKEEPING_ROLE

STATISTICS_QUERY = Path(__file__).with_name("column_statistics.sql").read_text("utf-8")
FORMATS = {"number": ("decimal_point", "decimal_comma"), "date": ("day_first", "month_first")}
# The roles of columns that are only compared or copied verbatim, so that no cell needs parsing.
OPAQUE_ROLES = {"id", "key", "order", "carry", "line", "household", BOOKKEEPING_ROLE}
# With a greater share of unparsable cells, a column is not inferred to hold dates.
MAX_MISTYPED_DATE_SHARE = 0.005
# Months against years is a ratio of 12. A real audience never differs tenfold from its history.
MIN_UNIT_MISMATCH_RATIO = 10
# column_statistics.sql takes a date in any other year for a placeholder.
MIN_VALID_YEAR, MAX_VALID_YEAR = 1901, 2098
# The placeholder dates that systems write fall on these days. Any other may be a mistyped birthday.
PLACEHOLDER_DAYS = ("-01-01", "-12-30", "-12-31")


@dataclass(eq=False)
class FileColumn:
    """A column of an input file: what the campaign states about it, and what profiling infers."""

    file: InputFile
    name: str
    roles: list[str] = field(default_factory=list)
    kind: Any = None
    format: str | None = None
    response: str | None = None
    # The name of a carried column on the list.
    list_name: str | None = None
    is_excluded: bool = False
    is_kept: bool = False
    # The row of column_statistics.sql. It is None before profiling, and if every cell is null.
    statistics: Any = None
    missing_words: list[str] = field(default_factory=list)
    missing_values: list[str] = field(default_factory=list)
    is_format_known: bool = True
    problem: ColumnProblem | None = None
    note: str | None = None
    # What the column may reveal, such as religion. It is None for a column under `keep`.
    special_category: str | None = None

    @property
    def present_rows(self) -> int:
        """The number of rows with a value. In a text column, a word such as `NA` is a value."""
        statistics = self.statistics
        if statistics is None:
            return 0
        return statistics.non_null_rows if self.kind == "text" else statistics.present_rows

    @property
    def typical(self) -> float | None:
        """The geometric mean of a numeric column's positive values, or None with fewer than 20."""
        statistics = self.statistics
        if self.kind != "number" or not statistics or statistics.positive_rows < 20:
            return None
        return float(f"{statistics.geometric_mean:.3g}") if statistics.geometric_mean else None

    @property
    def is_flag(self) -> bool:
        """Whether every present cell means yes or no."""
        if (statistics := self.statistics) is None:
            return False
        return statistics.yes_rows + statistics.no_rows >= statistics.present_rows

    def list_flag_spellings(self, meaning: str) -> list[str]:
        """Return the cells that have `meaning`, "yes" or "no". Beside only 0, -1 is yes."""
        if not (self.statistics and self.statistics.is_access_flag):
            return KEYWORDS[meaning]
        minus_ones = ["-1", "-1.0", "-1.00"]
        cells = [cell for cell in KEYWORDS[meaning] if cell not in minus_ones]
        return [*cells, *minus_ones] if meaning == "yes" else cells

    @property
    def placeholder_cells(self) -> list[str]:
        """The cells that hold a placeholder date, such as 1900-01-01, even if read as text."""
        has_dates = self.statistics and self.kind in ("date", "text")
        return (has_dates and self.statistics.placeholder_cells) or []

    @property
    def location(self) -> str:
        """The file and the column, as a message names them."""
        return f"{self.file.name}, column {self.name!r}"

    def assign_role(self, role: str, kind: str) -> None:
        """Add `role`. If `kind` is a change, discard what was inferred for the former kind."""
        self.roles = [*self.roles, role] if role not in self.roles else self.roles
        if kind != self.kind:
            self.kind, self.format, self.problem, self.note = kind, None, None, None
            self.missing_words, self.missing_values = [], []

    def _list_common_missing_words(self) -> list[str]:
        """Return the `missing_words` that have no digit and fill at least `MIN_GROUP_SIZE` rows."""
        words = self.statistics.words if self.statistics else []
        common = {word["cell"] for word in words if word["row_count"] >= MIN_GROUP_SIZE}
        return [
            word
            for word in self.missing_words
            if word in common and not any(map(str.isdigit, word))
        ]

    def _generalize_missing_values(self) -> tuple[list[str], list[int] | None]:
        """Return the `missing_values` that are no person's, and years that exclude the others."""
        if self.kind != "date":
            return self.missing_values, None
        placeholders = [day for day in self.missing_values if day.endswith(PLACEHOLDER_DAYS)]
        years = [int(day[:4]) for day in self.missing_values if day not in placeholders]
        if not years:
            return placeholders, None
        min_year = max([MIN_VALID_YEAR, *(year + 1 for year in years if year <= MAX_VALID_YEAR)])
        return placeholders, [min_year, MAX_VALID_YEAR]

    def to_recipe_column(self) -> ColumnSpec:
        """Return the column as a recipe stores it, with rules in place of any one person's cell."""
        missing_words = self._list_common_missing_words()
        missing_values, valid_years = self._generalize_missing_values()
        statistics, is_text = self.statistics, self.kind in ("text", "flag")
        has_missing_cells = statistics and statistics.non_null_rows > statistics.present_rows
        non_ascii_text = statistics.non_ascii_text if is_text and statistics else None
        return ColumnSpec(
            source=self.file.source,
            name=self.name,
            kind=self.kind,
            roles=self.roles,
            format=self.format if self.is_format_known else None,
            missing_values=missing_values,
            valid_years=valid_years,
            present_share=round(self.present_rows / max(self.file.row_count, 1), 3),
            typical=self.typical,
            missing_words=missing_words,
            has_unlisted_words=missing_words != self.missing_words,
            has_missing_words=bool(self.missing_words or has_missing_cells),
            letters=collect_non_ascii_letters([non_ascii_text]) if non_ascii_text else "",
        )


def _compute_statistics(session: DuckDBPyConnection, view: str, columns: list[FileColumn]) -> None:
    """Set the `statistics` of each of `columns` of `view`, unless all of its cells are null."""
    cell_expressions, column_flags, format_cases = [], [], []
    for position, column in enumerate(columns):
        name, is_formatted = quote_identifier(column.name), "%" in (column.format or "")
        is_opaque = column.kind == "text" and column.roles and OPAQUE_ROLES.issuperset(column.roles)
        cell_expressions.append(f"if({name} is null, null, 'x')" if is_opaque else name)
        column_flags.append(
            (position, column.kind == "date", matches_keyword("date", column.name), is_formatted)
        )
        if is_formatted:
            format_cases.append(
                f"when {position} then try_strptime(cell, {quote_literal(column.format)})"
            )
    batch_size = int(load_macros().get_column_batch_size())
    counts_query = " union all ".join(
        f"""
        select position, cell, count(*) as row_count, min(__row) as first_row
        from (
            select
                __row,
                unnest(range({start}, {min(start + batch_size, len(columns))})) as position,
                unnest([{", ".join(cell_expressions[start : start + batch_size])}]) as cell
            from {view}
        )
        where cell is not null
        group by all
        """
        for start in range(0, len(columns), batch_size)
    )
    session.execute(f"""
        create or replace temporary table cells as
        select
            *,
            (case position {" ".join(format_cases)} when -1 then null end)::date as formatted_date
        from ({counts_query})
        join (values {", ".join(map(str, column_flags))})
            as t (position, is_date, is_named_as_date, is_formatted) using (position)
    """)
    session.execute(
        f"set variable sentinels = [{', '.join(KEYWORDS['missing_numbers'])}]::double[]"
    )
    result = session.execute(STATISTICS_QUERY)
    names = [description[0] for description in result.description]
    for row in result.fetchall():
        statistics = SimpleNamespace(**dict(zip(names, row, strict=True)))
        statistics.words = statistics.words or []
        statistics.first_failures = {
            format_name: failures or []
            for format_name, failures in statistics.first_failures.items()
        }
        columns[statistics.position].statistics = statistics
    session.execute("drop table cells")


def count_categories(
    session: DuckDBPyConnection, columns: list[FileColumn], max_categories: int = 60
) -> dict[str, dict[str, int]]:
    """Return the row count of each distinct cell, most frequent first, by column name.

    `columns` must belong to one file. Those with more than about `max_categories` distinct cells
    are omitted.
    """
    if not columns:
        return {}
    view, names = columns[0].file.view, [quote_identifier(column.name) for column in columns]
    distinct_counts = session.execute(
        f"select {', '.join(f'approx_count_distinct({name})' for name in names)} from {view}"
    ).fetchall()[0]
    counts_query = (
        "select {0}, count(*) from {1} where not is_missing({0}) group by 1 order by 2 desc, 1"
    )
    return {
        column.name: dict(session.execute(counts_query.format(name, view)).fetchall())
        for column, name, distinct_count in zip(columns, names, distinct_counts, strict=True)
        if 0 < distinct_count <= max_categories
    }


def _find_mistyped_dates(statistics: Any, date_format: str) -> list[str] | None:
    """Return the cells that `date_format` cannot parse, or None if too many to be typing errors."""
    failures = statistics.first_failures[date_format]
    is_complete = len(failures) == statistics.failure_counts[date_format]
    failed_rows = sum(failure["row_count"] for failure in failures)
    is_rare = failed_rows <= MAX_MISTYPED_DATE_SHARE * statistics.present_rows
    return [failure["cell"] for failure in failures] if is_complete and is_rare else None


def _find_missing_values(column: FileColumn) -> list[str]:
    """Return the sentinel numbers or dates, such as -999 and 1900-01-01, that `column` holds."""
    statistics = column.statistics
    if "valid_from" in column.roles:  # A row that is valid from 1900-01-01 was always valid.
        return []
    if column.kind == "date":
        # Each placeholder is a pair: the cell as read day first, and as read month first.
        index = 1 if column.format == "month_first" else 0
        dates = {pair[index] for pair in statistics.placeholders or []} - {None}
        # The first day of Unix time is also some people's birthday.
        is_early = statistics.first_valid_date and statistics.first_valid_date.year < 1980
        return sorted(str(day) for day in dates if not (is_early and day.year == 1970))
    sentinels = statistics.sentinels or []
    if column.roles:  # An amount of 999 is a gift, and one of -999 may be its refund.
        sentinels = [number for number in sentinels if number < -99 and -number not in sentinels]
    lowest, highest = 3 * min(statistics.min_number, 0), 3 * max(statistics.max_number, 0)
    return [
        f"{number:.0f}" for number in sorted(sentinels) if number < lowest or number > highest > 0
    ]


def _infer_kind(column: FileColumn) -> str:
    """Return the kind that the statistics of `column` indicate."""
    statistics = column.statistics
    if statistics is None or not statistics.present_rows:
        return "empty"
    # A few words such as 'unknown' among many numbers or dates are missing values, and noted.
    is_mostly_numeric = (
        statistics.distinct_numeric_cells > 20
        or statistics.number_rows >= 0.98 * statistics.present_rows
    )
    has_few_words = len(statistics.words) <= 3 and is_mostly_numeric and not column.roles
    if not statistics.distinct_numeric_cells:
        return "flag" if statistics.has_only_flags and not column.roles else "text"
    if has_few_words or not statistics.words:
        if any(
            _find_mistyped_dates(statistics, format_name) is not None
            for format_name in FORMATS["date"]
        ):
            return "date"
        is_code = statistics.has_codes or matches_keyword("postcode", column.name)
        if not is_code and not min(
            statistics.failure_counts[format_name] for format_name in FORMATS["number"]
        ):
            return "number"
    return "text"


def _infer_format(column: FileColumn) -> str | None:
    """Return the format of its kind that parses more cells of `column`, or None for a tie."""
    first, second = FORMATS[column.kind]
    failure_counts = column.statistics.failure_counts
    if failure_counts[first] == failure_counts[second]:
        return None
    return min(first, second, key=failure_counts.get)


def _resolve_format(
    column: FileColumn, file_formats: set[str | None], missing_words: list[str]
) -> None:
    """Set the format and missing values of a number or date `column`, and any problem or note.

    `file_formats` holds the formats inferred for the file's numeric columns, and `missing_words`
    the words to read as missing.
    """
    statistics, default_format = column.statistics, FORMATS[column.kind][0]
    ambiguous = (
        statistics.ambiguous_number if column.kind == "number" else statistics.ambiguous_date
    )
    column.format = column.format or _infer_format(column)
    if not column.format and column.kind == "number":
        if len(file_formats) == 1:
            column.format = next(iter(file_formats))
        elif column.file.reader.separator in (",", None):
            column.format = default_format
    is_ambiguous = ambiguous and not column.format
    column.is_format_known = bool(column.format)
    column.format = column.format or default_format
    format_name = column.format if column.format in statistics.failure_counts else default_format

    column.missing_words = list(missing_words)
    if column.kind == "date":
        column.missing_words += _find_mistyped_dates(statistics, format_name) or []
    column.missing_values = _find_missing_values(column)
    failures = [
        example
        for example in statistics.first_failures[format_name] + statistics.words
        if example["cell"] not in column.missing_words
    ]
    if failure := min(failures, key=lambda example: example["row"], default=None):
        column.problem = ColumnProblem(
            ProblemCode.INVALID_CELL,
            column.file.format_cell_location(column.name, failure["row"]),
            kind=column.kind,
            cell=failure["cell"],
            has_role=bool(column.roles),
        )
    elif is_ambiguous:
        column.problem = ColumnProblem(
            ProblemCode.AMBIGUOUS_DATE if column.kind == "date" else ProblemCode.AMBIGUOUS_NUMBER,
            column.file.format_cell_location(column.name, ambiguous["row"]),
            cell=ambiguous["cell"],
        )
    elif "amount" in column.roles and len(signs := sorted(statistics.currency_signs or [])) > 1:
        column.problem = ColumnProblem(
            ProblemCode.MIXED_CURRENCIES, column.location, currency_signs=tuple(signs)
        )
    elif missing := column.missing_words + column.missing_values:
        examples = ", ".join(repr(cell[:MAX_QUOTED_LENGTH]) for cell in missing[:5])
        if len(missing) > 5:
            examples += " and more"
        column.note = f"{column.location}: read {examples} as missing."


def has_unit_mismatch(typical: float | None, reference: float | None) -> bool:
    """Return whether `typical` and `reference` differ by `MIN_UNIT_MISMATCH_RATIO` or more."""
    if not (typical and reference):
        return False
    return max(typical / reference, reference / typical) >= MIN_UNIT_MISMATCH_RATIO


def validate_column(column: FileColumn, reference: ColumnSpec, row_count: int) -> None:
    """Set the problem of `column` if it is empty or in other units, unlike `reference`.

    `reference` is the column that the model learned from, and `row_count` counts the rows of the
    file that holds `column`.
    """
    if column.problem or column.is_kept or set(reference.roles) - {"amount", "date"}:
        return
    if not column.present_rows and row_count * reference.present_share >= 30:
        column.problem = ColumnProblem(ProblemCode.EMPTY, column.location)
    elif has_unit_mismatch(column.typical, reference.typical):
        column.problem = ColumnProblem(
            ProblemCode.UNIT_MISMATCH,
            column.location,
            typical=column.typical,
            reference_typical=reference.typical,
        )


def _note_numbers_as_text(column: FileColumn) -> None:
    """Set the note of a text `column` if at least 90% of its present cells are numbers."""
    statistics = column.statistics
    failures = statistics.first_failures["decimal_point"] + statistics.words
    if (
        failures
        and not statistics.has_codes
        and statistics.number_rows >= 0.9 * statistics.present_rows
    ):
        column.note = (
            f"{column.location} is mostly numbers, but was read as "
            f"text because row {min(failure['row'] for failure in failures)} is not one."
        )


def profile_columns(
    session: DuckDBPyConnection,
    columns: list[FileColumn],
    reference_columns: list[FileColumn] | None = None,
) -> None:
    """Infer the kinds and formats of `columns`, which belong to one landed file, in place.

    A column with the name of one in `reference_columns` takes its kind, and is validated against
    it. Formats are inferred for each file separately.
    """
    if not columns:
        return
    _compute_statistics(session, columns[0].file.view, columns)
    references = {
        column.name: column for column in reference_columns or [] if column.kind != "empty"
    }
    untyped = [column for column in columns if not column.kind]
    for column in untyped:
        column.kind = (
            references[column.name].kind if column.name in references else _infer_kind(column)
        )
    profiled = [column for column in columns if column.statistics]
    numeric = [column for column in profiled if column.kind == "number"]
    file_formats = set(map(_infer_format, numeric)) - {None}
    for column in profiled:
        if column.kind in FORMATS:
            reference = references.get(column.name, column)
            words = (
                [] if column.roles or not reference.statistics else reference.statistics.words[:20]
            )
            _resolve_format(column, file_formats, [word["cell"] for word in words])
        elif column.kind == "text" and column in untyped:
            _note_numbers_as_text(column)
    for column in columns:
        if column.name in references:
            column.note = None
            validate_column(
                column, references[column.name].to_recipe_column(), column.file.row_count
            )
