import pytest

from breakeven.datasets.demo import write_demo
from breakeven.errors import InputError


def test_write_demo_does_not_overwrite_modified_campaign(tmp_path):
    write_demo(tmp_path)
    write_demo(tmp_path).write_text("history: mine.csv")
    with pytest.raises(InputError, match="overwrite"):
        write_demo(tmp_path)
