import re

import pytest

from breakeven.errors import InputError
from breakeven.fitted.sql import DIALECTS, syntax


@pytest.mark.parametrize("character", '!"$()*,./;?@[\\]^`{}~£')
def test_check_names_rejects_punctuation_only_for_bigquery(character):
    names = ["Größe & 年齢 #2 - 5% <a|b>: it's +=", f"a{character}"]
    for dialect in set(DIALECTS) - {"bigquery"}:
        syntax.check_names(names, dialect)
    with pytest.raises(InputError, match=re.escape(f"{names[1]!r} cannot have that name")):
        syntax.check_names(names, "bigquery")
