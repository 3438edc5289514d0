import vl_convert

from breakeven.report.vega import load_vega_bundle


def test_vega_bundle_is_cached_and_rebuilt_if_corrupt(tmp_path, monkeypatch):
    bundles = iter(["first", "second"])
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(vl_convert, "javascript_bundle", lambda **_: next(bundles))
    assert load_vega_bundle() == load_vega_bundle() == "first"
    [cache_path] = (tmp_path / "breakeven").iterdir()
    cache_path.write_bytes(cache_path.read_bytes()[:-1])
    assert load_vega_bundle() == "second"
