"""Compile rules that select people to portable SQL, for a run and for a saved model alike."""

from collections.abc import Callable, Iterable

from breakeven.common.macros import load_macros, quote_identifier
from breakeven.features import expressions
from breakeven.features.recipe import DERIVED_RULE_SOURCES, Recipe, SelectionRule

REGULAR_GIVER_REASON = "regular giver"
DUPLICATE_REASON = "duplicate of a suppressed record"
MERGED_REASON, SURVIVOR_REASON = "merged into another record", "merged with a suppressed record"


def is_in_files(rule: SelectionRule) -> bool:
    """Return whether the people of `rule` can be listed from the input tables alone."""
    return not rule.is_negated and rule.source not in DERIVED_RULE_SOURCES


class RuleCompiler:
    """Compiles rules on the tables of `recipe`, of which `people_source` holds the people."""

    def __init__(
        self, recipe: Recipe, people_source: str, get_relation: Callable[[str], str], day_sql: str
    ) -> None:
        """`get_relation` returns a source's typed rows, and `day_sql` is the rules' `__as_of`."""
        self._recipe, self._people_source = recipe, people_source
        self.get_relation, self._day_sql = get_relation, day_sql
        self._joins = {join.source: join for join in recipe.joins}

    def _get_role_column(self, source: str, role: str, fallback: str) -> str:
        return str(load_macros().get_role_column(self._recipe, source, role, fallback))

    def _select_rows(self, source: str, key: str, condition: str) -> str:
        return f"select {key} as id from {self.get_relation(source)} as __rows where {condition}"

    def get_key_sql(self, source: str) -> str:
        """Return the column by which the table `source` is joined, or else its id column."""
        if join := self._joins.get(source):
            return quote_identifier(join.key_column)
        return self._get_role_column(source, "id", "cast(null as varchar)")

    def compile_condition(self, source: str, condition: str | None) -> str:
        """Return SQL for `condition`, on a typed row of `source`. None is true of every row."""
        names = ["__as_of", *(column.name for column in self._recipe.get_columns(source))]
        return expressions.bind_as_of(expressions.to_sql(condition or "true", names), self._day_sql)

    def build_match_query(self, rule: SelectionRule, own_key: str | None = None) -> tuple[str, str]:
        """Return a column of the people, and a query of its values, as `id`, that meet `rule`.

        A rule on the people's own table matches by `own_key`, or else by id. The caller applies
        `rule.is_negated`.
        """
        source = rule.source
        predicate = self.compile_condition(source, rule.condition)
        row_filter = self.compile_condition(source, rule.row_filter)
        clauses = f"{row_filter} and {predicate}"
        if rule.opt_in_condition and (day := self._get_role_column(source, "date", "")):
            # The latest row wins. A prohibition wins a tie, and so does one with no date.
            opt_in = self.compile_condition(source, rule.opt_in_condition)
            clauses = f"""
                {row_filter} group by 1
                having max(case when {predicate} then coalesce({day}, date '9999-12-31') end)
                    >= coalesce(max(case when {opt_in} then {day} end), date '1000-01-01')
            """
        return self.build_rows_match_query(source, clauses, own_key)

    def build_rows_match_query(
        self, source: str, clauses: str, own_key: str | None = None
    ) -> tuple[str, str]:
        """Return what `build_match_query` does, for the SQL `clauses` that follow `where`."""
        join = self._joins.get(source)
        match_column, key = join.parent_column if join else "__id", self.get_key_sql(source)
        if source == self._people_source and own_key:
            match_column, key = own_key, own_key
        keys = self._select_rows(source, key, clauses)
        while join and (join := self._joins.get(join.parent)):
            is_match = f"{quote_identifier(match_column)} in ({keys})"
            keys = self._select_rows(join.source, self.get_key_sql(join.source), is_match)
            match_column = join.parent_column
        return match_column, keys

    def build_ids_query(self, rule: SelectionRule) -> str:
        """Return a query of the `id` of each person who has a row that meets `rule`."""
        match_column, keys = self.build_match_query(rule)
        if match_column == "__id":
            return keys
        person_id = self.get_key_sql(self._people_source)
        is_match = f"{quote_identifier(match_column)} in ({keys})"
        return self._select_rows(self._people_source, person_id, is_match)


def build_duplicate_links_query(relation: str, person_id: str, key_columns: list[str]) -> str:
    """Return a query of each `person_id` in `relation`, and a `link_key` of its `key_columns`."""
    # A blank part makes the key null, and a null key links no records.
    link_key = " || '|' || ".join(
        load_macros().strip_punctuation(f"upper(cast({quote_identifier(name)} as varchar))")
        for name in key_columns
    )
    return f"select {person_id} as id, {link_key} as link_key from {relation} as __rows"


def build_merge_links_query(merges: str) -> str:
    """Return a query of each `id` in the relation `merges`, with its survivor as `link_key`."""
    return (
        f"select id, survivor_id as link_key from {merges} as __merged "
        f"union select survivor_id, survivor_id from {merges} as __merged"
    )


def build_union_query(id_queries: Iterable[str]) -> str:
    """Return a query of the distinct `id` values in `id_queries`, which must not be empty."""
    ids = " union all ".join(f"select id from ({query}) as __ids" for query in id_queries)
    return f"select distinct id from ({ids}) as __all_ids"


def build_linked_ids_query(links: str, suppressed_ids_query: str) -> str:
    """Return a query of each `id` in `links` that shares its `link_key` with a suppressed id.

    `suppressed_ids_query` must return distinct ids.
    """
    return f"""
        select id from (
            select
                __links.id,
                count(*) over (partition by link_key) as record_count,
                count(__suppressed.id) over (partition by link_key) as suppressed_count
            from {links} as __links
            left join ({suppressed_ids_query}) as __suppressed on __links.id = __suppressed.id
            where link_key is not null
        ) as __records
        where record_count > 1 and suppressed_count > 0
    """
