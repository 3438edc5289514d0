"""Migrate recipes and models from format 1.

The constants and templates here must never change, or stored models would score differently.
"""

from itertools import chain
from pathlib import Path
from typing import Any

import jinja2
from sqlglot import exp

from breakeven.common.macros import quote_identifier, quote_literal
from breakeven.features import expressions
from breakeven.features.candidates import parse_feature_library
from breakeven.features.normalization import collect_non_ascii_letters
from breakeven.features.recipe import LOG_TABLE, PEOPLE_TABLE, Recipe, Row

_CELL_TOKENS = {
    "missing": [
        *("?", ".", "-", "--", "\u2013", "\u2014", "NA", "N/A", "N.A.", "#N/A", "<NA>", "NAN"),
        *("NAT", "NULL", "NONE", "INF", "-INF", "INFINITY", "-INFINITY", "\\N", "#DIV/0!"),
        *("#VALUE!", "#REF!", "#NUM!", "#NAME?", "0000-00-00", "0000-00-00 00:00:00"),
    ],
    "yes": ["Y", "YES", "T", "TRUE", "1", "1.0", "1,0", "1.00", "+1"],
    "no": ["N", "NO", "F", "FALSE", "0", "0.0", "0,0", "0.00", "-1", "-1.0"],
}
_SUM_TEMPLATE = "cast(sum(cast({column} as decimal(38, 9))) as double)"
_JOIN_TEMPLATES = {
    **dict.fromkeys(("value", "greatest"), "max({column})"),
    "least": "min({column})",
    "sum": _SUM_TEMPLATE,
    "mean": _SUM_TEMPLATE + " / count({column})",
    "matched": "cast(max(1) as double)",
    "count": "cast(count(*) as double)",
    "distinct": "cast(count(distinct upper({column})) as double)",
    "level": "cast(count(case when upper({column}) = upper({category}) then 1 end) as double)",
    "days": "cast(date_diff('day', max({column}), __as_of) as double)",
    "days_first": "cast(date_diff('day', min({column}), __as_of) as double)",
}
_PEOPLE_TEMPLATES = {
    "value": "{column}",
    "days": "cast(date_diff('day', {column}, __as_of) as double)",
}
# Format 1 normalized every letter, but a recipe normalizes only those that it lists. These are the
# most likely to occur in new data without occurring in the model's categories.
_LATIN_1_CAPITALS = "".join(map(chr, range(0xC0, 0xDF)))


def _preserve_sharp_s(text: str, is_aggregate: bool = False) -> str:
    """Return the expression `text` with format 1's `upper`, which distinguished ß from ss."""
    tree = expressions.parse_expression(text, is_aggregate)
    for upper in list(tree.find_all(exp.Upper)):
        sharp_s = exp.Literal.string("ẞ" if upper.this.is_string else "ß")
        private_use_character = exp.Literal.string("\ue000")
        upper.set("this", exp.func("replace", upper.this, sharp_s, private_use_character))
    return tree.sql("duckdb")


def migrate_recipe(stored: Row, categories: list[str]) -> Recipe:
    """Return the recipe for `stored`: a model's metadata, or the part of it in a run's record.

    `categories` are the text values that the model tests.
    """
    library = jinja2.Template(Path(__file__).with_suffix(".sql").read_text("utf-8"))
    window_days = int(stored.get("window_days") or 0)
    log_expressions = {
        feature.name: feature.expression
        for feature in parse_feature_library(library.render(window_days=window_days))
    }

    def build_expression(feature: Row) -> str:
        if feature["source"] == LOG_TABLE:
            return log_expressions[feature["column_name"]]
        templates = _PEOPLE_TEMPLATES if feature["source"] == PEOPLE_TABLE else _JOIN_TEMPLATES
        template = templates[feature["derivation"]]
        column, category = (
            quote_identifier(feature["column_name"] or ""),
            quote_literal(feature["level"]),
        )
        return _preserve_sharp_s(
            template.format(column=column, category=category), is_aggregate=True
        )

    log = stored["log"] and {
        **{key: stored["log"][key] for key in ("id_column", "date_column", "order_column")},
        **{key: _preserve_sharp_s(stored["log"][f"{key}_sql"]) for key in ("amount", "where")},
    }
    columns = [
        {
            **{key: column[key] for key in ("kind", "roles", "format")},
            "source": column.get("source", LOG_TABLE),
            "name": column["column_name"],
            "missing_words": column["gap_words"],
            "has_missing_words": column.get("has_gap_marks", False),
            "letters": collect_non_ascii_letters([_LATIN_1_CAPITALS, *categories])
            if column["kind"] == "text"
            else "",
        }
        for column in stored["columns"]
    ]
    features = [
        {
            "name": feature["used_name"],
            "source": feature["source"],
            "expression": build_expression(feature),
            "otherwise": 0 if feature["derivation"] == "matched" else None,
            "form": feature["used_as"],
        }
        for feature in stored.get("features", [])
    ]
    joins = [
        {key: value for key, value in join.items() if key != "position"}
        for join in stored.get("joins", [])
    ]
    return Recipe.model_validate(
        {
            "words": _CELL_TOKENS,
            "columns": columns,
            "joins": joins,
            "log": log,
            "features": features,
        }
    )


def migrate_model(outputs: dict[str, Any], metadata: Row) -> tuple[dict[str, Any], Row]:
    """Return the `outputs` and the `metadata` of a format 1 model in the current format.

    Format 1 stored prices as nodes of the model graph. They are moved into the metadata.
    """
    from breakeven.fitted import Column, Lookup, Product, Sum, Trees
    from breakeven.fitted.graph import sort_topologically

    def get_constant_price(node: Any) -> float | None:
        return None if isinstance(node, Column) else node.intercept

    nodes = sort_topologically(outputs.values())
    category_lists = [node.levels for node in nodes if isinstance(node, Lookup)]
    for node in nodes:
        if isinstance(node, Trees):
            category_lists += node.levels
    suffixes = [
        name.removeprefix("p_response") for name in outputs if name.startswith("p_response")
    ]
    outputs, prices = dict(outputs), None
    for suffix in suffixes:
        outputs.setdefault(f"expected_value{suffix}", outputs[f"p_response{suffix}"])
        if (profit := outputs.pop(f"expected_profit{suffix}", None)) is None:
            continue
        (value, cost), amount = profit.inputs, outputs[f"expected_amount{suffix}"]
        prices = {"margin": profit.weights[0], "cost": get_constant_price(cost), "value": None}
        # An amount that is a column or a constant came from the key `value`, and was not fitted.
        is_stated = isinstance(amount, Column) or (isinstance(amount, Sum) and not amount.inputs)
        if is_stated and isinstance(value, Product) and value.inputs[1] is amount:
            value, prices["value"] = value.inputs[0], get_constant_price(amount)
            del outputs[f"expected_amount{suffix}"]
        outputs[f"expected_value{suffix}"] = value
    unchanged_keys = ("model", "currency", "is_window_revenue", "arms", "tables")
    return outputs, {
        **{key: metadata[key] for key in unchanged_keys},
        "suffixes": suffixes,
        "prices": prices,
        "recipe": migrate_recipe(metadata, list(chain.from_iterable(category_lists))),
    }
