"""The recipe: the typed specification of how raw tables become a model's features.

The fields are stored in `model.json`, so their names are fixed. See docs/reference/model-format.md.
"""

from collections.abc import Collection
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import (
    AfterValidator,
    Field,
    FiniteFloat,
    PlainSerializer,
    StringConstraints,
    model_validator,
)

from breakeven.common.vocabulary import KEYWORDS
from breakeven.config.parsers import COLUMN_TYPES, resolve_column_type, validate_column_type
from breakeven.config.schema import DERIVED_TABLES, StrictModel
from breakeven.errors import InputError
from breakeven.features import expressions
from breakeven.features.normalization import collect_non_ascii_letters

ColumnKind = Literal["number", "date", "flag", "text", "empty"]
TableName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_]*$")]
IsoDate = Annotated[str, StringConstraints(pattern=r"^\d{4}-\d{2}-\d{2}$")]
Row = dict[str, Any]

# The table with one row per person, and the transaction log.
PEOPLE_TABLE, LOG_TABLE = "history", "transactions"
# The tables that are derived from the contact log and from the transaction log.
PAST_CONTACTS_TABLE, COUNTED_ROWS_TABLE = DERIVED_TABLES
# The roles of the contact log's columns that say who was contacted, when and in which campaign.
CONTACT_ROW_ROLES = frozenset({"id", "date", "campaign", "holdout"})
# The sources of a rule on the log's built-in features, and of the rule on regular givers. In a run
# they are dbt models.
LOG_FEATURES_TABLE, REGULAR_GIVERS_TABLE = "int_log_features", "int_regular_payments"
DERIVED_RULE_SOURCES = (LOG_FEATURES_TABLE, REGULAR_GIVERS_TABLE)
# The columns of each earlier contact that a feature of the contact log can read.
CONTACT_COLUMNS = ("contact_date", "answered_on")
# The columns of each earlier order that a feature of the log can read: see the macro
# `aggregate_log_features`.
ORDER_COLUMNS = (
    *("units", "gift", "age", "gift_age", "gap", "is_last", "days_ahead"),
    *("regular", "is_active"),
)


class CellTokens(StrictModel):
    """The upper-case cell values that mean missing, true and false."""

    missing: list[str]
    yes: list[str]
    no: list[str]


class ColumnSpec(StrictModel):
    """The type, roles and parsing rules of one input column."""

    source: TableName
    name: str
    kind: ColumnKind
    roles: list[str] = []
    format: Annotated[str, AfterValidator(validate_column_type)] | None = None
    missing_words: list[str] = []
    has_missing_words: bool = False
    # Whether other words and mistyped dates mean missing too. Each may be one person's cell.
    has_unlisted_words: bool = False
    # Sentinel numbers or dates that mean missing.
    missing_values: list[str] = []
    # The first and the last year of a date that is not missing.
    valid_years: Annotated[list[int], Field(min_length=2, max_length=2)] | None = None
    # The non-ASCII letters that text normalization must handle.
    letters: str = ""
    # The same column of a later file is validated against these two statistics: the share of
    # non-missing values, and the typical magnitude of a number.
    present_share: float = 0
    typical: float | None = None


class JoinSpec(StrictModel):
    """A table whose `key_column` matches `parent_column` of the table `parent`."""

    source: TableName
    key_column: str
    date_column: str | None
    parent: TableName
    parent_column: str
    # The column of the people table from which the chain of joins starts.
    root_column: str
    # The child join whose date column supplies the date of each row of this table.
    dated_by: TableName | None = None
    # Whether only the latest row by `date_column` is joined, unless `valid_to_column` has passed.
    is_point_in_time: bool = False
    valid_to_column: str | None = None


class StatusRuleSpec(StrictModel):
    """The status of the transaction rows that satisfy the SQL expression `condition`."""

    status: str
    condition: str
    # The column that `condition` reads, and its values as the summary names them.
    column: str | None = None
    reason: str | None = None


class YearlyPriceSpec(StrictModel):
    """An `amount` that is a yearly renewal if it is paid again on its anniversary."""

    amount: FiniteFloat
    # The months, from 1, in which such a payment is a seasonal gift instead.
    seasonal_months: list[int] = []


class TransactionLogSpec(StrictModel):
    """How transaction rows are aggregated into orders: see the macro `classify_transactions`."""

    id_column: str
    date_column: str
    order_column: str | None
    campaign_column: str | None = None
    # The column that replaces `id_column` on a row below zero.
    recipient_column: str | None = None
    amount: str
    where: str
    # The first matching rule sets a row's status. A row with the status `regular` is included in
    # the features, but is never a response.
    rules: list[StatusRuleSpec] = []
    gift_column: str | None = None
    # The columns that only a gift's first line fills, and those that distinguish its lines.
    filled_columns: list[str] = []
    line_columns: list[str] = []
    skips_repeats: bool = False
    skips_split_parents: bool = False
    # Whether recurring payments are detected from their timing.
    finds_rhythm: bool = False
    yearly_prices: list[YearlyPriceSpec] = []
    # Whether the first payment under the code of a contact is a response, even if it is regular.
    credits_coded_payments: bool = False
    # Whether a row below zero takes the status of the payment that it reverses.
    matches_returned_payments: bool = False
    exceptional_above: float | None = None
    # The amount that replaces an exceptional gift in the features. If None, the gift is left out.
    exceptional_counts_as: FiniteFloat | None = None


class SkippedCampaignSpec(StrictModel):
    """The contacts with `code` from `first_date` to `last_date`, which no feature counts."""

    code: str
    first_date: IsoDate
    last_date: IsoDate


class ContactLogSpec(StrictModel):
    """The tables of the contact log. Their columns are identified by their roles."""

    tables: list[TableName]
    window_days: int
    # The campaigns that list only their responders.
    skipped_campaigns: list[SkippedCampaignSpec] = []
    # By cell of the column with the role `channel`, each channel that is not the campaign's.
    other_channels: dict[str, str] = {}
    # The values of the column with the role `holdout` in the rows that are no contacts.
    holdout_values: list[str] = []


class FeatureSpec(StrictModel):
    """One model input, as a SQL expression over the table `source`."""

    name: str
    source: TableName
    # A scalar expression on the person's row or, for a join or the log, an aggregate over the
    # person's rows before the as-of date.
    expression: str
    # The default for a person who has no such rows.
    otherwise: float | None = None
    form: Literal["value", "presence", "prefix", "past"] = "value"
    is_text: bool = False


class SelectionRule(NamedTuple):
    """The people who have a row of the table `source` that meets `condition`."""

    source: TableName
    # The column and its value, or the condition, as it is shown to the user.
    reason: str
    condition: str
    # In a dated table, a later row that meets this cancels an earlier one that meets `condition`.
    opt_in_condition: str | None = None
    # Only the rows that meet this are read.
    row_filter: str | None = None
    # Whether the rule selects the people who have no such row instead.
    is_negated: bool = False
    # Whether the people get no score, and whether their other records are suppressed too.
    is_unscored: bool = False
    is_inherited: bool = True

    @property
    def conditions(self) -> list[str]:
        return list(filter(None, (self.condition, self.opt_in_condition, self.row_filter)))


class RecordColumnsSpec(StrictModel):
    """The `columns` of `source`, which is the people's table or is joined to their id."""

    source: TableName
    columns: Annotated[list[str], Field(min_length=1)]


class IdListSpec(StrictModel):
    """A table `source` of the ids to suppress. It is given with the people, and is never stored."""

    source: TableName
    id_column: str
    reason: str
    is_unscored: bool = False


class KnownValuesSpec(StrictModel):
    """The MD5 `digests` of the normalized values that a run knew in a `column` of consent."""

    source: TableName
    column: str
    digests: list[str]


class SuppressionSpec(StrictModel):
    """Who must not be contacted, as rules on the tables that a saved model reads."""

    rules: list[Annotated[SelectionRule, PlainSerializer(SelectionRule._asdict)]] = []
    # The features of the log that `rules` read.
    features: list[FeatureSpec] = []
    duplicate_key: RecordColumnsSpec | None = None
    # Each has one column, which holds a merged record's surviving id.
    merged_into: list[RecordColumnsSpec] = []
    id_lists: list[IdListSpec] = []
    known_values: list[KnownValuesSpec] = []
    # The columns of the tables that are no part of the recipe, such as `id_lists`.
    columns: list[ColumnSpec] = []
    # The non-ASCII letters of `rules` and `known_values`.
    letters: str = ""

    @property
    def record_columns(self) -> list[RecordColumnsSpec]:
        """The columns that link one record to another."""
        return [*filter(None, [self.duplicate_key]), *self.merged_into]

    def list_sources(self) -> set[str]:
        """Return the tables that are read. A rule on a derived table reads the log."""
        sources = {
            part.source
            for parts in (self.rules, self.record_columns, self.id_lists, self.known_values)
            for part in parts
        }
        return {LOG_TABLE if source in DERIVED_RULE_SOURCES else source for source in sources}

    def list_read_columns(self) -> set[tuple[str, str]]:
        """Return the table and the name of each column that is read, except the tables' keys."""
        columns = {(known.source, known.column) for known in self.known_values}
        for rule in self.rules:
            for condition in rule.conditions:
                names = expressions.list_column_references(condition)
                columns |= {(rule.source, name) for name in names}
        for record in self.record_columns:
            columns |= {(record.source, name) for name in record.columns}
        return columns


class Recipe(StrictModel):
    """The input columns, the joins and the logs, and the features that are computed from them."""

    version: Literal[1] = 1
    words: CellTokens = CellTokens.model_validate(
        {topic: KEYWORDS[topic] for topic in CellTokens.model_fields}
    )
    columns: list[ColumnSpec] = []
    joins: list[JoinSpec] = []
    log: TransactionLogSpec | None = None
    contacts: ContactLogSpec | None = None
    features: list[FeatureSpec] = []

    @model_validator(mode="after")
    def _validate_references(self) -> Self:
        tables = [PEOPLE_TABLE]
        for join in self.joins:
            if join.parent not in tables:
                raise ValueError(f"the join {join.source} comes before its parent")
            tables.append(join.source)
        if self.log:
            tables += [LOG_TABLE, COUNTED_ROWS_TABLE]
            if self.contacts:
                tables.append(PAST_CONTACTS_TABLE)
        if unknown := {feature.source for feature in self.features} - set(tables):
            raise ValueError(f"a feature reads the table {min(unknown)}, which it does not have")
        # Compiling the expressions validates them.
        self.to_macro_context()
        return self

    def get_columns(self, source: str) -> list[ColumnSpec]:
        """Return the columns of the table `source`."""
        return [column for column in self.columns if column.source == source]

    def find_role_column(self, role: str) -> ColumnSpec | None:
        """Return the first column of the people table that has `role`, or None."""
        return next(
            (column for column in self.get_columns(PEOPLE_TABLE) if role in column.roles), None
        )

    def list_input_columns(self, feature: FeatureSpec) -> list[str]:
        """Return the names of the columns that `feature` reads from its source table.

        A feature of the log reads `ORDER_COLUMNS`, which are derived, so its list is empty.
        """
        return (
            []
            if feature.source == LOG_TABLE
            else expressions.list_column_references(feature.expression)
        )

    def _list_carried_columns(self) -> list[str]:
        """Return the raw columns of the transaction log that features read."""
        names = {
            name
            for feature in self.features
            if feature.source == COUNTED_ROWS_TABLE
            for name in self.list_input_columns(feature)
        }
        return sorted(names - {"__as_of"})

    def _has_coded_responses(self) -> bool:
        """Return whether the status of a transaction depends on the codes of the contact log."""
        return bool(
            self.log
            and self.log.credits_coded_payments
            and self.log.campaign_column
            and any("campaign" in column.roles for column in self.get_columns("contacts"))
        )

    @property
    def letters(self) -> str:
        """The non-ASCII letters that this recipe's text normalization handles."""
        sql_texts = [feature.expression for feature in self.features]
        if self.log:
            sql_texts += [self.log.amount, self.log.where]
            sql_texts += [rule.condition for rule in self.log.rules]
        literals = [
            literal
            for text in sql_texts
            if not text.isascii()
            for literal in expressions.list_string_literals(text)
        ]
        return collect_non_ascii_letters([*literals, *(column.letters for column in self.columns)])

    def to_macro_context(self) -> Row:
        """Return the recipe as a dictionary for the dbt macros, with each expression compiled.

        Raise `InputError` if an expression is not allowed or reads an unknown column.
        """
        allowed_columns: dict[str, Collection[str]] = {
            source: {"__as_of", *(column.name for column in self.get_columns(source))}
            for source in (PEOPLE_TABLE, LOG_TABLE, *(join.source for join in self.joins))
        }
        context = self.model_dump()
        if log := context["log"]:
            for key in ("amount", "where"):
                log[f"{key}_sql"] = expressions.to_sql(log[key], allowed_columns[LOG_TABLE])
            for rule in log["rules"]:
                rule["sql"] = expressions.to_sql(rule["condition"], allowed_columns[LOG_TABLE])
            log["columns"] = [column.name for column in self.get_columns(LOG_TABLE)]
            log["carried"] = self._list_carried_columns()
        allowed_columns[COUNTED_ROWS_TABLE] = allowed_columns[LOG_TABLE]
        allowed_columns[PAST_CONTACTS_TABLE] = {"__as_of", *CONTACT_COLUMNS}
        allowed_columns[LOG_TABLE] = ORDER_COLUMNS
        context["made_joins"] = [
            {"source": source, "key_column": "__person", "date_column": "__day"}
            | {"parent": PEOPLE_TABLE, "parent_column": "__id", "root_column": "__id"}
            for source in DERIVED_TABLES
            if any(feature.source == source for feature in self.features)
        ]
        for position, feature in enumerate(context["features"], 1):
            source = feature["source"]
            sql = expressions.to_sql(
                feature["expression"], allowed_columns[source], is_aggregate=source != PEOPLE_TABLE
            )
            feature |= {"position": position, "sql": sql}
        return context

    @classmethod
    def from_macro_context(cls, text: str) -> Self:
        """Return the recipe whose macro context is serialized in the JSON `text`."""
        return cls.model_validate_json(text, extra="ignore")

    def replace(self, **fields: Any) -> Self:
        """Return a validated copy in which `fields` have new values."""
        return self.model_validate(dict(self) | fields)

    def override_types(self, types: dict[str, str]) -> Self:
        """Return a copy with the formats in `types`, which maps a column to its `--type` value.

        The user has confirmed those columns, so their magnitude is no longer validated.
        """
        columns_by_name = {column.name.casefold(): column for column in self.columns}
        updates = {}
        for name, type_name in types.items():
            column = columns_by_name.get(name.casefold())
            kind, format_ = resolve_column_type(type_name)
            is_known_type = type_name in COLUMN_TYPES or "%" in type_name
            if not column or column.kind != kind or not is_known_type:
                raise InputError(
                    f"--type {name}={type_name}: no column of that name and kind is read."
                )
            try:
                updates[column.name] = {
                    "format": format_ and validate_column_type(format_),
                    "typical": None,
                }
            except ValueError as error:
                raise InputError(f"--type {name}={type_name}: {error}.") from None
        return self.replace(
            columns=[column.model_copy(update=updates.get(column.name)) for column in self.columns]
        )

    def prune_to_features(
        self, features: list[FeatureSpec], suppression: SuppressionSpec | None = None
    ) -> Self:
        """Return the smallest recipe that computes `features` and applies `suppression`.

        It also keeps the id, cost, value and as-of columns of the people table.
        """
        suppression = suppression or SuppressionSpec()
        sources = {feature.source for feature in features} | suppression.list_sources()
        for join in reversed(self.joins):
            if join.source in sources:
                sources.add(join.parent)
        sources |= {
            join.dated_by for join in self.joins if join.source in sources and join.dated_by
        }
        joins = [join for join in self.joins if join.source in sources]
        reads_contacts = PAST_CONTACTS_TABLE in sources or (
            LOG_TABLE in sources and self._has_coded_responses()
        )
        contacts = self.contacts if reads_contacts else None
        # The features count the contacts of every channel.
        contacts = contacts and contacts.model_copy(update={"other_channels": {}})
        required_columns = suppression.list_read_columns() | {
            (LOG_TABLE if feature.source == COUNTED_ROWS_TABLE else feature.source, name)
            for feature in features
            for name in self.list_input_columns(feature)
        }
        for join in joins:
            required_columns |= {
                (join.source, join.key_column),
                (join.source, join.date_column or ""),
                (join.source, join.valid_to_column or ""),
                (join.parent, join.parent_column),
            }
        required_roles: dict[str, Collection[str]] = dict.fromkeys(
            contacts.tables if contacts else (), CONTACT_ROW_ROLES
        )
        required_roles[PEOPLE_TABLE] = ("id", "cost", "value", "as_of")
        optional_log_roles = {"bar", "feature"}
        if not contacts:
            optional_log_roles.add("campaign")
        columns = [
            column
            for column in self.columns
            if (column.source == LOG_TABLE and set(column.roles) - optional_log_roles)
            or (column.source, column.name) in required_columns
            or set(required_roles.get(column.source, ())) & set(column.roles)
        ]
        log = self.log
        if log and not contacts:
            log = log.model_copy(update={"campaign_column": None})
        return self.replace(
            columns=columns, joins=joins, log=log, contacts=contacts, features=features
        )


class PriceSpec(StrictModel):
    """The terms that turn predictions into profit.

    If `cost` or `value` is None, each person's is read from the column with that role, if any.
    """

    margin: float
    cost: float | None
    value: float | None
    # For each response, the estimation error that the selection-bias correction uses.
    errors: list[float] = []
    # For each arm, if the arms have separate costs.
    offer_costs: list[float] = []


class ModelMetadata(StrictModel):
    """The metadata that `model.json` stores with the fitted model, under the key `about`."""

    model: str
    recipe: Recipe
    # None for a ranking.
    prices: PriceSpec | None
    currency: str
    # The suffix of the output names for each response. It is empty if there is one response.
    suffixes: list[str]
    arms: list[str]
    is_window_revenue: bool
    # All of the campaign's other tables, including those that the model does not read.
    tables: list[str]
    # None in a model of format 1 or 2, which does not know who is suppressed.
    suppression: SuppressionSpec | None = None
