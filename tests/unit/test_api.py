import subprocess
import sys

import polars as pl
import pytest

from breakeven import InputError, reconcile_campaign, run_campaign

KEYS = {"history": "past", "amount": "gift", "cost": 1}
FRAME = pl.DataFrame({"gift": [1]})


@pytest.mark.parametrize(
    ("campaign", "tables", "expected_message"),
    [
        (KEYS, {"pasts": FRAME}, "does not use as a file. Did you mean 'past'"),
        (KEYS, FRAME, "tables must be a dict"),
        (KEYS, {"past": [1]}, "must be a Polars, pandas or Arrow table, not list"),
        (KEYS | {"history": FRAME}, None, "give the table under that name in `tables`"),
        (KEYS | {"cots": 1}, None, "unknown key 'cots'"),
        (None, None, "must be a path or a dict"),
        ("absent.yml", None, "no campaign file at absent.yml"),
    ],
)
def test_invalid_arguments_raise_input_error(
    campaign, tables, expected_message, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=expected_message):
        run_campaign(campaign, tables)
    with pytest.raises(InputError, match=expected_message):
        reconcile_campaign(campaign, FRAME, tables)


def test_importing_the_package_loads_no_library():
    program = "import breakeven, sys; assert not {'dbt', 'altair', 'polars'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", program], check=True)
