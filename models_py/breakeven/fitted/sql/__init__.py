"""A fitted model as one SQL `select`, built with SQLGlot."""

from breakeven.fitted.sql.dbt import dbt_model
from breakeven.fitted.sql.export import parse_table, query, render, select
from breakeven.fitted.sql.syntax import DIALECTS
from breakeven.fitted.sql.trees import goes_left

__all__ = ["DIALECTS", "dbt_model", "goes_left", "parse_table", "query", "render", "select"]
