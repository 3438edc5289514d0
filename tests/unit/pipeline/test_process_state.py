import logging
import os
import warnings
from pathlib import Path

import pytest

from breakeven.pipeline.process_state import preserve_process_state


def test_state_is_restored_after_an_error(tmp_path, monkeypatch):
    @preserve_process_state()
    def change_state():
        os.chdir(tmp_path)
        os.environ["BREAKEVEN_ADDED"] = "1"
        del os.environ["BREAKEVEN_REMOVED"]
        logging.basicConfig()
        warnings.simplefilter("ignore")
        raise KeyboardInterrupt

    def capture_state():
        return Path.cwd(), dict(os.environ), list(logging.root.handlers), list(warnings.filters)

    monkeypatch.setenv("BREAKEVEN_REMOVED", "1")
    monkeypatch.setattr(logging.root, "handlers", [])
    expected = capture_state()
    with pytest.raises(KeyboardInterrupt):
        change_state()
    assert capture_state() == expected


def test_warning_is_logged_and_not_printed(caplog, capsys):
    with preserve_process_state():
        warnings.simplefilter("always")
        warnings.warn("deprecated argument", stacklevel=1)
    assert "deprecated argument" in caplog.text
    assert capsys.readouterr() == ("", "")
