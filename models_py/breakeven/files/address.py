"""The URL of a PostgreSQL database, which must never contain a password."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

from breakeven.errors import InputError

# A URL parser would miss a password that contains an unescaped `#`, `/` or `@`.
_USERINFO_PASSWORD_PATTERN = r"://[^/]*:(?!\d+/[^@]*[?#]).*@"
_QUERY_PASSWORD_PATTERN = r"(?i)://.*[?&;]\w*(password|secret|scram_\w+)="


def check_no_password(text: str, subject: str = "An address") -> None:
    """Raise InputError if `text` is a URL, of any scheme, that contains a password.

    Call this before any message can quote `text`. The error refers to the URL only as `subject`.
    """
    has_userinfo_password = re.search(_USERINFO_PASSWORD_PATTERN, text)
    if has_userinfo_password or re.search(_QUERY_PASSWORD_PATTERN, unquote(text)):
        raise InputError(
            f"{subject} holds a password. Remove it, and set PGPASSWORD or use a password file."
        )


def is_address(text: str) -> bool:
    """Return whether `text` is a PostgreSQL URL rather than a file path."""
    return text.startswith(("postgresql://", "postgres://"))


@dataclass(frozen=True)
class Address:
    """A PostgreSQL database, accepted wherever a reader takes a file path.

    Parameters
    ----------
    url : str
        A libpq connection URI, such as `postgresql://user@host:port/database`. The password
        comes from `PGPASSWORD` or libpq's password file.

    Raises
    ------
    InputError
        If `url` contains a password.
    """

    url: str

    def __post_init__(self) -> None:
        check_no_password(self.url)

    def __str__(self) -> str:
        return self.url
