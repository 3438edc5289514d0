"""Build the queries of who is suppressed, including the other records of a suppressed person."""

from duckdb import DuckDBPyConnection

from breakeven.common.macros import load_macros
from breakeven.common.vocabulary import mentions_topic
from breakeven.config import Campaign
from breakeven.errors import InputError
from breakeven.features import selection
from breakeven.features.recipe import RecordColumnsSpec, SelectionRule
from breakeven.ingestion.campaign_tables import CampaignTables
from breakeven.ingestion.landing import to_landed_view
from breakeven.ingestion.merges import MERGES_TABLE
from breakeven.ingestion.rules.selection import LandedRuleCompiler
from breakeven.ingestion.source_rows import SuppressionRuleRow


def _build_suppressed_ids_query(
    compiler: LandedRuleCompiler, rules: list[SelectionRule], known_ids: str
) -> str:
    """Return a query of the ids that `rules` suppress, or that a file names among `known_ids`.

    It omits the negated rules, and those that read dbt's models.
    """
    listed_ids = load_macros().select_matching_ids(to_landed_view("suppress"), known_ids)
    rule_ids = map(compiler.build_ids_query, filter(selection.is_in_files, rules))
    return selection.build_union_query([listed_ids, *rule_ids])


def build_suppressed_condition(
    session: DuckDBPyConnection,
    compiler: LandedRuleCompiler,
    rules: list[SelectionRule],
    known_ids: str,
) -> str:
    """Return the condition that `rules` or a file of ids suppress `id`, one of `known_ids`."""
    for rule in filter(selection.is_in_files, rules):
        compiler.build_checked_query(session, rule)
    return f"coalesce(id in ({_build_suppressed_ids_query(compiler, rules, known_ids)}), false)"


def resolve_duplicate_key(campaign: Campaign, tables: CampaignTables) -> RecordColumnsSpec | None:
    """Return the table and the columns of `campaign.duplicate_key`, or None if it has none."""
    if not campaign.duplicate_key:
        return None
    matches = [tables.require_columns(name, "duplicate_key") for name in campaign.duplicate_key]
    for source in tables.person_sources:
        names = [c.name for candidates in matches for c in candidates if c.file.source == source]
        if len(names) == len(matches) and tables.get_key_column(source):
            return RecordColumnsSpec(source=source, columns=names)
    raise InputError(
        "duplicate_key: its columns must all be in the audience, which needs an id, or in one "
        "table of people that is joined to the id."
    )


def is_unscored(campaign: Campaign, rule: SelectionRule) -> bool:
    """Return whether the people of `rule` get no score, for which they must be known by id."""
    return bool(rule.is_unscored and selection.is_in_files(rule) and campaign.id_column)


def _is_deceased(campaign: Campaign, rule: SelectionRule) -> bool:
    """Return whether `rule` lists people who have died, and `campaign` has a use for their ids."""
    is_death = mentions_topic("death", f"{rule.reason} {rule.condition}")
    return bool(is_death and selection.is_in_files(rule) and campaign.propensities)


def build_suppression_rows(
    campaign: Campaign,
    tables: CampaignTables,
    compiler: LandedRuleCompiler,
    rules: list[SelectionRule],
) -> list[SuppressionRuleRow]:
    """Return the rows for `rules`, and then those for the other records of the same people."""
    rows = []
    for position, rule in enumerate(rules):
        match_column, keys = compiler.build_checked_query(tables.session, rule)
        if is_unscored(campaign, rule):
            match_column, keys = "__id", compiler.build_ids_query(rule)
        rows.append(
            SuppressionRuleRow(
                position=position,
                reason=rule.reason,
                match_column=match_column,
                keys=keys,
                is_negated=rule.is_negated,
                is_unscored=is_unscored(campaign, rule),
                deceased_ids=compiler.build_ids_query(rule)
                if _is_deceased(campaign, rule)
                else None,
            )
        )
    inherited_rules = [rule for rule in rules if rule.is_inherited]

    def build_linked_ids_query(links_query: str) -> str:
        suppressed_ids = _build_suppressed_ids_query(compiler, inherited_rules, "links")
        linked_ids = selection.build_linked_ids_query("links", suppressed_ids)
        return f"with links as ({links_query}) {linked_ids}"

    queries = {}
    if key := resolve_duplicate_key(campaign, tables):
        view = tables.columns_by_table[key.source][0].file.view
        links_query = selection.build_duplicate_links_query(
            view, compiler.get_key_sql(key.source), key.columns
        )
        queries[selection.DUPLICATE_REASON] = build_linked_ids_query(links_query)
    if campaign.merged_into:
        merges = to_landed_view(MERGES_TABLE)
        queries[selection.MERGED_REASON] = f"select id from {merges}"
        links_query = selection.build_merge_links_query(merges)
        queries[selection.SURVIVOR_REASON] = build_linked_ids_query(links_query)
    return rows + [
        SuppressionRuleRow(position=position, reason=reason, match_column="__id", keys=keys)
        for position, (reason, keys) in enumerate(queries.items(), len(rows))
    ]
