"""The example host project, with Breakeven installed as a dbt package."""

import json
import shutil
import subprocess
import sys

import duckdb
import pytest

from breakeven.common.paths import DBT_PROJECT_DIRECTORY, PROJECT_ROOT
from tests.dbt_projects import copy_example_host, install_package, invoke_dbt, query_host, run_dbt

pytestmark = [pytest.mark.long, pytest.mark.xdist_group("dbt_package")]

# The host's own models, with names that the package uses too or that it once broke.
EXTRA_MODELS = {
    "scores": "select 'host' as owner",
    "contacts": "select 'host' as owner",
    "orders": "select * from read_csv('data/gifts.csv')",
    "session_settings": (
        "-- depends_on: {{ ref('breakeven', 'scores') }}\n"
        "select current_setting('enable_external_access') as has_file_access, "
        "current_schema() as schema, (select count(*) from 'data/donors.csv') as donor_count"
    ),
}


@pytest.fixture(scope="module")
def wheel_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("wheel")
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", directory]
    subprocess.run(command, cwd=PROJECT_ROOT, check=True)
    shutil.unpack_archive(next(directory.glob("*.whl")), directory / "site", "zip")
    return directory / "site"


@pytest.fixture(scope="module")
def host(tmp_path_factory, wheel_directory):
    """The example, built with warnings as errors from the package and the library in a wheel."""
    directory = copy_example_host(tmp_path_factory.mktemp("host") / "charity")
    for name, query in EXTRA_MODELS.items():
        (directory / "models" / "marts" / f"{name}.sql").write_text(query)
    install_package(directory, local=str(wheel_directory / "breakeven" / "dbt_project"))
    run_dbt(directory, "build", "--warn-error", PYTHONPATH=wheel_directory)
    return directory


def test_host_mart_holds_the_selected_scores(host):
    expected = query_host(host, "select id::bigint from main_breakeven.contact_list order by 1")
    actual = query_host(host, "select donor_id from november_mailing order by 1")
    assert actual.rows() == expected.rows()
    assert actual.height > 1000


def test_host_contract_hook_and_comments_apply(host):
    constraints = query_host(
        host,
        "select constraint_type, constraint_column_names from duckdb_constraints() "
        "where table_name = 'november_mailing'",
    ).rows()
    assert ("NOT NULL", ["expected_profit"]) in constraints
    assert ("PRIMARY KEY", ["donor_id"]) in constraints
    query = "select comment from duckdb_tables() where table_name = 'november_mailing'"
    assert query_host(host, query).item() == "A donor who gets the November appeal."


def test_package_leaves_host_schema_and_settings_unchanged(host):
    relations = query_host(
        host, "select table_schema, table_name from information_schema.tables"
    ).rows()
    assert {schema for schema, _ in relations} == {"main", "main_breakeven"}
    model_names = {path.stem for path in (host / "models").rglob("*.sql")} - {"stg_donors"}
    assert {name for schema, name in relations if schema == "main"} == model_names
    query = "select distinct schema_name from duckdb_functions() where not internal"
    assert query_host(host, query).rows() == [("main_breakeven",)]
    assert query_host(host, "from main.session_settings").row(0) == (True, "main", 4000)
    assert query_host(host, "from main.scores").item() == "host"


def test_documented_columns_have_comments(host):
    query = (
        "select comment from duckdb_columns() "
        "where schema_name = 'main_breakeven' and table_name = 'scores'"
    )
    comments = query_host(host, query)["comment"]
    assert "The probability of a response." in comments
    assert not comments.has_nulls()


def test_docs_show_lineage_from_host_sources_to_host_mart(host):
    run_dbt(host, "docs", "generate", "--no-compile")
    parents = json.loads((host / "target" / "manifest.json").read_bytes())["parent_map"]
    ancestors, pending = set(), ["model.charity.november_mailing"]
    while pending:
        new_ancestors = set(parents[pending.pop()]) - ancestors
        ancestors |= new_ancestors
        pending += new_ancestors
    assert ancestors >= {
        *("model.breakeven.scores", "model.breakeven.stg_inputs", "model.charity.stg_gifts"),
        *("model.charity.stg_contacts", "source.charity.crm.opted_out"),
    }
    assert not ancestors & {"model.charity.scores", "model.charity.contacts"}
    catalog = json.loads((host / "target" / "catalog.json").read_bytes())
    assert "model.breakeven.scores" in catalog["nodes"]


@pytest.fixture
def host_copy(host, tmp_path):
    return shutil.copytree(host, tmp_path / "charity", symlinks=True)


def test_each_build_adds_to_the_history_and_restores_no_deleted_row(host_copy):
    with duckdb.connect(host_copy / "charity.duckdb") as warehouse:
        warehouse.execute("delete from main_breakeven.score_history where rank = 1")
    run_dbt(host_copy, "run", "--full-refresh", "--select", "runs+")
    query = """
        select is_current, audience_count - count(*) from main_breakeven.runs
        inner join main_breakeven.score_history using (run)
        group by run, is_current, audience_count order by run
    """
    assert query_host(host_copy, query).rows() == [(False, 1), (True, 0)]


def test_failed_staging_model_skips_scores(host_copy):
    (host_copy / "models" / "staging" / "stg_gifts.sql").write_text("select absent_column")
    assert invoke_dbt(host_copy, "run").status == 1
    results = json.loads((host_copy / "target" / "run_results.json").read_bytes())["results"]
    statuses = {result["unique_id"]: result["status"] for result in results}
    assert statuses["model.charity.stg_gifts"] == "error"
    assert statuses["model.breakeven.scores"] == "skipped"


def test_expression_that_reads_a_file_is_refused(host_copy):
    features = {"stolen": "length((select content from read_text('profiles.yml')))"}
    variables = json.dumps({"breakeven": {"features": features}})
    result = invoke_dbt(host_copy, "run", "--select", "+stg_inputs", "--vars", variables)
    assert result.status == 1
    assert "is not allowed in" in result.stdout


def test_package_from_git_builds_with_one_key_overridden(tmp_path):
    repository = tmp_path / "repository"
    ignored = shutil.ignore_patterns("target", "logs", "__pycache__")
    shutil.copytree(DBT_PROJECT_DIRECTORY, repository / "dbt_project", ignore=ignored)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for arguments in (["init", "-b", "main"], ["add", "."], [*author, "commit", "-m", "Add"]):
        subprocess.run(["git", *arguments], cwd=repository, check=True, capture_output=True)
    directory = copy_example_host(tmp_path / "charity")
    install_package(directory, git=repository.as_uri(), subdirectory="dbt_project", revision="main")
    run_dbt(directory, "build", "--vars", "{breakeven: {max_contacts: 500}}")
    assert query_host(directory, "select count(*) from november_mailing").item() == 500

    macros_path = directory / "dbt_packages" / "breakeven" / "macros" / "curves.sql"
    macros_path.write_text(macros_path.read_text("utf-8") + "{# Another commit. #}", "utf-8")
    result = invoke_dbt(directory, "run", "--select", "stg_inputs")
    assert "is not from the same commit" in result.stdout
