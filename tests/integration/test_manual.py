"""The manual's examples run as written, its links resolve, and its generated pages are current.

A page's examples run in order, in a directory that holds only `examples/`. The language of a code
block says how it is treated:

- `sh` blocks run in one shell.
- A `yaml` block starts with `# campaign.yml`, which writes that file, or with
  `# Add to campaign.yml`, which appends to it. A `breakeven run` must follow.
- `python` blocks run last, as one program.
- Each line of a `text` block must be in the page's output, apart from its numbers.
- `shell` blocks install software or need a server, and are not run.
- `yml` blocks are excerpts that need other files, and are not run.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

from breakeven.config import Campaign, load_campaign
from breakeven.config.loading import check_models
from breakeven.config.schema import LOADER_FIELDS
from docs.generate_reference import build_pages, load_documented_models

ROOT = Path(__file__).resolve().parents[2]
README = ROOT / "README.md"
TUTORIAL = ROOT / "docs" / "guide" / "first-campaign.md"
SCORING_GUIDE = ROOT / "docs" / "guide" / "score-elsewhere.md"
PAGES = [README, ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLE_CAMPAIGNS = sorted((ROOT / "examples").glob("*.yml"))
REDIRECTION_BY_HEADER = {"# campaign.yml": ">", "# Add to campaign.yml": ">>"}
CODE_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def read_blocks(page, *languages):
    """Return the language and code of each block of `page` that is in one of `languages`."""
    blocks = CODE_BLOCK.findall(page.read_text("utf-8"))
    return [(language, code) for language, code in blocks if language in languages]


def read_prose(page):
    return CODE_BLOCK.sub("", page.read_text("utf-8"))


def read_lines(page, language):
    return [line for _, code in read_blocks(page, language) for line in code.splitlines()]


def get_redirection(yaml_block):
    return REDIRECTION_BY_HEADER[yaml_block.partition("\n")[0]]


def get_page_id(page):
    return page.relative_to(ROOT).as_posix()


def build_script(page):
    """Return a shell script that runs every example of `page`."""
    commands = []
    for language, code in read_blocks(page, "sh", "yaml"):
        if language == "yaml":
            commands.append(f"cat {get_redirection(code)} campaign.yml <<'END'\n{code}END")
        else:
            commands.append(code)
    if program := "\n".join(read_lines(page, "python")):
        commands.append(f"cat > example.py <<'END'\n{program}\nEND\npython example.py")
    return "\n".join(commands)


def run_script(script, directory):
    """Run `script` in `directory`, beside a copy of `examples/`, and return its standard output."""
    shutil.copytree(ROOT / "examples", directory / "examples")
    search_path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    process = subprocess.run(
        ["bash", "-e", "-c", script],
        cwd=directory,
        env=os.environ | {"PATH": search_path},
        capture_output=True,
        encoding="utf-8",
    )
    (directory / "stdout.txt").write_text(process.stdout, "utf-8")
    assert process.returncode == 0, process.stderr
    return process.stdout


def normalize_output(text):
    """Return `text` without its numbers and padding, which can differ by processor."""
    return re.sub(r"-?\$?\d+([.,]\d+)*|-{2,}|\s", "", text)


def find_missing_output(page, stdout):
    """Return the lines that `page` shows as output and that `stdout` lacks."""
    actual = normalize_output(stdout)
    return [line for line in read_lines(page, "text") if normalize_output(line) not in actual]


def run_page(page, directory):
    stdout = run_script(build_script(page), directory)
    assert find_missing_output(page, stdout) == [], stdout


def read_links(page):
    """Return the path and anchor of each relative link of `page`. Either can be empty."""
    return re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", read_prose(page))


def read_anchors(page):
    headings = re.findall(r"^#+ (.*)", read_prose(page).lower(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


@pytest.fixture(scope="module")
def tutorial_output_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("tutorial")
    run_page(TUTORIAL, directory)
    return directory / "demo" / "first-campaign" / "out"


@pytest.mark.long
@pytest.mark.release
@pytest.mark.parametrize(
    "page",
    [
        page
        for page in PAGES
        if read_blocks(page, "sh", "python") and page not in (README, TUTORIAL, SCORING_GUIDE)
    ],
    ids=get_page_id,
)
def test_page_examples_run_and_print_the_output_shown(page, tmp_path):
    run_page(page, tmp_path)


@pytest.mark.long
@pytest.mark.xdist_group("tutorial")
def test_tutorial_records_two_runs(tutorial_output_directory):
    assert len(list((tutorial_output_directory / "runs").iterdir())) == 2


@pytest.mark.long
@pytest.mark.xdist_group("tutorial")
def test_documented_tables_have_the_documented_columns(tutorial_output_directory):
    models = [model for models in load_documented_models().values() for model in models]
    assert len(models) > 20
    warehouse_path = tutorial_output_directory / "warehouse.duckdb"
    with duckdb.connect(warehouse_path, read_only=True) as warehouse:
        for model in models:
            expected = {column["name"] for column in model["columns"] if column["description"]}
            actual = set(warehouse.table(model["name"]).columns)
            if model["name"] == "features":  # Its other columns depend on the campaign.
                assert {"id", "role"} <= expected & actual
            elif model["name"] == "people":
                carried = warehouse.table("stg_columns").pl()["list_name"].drop_nulls()
                assert actual == expected | set(carried)
            else:
                assert actual == expected, model["name"]


@pytest.mark.long
def test_scoring_guide_exports_sql(tmp_path):
    run_page(SCORING_GUIDE, tmp_path)
    assert (tmp_path / "demo" / "scoring" / "score.sql").stat().st_size > 0


def test_readme_commands_are_the_first_commands_of_the_tutorial():
    commands = read_lines(README, "sh")
    assert "breakeven run" in commands
    assert commands == read_lines(TUTORIAL, "sh")[: len(commands)]


@pytest.mark.long
@pytest.mark.parametrize("example", EXAMPLE_CAMPAIGNS, ids=lambda example: example.name)
def test_example_campaign_runs_by_the_commands_in_its_comment(example, tmp_path, request):
    text = example.read_text("utf-8")
    if "BREAKEVEN_DATA" in text:
        real_data = request.getfixturevalue("real_data")
        request.getfixturevalue("monkeypatch").setenv("BREAKEVEN_DATA", str(real_data))
    commands = re.findall(r"^#   (.*)", text, re.MULTILINE)
    assert commands[-1].startswith("breakeven run")
    run_script("\n".join(commands), tmp_path)
    assert len(list(tmp_path.glob("demo/*/out/report.html"))) == 1


def test_shipped_campaigns_are_valid():
    cup_campaigns = list((ROOT / "models_py").rglob("campaigns/*/*.yml"))
    assert cup_campaigns
    for path in [*EXAMPLE_CAMPAIGNS, *cup_campaigns]:
        check_models(load_campaign(path))
    assert len(load_campaign(ROOT / "examples" / "tree_study.yml").candidates) == 6


@pytest.mark.parametrize(
    "page", [page for page in PAGES if read_blocks(page, "yaml")], ids=get_page_id
)
def test_page_campaign_is_valid_and_is_run(page, tmp_path):
    campaign_path = tmp_path / "campaign.yml"
    for _, code in read_blocks(page, "yaml"):
        if get_redirection(code) == ">>" and not campaign_path.exists():
            continue  # The block extends a file that `breakeven init` writes.
        earlier_text = campaign_path.read_text("utf-8") if get_redirection(code) == ">>" else ""
        campaign_path.write_text(earlier_text + code, "utf-8")
        check_models(load_campaign(campaign_path))
    assert "\nbreakeven run" in build_script(page).rpartition("campaign.yml <<")[2]


def test_code_blocks_use_the_known_languages():
    for page in PAGES:
        languages = {language for language, _ in CODE_BLOCK.findall(page.read_text("utf-8"))}
        assert languages <= {"sh", "yaml", "python", "text", "shell", "yml"}, page


def test_generated_pages_are_current():
    for page, expected in build_pages().items():
        assert page.read_text("utf-8") == expected, "Run: python docs/generate_reference.py"


def test_campaign_reference_lists_every_key():
    text = (ROOT / "docs" / "reference" / "campaign.md").read_text("utf-8")
    assert {key for key in Campaign.model_fields if f"`{key}`" not in text} <= set(LOADER_FIELDS)


def test_readme_links_to_every_page():
    linked_pages = {ROOT / path for path, _ in read_links(README)}
    assert set(PAGES) - linked_pages == {README}


@pytest.mark.parametrize("page", PAGES, ids=get_page_id)
def test_links_resolve_to_files_and_headings(page):
    for path, anchor in read_links(page):
        target = page.parent / path if path else page
        assert target.exists(), f"{page.name} links to {path}"
        if anchor:
            assert anchor in read_anchors(target), f"{page.name} links to {path}#{anchor}"
