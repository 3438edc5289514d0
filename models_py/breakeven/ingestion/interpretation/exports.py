"""The one inference, which `init` writes down and `run` enforces."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

import polars as pl
from duckdb import DuckDBPyConnection

from breakeven.common.formatting import format_noun_count, format_rows
from breakeven.common.macros import quote_identifier
from breakeven.config import Campaign
from breakeven.config.schema import CONTACT_TABLES, HoldoutSection
from breakeven.errors import InputError, raise_input_errors
from breakeven.features.database import define_functions
from breakeven.features.normalization import collect_non_ascii_letters
from breakeven.features.recipe import (
    LOG_TABLE,
    ContactLogSpec,
    Recipe,
    SelectionRule,
    TransactionLogSpec,
)
from breakeven.ingestion.campaign_tables import CampaignTables
from breakeven.ingestion.holdouts import select_arms
from breakeven.ingestion.interpretation.addressees import get_channels, infer_channel
from breakeven.ingestion.interpretation.amounts import infer_amount_findings
from breakeven.ingestion.interpretation.campaign_text import format_findings, format_value
from breakeven.ingestion.interpretation.column_values import count_values
from breakeven.ingestion.interpretation.consent import infer_consent_findings
from breakeven.ingestion.interpretation.contact_channels import (
    CHANNEL_ROLE,
    check_campaign_channel,
    infer_channel_column,
    infer_value_channels,
    map_other_channels,
)
from breakeven.ingestion.interpretation.findings import (
    Finding,
    KeyPath,
    Question,
    Remark,
    complete_campaign,
)
from breakeven.ingestion.interpretation.holdouts import infer_holdout_findings
from breakeven.ingestion.interpretation.records import infer_merge_findings, infer_record_findings
from breakeven.ingestion.interpretation.shared_ids import infer_shared_id_findings
from breakeven.ingestion.interpretation.source_profiles import match_profile
from breakeven.ingestion.interpretation.status_columns import AMOUNTS_TABLE, inspect_log_columns
from breakeven.ingestion.interpretation.statuses import infer_status_findings, list_closed_columns
from breakeven.ingestion.interpretation.unmailed_groups import infer_unmailed_findings
from breakeven.ingestion.merges import MERGED_INTO_ROLE
from breakeven.ingestion.point_in_time import BOOKKEEPING_ROLE, check_point_in_time_rows
from breakeven.ingestion.profiling import FileColumn, profile_columns
from breakeven.ingestion.roles import RoleResolver
from breakeven.ingestion.rules.amounts import apply_amount_keys
from breakeven.ingestion.rules.consent import build_typed_table, compile_consent
from breakeven.ingestion.rules.currency import convert_currency
from breakeven.ingestion.rules.selection import LandedRuleCompiler, parse_selection_rule
from breakeven.ingestion.rules.statuses import add_status_rules
from breakeven.ingestion.rules.suppression import build_suppressed_condition
from breakeven.ingestion.rules.transactions import (
    TransactionProfiler,
    build_rows_query,
    translate_expression_errors,
)
from breakeven.ingestion.selectors import BLANK

# The entry of `transactions.keep` that turns off each rule that the rows' structure implies.
_STRUCTURAL_STATUSES = {
    "repeated": "repeats",
    "split parent": "split_parents",
    "regular": "regular",
}
# A status of the log's rows, with their count and their total amount.
_StatusTotal = tuple[str, int, float]


def _get_section_path(finding: Finding) -> KeyPath:
    """Return the key path of the section to which `finding` adds lines."""
    if isinstance(finding, Remark):
        return finding.key_path
    return (finding.answers[-1] if isinstance(finding, Question) else finding).key_path[:-1]


def _check_log_totals(totals: list[_StatusTotal], person: FileColumn) -> None:
    """Raise `InputError` if `totals` show that `person` is mostly blank, or no positive income."""
    row_counts = {status: row_count for status, row_count, _ in totals}
    total = sum(amount for status, _, amount in totals if status in ("used", "regular"))
    counted_rows = row_counts.get("used", 0) + row_counts.get("regular", 0)
    if (no_id_count := row_counts.get("no id", 0)) > counted_rows:
        raise InputError(
            f"{person.location} is blank in {no_id_count:,} rows, and filled in only "
            f"{counted_rows:,} that count. Name another column as transactions.id or, if most "
            "payments are anonymous, add under transactions:\n"
            f"  where: {format_value(f'{quote_identifier(person.name)} is not null')}"
        )
    if row_counts and total <= 0:
        sizes = ", ".join(f"{status}: {count:,} rows" for status, count in row_counts.items())
        raise InputError(
            f"{person.file.name}: the money received adds up to {total:,.2f} ({sizes}). "
            "Check transactions.amount and transactions.statuses."
        )


def _set_holdout_values(contacts: ContactLogSpec, holdout: HoldoutSection) -> ContactLogSpec:
    values = ["" if value == BLANK else value for value in holdout.value]
    return contacts.model_copy(update={"holdout_values": values})


class ExportInterpreter:
    """Infers the rules and the questions for the landed files of a campaign.

    After `interpret_exports`, `findings` has everything that the campaign's file lacks, `campaign`
    is the campaign with those rules applied, and `problems` has the errors that stopped the rest.
    """

    def __init__(
        self,
        session: DuckDBPyConnection,
        campaign: Campaign,
        resolver: RoleResolver,
        sources: list[str],
    ) -> None:
        self._session, self._resolver = session, resolver
        self.campaign = campaign
        self.contact_tables = [
            name for name in sources if campaign.mode.has_contacts and name in CONTACT_TABLES
        ]
        self.all_tables = {source: resolver.get_columns(source) for source in sources}
        columns_by_table = {
            source: columns
            for source, columns in self.all_tables.items()
            if source not in self.contact_tables
        }
        self.tables = CampaignTables(session, columns_by_table, resolver.joins)
        self.findings: list[Finding] = []
        self.problems: list[str] = []
        self.consent_rules: list[SelectionRule] = []
        self.profiler: TransactionProfiler | None = None
        self._other_channels: dict[str, str] = {}

    @property
    def questions(self) -> list[Question]:
        """The questions that stop a run."""
        return [f for f in self.findings if isinstance(f, Question) and not f.default]

    def select_used_columns(self) -> list[FileColumn]:
        """Return all columns, except those of the log and the contacts that have no role yet."""
        return [
            column
            for column in chain(*self.all_tables.values())
            if column.roles or column.file.source not in (LOG_TABLE, *self.contact_tables)
        ]

    def build_recipe(self) -> Recipe:
        """Return the recipe of the columns, the joins and the logs, with no features."""
        window = self.campaign.as_of.window if self.campaign.as_of else 0
        contacts = ContactLogSpec(
            tables=self.contact_tables, window_days=window, other_channels=self._other_channels
        )
        if holdout := self.campaign.contacts and self.campaign.contacts.holdout_section:
            contacts = _set_holdout_values(contacts, holdout)
        return Recipe(
            columns=[column.to_recipe_column() for column in self.select_used_columns()],
            joins=self._resolver.joins,
            log=self.profiler.log if self.profiler else None,
            contacts=contacts if self.contact_tables else None,
        )

    def interpret_exports(self) -> None:
        """Profile the columns, and infer who may be contacted and which money counts."""
        define_functions(self._session, Recipe())
        for source in self.all_tables:
            columns = [c for c in self.select_used_columns() if c.file.source == source]
            references = self.all_tables.get("history") if source == "audience" else None
            profile_columns(self._session, columns, references)
        try:
            self._interpret_people()
            self.problems += self._find_column_problems()
            if not self.problems:
                self._check_point_in_time_tables()
            log_columns = self.all_tables.get(LOG_TABLE, [])
            if self._resolver.log and not any(c.roles and c.problem for c in log_columns):
                self._interpret_log(self._resolver.log, log_columns)
            if self.contact_tables and not self.problems:
                self._interpret_contacts()
        except InputError as error:
            self.problems.append(str(error))
        self._session.execute(
            f"drop table if exists log_rows; drop table if exists {AMOUNTS_TABLE}"
        )

    def raise_open_items(self) -> None:
        """Raise one `InputError` with every problem and question, if there is any."""
        if not (questions := self.questions):
            return raise_input_errors(self.problems)
        count = format_noun_count(len(questions), "question is", "questions are")
        heading = (
            f"{count} open. In {self.campaign.path.name}, write one answer to each, without its "
            "leading #, under the keys shown."
        )
        return raise_input_errors([*self.problems, f"{heading}\n\n{format_findings(questions)}"])

    def _add_findings(self, findings: Iterable[Finding]) -> None:
        # An open question whose answers set a column's whole entry leaves no room for another line.
        open_paths = {question.answers[-1].key_path for question in self.questions}
        findings = [f for f in findings if _get_section_path(f) not in open_paths]
        self.findings += findings
        self.campaign = complete_campaign(self.campaign, findings)

    def _add_list_findings(self, findings: Iterable[Finding]) -> None:
        """Add `findings` on who is listed. A backtest lists nobody, so it asks nothing."""
        as_of = self.campaign.as_of
        has_list = self.campaign.audience or (
            self.campaign.transactions and as_of and as_of.audience
        )
        self._add_findings(f for f in findings if has_list or not isinstance(f, Question))

    def _interpret_people(self) -> None:
        self._add_findings(infer_channel(self.campaign, self.tables))
        self._add_list_findings(infer_merge_findings(self.campaign, self.tables))
        for column in self.tables.find_columns(self.campaign.merged_into or ""):
            column.assign_role(MERGED_INTO_ROLE, "text")
        self._add_list_findings(infer_consent_findings(self.campaign, self.tables))
        self._add_list_findings(infer_record_findings(self.campaign, self.tables))
        self._compile_consent()

    def _compile_consent(self) -> None:
        channels = get_channels(self.campaign.channel)
        self.consent_rules = compile_consent(self.campaign, self.tables, channels)

    def _find_column_problems(self) -> Iterator[str]:
        """Yield a message for each unusable column that has a role or may be a feature.

        The audience's other columns matter only if a feature reads them, which dbt checks later.
        """
        for column in self.select_used_columns():
            is_candidate = column.file.source != "audience" and not column.is_excluded
            if is_candidate and column.kind == "date" and not (column.roles or self.campaign.as_of):
                audience_date = ", audience: YYYY-MM-DD" if self.campaign.audience else ""
                yield (
                    f"{column.location} holds dates, which count only from the day of a campaign. "
                    "Say when each goes out, or list the column under exclude:\n"
                    f"  as_of: {{history: YYYY-MM-DD{audience_date}}}"
                )
            elif column.problem and (column.roles or is_candidate):
                yield column.problem.format_message()

    def _check_point_in_time_tables(self) -> None:
        for join in self.tables.joins:
            if join.is_point_in_time:
                columns = [
                    column
                    for column in self.all_tables[join.source]
                    if BOOKKEEPING_ROLE not in column.roles
                    and (column.roles or not column.is_excluded)
                ]
                typed_rows = build_typed_table(columns)
                check_point_in_time_rows(self._session, columns[0].file, join, typed_rows)

    def _interpret_log(self, log: TransactionLogSpec, columns: list[FileColumn]) -> None:
        session, profile = self._session, match_profile(columns[0].file.header)
        assert self.campaign.transactions
        self._add_findings(
            infer_amount_findings(session, self.campaign.transactions, columns, profile)
        )
        log = apply_amount_keys(
            session,
            log,
            self.campaign.transactions,
            columns,
            profile.transactions.whole_currencies if profile else (),
        )
        with translate_expression_errors():
            session.execute(f"""
                create or replace temp table {AMOUNTS_TABLE} as
                select __row, amount::double as __amount
                from ({build_rows_query(session, log, columns)}) where status <> 'filtered out'
            """)
        section = self.campaign.transactions
        person = next(column for column in columns if column.name == log.id_column)
        status_columns = inspect_log_columns(session, section, columns, profile)
        self._add_findings(infer_status_findings(section, status_columns))
        self._add_findings(infer_shared_id_findings(session, self.campaign.transactions, person))
        section = self.campaign.transactions
        closed_columns = list_closed_columns(section, status_columns)
        log = add_status_rules(session, log, section, columns, closed_columns)
        log = convert_currency(session, log, section, columns)
        self.profiler = TransactionProfiler(session, self.campaign, log, columns)
        for column in columns:
            if column.name == self._resolver.log_campaign_column:
                column.assign_role("campaign", "text")
                profile_columns(session, [column])
                self.profiler.log = self.profiler.log.model_copy(
                    update={"campaign_column": column.name}
                )
        totals = session.sql(
            "select status, count(*), coalesce(sum(amount), 0) from log_rows group by 1 order by 1"
        ).fetchall()
        self.findings += self._build_structure_remarks(totals, self.profiler.log.finds_rhythm)
        if not self.questions:
            _check_log_totals(totals, person)

    def _build_structure_remarks(
        self, totals: list[_StatusTotal], finds_rhythm: bool
    ) -> Iterator[Remark]:
        """Yield a remark for each status in `totals` that the rows' structure implies."""
        for status, row_count, amount in totals:
            is_structural = status != "regular" or finds_rhythm
            if is_structural and (rule := _STRUCTURAL_STATUSES.get(status)):
                size = format_rows(row_count, amount)
                text = f"Set apart as {status}: {size}. To count them as gifts: keep: [{rule}]"
                if status == "regular" and self.contact_tables:
                    text += ". A payment that answers an appeal counts in any case."
                yield Remark(text, ("transactions",))

    def _interpret_channels(self) -> None:
        """Infer the contact log's channels, and find the cells that are not the campaign's."""
        columns = [column for source in self.contact_tables for column in self.all_tables[source]]
        self._add_findings(infer_channel_column(self._session, self.campaign, columns))
        name = self.campaign.contacts and self.campaign.contacts.channel
        matches = [c for c in columns if CHANNEL_ROLE in c.roles]
        if not (matches := matches or [c for c in columns if c.name == name]):
            return
        column = matches[0]
        column.assign_role(CHANNEL_ROLE, "text")
        profile_columns(self._session, [column])
        values = count_values(self._session, [column])
        self._add_findings(infer_value_channels(self.campaign, column, values))
        self._add_findings(check_campaign_channel(self.campaign, column, values))
        self._other_channels = map_other_channels(self.campaign, column, values)

    def _select_candidate_arms(self, holdout: HoldoutSection) -> pl.DataFrame:
        """Give the column of `holdout` its role, and return the arms that it defines.

        They are those of the campaign's channel or, if it has none, of every channel.
        """
        [column] = [c for c in self.all_tables["contacts"] if c.name == holdout.column]
        column.assign_role("holdout", "text")
        profile_columns(self._session, [column])
        recipe = self.build_recipe()
        assert recipe.contacts
        contacts = _set_holdout_values(recipe.contacts, holdout)
        recipe, payments = recipe.replace(contacts=contacts), "select * from log_rows"
        define_functions(self._session, recipe)
        arms = select_arms(self.tables, recipe, payments)
        if arms.is_empty() and contacts.other_channels:
            contacts = contacts.model_copy(update={"other_channels": {}})
            return select_arms(self.tables, recipe.replace(contacts=contacts), payments)
        return arms

    def _interpret_contacts(self) -> None:
        self._interpret_channels()
        assert self.campaign.contacts
        self._add_findings(
            infer_holdout_findings(
                self._session,
                self.campaign.contacts,
                self.all_tables["contacts"],
                self._select_candidate_arms,
            )
        )
        rules = list(self.consent_rules)
        for text in filter(None, (entry.where for entry in self.campaign.suppress)):
            with suppress(InputError):  # It reads the log's features, or is reported later.
                rules.append(
                    parse_selection_rule("suppress", text, self.tables.columns_by_table, [])
                )
        recipe = self.build_recipe()
        conditions = [condition for rule in rules for condition in rule.conditions]
        define_functions(self._session, recipe, collect_non_ascii_letters(conditions))
        compiler = LandedRuleCompiler(self.campaign, recipe)
        is_suppressed = build_suppressed_condition(self._session, compiler, rules, "log_rows")
        self._add_list_findings(
            infer_unmailed_findings(self.campaign, self.tables, recipe, is_suppressed)
        )
        self._compile_consent()
