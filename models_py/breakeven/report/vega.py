"""The Vega, Vega-Lite and Vega-Embed libraries, bundled as one script."""

from contextlib import suppress
from hashlib import sha256
from importlib.metadata import version

import altair as alt
import vl_convert

from breakeven.common.paths import get_user_cache_directory


def load_vega_bundle() -> str:
    """Return the bundle's JavaScript, from the user's cache directory if it is there.

    Bundling takes seconds and is deterministic, so its result is cached.
    """
    version_prefix = ".".join(alt.VEGALITE_VERSION.split(".")[:2])
    if version_prefix not in vl_convert.get_vegalite_versions():
        version_prefix = vl_convert.get_vegalite_versions()[-1]
    cache_path = (
        get_user_cache_directory() / f"vega-{version('vl-convert-python')}-{version_prefix}.js"
    )
    with suppress(OSError, ValueError):
        digest, script = cache_path.read_bytes().split(b"\n", 1)
        # The digest detects a file corrupted by concurrent or interrupted writes.
        if digest.decode() == sha256(script).hexdigest():
            return script.decode()
    bundle = vl_convert.javascript_bundle(vl_version=version_prefix)  # type: ignore[call-arg]
    script = bundle.encode()
    with suppress(OSError):
        cache_path.parent.mkdir(parents=True, exist_ok=True)
        cache_path.write_bytes(sha256(script).hexdigest().encode() + b"\n" + script)
    return script.decode()
