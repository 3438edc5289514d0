"""Load and profile a campaign's files, and write the tables that describe them."""

import json
import shutil
from contextlib import ExitStack
from itertools import chain
from pathlib import Path

import polars as pl
from duckdb import DuckDBPyConnection

from breakeven.common.macros import load_macros, quote_identifier
from breakeven.common.vocabulary import matches_keyword, mentions_topic
from breakeven.config import Campaign
from breakeven.config.loading import check_models
from breakeven.config.schema import BUILTIN_TABLES
from breakeven.config.settings import Settings, resolve_history_date
from breakeven.errors import InputError, raise_input_errors, suggest_name
from breakeven.features.candidates import parse_feature_library
from breakeven.features.database import define_functions
from breakeven.features.expressions import list_column_references
from breakeven.features.normalization import collect_non_ascii_letters
from breakeven.features.recipe import (
    LOG_FEATURES_TABLE,
    LOG_TABLE,
    PAST_CONTACTS_TABLE,
    PEOPLE_TABLE,
    FeatureSpec,
    JoinSpec,
    Recipe,
    SelectionRule,
)
from breakeven.ingestion.campaign_tables import CampaignTables, ColumnsByTable
from breakeven.ingestion.contact_files import add_campaign_codes
from breakeven.ingestion.custom_features import (
    CustomFeatureCompiler,
    build_category_share_features,
)
from breakeven.ingestion.holdouts import RANDOMIZED_TABLE, evaluate_holdouts
from breakeven.ingestion.interpretation.addressees import get_channels
from breakeven.ingestion.interpretation.exports import ExportInterpreter
from breakeven.ingestion.landing import (
    InputFile,
    drop_landed_views,
    find_column,
    land_frame,
    to_landed_view,
)
from breakeven.ingestion.merges import MERGES_TABLE, resolve_merges
from breakeven.ingestion.roles import RoleResolver
from breakeven.ingestion.rules.saved_suppression import SuppressionSpecBuilder
from breakeven.ingestion.rules.selection import (
    LandedRuleCompiler,
    parse_selection_rule,
)
from breakeven.ingestion.rules.suppression import build_suppression_rows
from breakeven.ingestion.rules.transactions import TransactionProfiler
from breakeven.ingestion.source_rows import (
    BaselineRow,
    ColumnRow,
    FileRow,
    FunctionsRow,
    RecipeRow,
    SuppressionRuleRow,
    write_source,
)
from breakeven.ingestion.special_categories import mark_special_categories

# The vocabulary topics by which the feature checks recognize personal and leaking columns.
PERSONAL_TOPICS = ("id", "name", "postcode")
LEAKAGE_TOPICS = ("giving_recency", "giving_count", "giving_total", "fee", "scheduled")


def read_exports(
    campaign: Campaign, session: DuckDBPyConnection, directory: Path
) -> tuple[list[InputFile], ExportInterpreter]:
    """Land the files of `campaign` in `directory`, and return them with their interpretation."""
    files, resolver = _land_files(campaign, session, directory)
    sources = [file.source for file in files if file.source != "suppress"]
    interpreter = ExportInterpreter(session, campaign, resolver, sources)
    interpreter.interpret_exports()
    return files, interpreter


def write_inputs(
    campaign: Campaign,
    session: DuckDBPyConnection,
    directory: Path,
    recorded_contacts: pl.DataFrame | None = None,
) -> TransactionProfiler | None:
    """Land the files of `campaign` in `directory`, and describe them in the schema `raw`.

    Return the profiler of the transactions, or None if the campaign has none. Raise `InputError`
    while a question is open. `recorded_contacts` are the rows of the reconciled runs.
    """
    files, interpreter = read_exports(campaign, session, directory)
    interpreter.raise_open_items()
    campaign, profiler, tables = interpreter.campaign, interpreter.profiler, interpreter.tables
    columns_by_table = tables.columns_by_table
    land_frame(
        session, MERGES_TABLE, resolve_merges(campaign, interpreter.all_tables, session), directory
    )
    features = _build_log_features(session, campaign, profiler, tables) if profiler else []
    log_feature_names = [feature.name for feature in features if feature.source == LOG_TABLE]
    suppression_rules = list(interpreter.consent_rules)
    for entry in campaign.suppress:
        if entry.where:
            rule = parse_selection_rule(
                "suppress", entry.where, columns_by_table, log_feature_names
            )
            suppression_rules.append(rule._replace(reason=entry.name or rule.reason))
    baselines = _resolve_baselines(campaign, columns_by_table, log_feature_names)
    compiler = CustomFeatureCompiler(session, columns_by_table, tables.joins)
    features += [compiler.compile_feature(name, text) for name, text in campaign.features.items()]

    mark_special_categories(session, interpreter.select_used_columns())
    recipe = interpreter.build_recipe().replace(
        joins=_infer_join_dates(session, tables.joins), features=features
    )
    write_source(session, "files", FileRow, map(FileRow.from_file, files))
    column_rows = [
        ColumnRow.from_column(index, column, find_header_topics(column.name))
        for index, column in enumerate(interpreter.select_used_columns())
    ]
    write_source(session, "columns", ColumnRow, column_rows)
    rules = [*suppression_rules, *baselines.values()]
    conditions = [condition for rule in rules for condition in rule.conditions]
    statements = define_functions(session, recipe, collect_non_ascii_letters(conditions))
    write_source(session, "functions", FunctionsRow, [FunctionsRow(sql=statements)])
    rule_compiler = LandedRuleCompiler(campaign, recipe)
    suppression_rows = build_suppression_rows(campaign, tables, rule_compiler, suppression_rules)
    write_source(session, "suppression_rules", SuppressionRuleRow, suppression_rows)
    suppression = SuppressionSpecBuilder(
        campaign, tables, recipe, rule_compiler, get_channels(campaign.channel)
    ).build_spec(suppression_rules)
    recipe_row = RecipeRow(
        recipe=json.dumps(recipe.to_macro_context()), suppression=suppression.model_dump_json()
    )
    write_source(session, "recipe", RecipeRow, [recipe_row])
    _write_baselines(session, campaign, recipe, baselines)
    log_start, log_end = (profiler.start_date, profiler.end_date) if profiler else (None, None)
    settings = Settings.from_campaign(campaign, log_start, log_end)
    holdouts = evaluate_holdouts(campaign, tables, recipe, profiler, recorded_contacts)
    land_frame(session, RANDOMIZED_TABLE, holdouts.arms, directory)
    write_source(session, "settings", Settings, [settings.apply_holdouts(holdouts.summary)])
    return profiler


def find_header_topics(name: str) -> list[str]:
    """Return the personal and leakage topics that the column `name` mentions."""
    personal = [topic for topic in PERSONAL_TOPICS if matches_keyword(topic, name)]
    return personal + [topic for topic in LEAKAGE_TOPICS if mentions_topic(topic, name)]


def _open_files(campaign: Campaign, resources: ExitStack) -> list[InputFile]:
    """Open each input table of `campaign` within `resources`, raising all errors together."""
    files: dict[str, InputFile] = {}
    file_names = campaign.file_names
    problems = [
        f"files: {name!r} is not one of the campaign's files.{suggest_name(name, file_names)}"
        for name in campaign.files
        if name not in file_names
    ]
    for source, names in campaign.files_by_table.items():
        header = files["history"].header if source == "audience" and "history" in files else []
        try:
            file = InputFile.from_campaign(campaign, source, names, header)
            resources.enter_context(file)
            if source == "contacts":
                add_campaign_codes(file, campaign)
            if source == "suppress":
                entries = [entry for entry in campaign.suppress if entry.file]
                file.select_id_columns([e.id or campaign.id_column or "id" for e in entries])
        except InputError as error:
            problems.append(f"{source}: {error}")
        else:
            files[source] = file
    raise_input_errors(problems)
    return list(files.values())


def _land_files(
    campaign: Campaign, session: DuckDBPyConnection, directory: Path
) -> tuple[list[InputFile], RoleResolver]:
    """Check `campaign` against its files' headers, then land the files in `directory`."""
    with ExitStack() as resources:
        files = _open_files(campaign, resources)
        resolver = RoleResolver(campaign, files)
        check_models(campaign)
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir(parents=True)
        drop_landed_views(session)
        for file in files:
            try:
                file.land_rows(session, directory)
            except InputError as error:
                raise InputError(f"{file.source}: {error}") from None
    for source in set(BUILTIN_TABLES) - set(campaign.files_by_table):
        session.execute(
            f"create view {to_landed_view(source)} as select 0 as __row, '' as id limit 0"
        )
    return files, resolver


def _build_log_features(
    session: DuckDBPyConnection,
    campaign: Campaign,
    profiler: TransactionProfiler,
    tables: CampaignTables,
) -> list[FeatureSpec]:
    """Return the built-in features of the log and of the contacts."""
    assert campaign.as_of
    columns = tables.columns_by_table[LOG_TABLE]
    raise_input_errors(
        column.problem.format_message() for column in columns if column.roles and column.problem
    )
    log = profiler.log
    has_regular = log.finds_rhythm or any(rule.status == "regular" for rule in log.rules)
    features = parse_feature_library(
        load_macros().list_log_features(campaign.as_of.window, has_regular)
    )
    if campaign.mode.has_contacts:
        features += parse_feature_library(
            load_macros().list_contact_features(), PAST_CONTACTS_TABLE
        )
    if cutoff_date := resolve_history_date(campaign, profiler.end_date) or profiler.end_date:
        features += build_category_share_features(session, columns, cutoff_date)
    return features


def _resolve_baselines(
    campaign: Campaign, tables: ColumnsByTable, log_feature_names: list[str]
) -> dict[str, SelectionRule]:
    """Return the rule of `baseline` for the history and the audience, where it can be evaluated."""
    if not campaign.baseline:
        return {}
    rule = parse_selection_rule("baseline", campaign.baseline, tables, log_feature_names)
    for column in chain(*tables.values()):
        if column.file.source != LOG_TABLE and find_column(campaign.baseline, [column.name]):
            column.assign_role("baseline", column.kind)
    if rule.source not in (PEOPLE_TABLE, "audience"):
        return {PEOPLE_TABLE: rule, "audience": rule}
    required = set(list_column_references(rule.condition))
    missing = required - {column.name for column in tables.get("audience", [])}
    if campaign.baseline_share is not None and "audience" in tables and missing:
        raise InputError(
            f"baseline_share applies baseline to the audience, which has no column "
            f"{min(missing)!r}. Add the column, or remove baseline_share."
        )
    return {
        role: rule._replace(source=role)
        for role in (PEOPLE_TABLE, "audience")
        if required <= {column.name for column in tables.get(role, [])}
    }


def _infer_join_dates(session: DuckDBPyConnection, joins: list[JoinSpec]) -> list[JoinSpec]:
    """Return `joins` with `dated_by` set on each undated many-to-many table.

    Such a table, for example of who got which campaign, takes its dates from a dated child table
    that has one row for each key.
    """

    def count_rows_per_key(source: str, column: str) -> float:
        name = quote_identifier(column)
        query = f"select count({name}) / count(distinct {name}) from {to_landed_view(source)}"
        return session.sql(query).fetchall()[0][0]

    def is_dated_by(join: JoinSpec, child: JoinSpec) -> bool:
        if child.is_point_in_time or join.date_column:
            return False
        if child.parent != join.source or not child.date_column:
            return False
        return (
            count_rows_per_key(child.source, child.key_column) == 1
            and count_rows_per_key(join.source, join.key_column) > 1
            and count_rows_per_key(join.source, child.parent_column) > 1
        )

    def find_date_source(join: JoinSpec) -> str | None:
        return next((child.source for child in joins if is_dated_by(join, child)), None)

    return [join.model_copy(update={"dated_by": find_date_source(join)}) for join in joins]


def _write_baselines(
    session: DuckDBPyConnection,
    campaign: Campaign,
    recipe: Recipe,
    baselines: dict[str, SelectionRule],
) -> None:
    """Write the source table of `baselines`, which are keyed by role."""
    baseline_rows = []
    for role, rule in baselines.items():
        compiler = LandedRuleCompiler(campaign, recipe, role)
        match_column, keys = compiler.build_checked_query(session, rule)
        is_as_of = rule.source in (role, LOG_FEATURES_TABLE)
        baseline_rows.append(
            BaselineRow(role=role, match_column=match_column, keys=keys, is_as_of=is_as_of)
        )
    write_source(session, "baseline", BaselineRow, baseline_rows)
