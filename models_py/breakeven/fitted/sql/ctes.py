"""Scheduling of named values into a chain of CTEs, so that each is written and computed once."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from sqlglot import exp

from breakeven.errors import InputError
from breakeven.fitted.graph import sort_topologically
from breakeven.fitted.sql.syntax import Sql

# Postgres allows 1,664 entries in a select list; the rest are reserved for the columns of a join.
MAX_POSTGRES_COLUMNS = 1600
MIN_BATCH_SIZE = 64
# Above this many syntax nodes, a stage is excluded from Spark's whole-stage code generation.
MAX_SPARK_CODEGEN_NODES = 2_000
# BigQuery reads a column that has its table's name as the whole row. It lets no column's name start
# with this prefix, so such an alias cannot collide with one.
TABLE_ALIAS_PREFIX = "_table_"


@dataclass(frozen=True, eq=False)
class NamedValue:
    """One aliased column of a CTE, which reads either the source table or its `inputs`."""

    alias: str
    sql: Sql
    inputs: tuple["NamedValue", ...]
    reads_source: bool = False
    join: exp.Join | None = None


# The values that a stage passes through from the previous stage, and those that it computes.
_StageColumns = tuple[list[NamedValue], list[NamedValue]]


class CteChain:
    """A builder that collects named values and arranges them as one query for `dialect`."""

    def __init__(self, dialect: str) -> None:
        self.dialect = dialect
        self.values: dict[str, NamedValue] = {}
        self.constant_tables: list[exp.CTE] = []

    def add_source_value(self, sql: Sql) -> exp.Column:
        """Add `sql`, which reads the source table's columns, and return a reference to it."""
        return self._register_value(NamedValue(f"_v{len(self.values)}", sql, (), reads_source=True))

    def add_value(self, sql: Sql, join: exp.Join | None = None) -> exp.Column:
        """Add `sql`, which reads named values and any table of `join`, and return a reference."""
        if isinstance(sql, exp.Column):
            return sql.copy()
        columns = sql.find_all(exp.Column)
        aliases = dict.fromkeys(column.name for column in columns if not column.table)
        inputs = tuple(self.values[alias] for alias in aliases)
        return self._register_value(NamedValue(f"_v{len(self.values)}", sql, inputs, join=join))

    def add_constant_table(self, query: exp.Query) -> str:
        """Add `query` as a CTE of its own, and return that CTE's name."""
        name = f"_levels_{len(self.constant_tables) + 1}"
        self.constant_tables.append(_build_cte(name, query))
        return name

    def _register_value(self, value: NamedValue) -> exp.Column:
        self.values[value.alias] = value
        return exp.column(value.alias)

    def build_query(self, source: Sql, results: dict[str, exp.Column]) -> exp.Select:
        """Return the query that selects the named values in `results` for each row of `source`."""
        outputs = [self.values[reference.name] for reference in results.values()]
        ctes = list(self.constant_tables)
        for number, (carried, computed) in enumerate(self._plan_stages(outputs), start=1):
            projections = [exp.column(value.alias) for value in carried] + [
                exp.Alias(this=value.sql, alias=exp.to_identifier(value.alias))
                for value in computed
            ]
            if self.dialect == "spark":
                _prevent_whole_stage_codegen(projections[len(carried) :])
            stage = exp.Select(expressions=projections or [exp.Literal.number(1).as_("_one")])
            stage.from_(source, copy=False)
            if number == 1:
                _alias_tables(stage)
            joins = {id(value.join): value.join.copy() for value in computed if value.join}
            stage.set("joins", list(joins.values()))
            if self.dialect == "postgres":
                # Without this optimization fence, Postgres inlines each value at every use.
                stage.offset(0, copy=False)
            ctes.append(_build_cte(f"_stage_{number}", stage))
            source = exp.table_(f"_stage_{number}")
        result_columns = [reference.as_(name, quoted=True) for name, reference in results.items()]
        query = exp.Select(expressions=result_columns, with_=exp.With(expressions=ctes))
        return query.from_(source, copy=False)

    def _plan_stages(self, outputs: list[NamedValue]) -> list[_StageColumns]:
        """Schedule `outputs`, halving the batch size until every stage is within the limit."""
        values = sort_topologically(outputs)
        batch_size = len(values)
        while True:
            stages = _schedule_values(values, outputs, batch_size)
            column_count = max(len(carried) + len(computed) for carried, computed in stages)
            if self.dialect != "postgres" or column_count <= MAX_POSTGRES_COLUMNS:
                return stages
            if batch_size <= MIN_BATCH_SIZE:
                raise InputError(
                    f"The model needs {column_count:,} columns at once, and the limit for Postgres "
                    f"is {MAX_POSTGRES_COLUMNS:,}. "
                    "Fit it on fewer columns, with `exclude` or `select`."
                )
            batch_size //= 2


def _alias_tables(stage: exp.Select) -> None:
    """Alias each table in `stage`, unless it has an alias or a column is qualified by its name."""
    for number, table in enumerate(list(stage.find_all(exp.Table)), start=1):
        columns = (table.parent_select or stage).find_all(exp.Column)
        is_referenced = any(column.table.lower() == table.name.lower() for column in columns)
        if not (table.alias or is_referenced):
            alias = exp.to_identifier(f"{TABLE_ALIAS_PREFIX}{number}")
            table.set("alias", exp.TableAlias(this=alias))


def _prevent_whole_stage_codegen(projections: list[Any]) -> None:
    """Wrap the smallest of `projections` in a no-op `zip_with`, if together they are large.

    Spark fuses a stage into one Java method, and can run out of memory compiling a large one. A
    stage that calls a function with no generated code is compiled as separate methods instead.
    """
    node_counts = [sum(1 for _ in projection.walk()) for projection in projections]
    if sum(node_counts) > MAX_SPARK_CODEGEN_NODES:
        smallest = projections[node_counts.index(min(node_counts))]
        wrapper: Sql = exp.maybe_parse(
            "get(zip_with(array(0), array(0), (a, b) -> a), 0)", dialect="spark"
        )
        next(wrapper.find_all(exp.Array)).set("expressions", [smallest.this])
        smallest.set("this", wrapper)


def _schedule_values(
    values: list[NamedValue], outputs: list[NamedValue], batch_size: int
) -> list[_StageColumns]:
    """Assign the topologically sorted `values` to stages, and carry `outputs` to the last stage.

    A value is computed as early as its inputs allow, but no earlier than the last stage of the
    previous batch of `batch_size` values. Smaller batches give more and narrower stages.
    """
    first_stage: dict[NamedValue, int] = {}
    last_stage: dict[NamedValue, int] = defaultdict(int)
    min_stage = max_stage = 0
    for index, value in enumerate(values):
        if index % batch_size == 0:
            min_stage = max(max_stage, 1)
        ready_stages = [first_stage[source] + 1 for source in value.inputs]
        first_stage[value] = stage = 0 if value.reads_source else max([min_stage, *ready_stages])
        max_stage = max(max_stage, stage)
        for source in value.inputs:
            last_stage[source] = max(last_stage[source], stage - 1)
    last_stage.update(dict.fromkeys(outputs, max_stage))
    return [
        (
            [value for value in values if first_stage[value] < stage <= last_stage[value]],
            [value for value in values if first_stage[value] == stage],
        )
        for stage in range(max_stage + 1)
    ]


def _build_cte(name: str, query: exp.Query) -> exp.CTE:
    return exp.CTE(this=query, alias=exp.TableAlias(this=exp.to_identifier(name)))
