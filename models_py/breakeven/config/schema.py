"""The sections and keys of `campaign.yml`.

The manual's reference page is generated from the sections' docstrings and the fields'
descriptions, so those are written for users.
"""

import re
from collections import Counter
from datetime import date
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    model_validator,
)

from breakeven.config.mode import CampaignMode, OfferDesign, OutcomeKind, TrainingSource
from breakeven.config.parsers import (
    is_duration,
    parse_cost,
    parse_date_or_column,
    parse_duration,
    parse_estimator_choice,
    parse_number_or_column,
    parse_price,
    parse_separator,
    parse_year_start,
    to_list,
    validate_ask_multiples,
    validate_column_type,
)
from breakeven.errors import InputError
from breakeven.learn.registry import IMPUTERS, MODELS, SELECTORS

# The input tables that have a view in every campaign, even where no file is given.
BUILTIN_TABLES = ("history", "audience", "transactions", "suppress")
CONTACT_TABLES = ("contacts", "calendar")
# The tables that a recipe derives from the inputs, and then joins by id and date.
DERIVED_TABLES = ("past_contacts", "counted_rows")

# The fields of `Campaign` that are no keys of `campaign.yml`.
LOADER_FIELDS = ("path", "text", "table_paths")

Names = Annotated[list[str], BeforeValidator(to_list)]
FileNames = Annotated[Names, Field(min_length=1)]
NumberOrColumn = Annotated[float | str, BeforeValidator(parse_number_or_column)]
Price = Annotated[float, BeforeValidator(parse_price)]
Cost = Annotated[float | str | dict[str, float], BeforeValidator(parse_cost)]
DateOrColumn = Annotated[date | str, BeforeValidator(parse_date_or_column)]
Days = Annotated[int, BeforeValidator(parse_duration)]

# The inferred rules that `transactions.keep` can disable.
TransactionRule = Literal["statuses", "repeats", "split_parents", "shared_ids", "regular"]
StatusAction = Literal["count", "ignore", "regular", "refund", "credit", "debit"]
Channel = Literal["post", "email", "phone", "sms"]
# In a consent log's column of channels, a value's action is the channel that it stands for.
ConsentAction = Literal["suppress", "unscored", "allow", "opt_in", Channel, "all", "none"]
Propensity = Literal["lapse", "second_gift", "upgrade", "regular", "major"]


class StrictModel(BaseModel):
    """An immutable model that rejects unknown keys and non-finite numbers."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class EstimatorChoice(StrictModel):
    """A model, an imputer or a selector, written as `name` or as `{name: {settings}}`."""

    name: str = Field(description="The name of the estimator.")
    settings: dict[str, Any] = Field(default={}, description="The estimator's own arguments.")


def _build_choice_validator(*names: str) -> BeforeValidator:
    return BeforeValidator(lambda value: parse_estimator_choice(value, names))


def _validate_table_name(value: str) -> str:
    is_reserved = value.lower() in BUILTIN_TABLES or value in DERIVED_TABLES
    if is_reserved or not re.fullmatch(r"[A-Za-z]\w*", value, re.ASCII):
        raise ValueError(
            f"{value!r} cannot name a table. Use letters, digits and _, "
            f"and none of {', '.join(BUILTIN_TABLES + DERIVED_TABLES)}"
        )
    return value


class JoinSection(StrictModel):
    """Each entry joins one more file, whose columns become features."""

    name: Annotated[str, AfterValidator(_validate_table_name)] = Field(
        description="A name for the table, of letters, digits and `_`. It starts the names of the "
        "table's features."
    )
    file: str = Field(description="The file to join.")
    key: str = Field(
        description="The joined file's column to match on. Keys are compared as text, and are "
        "never features."
    )
    to: str | None = Field(
        default=None,
        description="The `table.column` that `key` matches. By default it is the history's column "
        "of the same name or, with a log alone, the log's id. List a join after the one that it "
        "refers to.",
    )
    date: str | None = Field(
        default=None,
        description="The column that dates each row. Only rows before each person's as-of date "
        "are then seen. A table of who got what, with no dates, takes them from a dated table "
        "joined below it that has a row for each campaign.",
    )
    valid_from: str | None = Field(
        default=None,
        description="In place of `date`, for a table with a row for each key and date: the column "
        "of the day on which the row became known. Each contact gets the values of the latest row "
        "before its as-of date. In a dbt snapshot it is `dbt_valid_from` by default.",
    )
    valid_to: str | None = Field(
        default=None,
        description="With `valid_from`: the column of the day on which the row was replaced or "
        "deleted, blank in a current row. In a dbt snapshot it is `dbt_valid_to` by default.",
    )


class FileLayout(StrictModel):
    """Each entry states the layout of one file, and a key that its format lacks is rejected."""

    header_row: int | None = Field(
        default=None,
        ge=0,
        description="The number of the header's row as a spreadsheet shows it, up to 1,000, or 0 "
        "for no header. Rows above it are skipped and noted. It applies to text files and sheets.",
    )
    separator: Annotated[str, AfterValidator(parse_separator)] | None = Field(
        default=None,
        description="One ASCII character other than a quote or a line break, or `tab`. `space` "
        "means that the columns are aligned by spaces. It applies to text files.",
    )


class CurrencySection(StrictModel):
    """These keys convert a log in several currencies, which otherwise stops the run."""

    column: str = Field(description="The log's column of currency codes.")
    rates: dict[str, Annotated[float, Field(gt=0)]] = Field(
        description="What one unit of each currency is worth in the campaign's currency, as in "
        "`{USD: 1, JPY: 0.0067}`."
    )


class SuppressSection(StrictModel):
    """Each entry is a file of ids or a condition. A bare file name is short for `{file: NAME}`."""

    name: str | None = Field(default=None, description="The entry's name in the summary.")
    file: str | None = Field(default=None, description="A file of the ids to suppress.")
    id: str | None = Field(
        default=None,
        description="The file's column of ids. By default it is its only column, or the one that "
        "is named like the campaign's id.",
    )
    where: str | None = Field(
        default=None,
        description="A SQL condition on one table's columns or on the log's features, such as "
        "`Age < 25`.",
    )

    @model_validator(mode="before")
    @classmethod
    def _expand_file_name(cls, value: Any) -> Any:
        return {"file": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _validate_keys(self) -> Self:
        if bool(self.file) == bool(self.where) or (self.id and self.where):
            raise ValueError("give either a file, with or without its id, or a where")
        return self


def _validate_status_entry(value: Any) -> Any:
    for action in value.values() if isinstance(value, dict) else [value]:
        if action not in get_args(StatusAction):
            raise ValueError(f"{action!r} should be one of {', '.join(get_args(StatusAction))}")
    return value


StatusEntry = Annotated[
    StatusAction | dict[str, StatusAction], BeforeValidator(_validate_status_entry)
]


class TransactionsSection(StrictModel):
    """These keys describe the log of gifts or orders."""

    file: FileNames = Field(description="The log's file, or a list of files with the same columns.")
    id: str = Field(description="The column that says who paid.")
    date: str = Field(description="The column that says when they paid.")
    amount: str = Field(
        description="The column of amounts, or a SQL expression on one row, such as `quantity * "
        "unit_price`."
    )
    order: str | None = Field(
        default=None,
        description="The column of invoice or order numbers. A person's lines of one day, and of "
        "one order if this is given, are netted.",
    )
    campaign: str | None = Field(
        default=None,
        description="The column of appeal codes, by which a gift is credited to a contact.",
    )
    where: str | None = Field(
        default=None,
        description="A SQL condition that a row must meet, such as `fund <> 'Legacies'`.",
    )
    currency: CurrencySection | None = Field(
        default=None,
        description="The column of currencies and their rates, for a log in several currencies.",
    )
    unit: Literal["whole", "cents"] | None = Field(
        default=None,
        description="`cents` if the log's amounts are in hundredths of the currency, or `whole`.",
    )
    refund: str | None = Field(
        default=None,
        description="The column of refunds or debits to subtract, whatever their sign.",
    )
    other_amounts: dict[str, Literal["add", "subtract", "ignore"]] = Field(
        default={},
        description="Whether to `add`, `subtract` or `ignore` each other column of money, as in "
        "`{Building Fund: add, Tax: subtract}`.",
    )
    recipient: str | None = Field(
        default=None,
        description="The column that says who was paid. On a row below zero it takes the place of "
        "`id`, for an export in which you are the sender of a refund.",
    )
    statuses: dict[str, StatusEntry] = Field(
        default={},
        description="What each value of a column means, as in `{Gift Type: {Cash: count, Pledge: "
        "ignore}}`: `count` as money received, `ignore`, `regular` for a regular payment, `refund` "
        "to subtract the row, or `credit` or `debit` to count it only if it is above or below "
        "zero. `(blank)` stands for an empty cell, and `(other)` for every other value. `{Banked: "
        "count}`, with no column, is for a value that only one status column holds.",
    )
    keep: Annotated[list[TransactionRule], BeforeValidator(to_list)] = Field(
        default=[],
        description="The rules to turn off, so that their rows count as ordinary gifts: "
        "`statuses` (failed, pending, pledged and the like), `repeats` (repeated rows), "
        "`split_parents` (the total of a split gift), `shared_ids` (ids such as `anonymous`) and "
        "`regular` (regular payments).",
    )


class HoldoutSection(StrictModel):
    """These keys mark the rows of a contact log that were selected, and then not contacted."""

    column: str = Field(description="The contact log's column that marks them.")
    value: FileNames = Field(
        description="The column's value in those rows, or a list of values. `(blank)` stands for "
        "an empty cell."
    )
    random: bool = Field(
        default=True,
        description="`no` if they were not drawn at random, afresh for each campaign. They then "
        "count as not contacted, and measure nothing.",
    )


def _parse_holdout(value: Any) -> Any:
    if not (value == "none" or isinstance(value, dict | HoldoutSection)):
        raise ValueError("write {column: NAME, value: VALUE}, or none")
    return value


Holdout = Annotated[
    Annotated[HoldoutSection, Tag("")] | Annotated[Literal["none"], Tag("none")],
    Discriminator(lambda value: "none" if isinstance(value, str) else ""),
    BeforeValidator(_parse_holdout),
]


class ContactsSection(StrictModel):
    """These keys describe the record of who was sent which past appeal."""

    file: FileNames = Field(
        description="A file with a row for each person and appeal, or a list of files with the "
        "same columns.",
    )
    id: str = Field(description="The column that says who was contacted.")
    date: str = Field(description="The column that says when they were contacted.")
    campaign: str | None = Field(
        default=None,
        description="The column of appeal codes. Contacts with no code, or with one that is used "
        "for over 120 days, are grouped into campaigns by their day or month.",
    )
    cost: str | None = Field(
        default=None,
        description="The column of what each contact cost. Without it, the backtest takes today's "
        "`cost`.",
    )
    offer: str | None = Field(
        default=None,
        description="The column of what was sent. The forecast is for the offers that cost about "
        "what the top-level `cost` says. These offers are not taken to have been assigned at "
        "random.",
    )
    channel: str | None = Field(
        default=None,
        description="The column of how each contact was sent. Only contacts by the top-level "
        "`channel` are learned from, costed and tested. The others keep their own gifts, and count "
        "in the features. By default it is a column whose header or values name channels, unless "
        "that column is under `exclude`.",
    )
    channels: dict[str, Literal[Channel, "other"]] = Field(
        default={},
        description="The channel that each value of that column means, as in `{Pack: post, "
        "Blast: email, Visit: other}`. Common words need no entry.",
    )
    calendar: str | None = Field(
        default=None,
        description="A file with a row for each campaign, matched on `campaign`. `date`, `cost`, "
        "`offer` and `channel` can be its columns. A file of contacts with no `campaign` column "
        "takes the calendar's code that is in its name.",
    )
    holdout: Holdout | None = Field(
        default=None,
        description="The rows that were selected, and then left unmailed at random. With enough of "
        "them, people are chosen by what a contact adds to all their revenue in the window. "
        "`none` says that every row was sent. By default they are looked for.",
    )

    @property
    def holdout_section(self) -> HoldoutSection | None:
        """`holdout`, unless it is `none`."""
        return self.holdout if isinstance(self.holdout, HoldoutSection) else None


class AsOfSection(StrictModel):
    """These keys date the past and the coming campaign, so that no feature sees the future."""

    history: DateOrColumn | None = Field(
        default=None,
        description="The date of the past campaign, as year-month-day, or the history's column "
        "that holds each row's own. With a log alone, it starts the latest window to learn from, "
        "and is by default one window before the log's end. It is not used with `contacts`.",
    )
    audience: DateOrColumn | None = Field(
        default=None,
        description="The date of the coming campaign, as year-month-day, or the audience's column "
        "that holds each row's own.",
    )
    window: Annotated[Days, Field(ge=1, le=3660)] = Field(
        default=90,
        description="How long after a date gifts count towards the outcome, in days, weeks, "
        "months or years. A plain number is days. With a log alone, a window that runs past the "
        "audience's date is refused, and so is one that runs past the log's end by more than a "
        "tenth of its length or seven days. With `contacts`, a gift with no code answers the "
        "person's latest contact within this time.",
    )


class EvaluationSection(StrictModel):
    """These keys say how a single past campaign is split to test the models."""

    folds: int = Field(
        default=5, ge=2, le=20, description="The number of cross-validation folds, from 2 to 20."
    )
    repeats: int | None = Field(
        default=None,
        ge=1,
        le=100,
        description="The number of repeated random splits, up to 100, to use in place of `folds`.",
    )
    test_share: float = Field(
        default=0.3,
        ge=0.05,
        le=0.5,
        description="The share of people, from 0.05 to 0.5, that each random split holds out. It "
        "needs `repeats`.",
    )


class TreatmentSection(StrictModel):
    """These keys describe a past test whose arms were assigned at random."""

    column: str = Field(
        description="The history's column that says which arm each person was in. If another "
        "column tells who got which arm, the run stops and names it."
    )
    control: str | None = Field(
        default=None,
        description="The arm that was not contacted. With it, people are chosen by what a contact "
        "adds. Without it, they are chosen by all that each offer brings.",
    )
    blank: str | None = Field(
        default=None, description="The name of the offer that the column's blank cells stand for."
    )


class LaterValueSection(StrictModel):
    """These keys say how the later value of a response is learned from the log."""

    span: Annotated[Days, Field(ge=30, le=3660)] = Field(
        description="How long after a response later giving counts, such as `3 years`. It can be "
        "from 30 days to ten years.",
    )
    discount: float = Field(
        default=0.05, ge=0, lt=1, description="The yearly rate at which later giving is discounted."
    )
    yearly_cost: Price | None = Field(
        default=None,
        description="What one donor's mailings cost in a year. By default it is last year's "
        "contacts or, with no record of them, four contacts at `cost`.",
    )


def _parse_later_value(value: Any) -> Any:
    if is_duration(value):
        value = {"span": value}
    return LaterValueSection(**value) if isinstance(value, dict) else parse_number_or_column(value)


LaterValue = Annotated[float | str | LaterValueSection, BeforeValidator(_parse_later_value)]


class AppealSection(StrictModel):
    """Each entry is one appeal of the plan."""

    name: str = Field(description="The appeal's name, which no other appeal of the plan may have.")
    date: Annotated[
        date,
        BeforeValidator(parse_date_or_column),
        Field(description="The day on which the appeal goes out, as year-month-day."),
    ]
    cost: Price | None = Field(
        default=None,
        description="The cost of one contact in this appeal. By default it is the top-level "
        "`cost`.",
    )


def _validate_appeals(appeals: list[AppealSection]) -> list[AppealSection]:
    """Return `appeals` sorted by date, if their names differ and they span at most a year."""
    appeals = sorted(appeals, key=lambda appeal: appeal.date)
    if len({appeal.name.casefold() for appeal in appeals}) < len(appeals):
        raise ValueError("two have the same name. Give each its own")
    if (appeals[-1].date - appeals[0].date).days > 366:
        raise ValueError("they span more than a year. Plan one year at a time")
    return appeals


class PlanSection(StrictModel):
    """These keys share one budget among several appeals."""

    campaigns: Annotated[
        list[AppealSection], Field(min_length=1, max_length=53), AfterValidator(_validate_appeals)
    ] = Field(description="The appeals to plan. There can be up to 53, within one year.")
    most_per_person: int | None = Field(
        default=None,
        ge=1,
        description="The most contacts for one person in the whole plan. In any case, nobody gets "
        "more than one person in twenty has had before, over a span as long as the plan plus a "
        "fortnight.",
    )


class Candidate(NamedTuple):
    """One model to compare: a point of a hyperparameter grid, with a unique label."""

    label: str
    name: str
    settings: dict[str, Any]


class ModelingConfig(StrictModel):
    """The keys that say how models are fitted and evaluated."""

    impute: Annotated[EstimatorChoice, _build_choice_validator("none", *IMPUTERS)] = Field(
        default=EstimatorChoice(name="none"),
        description="How to fill in missing values: `none` or `tiers`. It takes settings as "
        "`models` does.",
    )
    select: Annotated[EstimatorChoice, _build_choice_validator("none", *SELECTORS)] = Field(
        default=EstimatorChoice(name="none"),
        description="How to select columns: `none`, `tree_votes`, `information_gain` or "
        "`likelihood_ratio`. It takes settings as `models` does. The result is in the table "
        "`column_selection`.",
    )
    models: Annotated[
        list[Annotated[EstimatorChoice, _build_choice_validator(*MODELS)]],
        BeforeValidator(to_list),
        Field(min_length=1),
    ] = Field(
        default=[EstimatorChoice(name="auto"), EstimatorChoice(name="cart")],
        description="The models to compare. Each is a name, or `{name: {settings}}` with the "
        "estimator's own arguments, and a list of values for a setting is a grid. `auto` is "
        "`ProfitModel` or `ResponseModel`. `two_stage` is `TwoStageProfitEstimator`, and needs "
        "amounts. `cart` is `CartRegressor`, by default with `cp: cv`, `cv: 5`, "
        "`min_samples_leaf: 0.02` and `max_leaf_nodes: 30`. `ctree` is "
        "`ConditionalTreeRegressor`, by default with `min_samples_leaf: 0.02`. `stumps` is "
        "`BoostedStumps`, `model_tree` is `LogisticModelTree`, `stacked_tree` is the model tree "
        "on the stumps' scores, `mlp` is a perceptron, and `blend` is `AucBlend`. With amounts, "
        "these last five give the probability of a response, and `auto` gives the amount.",
    )
    evaluation: EvaluationSection = Field(
        default=EvaluationSection(),
        description="How to test the models on a single past campaign: by folds, or by repeated "
        "random splits. Several past campaigns are tested forward in time.",
    )
    seed: int = Field(
        default=0,
        ge=0,
        lt=2**31,
        description="The seed that draws the folds and the control group. The same files, seed "
        "and library versions give the same list, and the same bytes in its CSV files, on one "
        "kind of processor. Another processor or order of rows acts like another seed.",
    )

    @property
    def candidates(self) -> list[Candidate]:
        """Every distinct model to compare, with each grid expanded into its points."""
        points: list[tuple[str, dict[str, Any]]] = []
        for model in self.models:
            for values in product(*map(to_list, model.settings.values())):
                point = (model.name, dict(zip(model.settings, values, strict=True)))
                if point not in points:
                    points.append(point)
        point_counts = Counter(name for name, _ in points)
        candidates = []
        for name, settings in points:
            siblings = [other for other_name, other in points if other_name == name]
            differences = ", ".join(
                f"{key}={value}"
                for key, value in settings.items()
                if any(other.get(key, ...) != value for other in siblings)
            )
            label = f"{name}({differences})" if point_counts[name] > 1 and differences else name
            candidates.append(Candidate(label, name, settings))
        return candidates


class Campaign(ModelingConfig):
    """A validated `campaign.yml`."""

    path: Path = Field(
        description="The path of the campaign file itself, which is not one of its keys."
    )
    text: str = Field(default="", description="The YAML of the keys, with any overrides applied.")
    table_paths: dict[str, Path] = Field(
        default={}, description="The Parquet file of each table that is given in place of a file."
    )
    name: str | None = Field(
        default=None, description="The campaign's name, for the report and the record."
    )
    history: str | None = Field(
        default=None,
        description="A file with a row for each person contacted in a past campaign. It is "
        "optional with a log. It holds several campaigns if people recur with their own dates. It "
        "needs at least 50 people, 10 responders and 10 others.",
    )
    audience: str | None = Field(
        default=None,
        description="A file of who might be contacted now. With a log and no history, it is by "
        "default everyone who has given or been contacted. With no audience, the run is a "
        "backtest: `scores`, `forecast` and the list are empty.",
    )
    id: str | None = Field(
        default=None,
        description="The id column, which is read as text. Without it, rows are numbered from 1.",
    )
    amount: str | None = Field(
        default=None,
        description="The history's column of what each person gave. Blank, 0 or less is no "
        "response, but a negative amount still counts in the backtest's profit.",
    )
    response: Names = Field(
        default=[],
        description="A yes/no column, or a list of them. Blank is no. Alone, it makes a ranking "
        "task with no profit. Beside `amount`, it is checked against the amount and kept out of "
        "the features.",
    )
    positive: Names = Field(
        default=[],
        description="The response's yes label, or several, where it is not one of Y, yes, T, true "
        "or 1.",
    )
    value: NumberOrColumn | None = Field(
        default=None,
        description="What one response is worth, as a number or a column. With it, a `response` "
        "has a profit and not only a ranking.",
    )
    cost: Cost | None = Field(
        default=None,
        description="The cost of one contact: a number, a column in both the history and the "
        "audience, or a price for each offer, as in `{Letter: 0.85, Phone: 4}`. With `treatment` "
        "and a column, each offer costs its mean in the history; if they all cost alike, each "
        "person's own cost counts. Changing the cost refits nothing.",
    )
    margin: float = Field(
        default=1,
        gt=0,
        le=1,
        description="The share of the amount or value that is profit. Changing it refits nothing.",
    )
    incrementality: float | None = Field(
        default=None,
        gt=0,
        le=1,
        description="The share of revenue that a contact is assumed to cause. It multiplies each "
        "probability. By default it is estimated from a contact log, and is otherwise 1. A control "
        "group in the history takes precedence. Changing it refits nothing.",
    )
    population_rate: float | None = Field(
        default=None,
        gt=0,
        lt=1,
        description="The true response rate, if responders were oversampled. They weigh 1, and "
        "the others are weighted up.",
    )
    weight: str | None = Field(
        default=None,
        description="A column of sampling weights, in place of `population_rate`. Audience rows "
        "always weigh 1. In a test whose arms had different probabilities by segment, it holds 1 "
        "divided by each person's probability of their arm.",
    )
    exclude: Names = Field(
        default=[], description="Columns never to use. Write `table.column` for just one table's."
    )
    keep: Names = Field(
        default=[],
        description="Columns that no guard and no missing-ratio filter may drop. A column named "
        "here suppresses nobody. It is the only way to use a column that may reveal religion, "
        "ethnicity, health, politics or sexuality.",
    )
    carry: Names = Field(
        default=[],
        description="Columns to copy onto the list, such as name and address, from the audience "
        "or a table joined straight to it. They are never features.",
    )
    types: dict[str, Annotated[str, AfterValidator(validate_column_type)]] = Field(
        default={},
        description="The type of each named column: `number`, `decimal_point`, `decimal_comma`, "
        "`text` (or `category`), `flag`, `date`, `day_first`, `month_first`, or a quoted date "
        "format such as `'%y%m'`.",
    )
    max_missing: float = Field(
        default=0.6,
        ge=0,
        le=1,
        description="A column with a greater share of missing values is dropped, and only whether "
        "it is present is used.",
    )
    files: dict[str, FileLayout] = Field(
        default={},
        description="The header's row and the separator of each file whose layout is guessed "
        "wrongly, as in `{gifts.csv: {header_row: 3}}`.",
    )
    joins: Annotated[list[JoinSection], BeforeValidator(to_list)] = Field(
        default=[], description="Other files whose columns to use. A join never multiplies rows."
    )
    transactions: TransactionsSection | None = Field(
        default=None,
        description="A log of gifts or orders. Alone, it is a whole campaign, whose outcome is "
        "the net amount in a window. With a `history`, the history's rows are the people, the log "
        "adds features, and the history's `amount` or `response`, if named, is the outcome.",
    )
    contacts: ContactsSection | None = Field(
        default=None,
        description="A record of who was sent which past appeal, to learn from in place of a "
        "`history`. It needs `transactions`.",
    )
    as_of: AsOfSection | None = Field(
        default=None,
        description="The dates of the past and the coming campaign, and the window in which gifts "
        "count. A log or a dated join needs it.",
    )
    like: Names = Field(
        default=[],
        description="Past campaigns that the coming one resembles, as the table `past_campaigns` "
        "spells them. By default they are those at the same time of year.",
    )
    baseline: str | None = Field(
        default=None,
        description="Your present selection: a yes/no column, or a SQL condition on one table or "
        "on the log's features. The forecast then says how much more the list should earn. The "
        "backtest has the model `your_rule` too, unless the rule reads an undated table.",
    )
    features: dict[str, str] = Field(
        default={},
        description="Your own features, each a name and a SQL expression. An aggregate (`count`, "
        "`sum`, `avg`, `min` or `max`) runs over the person's rows of the log, or of a dated "
        "join, from before each contact. Anything else is worked out on their own row, in the "
        "history or one joined table. `as_of_date` is the contact's day. The features are saved "
        "with the model.",
    )
    explore: int = Field(
        default=0,
        ge=0,
        lt=2**31,
        description="How many people who are unlike anyone contacted before to add to the list at "
        "random, ahead of the budget's other uses.",
    )
    budget: float | None = Field(
        default=None,
        ge=0,
        description="The most to spend. People are then ranked by expected profit for each unit "
        "of cost. Changing it refits nothing.",
    )
    max_contacts: int | None = Field(
        default=None,
        ge=0,
        description="The most people to contact. With several responses, each has a list and caps "
        "of its own. Changing it refits nothing.",
    )
    channel: Channel | None = Field(
        default=None,
        description="How the campaign goes out: `post`, `email`, `phone` or `sms`. It decides "
        "which consent applies, and which past contacts are learned from. "
        "By default it is `post` if the files have postal addresses, or "
        "postal consent and no e-mail addresses. Otherwise consent for both post and e-mail "
        "applies.",
    )
    consent: dict[str, dict[str, ConsentAction]] = Field(
        default={},
        description="What each value of a column means for the list, as in `{Status: {Active: "
        "allow, Deceased: suppress}}`. Write `table.column` for just one table's. The manual's "
        "rules for exports list every action.",
    )
    suppress: Annotated[list[SuppressSection], BeforeValidator(to_list)] = Field(
        default=[],
        description="Files of ids, and conditions, for who is never listed. An id "
        "matches despite leading zeros, separators or a "
        "trailing `.0`, and despite its letter case unless it is exactly somebody else's id.",
    )
    duplicate_key: Names | None = Field(
        default=None,
        description="The columns of one table, such as name and address, that two records of one "
        "person share. If one is suppressed, both are. `[]` turns this off.",
    )
    merged_into: str | None = Field(
        default=None,
        description="The column that holds a merged record's surviving id. The merged record is "
        "never listed. Its gifts, contacts and suppressions count as the survivor's.",
    )
    household: str | None = Field(
        default=None,
        description="The column of household ids, in the audience or a table joined to it. Only "
        "the best person of each household is listed, and the forecast counts that one alone.",
    )
    exceptional_gifts: Literal["apart", "keep"] = Field(
        default="apart",
        description="`apart` sets exceptional gifts apart and names them in the summary, and "
        "`keep` counts them in full. A gift is exceptional if it is ten times the 95th percentile "
        "of gifts, large enough to move the result, and ten times what its giver's record "
        "suggests.",
    )
    control_share: float = Field(
        default=0,
        ge=0,
        lt=1,
        description="A share of the list to hold back at random. Each campaign draws afresh, by "
        "household, and keeps its draw when it is run again. A plan has one draw for all its "
        "appeals. Those held back use up no budget.",
    )
    baseline_share: float | None = Field(
        default=None,
        ge=0,
        lt=1,
        description="A random share of households for whom `baseline` decides in place of the "
        "model, so that `reconcile` can compare the two. They are the same in every campaign, "
        "whatever the `seed`. They get at most this share of `budget` and of `max_contacts`.",
    )
    treatment: TreatmentSection | None = Field(
        default=None,
        description="The column that says which arm of a randomised test each person was in, and "
        "which arm was the control.",
    )
    later_value: LaterValue | None = Field(
        default=None,
        description="What a response is worth beyond its amount, which profit then includes. A "
        "number, or a column of both the history and the audience, is net, and is not multiplied "
        "by `margin`. With a span such as `3 years`, or `{span, discount, yearly_cost}`, it is "
        "learned from the log.",
    )
    asks: Annotated[list[float], AfterValidator(validate_ask_multiples)] = Field(
        default=[1, 1.5, 2.5],
        description="The three rising multiples of each person's ask ladder. Their base is the "
        "geometric mean of the person's last gift and the model's amount for them or, with no "
        "log, the model's amount. Each ask goes to the nearest round amount, and is above the one "
        "before.",
    )
    plan: PlanSection | None = Field(
        default=None,
        description="Several appeals to plan together, which needs `contacts`. `budget` and "
        "`max_contacts` are then for the whole plan. The list and `model.json` "
        "are the first appeal's, and `as_of.audience` is its day.",
    )
    propensities: Annotated[list[Propensity], BeforeValidator(to_list)] = Field(
        default=[],
        description="What else to predict from the log, for the table `propensities`: any of "
        "`lapse`, `second_gift`, `upgrade`, `regular` and `major`.",
    )
    source_code: str | None = Field(
        default=None,
        pattern=r"^\w[\w ./-]{0,39}$",
        description="The code on the mailing file. By default it is the first 24 letters of "
        "`name`, spelled in A to Z, or `APPEAL` if it has none. Then come up to six digits of the "
        "name or, if it has none, the campaign's year and month. Several offers add `-1`, `-2` "
        "and so on.",
    )
    currency: str = Field(
        default="$", description="The symbol or code that is shown before amounts."
    )
    fiscal_year_start: Annotated[str, BeforeValidator(parse_year_start)] = Field(
        default="1 January",
        description="When the fiscal year starts, as a month or as a day and a month: `July`, `7` "
        "or `6 April`. It sets the years of `retention`, `cohort_value` and `revenue_by_year`.",
    )
    output: str = Field(default="out", description="The directory for the outputs.")
    publish: str | None = Field(
        default=None,
        description="A PostgreSQL schema, as in `postgresql://user@host/crm#scores`, or a SQLite "
        "file, that receives the tables `crm_scores` and `forecast` in one transaction. Changing "
        "it rebuilds nothing.",
    )

    def apply_first_appeal(self) -> "Campaign":
        """Return this campaign with the date and the cost of its plan's first appeal, if any.

        An appeal with no cost takes the campaign's `cost`, if that is a number.
        """
        if not self.plan:
            return self
        default_cost = self.cost if isinstance(self.cost, float) else None
        appeals = [
            appeal if appeal.cost is not None else appeal.model_copy(update={"cost": default_cost})
            for appeal in self.plan.campaigns
        ]
        if isinstance(self.cost, str) and len({appeal.cost is None for appeal in appeals}) > 1:
            raise InputError("plan: as cost is a column, give a cost for every appeal or for none.")
        overrides = {
            "plan": self.plan.model_copy(update={"campaigns": appeals}),
            "as_of": (self.as_of or AsOfSection()).model_copy(update={"audience": appeals[0].date}),
            "cost": self.cost if appeals[0].cost is None else appeals[0].cost,
        }
        return self.model_copy(update=overrides)

    @property
    def mode(self) -> CampaignMode:
        """The kind of campaign that the keys describe."""
        return CampaignMode(
            training_source=self._get_training_source(),
            outcome=self._get_outcome(),
            design=self._get_design(),
        )

    def _get_training_source(self) -> TrainingSource:
        if self.contacts:
            return TrainingSource.CONTACT_LOG
        return TrainingSource.HISTORY if self.history else TrainingSource.TRANSACTIONS

    def _get_outcome(self) -> OutcomeKind:
        if self.amount or self.contacts:
            return OutcomeKind.AMOUNT
        if not self.response:
            return OutcomeKind.WINDOW_REVENUE
        return OutcomeKind.RESPONSE if self.value is None else OutcomeKind.VALUED_RESPONSE

    def _get_design(self) -> OfferDesign:
        if self.treatment:
            return OfferDesign.CONTROLLED_TEST if self.treatment.control else OfferDesign.OFFER_TEST
        if isinstance(self.cost, dict):
            return OfferDesign.PRICED_OFFERS
        return OfferDesign.SINGLE_OFFER

    @property
    def output_directory(self) -> Path:
        return self.path.parent / Path(self.output).expanduser()

    @property
    def files_by_table(self) -> dict[str, list[str]]:
        """The files of each input table, as `campaign.yml` spells them, by table name."""
        calendar = self.contacts and self.contacts.calendar
        tables = {
            "history": [self.history] if self.history else [],
            "audience": [self.audience] if self.audience else [],
            "transactions": self.transactions.file if self.transactions else [],
            "contacts": self.contacts.file if self.contacts else [],
            "calendar": [calendar] if calendar else [],
            "suppress": [entry.file for entry in self.suppress if entry.file],
        } | {join.name: [join.file] for join in self.joins}
        return {name: files for name, files in tables.items() if files}

    @property
    def file_names(self) -> list[str]:
        return [file for files in self.files_by_table.values() for file in files]

    @property
    def id_column(self) -> str | None:
        return self.id or (self.transactions.id if self.transactions else None)

    @property
    def responses(self) -> list[str]:
        """The names of the outcomes to be predicted."""
        return self.response or [self.amount or "revenue"]
