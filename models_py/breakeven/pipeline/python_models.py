"""The wrappers that the materialization `breakeven_table` applies to each Python model."""

from collections.abc import Callable
from functools import partial
from threading import Lock
from typing import Any

from duckdb import DuckDBPyConnection

# A host project may run models in several threads. Python models are serialized, because each uses
# every core, and they share the fit cache and the libraries' thread pools.
_model_lock = Lock()

ModelFunction = Callable[[Any, DuckDBPyConnection], Any]


def adapt_model(model: ModelFunction, search_path_statement: str) -> ModelFunction:
    """Return `model`, with its `ref`s and its unqualified SQL names resolved in this package."""

    def run_model(dbt: Any, session: DuckDBPyConnection) -> Any:
        session.execute(search_path_statement)
        dbt.ref = partial(dbt.ref, "breakeven")
        with _model_lock:
            return model(dbt, session)

    return run_model


def build_materializer(relation_name: str) -> Callable[[Any, DuckDBPyConnection], None]:
    """Return the function with which dbt-duckdb stores a model's result as `relation_name`.

    A model that updates its table in place returns None.
    """

    def store_table(table: Any, session: DuckDBPyConnection) -> None:
        if table is None:
            return
        session.register("__model_result", table)
        session.execute(f"create or replace table {relation_name} as from __model_result")
        session.unregister("__model_result")

    return store_table
