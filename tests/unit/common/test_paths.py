from pathlib import Path

from breakeven.common.paths import get_cache_directory, get_user_cache_directory, to_relative_path


def test_cache_directory_is_beside_warehouse():
    assert get_cache_directory(Path("out/main.duckdb")) == Path("out/main_cache")


def test_relative_path_can_leave_directory():
    assert Path(to_relative_path("data/a.csv", Path("out"))) == Path("../data/a.csv")


def test_user_cache_directory_prefers_xdg_variable_to_home(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "xdg"))
    assert get_user_cache_directory() == tmp_path / "xdg" / "breakeven"
    monkeypatch.delenv("XDG_CACHE_HOME")
    assert get_user_cache_directory() == tmp_path / ".cache" / "breakeven"
