"""SQL minification for BigQuery and Snowflake, which limit a statement's length."""

from sqlglot import TokenType, exp, tokenize
from sqlglot.errors import ErrorLevel

from breakeven.fitted.sql.syntax import Sql

# Each WHEN becomes one nested IF, so a CASE with more branches than this is not converted.
MAX_NESTED_IFS = 10
_TOKENS_WITHOUT_SPACES = {TokenType.COMMA, TokenType.LT, TokenType.LTE, TokenType.GT}


def minify_sql(tree: Sql, dialect: str) -> str:
    """Return `tree` as text in `dialect`, with IF for CASE and no redundant spaces or digits."""
    tree = tree.copy()
    for case in reversed(list(tree.find_all(exp.Case))):
        if not case.this and case.args.get("default") and len(case.args["ifs"]) <= MAX_NESTED_IFS:
            case.replace(_to_nested_ifs(case))
    text = tree.sql(dialect, copy=False, comments=False, unsupported_level=ErrorLevel.RAISE)
    fragments: list[str] = []
    previous_end, previous_type = 0, None
    for token in tokenize(text, dialect):
        token_type, lexeme = token.token_type, text[token.start : token.end + 1]
        # Both engines give 0.5e0 and .5 the same type.
        if token_type == TokenType.NUMBER and "." in lexeme:
            lexeme = lexeme.removesuffix("e0").removeprefix("0" if lexeme != "0." else "")
        if token_type == TokenType.PLUS:
            # A newline is no longer than a space, and editors handle one very long line badly.
            separator = "\n"
        elif _TOKENS_WITHOUT_SPACES & {previous_type, token_type}:
            separator = ""
        else:
            separator = text[previous_end : token.start]
        fragments += separator, lexeme
        previous_end, previous_type = token.end + 1, token_type
    return "".join(fragments)


def _to_nested_ifs(case: exp.Case) -> Sql:
    otherwise: Sql = case.args["default"]
    for when in reversed(case.args["ifs"]):
        condition, result = when.this, when.args["true"]
        is_coalesce = isinstance(condition, exp.Coalesce)
        is_true_if_null = is_coalesce and condition.expressions == [exp.true()]
        if is_true_if_null and isinstance(condition.this, exp.LTE | exp.GT):
            # NULL takes the else branch, so swapping the branches makes COALESCE unnecessary.
            condition, result, otherwise = exp.Not(this=condition.this), otherwise, result
        otherwise = exp.If(this=condition, true=result, false=otherwise)
    return otherwise
