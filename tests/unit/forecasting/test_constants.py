"""The table of constants in docs/methods.md lists exactly the forecast's named numbers."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[3]
DBT_PATTERNS = (
    "macros/portable/pricing.sql",
    "macros/portable/thresholds.sql",
    "models/intermediate/contacts/int_gift_timing.sql",
    "models/intermediate/pricing/*.sql",
    "models/ml/**/*.sql",
    "models/marts/forecast/*.sql",
)
# A Jinja variable or a macro with no arguments, whose value starts with a digit.
JINJA_CONSTANT = re.compile(r"\{%-? (?:set ([\w, ]+) = |macro (\w+)\(\) -?%\})\d")


def list_python_constants(path):
    """Return the upper-case names in the module at `path` whose literals are all numbers."""
    names = []
    for statement in ast.parse(path.read_text()).body:
        if isinstance(statement, ast.Assign | ast.AnnAssign):
            nodes = list(ast.walk(statement))
            types = {type(node.value) for node in nodes if isinstance(node, ast.Constant)}
            if types & {int, float} and str not in types:
                variables = [node for node in nodes if isinstance(node, ast.Name)]
                names += [node.id for node in variables if isinstance(node.ctx, ast.Store)]
    return [name for name in names if name.isupper() and not name.endswith("_NAMES")]


def test_table_has_each_constant_of_the_forecast_once_and_no_stale_name():
    modules = (ROOT / "models_py/breakeven/forecasting").glob("*.py")
    constants = [name for path in modules for name in list_python_constants(path)]
    for pattern in DBT_PATTERNS:
        for path in (ROOT / "dbt_project").glob(pattern):
            for variables, macro in JINJA_CONSTANT.findall(path.read_text()):
                constants += (variables or macro).split(", ")
    assert {"DRAW_COUNT", "WALK_SD", "get_lapse_days", "month_days"} <= set(constants)

    methods = (ROOT / "docs/methods.md").read_text(encoding="utf-8")
    section = methods.split("## Constants of the forecast")[1].split("\n## ")[0]
    first_cells = " ".join(re.findall(r"^\| (`.*?) \|", section, re.MULTILINE))
    documented = re.findall(r"`(\w+)`", first_cells)
    assert [name for name in constants if documented.count(name) != 1] == []
    assert [name for name in documented if constants.count(name) != 1] == []
