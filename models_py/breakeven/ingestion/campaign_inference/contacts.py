"""Infer which files are the contact log, and how their codes match the transactions."""

from dataclasses import dataclass

from breakeven.ingestion.campaign_inference.joins import find_address_columns
from breakeven.ingestion.campaign_inference.logs import (
    ACCOUNT_ID,
    EMAIL,
    InferredLog,
    rank_person_column,
)
from breakeven.ingestion.campaign_inference.tables import (
    ProfiledTable,
    build_cells_query,
    find_column_by_topic,
    group_by_header,
    has_name_topic,
    is_unique,
    query_scalar,
)
from breakeven.ingestion.contact_files import list_codes, match_codes
from breakeven.ingestion.interpretation.contact_channels import is_channel_header
from breakeven.ingestion.profiling import FileColumn


@dataclass(frozen=True)
class InferredContacts:
    """The files and columns for the key `contacts`."""

    files: list[ProfiledTable]
    calendar: ProfiledTable | None
    # The columns by their keys under `contacts`.
    columns: dict[str, FileColumn]
    # The log's column that holds the same campaign codes.
    log_campaign_column: FileColumn | None


def find_contacts(tables: list[ProfiledTable], log: InferredLog) -> InferredContacts | None:
    """Return the largest contact log among `tables`. Files with the same columns are one log."""
    candidates = filter(
        None, (_infer_contacts(files, tables, log) for files in group_by_header(tables))
    )
    return max(
        candidates,
        key=lambda contacts: sum(file.row_count for file in contacts.files),
        default=None,
    )


def _infer_contacts(
    files: list[ProfiledTable], tables: list[ProfiledTable], log: InferredLog
) -> InferredContacts | None:
    table = max(files, key=lambda file: file.row_count)
    is_bare_list = not table.columns[1:]
    id_columns = [c for c in table.columns if is_bare_list or rank_person_column(c) >= ACCOUNT_ID]
    if not (
        person := table.get_column(log.id.name)
        or max(id_columns, key=rank_person_column, default=None)
    ):
        return None
    labels = [
        c for c in table.columns if c not in table.dates and not has_name_topic(c, "cost", "offer")
    ]
    labels = [c for c in labels if not is_channel_header(c.name)]
    code = find_column_by_topic([c for c in labels if c is not person], "appeal")
    calendars = [
        other
        for other in tables
        if code and other not in files and (key := other.get_column(code.name)) and is_unique(key)
    ]
    calendar = next((other for other in calendars if other.dates), None)
    code_files = files
    if not code and (match := _find_calendar_by_file_names(files, tables)):
        calendar, code = match
        code_files = [calendar]
    date_column = find_column_by_topic(table.dates, "sent", *(["bare_date"] if code else []))
    if (
        is_unique(person)
        and not files[1:]
        and code_files is files
        and (not date_column or find_address_columns(table.columns))
    ):
        return None  # This is a table of people, with the appeal that recruited each.
    if not date_column and calendar:
        date_column = (
            find_column_by_topic(calendar.dates, "sent", "start", "bare_date") or calendar.dates[0]
        )
    if not date_column:
        return None
    unit_columns = [c for c in calendar.numbers if has_name_topic(c, "each")] if calendar else []
    columns = {
        "id": person,
        "date": date_column,
        "campaign": code,
        "cost": find_column_by_topic(table.numbers, "cost")
        or find_column_by_topic(unit_columns, "cost"),
        "offer": find_column_by_topic(
            [c for source in (table, calendar) if source for c in source.columns], "offer"
        ),
    }
    log_campaign_column = code and _find_log_campaign_column(code_files, code, log)
    return InferredContacts(
        files, calendar, {key: c for key, c in columns.items() if c}, log_campaign_column
    )


def _find_calendar_by_file_names(
    files: list[ProfiledTable], tables: list[ProfiledTable]
) -> tuple[ProfiledTable, FileColumn] | None:
    """Return the dated one of `tables`, and its column, with the codes in the names of `files`.

    At least half of `files` must have a code. A run names any that has none.
    """
    matches = []
    for table in (table for table in tables if table.dates and table not in files):
        if any(rank_person_column(column) >= EMAIL for column in table.columns):
            continue
        for column in table.columns:
            is_label = column.kind == "text" or has_name_topic(column, "appeal")
            if is_label and is_unique(column):
                codes = list_codes(table.session, table.file, column.name)
                count = sum(bool(match_codes(file.path, codes)) for file in files)
                matches.append((count, table, column))
    best = max(matches, key=lambda match: match[0], default=None)
    return best[1:] if best and 2 * best[0] >= len(files) else None


def _find_log_campaign_column(
    files: list[ProfiledTable], code: FileColumn, log: InferredLog
) -> FileColumn | None:
    """Return the column of `log` in which most rows hold a value of the contacts' `code`."""

    def count_matches(column: FileColumn) -> int:
        query = f"""
            select count(*) from {build_cells_query(log.files, cell=column)}
            where upper(cell) in (select upper(code) from {build_cells_query(files, code=code)})
        """
        return int(query_scalar(files, query))

    candidates = [c for c in log.files[0].columns if c not in (log.id, log.date, *log.factors)]
    # Small numbers match anything, so a column of them must be named for what it is.
    counts = {
        c.name: count_matches(c)
        for c in candidates
        if c.kind == "text" or has_name_topic(c, "appeal")
    }
    return max(
        (c for c in candidates if counts.get(c.name)), key=lambda c: counts[c.name], default=None
    )
