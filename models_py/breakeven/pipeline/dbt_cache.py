"""Cache dbt's manifest and its compiled Jinja templates between runs.

No campaign alters either, and together they cost more than a small campaign's SQL does.
"""

import marshal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from tempfile import NamedTemporaryFile
from types import CodeType
from typing import Any

from breakeven.common.paths import (
    DBT_PROJECT_DIRECTORY,
    compute_code_hash,
    get_user_cache_directory,
)

# The files of the built-in macros that dbt calls from Python during a build.
_ENTRY_MACRO_FILES = ("metadata.sql", "schema.sql", "python.sql", "test.sql")
_MANIFEST_FILE, _TEMPLATES_FILE = "manifest.msgpack", "templates.marshal"


@cache
def _get_cache_key() -> bytes:
    versions = f"{sys.implementation.cache_tag} {version('jinja2')} {version('dbt-common')}"
    return f"{compute_code_hash()} {versions} {DBT_PROJECT_DIRECTORY}\n".encode()


def _read_cache_file(name: str) -> bytes:
    """Return the content of the cache file `name`, which is empty if it is absent or stale."""
    with suppress(OSError), (get_user_cache_directory() / name).open("rb") as file:
        if file.readline() == _get_cache_key():
            return file.read()
    return b""


def _write_cache_file(name: str, content: bytes) -> None:
    """Replace the cache file `name` atomically, if the cache is writable."""
    directory = get_user_cache_directory()
    with suppress(OSError):
        directory.mkdir(parents=True, exist_ok=True)
        with NamedTemporaryFile(dir=directory, delete=False) as temporary_file:
            temporary_file.write(_get_cache_key() + content)
        Path(temporary_file.name).replace(directory / name)


def _remove_unused_macros(manifest: Any) -> None:
    """Keep in `manifest` the macros that a build can call. dbt binds each twice for every node."""
    pending = [
        macro.unique_id
        for macro in manifest.macros.values()
        if macro.package_name == "breakeven" or Path(macro.path).name in _ENTRY_MACRO_FILES
    ]
    pending += [name for node in manifest.nodes.values() for name in node.depends_on.macros]
    used = set()
    while pending:
        if (name := pending.pop()) not in used:
            used.add(name)
            pending += manifest.macros[name].depends_on.macros
    manifest.macros = {name: macro for name, macro in manifest.macros.items() if name in used}


def load_manifest(parse_project: Callable[[], Any]) -> Any:
    """Return a new copy of the cached manifest, which `parse_project` makes if there is none."""
    from dbt.contracts.graph.manifest import Manifest

    with suppress(ValueError):
        return Manifest.from_msgpack(_read_cache_file(_MANIFEST_FILE))
    manifest = parse_project()
    _remove_unused_macros(manifest)
    _write_cache_file(_MANIFEST_FILE, content := manifest.to_msgpack())
    return Manifest.from_msgpack(content)


@contextmanager
def cache_compiled_templates() -> Iterator[None]:
    """Let dbt reuse the code of each Jinja template that an earlier block compiled.

    Jinja's own bytecode cache serves only loaders, and dbt compiles its templates from strings.
    """
    from dbt_common.clients.jinja import MacroFuzzEnvironment

    code_by_source: dict[tuple[str, str], CodeType] = {}
    with suppress(EOFError, ValueError):
        code_by_source = marshal.loads(_read_cache_file(_TEMPLATES_FILE))
    cached_count, compile_template = len(code_by_source), MacroFuzzEnvironment.compile

    def get_code(environment: Any, source: str) -> CodeType:
        key = type(environment).__name__, source
        if key not in code_by_source:
            code_by_source[key] = compile_template(environment, source)
        return code_by_source[key]

    MacroFuzzEnvironment.compile = get_code  # type: ignore[assignment]
    try:
        yield
    finally:
        del MacroFuzzEnvironment.compile
    if len(code_by_source) > cached_count:
        _write_cache_file(_TEMPLATES_FILE, marshal.dumps(code_by_source))
