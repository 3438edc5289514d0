"""Build the SQL that applies a saved model's suppression rules and merges to the people scored."""

from typing import NamedTuple

from breakeven.common.macros import load_macros, quote_identifier, quote_literal
from breakeven.features import expressions, selection
from breakeven.features.recipe import (
    DERIVED_RULE_SOURCES,
    LOG_TABLE,
    PEOPLE_TABLE,
    REGULAR_GIVERS_TABLE,
    IdListSpec,
    KnownValuesSpec,
    Recipe,
    SelectionRule,
    SuppressionSpec,
)

CONTACTABLE, SUPPRESSED, UNKNOWN = "contactable", "suppressed", "unknown"
# The status of somebody whom only a list of ids that was not given could suppress.
UNCHECKED = "unchecked"
# Each step doubles the length of the longest chain of merges that is followed.
MERGE_STEP_COUNT = 3
_MERGES = f"__typed__merges_{MERGE_STEP_COUNT}"
# The people of a model that is applied without suppression rules.
UNSCREENED_PEOPLE = f"""
    __screened_people as (
        select __people.*, '{UNKNOWN}' as __status, cast(null as varchar) as __reason
        from __people
    )
"""


class _Check(NamedTuple):
    """A SQL `condition` on a person, and the `status` and `reason` that it gives."""

    condition: str
    reason: str
    status: str = SUPPRESSED
    is_unscored: bool = False


class PeopleScreener:
    """Builds the CTEs with which the macro `select_model_inputs` applies `spec`.

    `recipe` has the columns that `spec` reads, and `day_sql` is the date at which ages are counted.
    """

    def __init__(self, recipe: Recipe, spec: SuppressionSpec, day_sql: str) -> None:
        self._recipe, self._spec, self._day_sql = recipe, spec, day_sql
        self._compiler = selection.RuleCompiler(
            recipe, PEOPLE_TABLE, self._select_latest_rows, day_sql
        )
        self._merged_columns = self._map_merged_columns() if spec.merged_into else {}
        self._joins: list[str] = []

    def _map_merged_columns(self) -> dict[str, list[str]]:
        """Return, for the log and the contacts, the columns in which a survivor replaces an id."""
        names = {}
        if log := self._recipe.log:
            names[LOG_TABLE] = list(filter(None, (log.id_column, log.recipient_column)))
        if self._recipe.contacts:
            columns = self._recipe.get_columns("contacts")
            names["contacts"] = [column.name for column in columns if "id" in column.roles]
        return names

    def _get_relation(self, source: str) -> str:
        """Return the CTE of the typed rows of `source`, each under its own id."""
        prefix = "_unmerged_" if source in self._merged_columns else ""
        return quote_identifier(f"__typed_{prefix}{source}")

    def _select_latest_rows(self, source: str) -> str:
        """Return the typed rows of `source` or, for a point-in-time join, each key's latest."""
        relation = self._get_relation(source)
        join = next((join for join in self._recipe.joins if join.source == source), None)
        if not (join and join.is_point_in_time):
            return relation
        names = filter(None, (join.date_column, join.valid_to_column))
        order = ", ".join(f"{quote_identifier(name)} desc nulls first" for name in names)
        window = f"partition by {quote_identifier(join.key_column)} order by {order}"
        return f"""(
            select * from (
                select __versions.*, rank() over ({window}) as __recency
                from {relation} as __versions
            ) as __ranked where __recency = 1
        )"""

    def apply_merges(self, typed_queries: dict[str, str]) -> dict[str, str]:
        """Return `typed_queries` with the merges, and with survivors' ids in both logs."""
        if not self._spec.merged_into:
            return typed_queries
        queries = {
            f"_unmerged_{source}" if source in self._merged_columns else source: query
            for source, query in typed_queries.items()
        }
        queries["_merge_cells"] = " union all ".join(
            f"select {self._compiler.get_key_sql(spec.source)} as id, "
            f"{quote_identifier(spec.columns[0])} as target "
            f"from {self._get_relation(spec.source)} as __rows"
            for spec in self._spec.merged_into
        )
        macros = load_macros()
        queries["_merges_0"] = macros.select_merge_links("__typed__merge_cells", self._recipe.words)
        for step in range(MERGE_STEP_COUNT):
            queries[f"_merges_{step + 1}"] = macros.follow_merge_links(f"__typed__merges_{step}")
        for source, id_names in self._merged_columns.items():
            names = [column.name for column in self._recipe.get_columns(source)]
            queries[source] = macros.replace_merged_ids(
                self._get_relation(source),
                list(map(quote_identifier, id_names)),
                _MERGES,
                list(map(quote_identifier, [*names, "__row"] if source == LOG_TABLE else names)),
            )
        return queries

    def _join_keys(self, match_column: str, keys_query: str) -> str:
        """Add a join, and return the condition that `match_column` is an `id` of `keys_query`."""
        # PostgreSQL takes quadratic time for `in` where the subquery outgrows its memory.
        alias = f"__match_{len(self._joins)}"
        self._joins.append(
            f"left join (select distinct id as {alias}_key from ({keys_query}) as __keys) as "
            f"{alias} on __people.{quote_identifier(match_column)} = {alias}_key"
        )
        return f"{alias}_key is not null"

    def _build_derived_ids_query(self, rule: SelectionRule) -> str:
        macros = load_macros()
        if rule.source == REGULAR_GIVERS_TABLE:
            log_end = f"(select max(order_date) from __orders where order_date < {self._day_sql})"
            is_current = macros.is_current_regular_order("__orders", log_end)
            return f"select id from __orders where {is_current}"
        features = self._recipe.replace(features=self._spec.features).to_macro_context()["features"]
        values = macros.aggregate_log_features(
            features, "__dated", "__orders", ["id", "as_of_date"]
        )
        predicate = expressions.to_sql(rule.condition, [feature["name"] for feature in features])
        return f"select id from ({values}) as __features where {predicate}"

    def _build_rule_condition(self, rule: SelectionRule) -> str:
        if rule.source == PEOPLE_TABLE:
            predicate = self._compiler.compile_condition(rule.source, rule.condition)
            row_filter = self._compiler.compile_condition(rule.source, rule.row_filter)
            condition = f"coalesce({row_filter} and {predicate}, false)"
        elif rule.source in DERIVED_RULE_SOURCES:
            condition = self._join_keys("__id", self._build_derived_ids_query(rule))
        else:
            condition = self._join_keys(*self._compiler.build_match_query(rule))
        return f"not ({condition})" if rule.is_negated else condition

    def _build_list_query(self, id_list: IdListSpec, known_ids: str) -> str:
        """Return a query of the ids in the relation `known_ids` that `id_list` names."""
        name, relation = quote_identifier(id_list.id_column), self._get_relation(id_list.source)
        entries = f"(select {name} as id from {relation} as __rows)"
        return str(load_macros().select_matching_ids(entries, known_ids))

    def _build_linked_condition(self, links_query: str) -> str:
        """Return the condition that `links_query` links the person to a suppressed record."""
        links = f"({links_query})"
        id_queries = [
            self._compiler.build_ids_query(rule)
            for rule in self._spec.rules
            if rule.is_inherited and selection.is_in_files(rule)
        ] + [self._build_list_query(id_list, links) for id_list in self._spec.id_lists]
        if not id_queries:
            return "false"
        suppressed_ids = selection.build_union_query(id_queries)
        return self._join_keys("__id", selection.build_linked_ids_query(links, suppressed_ids))

    def _build_unseen_condition(self, known: KnownValuesSpec) -> str:
        """Return the condition that the person has a value of the column that is not `known`."""
        [column] = [c for c in self._recipe.get_columns(known.source) if c.name == known.column]
        cell = load_macros().format_code(column)
        digests = ", ".join(map(quote_literal, known.digests or [""]))
        is_unseen = (
            f"not {load_macros().is_in_list(cell, self._recipe.words.missing)} "
            f"and md5(fold({cell})) not in ({digests})"
        )
        if known.source == PEOPLE_TABLE:
            return f"coalesce({is_unseen}, false)"
        return self._join_keys(*self._compiler.build_rows_match_query(known.source, is_unseen))

    def _list_checks(self) -> list[_Check]:
        """Return the checks in the run's order, and then those for unseen values."""
        spec = self._spec
        checks = [
            _Check(self._build_rule_condition(rule), rule.reason, is_unscored=rule.is_unscored)
            for rule in spec.rules
        ]
        if key := spec.duplicate_key:
            links_query = selection.build_duplicate_links_query(
                self._get_relation(key.source), self._compiler.get_key_sql(key.source), key.columns
            )
            checks.append(
                _Check(self._build_linked_condition(links_query), selection.DUPLICATE_REASON)
            )
        if spec.merged_into:
            is_merged = self._join_keys("__id", f"select id from {_MERGES}")
            is_survivor = self._build_linked_condition(selection.build_merge_links_query(_MERGES))
            checks.append(_Check(is_merged, selection.MERGED_REASON))
            checks.append(_Check(is_survivor, selection.SURVIVOR_REASON))
        for id_list in spec.id_lists:
            ids_query = self._build_list_query(id_list, "(select __id as id from __people)")
            is_listed = self._join_keys("__id", ids_query)
            checks.append(_Check(is_listed, id_list.reason, is_unscored=id_list.is_unscored))
        for known in spec.known_values:
            reason = f"{known.column} has a value that the run never saw"
            checks.append(_Check(self._build_unseen_condition(known), reason, UNKNOWN))
        return checks

    def build_people_ctes(self, default_status: str) -> str:
        """Return CTEs that end in `__screened_people`: the scorable `__people`, with a status."""
        self._joins = []
        checks = self._list_checks()

        def build_case(branches: list[tuple[str, str]], default: str) -> str:
            clauses = " ".join(f"when {condition} then {value}" for condition, value in branches)
            return f"case {clauses} else {default} end" if branches else default

        def build_lookup_sql(values: list[str], default: str) -> str:
            branches = [(f"__check = {i}", quote_literal(text)) for i, text in enumerate(values)]
            return build_case(branches, default)

        first_check = build_case([(c.condition, str(i)) for i, c in enumerate(checks)], "-1")
        status = build_lookup_sql([c.status for c in checks], quote_literal(default_status))
        reason = build_lookup_sql([c.reason for c in checks], "cast(null as varchar)")
        is_unscored = " or ".join(f"({c.condition})" for c in checks if c.is_unscored)
        return f"""
            __checked as (
                select __people.*, {first_check} as __check
                from __people {" ".join(self._joins)}
                {f"where not ({is_unscored})" if is_unscored else ""}
            ),
            __screened_people as (
                select
                    __checked.*,
                    {status} as __status,
                    {reason} as __reason
                from __checked
            )
        """
