"""Match the column names in a campaign to the files' headers, and assign each column its roles."""

from collections import Counter
from datetime import date
from typing import Any

from breakeven.common.macros import quote_identifier
from breakeven.config import Campaign
from breakeven.config.parsers import resolve_column_type
from breakeven.config.schema import CONTACT_TABLES, JoinSection
from breakeven.errors import InputError, raise_input_errors, suggest_name
from breakeven.features import expressions
from breakeven.features.recipe import JoinSpec, TransactionLogSpec
from breakeven.files.writers import escape_column_name
from breakeven.ingestion.landing import InputFile, find_column, normalize_column_name
from breakeven.ingestion.point_in_time import (
    BOOKKEEPING_ROLE,
    DBT_BOOKKEEPING_COLUMNS,
    DBT_VALID_FROM,
    DBT_VALID_TO,
    is_dbt_snapshot,
)
from breakeven.ingestion.profiling import FileColumn

# The kind that each role requires. For any other role, profiling infers the column's kind.
ROLE_KINDS = {
    **dict.fromkeys(("amount", "cost", "value", "weight", "contact_cost", "later"), "number"),
    **dict.fromkeys(("as_of", "date", "valid_from", "valid_to"), "date"),
    **dict.fromkeys(("id", "key", "order", "treatment", "response", "carry"), "text"),
    **dict.fromkeys(("household", "currency", "campaign", "offer", BOOKKEEPING_ROLE), "text"),
    "channel": "text",
    "holdout": "text",
}
OUTCOME_ROLES = {"amount", "response", "weight", "treatment"}
# The list's built-in columns. A carried column with one of these names gets a suffix.
LIST_COLUMNS = (
    *("id", "response", "rank", "arm"),
    *("p_response", "expected_amount", "expected_profit", "reasons"),
)


class RoleResolver:
    """The columns of the input files, with the roles and types that the campaign gives them.

    Construction raises one `InputError` that lists every name that cannot be resolved.
    """

    def __init__(self, campaign: Campaign, files: list[InputFile]) -> None:
        self._campaign = campaign
        self._files = {file.source: file for file in files if file.source != "suppress"}
        self._problems: list[str] = []
        self._columns = {
            (file.source, name): FileColumn(file, name)
            for file in self._files.values()
            for name in file.header
        }
        self.log = self._resolve_log()
        self.log_campaign_column = self._resolve_contacts()
        self._resolve_people()
        self.joins = self._resolve_joins()
        self._resolve_list_columns()
        self._resolve_kinds()
        raise_input_errors(self._problems)

    def get_columns(self, source: str) -> list[FileColumn]:
        """Return the columns of the input table `source`, in the order of its header."""
        return [column for (table, _), column in self._columns.items() if table == source]

    def _get_header(self, source: str) -> list[str]:
        return self._files[source].header if source in self._files else []

    def _find_column(self, source: str, name: str) -> str | None:
        return find_column(name, self._get_header(source))

    def _assign_role(self, source: str, name: str, role: str, key: str) -> str:
        """Assign `role` to the column `name` of `source`, and return the file's spelling of it.

        If there is no such column, record a problem under the campaign's `key`.
        """
        if column := self._find_column(source, name):
            roles = self._columns[source, column].roles
            if role not in roles:
                roles.append(role)
        elif source in self._files:
            header = self._get_header(source)
            hint = suggest_name(name, header) or f" Its columns begin {', '.join(header[:8])}."
            file = self._files[source].name
            self._problems.append(f"{key}: {file} has no column {name!r}.{hint}")
        else:
            self._problems.append(f"{key}: {name!r} names a column, but there is no {source} file.")
        return column or name

    def _resolve_log(self) -> TransactionLogSpec | None:
        log = self._campaign.transactions
        if log is None:
            return None
        role_columns = {
            f"{role}_column": name
            and self._assign_role("transactions", name, role, f"transactions.{role}")
            for role, name in (("id", log.id), ("date", log.date), ("order", log.order))
        }
        if self._find_column("transactions", log.amount):
            amount = quote_identifier(
                self._assign_role("transactions", log.amount, "amount", "transactions.amount")
            )
        else:
            amount = self._resolve_log_expression(log.amount, "transactions.amount")
        if log.currency:
            self._assign_role(
                "transactions", log.currency.column, "currency", "transactions.currency"
            )
        where = self._resolve_log_expression(log.where or "true", "transactions.where")
        return TransactionLogSpec.model_validate(role_columns | {"amount": amount, "where": where})

    def _resolve_contacts(self) -> str | None:
        """Assign the contact tables' roles, and return the log's column of campaign codes.

        That column gets its role later, because it may also distinguish the lines of a gift.
        """
        if contacts := self._campaign.contacts:
            self._assign_role("contacts", contacts.id, "id", "contacts.id")
            if holdout := contacts.holdout_section:
                self._assign_role("contacts", holdout.column, "holdout", "contacts.holdout")
            for source in self._files.keys() & CONTACT_TABLES if contacts.campaign else ():
                self._assign_role(source, contacts.campaign or "", "campaign", "contacts.campaign")
            roles = {"date": "date", "cost": "contact_cost", "offer": "offer", "channel": "channel"}
            for key, role in roles.items():
                if name := getattr(contacts, key):
                    is_in_contacts = self._find_column("contacts", name) or not self._find_column(
                        "calendar", name
                    )
                    self._assign_role(
                        "contacts" if is_in_contacts else "calendar", name, role, f"contacts.{key}"
                    )
        if not (
            code_column := self._campaign.transactions and self._campaign.transactions.campaign
        ):
            return None
        return self._find_column("transactions", code_column) or self._assign_role(
            "transactions", code_column, "campaign", "transactions.campaign"
        )

    def _resolve_log_expression(self, text: str, key: str) -> str:
        """Return the user's expression `text`, from `key`, with the log's column spellings."""

        def resolve_column(name: str, is_factor: bool) -> str:
            return self._assign_role(
                "transactions", name, "amount" if is_factor else "expression", key
            )

        try:
            return expressions.canonicalize_expression(text, resolve_column)
        except InputError as error:
            self._problems.append(
                f"{key}: {error}{suggest_name(text, self._get_header('transactions'))} "
                'Put double quotes around names with spaces, as in "Unit Price" * Quantity.'
            )
            return text

    def _resolve_people(self) -> None:
        campaign = self._campaign
        for source in ("history", "audience"):
            if source in self._files and campaign.id_column:
                self._assign_role(source, campaign.id_column, "id", "id")
            if source == "audience" and not (campaign.audience or self._has_audience_date()):
                continue
            as_of = campaign.as_of and getattr(campaign.as_of, source)
            for role, value in (
                ("cost", campaign.cost),
                ("value", campaign.value),
                ("as_of", as_of),
            ):
                has_other_source = bool(
                    (source, role) == ("history", "cost")
                    and campaign.contacts
                    and campaign.contacts.cost
                )
                # An offer's historical cost can serve as the estimate of its future cost.
                if (source, role) == ("audience", "cost") and campaign.treatment:
                    has_other_source = not self._find_column(source, str(value))
                if isinstance(value, str) and not has_other_source:
                    self._assign_role(source, value, role, role)
            if isinstance(campaign.later_value, str):
                self._assign_role(source, campaign.later_value, "later", "later_value")
        arm_column = campaign.treatment.column if campaign.treatment else None
        column_by_role = {
            "amount": campaign.amount,
            "weight": campaign.weight,
            "treatment": arm_column,
        }
        for role, name in column_by_role.items():
            if name:
                self._assign_role("history", name, role, role)
        for name in campaign.response:
            column_key = "history", self._assign_role("history", name, "response", "response")
            if column_key in self._columns:
                self._columns[column_key].response = name

    def _has_audience_date(self) -> bool:
        as_of = self._campaign.as_of
        return bool(self._campaign.transactions and as_of and isinstance(as_of.audience, date))

    def _resolve_joins(self) -> list[JoinSpec]:
        log = self._campaign.transactions
        root_columns: dict[str, str] = {}
        joins = []
        for join in self._campaign.joins:
            key_path = f"joins.{join.name}"
            key = self._assign_role(join.name, join.key, "key", f"{key_path}.key")
            date_fields = self._resolve_join_dates(join)
            parent, column = self._split_qualified_name(join.to or join.key)
            parent = "history" if parent in (None, "audience", "transactions") else parent
            id_names = [name for name in (self._campaign.id, log and log.id) if name]
            if parent == "history" and normalize_column_name(column) in map(
                normalize_column_name, id_names
            ):
                column = "__id"
            elif parent == "history":
                column = self._assign_role("history", column, "key", f"{key_path}.to")
                if self._campaign.audience or self._has_audience_date():
                    self._assign_role("audience", column, "key", f"{key_path}.to")
            elif parent in root_columns:
                column = self._assign_role(parent, column, "key", f"{key_path}.to")
            else:
                self._problems.append(f"{key_path}.to: list the join {parent!r} before this one.")
            root_columns[join.name] = root_columns.get(parent, column)
            joins.append(
                JoinSpec(
                    source=join.name,
                    key_column=key,
                    **date_fields,
                    parent=parent,
                    parent_column=column,
                    root_column=root_columns[join.name],
                )
            )
        return joins

    def _resolve_join_dates(self, join: JoinSection) -> dict[str, Any]:
        """Assign the roles of the date columns of `join`, and return its `JoinSpec`'s fields."""

        def assign_role(name: str | None, role: str) -> str | None:
            return name and self._assign_role(join.name, name, role, f"joins.{join.name}.{role}")

        valid_from, valid_to = join.valid_from, join.valid_to
        if is_dbt_snapshot(self._get_header(join.name)) and self._campaign.as_of and not join.date:
            valid_from, valid_to = valid_from or DBT_VALID_FROM, valid_to or DBT_VALID_TO
        if not valid_from:
            return {"date_column": assign_role(join.date, "date")}
        fields = {
            "is_point_in_time": True,
            "date_column": assign_role(valid_from, "valid_from"),
            "valid_to_column": assign_role(valid_to, "valid_to"),
        }
        for name in (*DBT_BOOKKEEPING_COLUMNS, DBT_VALID_FROM, DBT_VALID_TO):
            column = self._find_column(join.name, name)
            if column and not self._columns[join.name, column].roles:
                assign_role(column, BOOKKEEPING_ROLE)
        return fields

    def _split_qualified_name(self, name: str) -> tuple[Any, str]:
        """Return the table and the column in `name`. The table is None if `name` has none."""
        table, _, column = name.partition(".")
        sources = {source.lower(): source for source in ("history", *self._files)}
        return (
            (sources[table.lower()], column)
            if column and table.lower() in sources
            else (None, name)
        )

    def _find_matching_columns(self, name: str, key: str) -> list[FileColumn]:
        """Return the columns that `name`, bare or as `table.column`, refers to under `key`."""
        table, column = self._split_qualified_name(name)
        tables = ["history", "audience"] if table == "history" else [table]
        candidates = [(source, name) for source in self._files]
        candidates += [(source, column) for source in tables]
        matches = [
            self._columns[source, spelling]
            for source, candidate in candidates
            if (spelling := self._find_column(source, candidate))
        ]
        if not matches:
            all_names = [column_name for _, column_name in self._columns]
            hint = suggest_name(column, all_names) or " Remove it."
            self._problems.append(f"{key}: no file has a column {name!r}.{hint}")
        return matches

    def _resolve_list_columns(self) -> None:
        """Assign the roles `carry` and `household`, and name the carried columns on the list."""
        reachable = {"audience", *(join.source for join in self.joins if join.parent == "history")}
        assignments = [("carry", name) for name in self._campaign.carry]
        if self._campaign.household:
            assignments.append(("household", self._campaign.household))
        for role, name in assignments:
            matches = self._find_matching_columns(name, role)
            for column in matches:
                self._assign_role(column.file.source, column.name, role, role)
            if matches and reachable.isdisjoint(column.file.source for column in matches):
                self._problems.append(
                    f"{role}: {name!r} must be in the audience, or in a table joined to it."
                )
        carried = [
            column
            for (source, _), column in self._columns.items()
            if source in reachable and "carry" in column.roles
        ]
        name_counts = Counter([*LIST_COLUMNS, *(column.name.lower() for column in carried)])
        for column in carried:
            suffix = f"_{column.file.source}" if name_counts[column.name.lower()] > 1 else ""
            column.list_name = escape_column_name(column.name) + suffix

    def _resolve_kinds(self) -> None:
        """Apply `exclude`, `keep` and `types`. A kind that a role requires overrides `types`."""
        for key, flag in (("exclude", "is_excluded"), ("keep", "is_kept")):
            for name in getattr(self._campaign, key):
                if key == "keep" and name in self._campaign.features:
                    continue
                for column in self._find_matching_columns(name, key):
                    setattr(column, flag, True)
        for name, type_name in self._campaign.types.items():
            for column in self._find_matching_columns(name, "types"):
                column.kind, column.format = resolve_column_type(type_name)
        for column in self._columns.values():
            required_kind = next(
                (ROLE_KINDS[role] for role in column.roles if role in ROLE_KINDS), column.kind
            )
            if required_kind != column.kind:
                column.kind, column.format = required_kind, None
            self._check_roles(column)

    def _check_roles(self, column: FileColumn) -> None:
        name, is_kept, is_excluded = column.name, column.is_kept, column.is_excluded
        roles = [role for role in column.roles if role not in ("key", "carry", "expression")]
        if is_kept and is_excluded:
            self._problems.append(f"{name!r} is under both keep and exclude. Remove it from one.")
        if is_kept and roles and roles != ["date"]:
            self._problems.append(f"keep: {name!r} is the {roles[0]}, which is never a feature.")
        if len(roles) > 1 and OUTCOME_ROLES.intersection(roles):
            self._problems.append(
                f"{name!r} cannot be both {roles[0]} and {roles[1]}. Name another."
            )
