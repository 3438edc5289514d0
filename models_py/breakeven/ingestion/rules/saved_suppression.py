"""Describe a run's suppression for its saved model, with no id and no cell of one person."""

import hashlib
from collections.abc import Iterator
from itertools import chain, count

from breakeven.common.formatting import MIN_GROUP_SIZE
from breakeven.common.macros import load_macros, quote_identifier
from breakeven.config import Campaign
from breakeven.config.schema import BUILTIN_TABLES
from breakeven.features import expressions
from breakeven.features.normalization import collect_non_ascii_letters, normalize_text
from breakeven.features.recipe import (
    DERIVED_RULE_SOURCES,
    LOG_FEATURES_TABLE,
    LOG_TABLE,
    PEOPLE_TABLE,
    ColumnSpec,
    IdListSpec,
    KnownValuesSpec,
    Recipe,
    RecordColumnsSpec,
    SelectionRule,
    SuppressionSpec,
)
from breakeven.ingestion.campaign_tables import AUDIENCE_TABLE, CampaignTables
from breakeven.ingestion.meaning.consent import Meaning, classify_text
from breakeven.ingestion.merges import MERGED_INTO_ROLE
from breakeven.ingestion.profiling import FileColumn
from breakeven.ingestion.rules.consent import CHANNEL_ACTIONS
from breakeven.ingestion.rules.selection import LandedRuleCompiler
from breakeven.ingestion.rules.suppression import is_unscored, resolve_duplicate_key
from breakeven.ingestion.selectors import OTHER, is_selector, list_blank_cells, normalize_selector

# A column with more distinct values than this holds people's own cells, and not a list of codes.
MAX_CODE_COUNT = 60


class SuppressionSpecBuilder:
    """Builds the `SuppressionSpec` of `campaign`, whose `tables` have the columns of `recipe`.

    A saved model has one table of people. It stands for the audience, or else for the history.
    """

    def __init__(
        self,
        campaign: Campaign,
        tables: CampaignTables,
        recipe: Recipe,
        compiler: LandedRuleCompiler,
        channels: frozenset[str],
    ) -> None:
        self._campaign, self._tables, self._recipe = campaign, tables, recipe
        self._compiler, self._channels = compiler, channels
        self._has_audience = AUDIENCE_TABLE in tables.columns_by_table
        self._used_names = set(campaign.files_by_table) - set(BUILTIN_TABLES)
        self._history_source = self._reserve_name("history_file")
        self._written_reasons = {entry.name or entry.where for entry in campaign.suppress}
        self._known_cells: list[str] = []

    def _reserve_name(self, stem: str) -> str:
        """Return `stem`, numbered if another table has that name."""
        names = chain([stem], (f"{stem}_{number}" for number in count(2)))
        name = next(name for name in names if name not in self._used_names)
        self._used_names.add(name)
        return name

    def _rename_source(self, source: str) -> str:
        """Return the saved model's name for the run's table `source`."""
        if source == PEOPLE_TABLE and self._has_audience:
            return self._history_source
        return PEOPLE_TABLE if source == AUDIENCE_TABLE else source

    def _is_history(self, source: str) -> bool:
        return self._rename_source(source) == self._history_source

    def _has_personal_literal(self, rule: SelectionRule) -> bool:
        """Return whether `rule` compares a column with an id, or with the cell of a few people."""
        if rule.is_negated or rule.source in DERIVED_RULE_SOURCES:
            return False
        columns = {column.name: column for column in self._tables.columns_by_table[rule.source]}
        join = self._tables.get_join(rule.source)
        is_keyed_by_id = not join or join.parent_column == "__id"
        if rule.reason in self._written_reasons and self._has_rare_match(rule, columns):
            return True
        for name, literals in expressions.map_compared_literals(rule.condition).items():
            if not (column := columns.get(name)):
                continue
            blank_cells = list_blank_cells(column, is_presence=True)
            cells = sorted(set(map(normalize_text, literals)) - set(blank_cells))
            if cells and is_keyed_by_id and column is self._tables.get_key_column(rule.source):
                return True
            if cells and column.kind == "text" and self._has_rare_cell(column, cells):
                return True
        return False

    def _has_rare_match(self, rule: SelectionRule, columns: dict[str, FileColumn]) -> bool:
        """Return whether an equality or a text search in `rule` picks out a few people's cells.

        Examples are `spouse_id = 1042` and `email like 'jo.smith@%'`. `columns` are by name.
        """
        relation = self._compiler.get_relation(rule.source)
        for predicate in expressions.list_value_predicates(rule.condition):
            names = expressions.list_column_references(predicate)
            if len(set(names)) != 1 or names[0] not in columns:
                continue
            cell = quote_identifier(names[0])
            # Each value of a list counts alone, since a long list of ids matches many rows.
            aggregate = "min" if expressions.is_value_list(predicate) else "sum"
            matched_rows = f"{aggregate}(row_count) filter (where is_match)"
            query = f"""
                select count(*) > {MAX_CODE_COUNT}
                    and {matched_rows} < {MIN_GROUP_SIZE}
                from (
                    select count(*) as row_count, bool_or({expressions.to_sql(predicate, names)})
                        as is_match
                    from {relation} group by {cell}
                )
            """
            if self._tables.session.sql(query).fetchall()[0][0]:
                return True
        return False

    def _has_rare_cell(self, column: FileColumn, cells: list[str]) -> bool:
        """Return whether `column` is no list of codes, and few rows hold one of `cells`."""
        query = f"""
            select count(*) > $max_code_count
                and count_if(list_contains($cells, cell) and row_count < $min_group_size) > 0
            from (
                select fold({quote_identifier(column.name)}) as cell, count(*) as row_count
                from {column.file.view} group by 1
            )
        """
        limits = {"max_code_count": MAX_CODE_COUNT, "min_group_size": MIN_GROUP_SIZE}
        return bool(self._tables.session.execute(query, limits | {"cells": cells}).fetchall()[0][0])

    def _is_redundant(self, rule: SelectionRule, rules: list[SelectionRule]) -> bool:
        """Return whether `rule` reads the history, and adds nobody to the audience's own rule."""
        if not self._is_history(rule.source):
            return False
        if not (id_column := self._tables.get_key_column(AUDIENCE_TABLE)):
            return not rule.is_negated
        audience_rule = next(
            (r for r in rules if (r.source, r.reason) == (AUDIENCE_TABLE, rule.reason)), None
        )
        if not audience_rule or rule.is_negated:
            return False
        query = f"""
            (select {quote_identifier(id_column.name)} from {id_column.file.view}
            intersect ({self._compiler.build_ids_query(rule)}))
            except ({self._compiler.build_ids_query(audience_rule)})
        """
        return not self._tables.session.sql(query).limit(1).fetchall()

    def _has_fixed_value_set(self, column: FileColumn) -> bool:
        """Return whether a value of `column` that the run did not see has no action."""
        if column.is_kept or self._is_history(column.file.source):
            return False
        _, actions = self._tables.get_consent_entry(self._campaign, column)
        keys = list(map(normalize_selector, actions))
        if OTHER in keys or not set(actions.values()).isdisjoint(CHANNEL_ACTIONS):
            return False
        if column.kind == "empty" and not column.is_excluded:
            return classify_text(column.name, self._channels) is Meaning.PROHIBITS
        return column.kind != "date" and not all(map(is_selector, keys))

    def _list_known_values(self) -> Iterator[KnownValuesSpec]:
        """Yield the values, seen or written, of each column that gives consent by its value."""
        typed_columns = {(column.source, column.name): column for column in self._recipe.columns}
        for column in self._tables.columns:
            source = column.file.source
            if not (
                (typed := typed_columns.get((source, column.name)))
                and self._has_fixed_value_set(column)
            ):
                continue
            cell = load_macros().format_code(typed)
            rows = self._tables.session.sql(
                f"select distinct {cell} from {self._compiler.get_relation(source)} "
                f"where {cell} is not null limit {MAX_CODE_COUNT + 1}"
            ).fetchall()
            if len(rows) > MAX_CODE_COUNT:
                continue  # In free text, nearly every new cell is unseen.
            _, actions = self._tables.get_consent_entry(self._campaign, column)
            cells = {normalize_text(text) for text in chain(actions, *rows)}
            self._known_cells += cells
            digests = (hashlib.md5(text.encode(), usedforsecurity=False) for text in cells)
            yield KnownValuesSpec(
                source=self._rename_source(source),
                column=column.name,
                digests=sorted(digest.hexdigest() for digest in digests),
            )

    def _list_merge_columns(self) -> Iterator[RecordColumnsSpec]:
        for column in self._tables.columns:
            source = column.file.source
            is_read = MERGED_INTO_ROLE in column.roles and not self._is_history(source)
            if is_read and self._tables.get_key_column(source):
                yield RecordColumnsSpec(source=self._rename_source(source), columns=[column.name])

    def _build_id_list(
        self, reason: str, id_column: str | None = None, is_unscored: bool = False
    ) -> IdListSpec:
        return IdListSpec(
            source=self._reserve_name("suppress"),
            id_column=id_column or self._campaign.id_column or "id",
            reason=reason,
            is_unscored=is_unscored,
        )

    def _list_extra_columns(self, spec: SuppressionSpec) -> Iterator[ColumnSpec]:
        """Yield the columns that `spec` reads from the tables that the recipe does not have."""
        read_columns = spec.list_read_columns()
        if self._history_source in spec.list_sources():
            for column in self._recipe.get_columns(PEOPLE_TABLE):
                if "id" in column.roles or (self._history_source, column.name) in read_columns:
                    yield column.model_copy(update={"source": self._history_source, "letters": ""})
        for id_list in spec.id_lists:
            yield ColumnSpec(source=id_list.source, name=id_list.id_column, kind="text")

    def build_spec(self, rules: list[SelectionRule]) -> SuppressionSpec:
        """Return the spec of `rules`. A rule that names people becomes a list of ids to give."""
        campaign, saved_rules = self._campaign, []
        id_lists = [
            self._build_id_list(entry.name or entry.file, entry.id)
            for entry in campaign.suppress
            if entry.file
        ]
        entry_names = {entry.name for entry in campaign.suppress}
        for rule in rules:
            if self._is_redundant(rule, rules):
                continue
            has_no_score = is_unscored(campaign, rule)
            if self._has_personal_literal(rule):
                names = ", ".join(dict.fromkeys(expressions.list_column_references(rule.condition)))
                reason = rule.reason if rule.reason in entry_names else f"a condition on {names}"
                id_lists.append(self._build_id_list(reason, is_unscored=has_no_score))
            else:
                source = self._rename_source(rule.source)
                saved_rules.append(rule._replace(source=source, is_unscored=has_no_score))
        feature_names = {
            name
            for rule in saved_rules
            if rule.source == LOG_FEATURES_TABLE
            for name in expressions.list_column_references(rule.condition)
        }
        key = resolve_duplicate_key(campaign, self._tables)
        known_values = list(self._list_known_values())
        conditions = [condition for rule in saved_rules for condition in rule.conditions]
        spec = SuppressionSpec(
            rules=saved_rules,
            features=[
                feature
                for feature in self._recipe.features
                if feature.source == LOG_TABLE and feature.name in feature_names
            ],
            duplicate_key=key
            and key.model_copy(update={"source": self._rename_source(key.source)}),
            merged_into=list(self._list_merge_columns()),
            id_lists=id_lists,
            known_values=known_values,
            letters=collect_non_ascii_letters([*conditions, *self._known_cells]),
        )
        return spec.model_copy(update={"columns": list(self._list_extra_columns(spec))})
