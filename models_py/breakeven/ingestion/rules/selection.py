"""Rules that select people, to suppress them or as the user's baseline, and their queries."""

from datetime import date

from duckdb import DuckDBPyConnection, Error
from sqlglot import exp

from breakeven.common.macros import load_macros, quote_identifier
from breakeven.config import Campaign
from breakeven.errors import InputError, suggest_name
from breakeven.features import expressions
from breakeven.features.recipe import (
    LOG_FEATURES_TABLE,
    LOG_TABLE,
    REGULAR_GIVERS_TABLE,
    Recipe,
    SelectionRule,
)
from breakeven.features.selection import RuleCompiler
from breakeven.ingestion.campaign_tables import AUDIENCE_TABLE
from breakeven.ingestion.landing import find_column, to_landed_view
from breakeven.ingestion.profiling import FileColumn


def _expand_flag_comparison(node: exp.Expr, flags: dict[str, FileColumn]) -> exp.Expr:
    """Rewrite a comparison `node` on one of `flags`, so that 'Y' also matches Yes, TRUE and 1."""
    operand = node.this if isinstance(node, exp.EQ | exp.NEQ | exp.Is) else node
    if not (isinstance(operand, exp.Column) and operand.name.casefold() in flags):
        return node
    is_bare = operand is node and isinstance(node.parent, exp.Connector | exp.Not | exp.Paren)
    word = "TRUE" if is_bare else node.expression.name.upper() if node.expression else None
    word = (
        node.expression.sql().upper()
        if isinstance(node.expression, exp.Boolean | exp.Neg)
        else word
    )
    spelling_lists = map(flags[operand.name.casefold()].list_flag_spellings, ("yes", "no"))
    spellings = next((cells for cells in spelling_lists if word in cells), None)
    if spellings is None:
        return node
    matches = exp.paren(operand.isin(*spellings))
    return exp.not_(matches) if isinstance(node, exp.NEQ) else matches


def _respell_columns(condition: str, spellings: dict[str, str | None]) -> str:
    return expressions.canonicalize_expression(condition, lambda name, _: spellings[name] or name)


def parse_selection_rule(
    key: str, text: str, tables: dict[str, list[FileColumn]], features: list[str]
) -> SelectionRule:
    """Return the rule for `text`, a yes/no column or a condition from the campaign's `key`.

    The rule reads the first of `tables` that has all of its columns, or else the log's `features`.
    """
    headers = {source: [c.name for c in columns] for source, columns in tables.items()}
    headers = {
        k: headers[k] for k in sorted(headers, key=lambda s: s != "audience") if k != LOG_TABLE
    }
    is_column = any(find_column(text, header) for header in headers.values())
    try:
        tree = exp.paren(
            expressions.parse_expression(quote_identifier(text) if is_column else text)
        )
    except InputError as error:
        raise InputError(f"{key}: {error}") from None
    references = [column.name for column in tree.find_all(exp.Column)]
    for source, header in (headers | {LOG_FEATURES_TABLE: features}).items():
        spellings = {name: find_column(name, header) for name in references}
        if all(spellings.values()):
            column_by_name = {c.name: c for c in tables.get(source, [])}
            flags = {
                n.casefold(): column_by_name[c]
                for n, c in spellings.items()
                if c in column_by_name and column_by_name[c].is_flag
            }
            if is_column and not flags:
                raise InputError(f"{key}: {text!r} is not a yes/no column. Write a condition.")
            condition = tree.transform(_expand_flag_comparison, flags).sql("duckdb")
            return SelectionRule(source, text, _respell_columns(condition, spellings))
    all_names = [name for header in (*headers.values(), features) for name in header]
    hints = "".join(
        suggest_name(name, all_names) for name in references if not find_column(name, all_names)
    )
    raise InputError(f"{key}: no one table has all the columns of {text!r}.{hints}")


def build_rule_date(campaign: Campaign) -> str:
    """Return SQL for the `__as_of` of the rules of `campaign`: its date, or else today."""
    day = campaign.as_of and campaign.as_of.audience
    return f"date '{day if isinstance(day, date) else date.today()}'"


class LandedRuleCompiler(RuleCompiler):
    """Compiles rules on the landed files of `campaign`, for the people of the table `role`."""

    def __init__(self, campaign: Campaign, recipe: Recipe, role: str = AUDIENCE_TABLE) -> None:
        def select_typed_rows(source: str) -> str:
            view = load_macros().get_latest_rows(recipe, source, to_landed_view(source))
            return f"({load_macros().select_typed_columns(recipe, source, view)})"

        super().__init__(recipe, role, select_typed_rows, build_rule_date(campaign))

    def build_checked_query(
        self, session: DuckDBPyConnection, rule: SelectionRule
    ) -> tuple[str, str]:
        """Return a column of the people, and a query of its values that meet `rule`.

        Raise `InputError` if a query of the landed files fails in `session`.
        """
        if rule.source == REGULAR_GIVERS_TABLE:
            return "__id", f"select id from {REGULAR_GIVERS_TABLE}"
        if rule.source == LOG_FEATURES_TABLE:
            names = [item.name for item in self._recipe.features if item.source == LOG_TABLE]
            predicate = expressions.to_sql(rule.condition, names)
            return "__key", f"select contact_key from {LOG_FEATURES_TABLE} where {predicate}"
        match_column, keys = self.build_match_query(rule, "__row")
        try:
            session.execute(f"select count(*) from ({keys})").fetchall()
        except Error as error:
            message = f"{rule.reason!r} cannot be computed. {str(error).splitlines()[0]}"
            raise InputError(message) from None
        return match_column, keys
