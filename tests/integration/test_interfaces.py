"""The command, the Python API, plain dbt and the dbt package give the same scores."""

import shutil
import textwrap

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import breakeven
from tests.campaigns import MONEY_KEYS, run_command, simulate_donors, write_campaign
from tests.dbt_projects import (
    EXAMPLE_HOST,
    install_package,
    invoke_checkout_dbt,
    query_host,
    run_dbt,
)

pytestmark = pytest.mark.long

SCORES_QUERY = "from scores order by response, id"


def write_history_campaign(directory, _):
    history, audience = (simulate_donors(3000, seed)[0] for seed in (1, 2))
    write_campaign(directory, {"history": history, "audience": audience.drop("gift")}, **MONEY_KEYS)
    return ["history.csv", "audience.csv"]


def write_charity_campaign(directory, request):
    case_directory = request.getfixturevalue("real_data").parent / "cases" / "charity"
    if not case_directory.is_dir():
        pytest.skip("The charity case is not beside BREAKEVEN_DATA")
    file_names = ["appeals.csv.gz", "constituents.csv.gz", "gifts.csv.gz"]
    for name in file_names:
        shutil.copyfile(case_directory / name, directory / name)
    assert run_command(directory, "init", *file_names, "--cost", "0.85").status == 0
    # The history covers the default models, which take most of a run on this case.
    with (directory / "campaign.yml").open("a", encoding="utf-8") as file:
        file.write("models: [cart]\n")
    return file_names


def score_with_api(directory, source_directory, file_names):
    shutil.copy(source_directory / "campaign.yml", directory)
    tables = {name: pl.read_csv(source_directory / name, infer_schema=False) for name in file_names}
    return breakeven.run_campaign(directory / "campaign.yml", tables).query(SCORES_QUERY)


def score_with_plain_dbt(directory, source_directory, _):
    result = invoke_checkout_dbt(
        directory, "run", BREAKEVEN_CAMPAIGN=source_directory / "campaign.yml"
    )
    assert result.status == 0, result.stdout
    return result.query_table(SCORES_QUERY)


def score_with_package(directory, source_directory, file_names):
    """Build a host project whose vars are the text of `campaign.yml`, with a model per file."""
    keys = (source_directory / "campaign.yml").read_text("utf-8")
    (directory / "models").mkdir()
    for name in file_names:
        model_name = name.partition(".")[0]
        query = f"from read_csv('{source_directory / name}', all_varchar = true)"
        (directory / "models" / f"{model_name}.sql").write_text(query)
        keys = keys.replace(name, f"\"ref('{model_name}')\"")
    project = "name: charity\nprofile: charity\nflags: {send_anonymous_usage_stats: false}\n"
    project += f"vars:\n  breakeven:\n{textwrap.indent(keys, '    ')}"
    (directory / "dbt_project.yml").write_text(project, "utf-8")
    shutil.copy(EXAMPLE_HOST / "profiles.yml", directory)
    install_package(directory)
    run_dbt(directory, "run")
    return query_host(directory, f"use main_breakeven; {SCORES_QUERY}")


@pytest.mark.parametrize("write_files", [write_history_campaign, write_charity_campaign])
def test_every_interface_gives_the_scores_of_the_command(tmp_path, request, write_files):
    file_names = write_files(tmp_path, request)
    result = run_command(tmp_path, "run")
    assert result.status == 0, result.stderr
    expected = result.query_table(SCORES_QUERY)
    assert expected["is_selected"].any()
    for score_campaign in (score_with_package, score_with_plain_dbt, score_with_api):
        directory = tmp_path / score_campaign.__name__
        directory.mkdir()
        actual = score_campaign(directory, tmp_path, file_names)
        assert_frame_equal(actual, expected, rel_tol=0, abs_tol=1e-9)
