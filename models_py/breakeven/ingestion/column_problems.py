"""The problems that profiling finds in a column, and their wording for the user."""

from dataclasses import dataclass
from enum import Enum, auto

from breakeven.common.formatting import quote_cell


class ProblemCode(Enum):
    """The reason that a column cannot be used."""

    INVALID_CELL = auto()
    AMBIGUOUS_NUMBER = auto()
    AMBIGUOUS_DATE = auto()
    MIXED_CURRENCIES = auto()
    EMPTY = auto()
    UNIT_MISMATCH = auto()


class AdviceContext(Enum):
    """How the user can state a column's type, which decides the fix that a message suggests."""

    # The keys `types`, `keep` and `exclude` of `campaign.yml`.
    CAMPAIGN_KEYS = auto()
    # The command-line option `--type`.
    TYPE_OPTION = auto()
    # The user can only correct the file.
    NO_OPTIONS = auto()


_TYPE_SYNTAX = {
    AdviceContext.CAMPAIGN_KEYS: "under types",
    AdviceContext.TYPE_OPTION: "with --type COLUMN=TYPE",
}
_FORMAT_ADVICE = {
    AdviceContext.CAMPAIGN_KEYS: "Under types, state the column as {formats}",
    AdviceContext.TYPE_OPTION: "With --type COLUMN=TYPE, state the column as {formats}",
    AdviceContext.NO_OPTIONS: "Export it {export_style}",
}
_UNIT_ADVICE = {
    AdviceContext.CAMPAIGN_KEYS: " or, if the difference is real, name it under keep",
    AdviceContext.TYPE_OPTION: " or, if the difference is real, add --type COLUMN=number",
    AdviceContext.NO_OPTIONS: "",
}


@dataclass(frozen=True)
class ColumnProblem:
    """A problem in one column. Which of the optional fields are set depends on `code`."""

    code: ProblemCode
    # The file and the column, and the row if the problem is in one cell.
    location: str
    # The first invalid or ambiguous cell.
    cell: str = ""
    # For an invalid cell: the column's kind, and whether a role fixes that kind.
    kind: str = ""
    has_role: bool = False
    currency_signs: tuple[str, ...] = ()
    # For a unit mismatch: the geometric means in this file and in the history.
    typical: float | None = None
    reference_typical: float | None = None

    def format_message(self, context: AdviceContext = AdviceContext.CAMPAIGN_KEYS) -> str:
        """Return the location, the cause, and the fix that is available in `context`."""
        match self.code:
            case ProblemCode.INVALID_CELL:
                return (
                    f"{self.location}: {quote_cell(self.cell)} is not a {self.kind} "
                    f"like the others. {self._format_cell_advice(context)}"
                )
            case ProblemCode.AMBIGUOUS_NUMBER:
                advice = _FORMAT_ADVICE[context].format(
                    formats="decimal_point or decimal_comma",
                    export_style="with two decimals and no thousands separator",
                )
                return (
                    f"{self.location}: {self.cell!r} could have a decimal mark or a thousands "
                    f"separator. {advice}."
                )
            case ProblemCode.AMBIGUOUS_DATE:
                advice = _FORMAT_ADVICE[context].format(
                    formats="day_first or month_first", export_style="as year-month-day"
                )
                return (
                    f"{self.location}: day and month cannot be told apart in {self.cell!r}. "
                    f"{advice}."
                )
            case ProblemCode.MIXED_CURRENCIES:
                return (
                    f"{self.location} mixes the currencies {', '.join(self.currency_signs)}. "
                    "Export it in one currency or, for a log, as plain numbers with a column of "
                    "currencies."
                )
            case ProblemCode.EMPTY:
                can_exclude = context is AdviceContext.CAMPAIGN_KEYS
                advice = "Fill or exclude it" if can_exclude else "Fill it"
                return f"{self.location} is empty, though the history has it filled. {advice}."
            case ProblemCode.UNIT_MISMATCH:
                return (
                    f"{self.location} is typically {self.typical:,g}, where the history's is "
                    f"{self.reference_typical:,g}: it seems to be in other units. "
                    f"Export both alike{_UNIT_ADVICE[context]}."
                )

    def _format_cell_advice(self, context: AdviceContext) -> str:
        advice = "Correct it or leave it blank"
        syntax = _TYPE_SYNTAX.get(context)
        if syntax and not self.has_role:
            advice += f", or state the column's type {syntax}"
        if syntax and self.kind == "date":
            advice += f". A date format such as '%d/%m/%Y' can go {syntax}"
        return f"{advice}."
