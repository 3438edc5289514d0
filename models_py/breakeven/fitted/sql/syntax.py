"""Each dialect's limits, and builders of SQL fragments that mean the same on every engine.

Nodes are constructed directly, because SQLGlot's builders copy their arguments at every step.
"""

import math
import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from functools import reduce

from sqlglot import exp

from breakeven.errors import InputError
from breakeven.fitted.expressions import InputKind

DIALECTS = ("duckdb", "postgres", "spark", "snowflake", "bigquery")
# The maximum length of a statement, and its unit.
STATEMENT_LIMITS = {"bigquery": (1_024_000, "characters"), "snowflake": (1_000_000, "bytes")}
MAX_POSTGRES_NAME_BYTES = 63
MAX_NAME_LENGTHS = {"snowflake": 255, "bigquery": 300}
_BIGQUERY_RESERVED_PREFIX = re.compile(
    "_TABLE_|_FILE_|_PARTITION|_ROW_TIMESTAMP|__ROOT__|_COLIDENTIFIER"
    "|_CHANGE_(SEQUENCE_NUMBER|TYPE|TIMESTAMP)",
    re.IGNORECASE,
)
# The Unicode general categories of letters, digits, combining marks, underscores and dashes.
_BIGQUERY_UNICODE_CATEGORIES = "L", "N", "M", "Pc", "Pd"
_BIGQUERY_PUNCTUATION = "&%=+:'<>#|"

Sql = exp.Expr
# The condition and the result of one WHEN clause.
CaseBranch = tuple[Sql, Sql]

# Editors and drivers alter control characters, and Spark substitutes ${...} even inside a literal.
_UNSAFE_CHARACTER = re.compile(r"([\x00-\x1f]|\$(?=\{))")


def check_dialect(dialect: str) -> None:
    """Raise an `InputError` unless `dialect` is one of `DIALECTS`."""
    if dialect not in DIALECTS:
        raise InputError(f"There is no SQL dialect {dialect!r}. Use one of {', '.join(DIALECTS)}.")


def check_names(names: Iterable[str], dialect: str) -> None:
    """Check that names are valid and distinct as the columns of one table.

    Parameters
    ----------
    names : iterable of str
        The column names, unquoted.
    dialect : {"duckdb", "postgres", "spark", "snowflake", "bigquery"}
        The engine whose rules apply.

    Raises
    ------
    InputError
        If a name is too long, has a reserved prefix or a forbidden character, or collides with
        another after the engine's case normalization or truncation.
    """
    names_by_key: dict[str | bytes, str] = {}
    for name in names:
        if violation := _find_name_violation(name, dialect):
            raise InputError(
                f"The column {name!r} cannot have that name in {dialect}, which {violation}. "
                "Rename it with letters, digits and underscores, and if the model was fitted on "
                "it, fit again."
            )
        key: str | bytes = name if dialect == "snowflake" else name.encode().lower()
        cause = "ignores case"
        if dialect == "postgres":
            key = name.encode()[:MAX_POSTGRES_NAME_BYTES].decode(errors="ignore")
            cause = f"keeps only the first {MAX_POSTGRES_NAME_BYTES} bytes of a name"
        if key in names_by_key:
            explanation = "" if names_by_key[key] == name else f", which {cause}"
            raise InputError(
                f"The columns {names_by_key[key]!r} and {name!r} have the same name in "
                f"{dialect}{explanation}. Rename one of them."
            )
        names_by_key[key] = name


def _find_name_violation(name: str, dialect: str) -> str | None:
    """Return the rule of `dialect` that `name` violates, as a verb phrase, or None."""
    if len(name) > MAX_NAME_LENGTHS.get(dialect, math.inf):
        return f"allows {MAX_NAME_LENGTHS[dialect]} characters"
    if dialect != "bigquery":
        return None
    if prefix := _BIGQUERY_RESERVED_PREFIX.match(name):
        return f"reserves the prefix {prefix[0]}"
    forbidden = [
        character
        for character in name
        if not unicodedata.category(character).startswith(_BIGQUERY_UNICODE_CATEGORIES)
        and not character.isspace()
        and character not in _BIGQUERY_PUNCTUATION
    ]
    return f"forbids {' '.join(dict.fromkeys(forbidden))}" if forbidden else None


def quote_column(name: str) -> exp.Column:
    """Return a quoted reference to the user's column `name`."""
    return exp.column(name, quoted=True)


def build_cast(value: Sql, kind: InputKind) -> Sql:
    """Return `value` cast to text or to double, according to `kind`."""
    return exp.Cast(this=value, to=exp.DataType.build("text" if kind == "text" else "double"))


def nullify_non_finite(number: Sql) -> Sql:
    """Return SQL for `number`, with NULL in place of NaN and the infinities.

    One comparison suffices, because no engine orders NaN below infinity.
    """
    is_finite = exp.LT(this=exp.Abs(this=number.copy()), expression=build_float_literal(math.inf))
    return build_case([(is_finite, number)])


def build_float_literal(value: float) -> Sql:
    """Return `value` with an exponent, so that DuckDB and Spark do not read it as a decimal."""
    if not math.isfinite(value):
        return build_cast(exp.Null() if math.isnan(value) else exp.Literal.string(value), "number")
    digits = repr(abs(float(value)))
    magnitude = exp.Literal(this=digits if "e" in digits else f"{digits}e0", is_string=False)
    return exp.Neg(this=magnitude) if value < 0 else magnitude


def build_double(value: float, dialect: str) -> Sql:
    """Return `value` as a double for arithmetic in `dialect`.

    Postgres and Snowflake need a cast, because they read every numeric literal as a decimal.
    """
    literal = build_float_literal(value)
    needs_cast = dialect in ("postgres", "snowflake") and math.isfinite(value)
    return build_cast(literal, "number") if needs_cast else literal


def build_comparison_literal(value: float) -> Sql:
    """Return `value` for comparison with a double: with no exponent if that is exact, as 42.5."""
    digits = f"{value:.12g}"
    if math.isfinite(value) and "e" not in digits and Decimal(digits) == Decimal(float(value)):
        return exp.Literal.number(digits)
    return build_float_literal(value)


def build_string_literal(text: str, dialect: str) -> Sql:
    """Return `text` as a string literal in `dialect`, with unsafe characters as CHR calls."""
    if dialect == "postgres" and "\0" in text:
        return build_cast(exp.Null(), "text")  # Postgres cannot store NUL, so no row equals `text`.
    prefix, *remainder = _UNSAFE_CHARACTER.split(text)
    fragments: list[Sql] = [exp.Literal.string(prefix)]
    for character, safe_text in zip(remainder[::2], remainder[1::2], strict=True):
        fragments.append(exp.Chr(expressions=[exp.Literal.number(ord(character))]))
        if safe_text:
            fragments.append(exp.Literal.string(safe_text))
    return chain_operands(exp.DPipe, fragments)


def chain_operands(operator: type[exp.Binary], operands: Iterable[Sql]) -> Sql:
    """Return `operands` joined from the left by the binary `operator`."""
    return reduce(lambda left, right: operator(this=left, expression=right), operands)


def build_null_test(value: Sql) -> Sql:
    """Return the predicate `value IS NULL`."""
    return exp.Is(this=value.copy(), expression=exp.Null())


def build_case(
    branches: list[CaseBranch], default: Sql | None = None, subject: Sql | None = None
) -> Sql:
    """Return a CASE on any `subject` with `branches`, or only `default` if there are none."""
    if not branches and default is not None:
        return default
    ifs = [exp.If(this=condition, true=result) for condition, result in branches]
    return exp.Case(this=subject, ifs=ifs, default=default)
