"""Parse a file of campaign results, and match it to a recorded list."""

from datetime import date, timedelta
from itertools import compress
from typing import Any

import polars as pl
from duckdb import DuckDBPyConnection

from breakeven.common.macros import load_macros, quote_identifier, quote_literal
from breakeven.config.schema import TransactionsSection
from breakeven.errors import InputError, suggest_name
from breakeven.features.recipe import LOG_TABLE, ColumnSpec
from breakeven.forecasting.projection import project_final_revenue
from breakeven.ingestion.campaign_inference.logs import rank_payment_dates
from breakeven.ingestion.campaign_inference.tables import ProfiledTable, get_date_range
from breakeven.ingestion.landing import InputFile, find_column
from breakeven.ingestion.profiling import has_unit_mismatch
from breakeven.ingestion.rules.currency import check_currency_rates
from breakeven.ingestion.rules.statuses import resolve_new_statuses
from breakeven.ingestion.rules.transactions import find_date_span
from breakeven.ingestion.typed_files import build_typed_query, require_columns
from breakeven.runs.attribution import (
    MAX_EARLY_SEND_DAYS,
    build_attribution_query,
    credit_coded_payments,
    find_appeal_code,
    list_other_channel_codes,
)
from breakeven.runs.record import RunRecord

# `window_gifts` selects every gift in the response window, and `attributed_gifts` the campaign's.
_TOTALS_QUERY = """
    with totals as (
        select id, response, sum(amount)::double as window_total, 0 as attributed_total
        from ({window_gifts}) group by all
        union all
        select id, response, 0, sum(amount)::double from ({attributed_gifts}) group by all
    )
    select
        list_members.id,
        list_members.response,
        coalesce(sum(attributed_total), 0) > 0 as has_responded,
        if($has_amounts, coalesce(sum(attributed_total), 0), has_responded::int * response_value)
            as amount,
        if($has_amounts, coalesce(sum(window_total), 0), amount) as whole_amount
    from list_members
    left join totals using (id, response)
    group by list_members.id, list_members.response, list_members.response_value
"""
_PLAUSIBILITY_QUERY = """
    select
        count(*),
        count(*) filter (where id in (select id from list_members)),
        count(*) filter (where amount > 0)
        - count(distinct (id, response, amount, order_date)) filter (where amount > 0),
        median(amount::double) filter (where amount > 0)
    from received
"""


class ResultsFile:
    """A landed file of gifts, of yes/no responses, or of the whole transaction log.

    The run's record and the file's header determine which. `notes` collects messages for the user.
    The session's table `credited_ids` maps the ids of merged records to those of the list.
    """

    def __init__(
        self,
        session: DuckDBPyConnection,
        file: InputFile,
        record: RunRecord,
        log_section: TransactionsSection | None,
    ) -> None:
        self._log_section = log_section
        self._session = session
        self._file = file
        self._record = record
        self._metadata = record.metadata
        self._recipe = record.recipe
        self._responses = [row["response"] for row in record.metadata["forecast"]]
        self._send_date: Any = record.people["as_of_date"].min()
        self.notes = file.notes

    def match_people(
        self, id_column: str | None, amount_column: str | None, code: str | None
    ) -> pl.DataFrame:
        """Return the outcome for each person and response of the run.

        A person who is absent from the file gave nothing. `id_column` and `amount_column` override
        the record's column names, and `code` overrides the inferred appeal code.
        """
        record, metadata = self._record, self._metadata
        is_log = self.is_transaction_log(has_column_options=bool(id_column or amount_column))
        has_codes = is_log and record.has_codes
        if code and not has_codes:
            raise InputError(
                "--code needs an export like the campaign's log, and a run with contacts or a "
                "history, whose transactions.campaign names the column of codes."
            )
        if record.has_holdouts and not is_log:
            raise InputError(
                f"{self._file.name}: this run forecast what a contact adds to all revenue, which "
                "only an export like the campaign's log can measure. Export every payment since "
                f"{self._send_date}, whatever its code. Nothing was recorded."
            )
        self._session.register("list_members", record.people)
        self._create_received_table(is_log, id_column, amount_column)
        self._check_id_spelling()
        self._check_plausibility(is_log)
        if not is_log:
            self._note_unlisted_rows()

        is_in_window = load_macros().is_in_window("order_date", "as_of_date", record.window_days)
        window_gifts = attributed_gifts = (
            "select received.* from received join list_members using (id, response) "
            f"where coalesce({is_in_window}, true)"
        )
        uses_source_codes = False
        if is_log and not metadata["window_days"]:
            if has_codes:
                uses_source_codes = self._merge_source_codes(code)
                code = self._resolve_appeal_code(code, uses_source_codes)
                credit_coded_payments(self._session, self._recipe, code, record.window_days)
            gifts = build_attribution_query(self._recipe, code, record.window_days)
            attributed_gifts = (
                f"select *, {quote_literal(self._responses[0])} as response from ({gifts})"
            )
        if record.has_holdouts:
            attributed_gifts = window_gifts
        query = _TOTALS_QUERY.format(window_gifts=window_gifts, attributed_gifts=attributed_gifts)
        results = self._session.sql(query, params={"has_amounts": metadata["has_amounts"]}).pl()

        projected_columns = self._project_final_amount(results) if is_log else {}
        if uses_source_codes:
            codes = record.people.select("id", "response", code="source_code")
            return results.join(codes, on=["id", "response"]).with_columns(**projected_columns)
        return results.with_columns(code=pl.lit(code, pl.String), **projected_columns)

    def is_transaction_log(self, has_column_options: bool) -> bool:
        """Return whether the file is a log. `has_column_options` is true for --id or --amount."""
        log, metadata, header = self._recipe.log, self._metadata, self._file.header
        if not (log and metadata["has_amounts"] and log.date_column in header):
            return False
        if not (metadata["window_days"] or self._recipe.contacts):
            log_columns = {column.name for column in self._recipe.get_columns(LOG_TABLE)}
            return not has_column_options and log_columns <= set(header)
        if has_column_options:
            raise InputError(
                f"{self._file.name} is a log, which is read as the campaign read its own. "
                "Leave out --id and --amount, and give its columns the same names."
            )
        return True

    # Parsing.

    def _create_received_table(
        self, is_log: bool, id_column: str | None, amount_column: str | None
    ) -> None:
        """Create the table `received`, with `id`, `response`, `amount` and `order_date`."""
        if is_log:
            self._create_log_lines()
            condition = "status = 'used' and is_response"
            if self._record.has_holdouts:
                condition = "status in ('used', 'regular')"
            query = (
                f"select *, {quote_literal(self._responses[0])} as response from log_lines "
                f"where {condition}"
            )
        else:
            id_column = self._resolve_column("id", id_column, self._metadata["id"])
            if self._metadata["has_amounts"]:
                query = self._build_gifts_query(id_column, amount_column)
            else:
                query = self._build_responses_query(id_column, amount_column)
            query = load_macros().replace_merged_ids(f"({query})", ["id"], "credited_ids")
        # A view follows later changes to `log_lines`.
        self._session.execute(f"create {'view' if is_log else 'table'} received as {query}")

    def _resolve_column(self, option: str, requested_name: str | None, default: str | None) -> str:
        """Return the header's spelling of `requested_name`, or else of `default` or `option`."""
        names = [requested_name] if requested_name else [name for name in (default, option) if name]
        for name in names:
            if column := find_column(name, self._file.header):
                return column
        raise InputError(
            f"{self._file.name} has no column {names[0]!r}."
            f"{suggest_name(names[0], self._file.header)} Name it with --{option}."
        )

    def _build_typed_subquery(self, columns: list[ColumnSpec]) -> str:
        return f"({build_typed_query(self._session, self._file, self._recipe, columns)})"

    def _create_log_lines(self) -> None:
        """Create the table `log_lines` by applying the run's rules to the file."""
        columns, session = self._recipe.get_columns(LOG_TABLE), self._session
        require_columns(self._file, columns)
        assert self._recipe.log
        self._recipe = self._recipe.replace(
            log=resolve_new_statuses(session, self._recipe.log, self._file, self._log_section)
        )
        macros, log = load_macros(), self._recipe.to_macro_context()["log"]
        rows = macros.replace_merged_log_ids(
            log, self._build_typed_subquery(columns), "credited_ids"
        )
        lines = macros.classify_transactions(log, f"({rows})")
        session.register("recorded_payments", self._record.regular_payments)
        payments = macros.replace_merged_ids("recorded_payments", ["id"], "credited_ids")
        session.execute(f"create table regular_payments as {payments}")
        # Exceptional gifts are excluded from training, but count in full as results.
        session.execute(f"""
            create table log_lines as
            select * replace (
                if(status = 'exceptional', 'used', status) as status,
                is_response and (id, abs(amount)) not in (select (id, amount) from regular_payments)
                    as is_response
            ) from ({lines})
        """)
        check_currency_rates(session, self._file.name, "from log_lines")

    def _build_gifts_query(self, id_column: str, amount_column: str | None) -> str:
        amount_column = self._resolve_column("amount", amount_column, self._metadata["amount"])
        columns = [
            ColumnSpec(source=LOG_TABLE, name=id_column, kind="text"),
            ColumnSpec(source=LOG_TABLE, name=amount_column, kind="number"),
        ]
        other_columns = [
            name for name in self._file.header if name not in (id_column, amount_column)
        ]
        if date_column := self._find_date_column(other_columns):
            columns.append(ColumnSpec(source=LOG_TABLE, name=date_column, kind="date"))
        relation = self._build_typed_subquery(columns)
        if code_column := self._find_source_code_column():
            condition = f"{code_column} is null or {self._build_source_code_condition(code_column)}"
            relation += f" where __row in (select __row from {self._file.view} where {condition})"
            self.notes.append(
                "Counted the gifts under this run's source codes, and those with none."
            )
        amount_sql = f"{quote_identifier(amount_column)}::decimal(18, 4)"
        return _build_received_query(
            id_column, self._responses[0], amount_sql, relation, date_column
        )

    def _find_date_column(self, candidates: list[str]) -> str | None:
        """Return the column of gift dates, if it shows that the file covers earlier campaigns."""
        table = ProfiledTable.from_file(self._file.name, self._file, candidates, self._session)
        if not (column := next(iter(rank_payment_dates(table)), None)):
            return None
        first_date, *_, last_date = get_date_range(column)
        if isinstance(self._send_date, date):
            earliest_send_date = self._send_date - timedelta(MAX_EARLY_SEND_DAYS)
            return column.name if first_date < earliest_send_date else None
        if (last_date - first_date).days > 365:
            raise InputError(
                f"{column.location} runs from {first_date} to {last_date}, and this run has no "
                "date by which to tell its own gifts. Export only the gifts that answer it. "
                "Nothing was recorded."
            )
        return None

    def _build_responses_query(self, id_column: str, response_column: str | None) -> str:
        view = self._file.view
        if len(self._file.header) == len(self._responses) == 1:  # It lists the responders' ids.
            return _build_received_query(id_column, self._responses[0], "1", view)
        positive_labels = (
            f"[{', '.join(map(quote_literal, self._metadata['positive']))}]::varchar[]"
        )
        error_prefix = quote_literal(f"InputError: {self._file.name}, row ")
        error_sql = f"error({error_prefix} || __row || ': the response is not plainly yes or no.')"
        queries = []
        for response in self._responses:
            column = self._resolve_column("amount", response_column, response)
            is_positive = load_macros().is_positive_label(quote_identifier(column), positive_labels)
            amount_sql = f"coalesce({is_positive}, {error_sql})::int"
            queries.append(_build_received_query(id_column, response, amount_sql, view))
        return " union all ".join(queries)

    # Validation.

    def _check_id_spelling(self) -> None:
        list_keys, received_keys = (
            f"select '' as source, id as key from {table}" for table in ("list_members", "received")
        )
        query = f"{load_macros().select_misspelled_keys(list_keys, received_keys)} order by all"
        if near_matches := self._session.sql(query).fetchall():
            example = near_matches[0]
            raise InputError(
                f"{self._file.name}: {len(near_matches)} ids fail to match only because of their "
                f"spelling, such as {example[2]!r} against {example[1]!r}. Export the ids as text, "
                "spelled as on the list."
            )

    def _check_plausibility(self, is_log: bool) -> None:
        """Raise `InputError` for a file of other people, of duplicated rows or in other units."""
        file_name, metadata = self._file.name, self._metadata
        statistics = self._session.sql(_PLAUSIBILITY_QUERY).fetchall()
        [(row_count, matched_count, duplicate_count, median_amount)] = statistics
        if not matched_count:
            subject = f"None of its {row_count:,} rows is" if row_count else "It has no rows"
            raise InputError(
                f"{file_name}: {subject} from the {self._record.people.height:,} people of this "
                "run. Check that it is the right file, with the list's ids. Nothing was recorded."
            )
        if not (metadata["has_amounts"] and median_amount) or is_log or metadata["window_days"]:
            return
        history_median = metadata.get("typical_amount")
        has_many_duplicates = duplicate_count >= max(10, 0.2 * matched_count)
        # Equal installments are duplicates too, but each is nearer to half of the history's median.
        if history_median and has_many_duplicates and median_amount > 0.71 * history_median:
            raise InputError(
                f"{file_name}: {duplicate_count:,} rows repeat another's id and amount, as if it "
                "was exported twice. Remove the copies or, if they are real, add them up."
            )
        if matched_count >= 10 and has_unit_mismatch(median_amount, history_median):
            raise InputError(
                f"{file_name}: gifts are typically {median_amount:,g}, where the history's are "
                f"{history_median:,g}. Export both in the same units."
            )

    def _note_unlisted_rows(self) -> None:
        query = "select count(*) from received anti join list_members using (id) where amount <> 0"
        if row_count := self._session.sql(query).fetchall()[0][0]:
            self.notes.append(
                f"{self._file.name}: {row_count:,} rows are from people not on the list."
            )

    # Appeal codes, and the source codes of the run's mailing file.

    def _build_source_code_condition(self, expression: str) -> str:
        codes = ", ".join(f"fold({quote_literal(code)})" for code in self._record.source_codes)
        return f"fold({expression}) in ({codes or 'null'})"

    def _find_source_code_column(self) -> str | None:
        """Return the quoted name of the first column that holds a source code, or else None."""
        columns = [quote_identifier(name) for name in self._file.header]
        tests = ", ".join(f"bool_or({self._build_source_code_condition(name)})" for name in columns)
        [has_source_code] = self._session.sql(f"select {tests} from {self._file.view}").fetchall()
        return next(compress(columns, has_source_code), None)

    def _merge_source_codes(self, requested_code: str | None) -> bool:
        """Replace all source codes in `log_lines` with the first, and return whether it did so.

        It does not if no gift since the send date has one, or if `requested_code` is another code.
        """
        session = self._session
        if requested_code:
            condition = self._build_source_code_condition(quote_literal(requested_code))
            if not session.sql(f"select {condition}").fetchall()[0][0]:
                return False
        has_source_code = self._build_source_code_condition("code")
        query = f"from log_lines where {has_source_code} and order_date >= ? limit 1"
        if not session.sql(query, params=[self._send_date]).fetchall():
            return False
        first_code = self._record.source_codes[0]
        session.execute(f"update log_lines set code = ? where {has_source_code}", [first_code])
        return True

    def _resolve_appeal_code(self, requested_code: str | None, uses_source_codes: bool) -> str:
        """Return the code by which gifts are attributed, and add a note that names it."""
        record = self._record
        if uses_source_codes:
            requested_code = record.source_codes[0]
        past_codes = self._metadata.get("codes", []) + list_other_channel_codes(self._session)
        code = find_appeal_code(
            self._session, self._recipe, self._send_date, requested_code, past_codes
        )
        code_names = " or ".join(map(repr, record.source_codes if uses_source_codes else [code]))
        coded_clause = f" under the code {code_names}, and those" if code else ""
        counted = "every payment" if record.has_holdouts else f"gifts{coded_clause} with no code"
        self.notes.append(
            f"Counted {counted} in the {record.window_days} days from {self._send_date}."
        )
        return code

    def _project_final_amount(self, results: pl.DataFrame) -> dict[str, Any]:
        """Return `is_complete` and, if gifts are still arriving, the projected total and range."""
        record, send_date = self._record, self._send_date
        end_date = find_date_span(self._session, "log_lines")[1] or send_date
        if end_date < send_date:
            raise InputError(
                f"{self._file.name} ends on {end_date}, before the campaign went out on "
                f"{send_date}. Export the gifts again. Nothing was recorded."
            )
        contacted = results.join(record.people.filter(is_control=False), on="id", how="semi")
        elapsed_days = (end_date - send_date).days
        columns = project_final_revenue(
            float(contacted["amount"].sum()),
            elapsed_days,
            record.window_days,
            # What a contact adds is known only at the window's end.
            record.arrivals.clear() if record.has_holdouts else record.arrivals,
            float(load_macros().get_completeness_threshold()),
        )
        if not columns["is_complete"]:
            self.notes.append(
                f"{self._file.name} ends on {end_date}, {elapsed_days} days after the campaign."
            )
        return columns


def _build_received_query(
    id_column: str, response: str, amount_sql: str, relation: str, date_column: str | None = None
) -> str:
    date_sql = quote_identifier(date_column) if date_column else "null"
    return (
        f"select {quote_identifier(id_column)} as id, {quote_literal(response)} as response, "
        f"{amount_sql} as amount, {date_sql}::date as order_date from {relation}"
    )
