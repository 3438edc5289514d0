"""Read access to a built warehouse, for the report and the summary."""

from dataclasses import dataclass, replace
from functools import cached_property
from types import SimpleNamespace
from typing import Any, Self

from duckdb import DuckDBPyConnection

from breakeven.common.formatting import MoneyFormatter, format_count, format_noun_count
from breakeven.config.settings import Limits, Prices, Settings
from breakeven.report.messages.warnings import format_warning

# One row of a query's result, with an attribute for each column.
ResultRow = SimpleNamespace


def _fetch_rows(warehouse: DuckDBPyConnection, sql: str, *parameters: Any) -> list[ResultRow]:
    result = warehouse.execute(sql, parameters)
    column_names = [column[0] for column in result.description]
    return [ResultRow(**dict(zip(column_names, row, strict=True))) for row in result.fetchall()]


@dataclass(frozen=True)
class CampaignResults:
    """A campaign's results for one `response`. The report shows the first `max_responses`."""

    warehouse: DuckDBPyConnection
    settings: Settings
    prices: Prices
    limits: Limits
    # The row of `int_incrementality`.
    incrementality: ResultRow
    response: str
    max_responses: int = 6

    @classmethod
    def from_warehouse(cls, warehouse: DuckDBPyConnection) -> Self:
        """Return the results in `warehouse` for the campaign's first response."""
        # `execute` comes first, because it discards any unfetched result of the caller's, with
        # which a relation would raise.
        [incrementality] = _fetch_rows(warehouse, "from int_incrementality")
        relation = warehouse.table("settings")
        settings = Settings.from_relation(relation)
        return cls(
            warehouse,
            settings,
            Prices.from_relation(relation),
            Limits.from_relation(relation),
            incrementality,
            settings.responses[0],
        )

    @cached_property
    def by_response(self) -> list[Self]:
        """The results for each of the first `max_responses` responses."""
        responses = self.settings.responses[: self.max_responses]
        return [replace(self, response=response) for response in responses]

    def run_query(self, sql: str, *parameters: Any) -> list[ResultRow]:
        """Return the rows of the query `sql`, with `parameters` bound to its placeholders."""
        return _fetch_rows(self.warehouse, sql, *parameters)

    def select_rows(self, table: str, order_by: str = "all", **filters: Any) -> list[ResultRow]:
        """Return this response's rows of `table` that equal `filters`, sorted by `order_by`."""
        filters["response"] = self.response
        where = " and ".join(f"{column} = ?" for column in filters)
        return self.run_query(f"from {table} where {where} order by {order_by}", *filters.values())

    def select_profit_curve(self, model: str) -> list[ResultRow]:
        """Return the backtest of `model` at each percentile of the ranking."""
        return self.select_rows("profit_curves", "contact_share", model=model, is_overall=True)

    @cached_property
    def models(self) -> list[ResultRow]:
        """Models and baselines: the chosen one, the scoring one, then the rest, best first."""
        order_by = "is_chosen desc, is_scoring desc, round(profit, 6) desc, mean_auc desc, model"
        return self.select_rows("model_comparison", order_by)

    @property
    def chosen_model(self) -> ResultRow:
        """The model or baseline that model selection chose."""
        return self.models[0]

    @property
    def scoring_model(self) -> ResultRow:
        """The model that ranks the audience, even when a baseline was chosen."""
        return next(model for model in self.models if model.is_scoring)

    @property
    def reference_baseline(self) -> ResultRow:
        """The baseline that contacts all tested people: with a contact log, those as mailed."""
        return next(model for model in self.models if model.model in ("contact_all", "as_mailed"))

    @property
    def rule_baseline(self) -> ResultRow | None:
        """The user's `baseline` rule, or None if the campaign has none."""
        return next((model for model in self.models if model.model == "your_rule"), None)

    @cached_property
    def leaf_counts(self) -> dict[str, int]:
        """The number of leaves of each tree model, for this response."""
        sql = "select model, count(*) as leaf_count from tree_rules where response = ? group by 1"
        return {row.model: row.leaf_count for row in self.run_query(sql, self.response)}

    @cached_property
    def past_campaigns(self) -> list[ResultRow]:
        """The past campaigns that were backtested forward in time, earliest first."""
        return self.run_query("from campaign_backtest order by sent_on, campaign")

    @cached_property
    def backtest_curve(self) -> list[ResultRow]:
        """The profit curve of the scoring model."""
        return self.select_profit_curve(self.scoring_model.model)

    @cached_property
    def forecast(self) -> ResultRow | None:
        """The forecast for the list, or None if the campaign has no audience."""
        return next(iter(self.select_rows("forecast")), None)

    @cached_property
    def warning(self) -> str | None:
        """The sentence on why no forecast can be relied on, or None if every check passes."""
        return format_warning(self.warehouse.table("forecast_warnings"))

    @cached_property
    def totals(self) -> ResultRow:
        """The number of `people` that the headline covers, and sums over those contacted."""
        sums = ", ".join(
            f"coalesce(fsum(weight * {column}) filter (is_selected), 0) as {column}"
            for column in ("cost", "responses", "gifts", "amount")
        )
        [totals] = self.run_query(
            f"""select fsum(weight) as people, fsum(weight * is_selected::int) as contacts, {sums}
            from headline_contacts where response = ?""",
            self.response,
        )
        return totals

    @property
    def is_contact_all_capped(self) -> bool:
        """Whether `contact_all` was chosen, and only a limit shortens the list."""
        return self.chosen_model.model == "contact_all" and self.binding_limit is not None

    @cached_property
    def binding_limit(self) -> str | None:
        """The limit that excludes the next person in rank: `budget`, `max_contacts` or None."""
        limits, forecast = self.limits, self.forecast
        if forecast is None or self.plan_forecast or self.chosen_model.model == "contact_none":
            return None
        [unselected] = self.run_query(
            """select arg_min(cost, rank) as cost, count(*) as people from ml_allocations
            where response = ? and is_reachable and not (is_selected or is_control)""",
            self.response,
        )
        if not unselected.people:
            return None
        if forecast.contacts == limits.max_contacts:
            return "max_contacts"
        exceeds_budget = (
            limits.budget is not None and forecast.cost + unselected.cost > limits.budget
        )
        return "budget" if exceeds_budget else None

    @cached_property
    def backtest_description(self) -> str:
        """A noun phrase for what the backtest's totals cover, such as `3 past campaigns`."""
        [history] = self.run_query(
            """select count(distinct contact_key) > count(distinct id) as has_repeats,
            bool_or(weight <> 1) as is_weighted from scoring_backtest"""
        )
        contact_count = format_count(self.backtest_curve[-1].contacts)
        if self.past_campaigns:
            mode = self.settings.mode
            noun = "window" if mode.is_window_revenue and not mode.has_contacts else "campaign"
            return format_noun_count(len(self.past_campaigns), f"past {noun}", f"past {noun}s")
        if history.is_weighted:
            return f"the past, scaled to a population of {contact_count}"
        if history.has_repeats:
            return f"{contact_count} past records (several to a person)"
        return f"{contact_count} past people"

    @property
    def money(self) -> MoneyFormatter:
        return MoneyFormatter(self.settings.currency)

    @property
    def is_uplift(self) -> bool:
        """Whether every figure is incremental to the control group."""
        return self.settings.mode.has_control

    @cached_property
    def has_several_arms(self) -> bool:
        treatment_arms_sql = "select arm from treatment_effects where not is_control_arm"
        return (
            len(self.run_query(f"{treatment_arms_sql} union select arm from int_offer_costs")) > 1
        )

    @cached_property
    def plan_forecast(self) -> list[ResultRow]:
        """A row for each appeal of the plan, then one for their total. Empty with no plan."""
        return self.run_query("from plan_forecast order by date nulls last, campaign")

    @property
    def is_all_revenue(self) -> bool:
        """Whether amounts are all the revenue in a window, and not only responses to a contact."""
        return bool(self.incrementality.is_all_revenue)

    @property
    def is_unattributed(self) -> bool:
        """Whether amounts are all the revenue in a window, whatever caused it."""
        return self.is_all_revenue and self.incrementality.basis == "assumed"

    def label_measure(self, measure: str) -> str:
        """Return the label of `measure`, such as `profit`, qualified by what it counts here."""
        if self.is_uplift or (self.is_all_revenue and not self.is_unattributed):
            measure = f"added {measure}"
        if self.settings.has_later_value:
            return measure.replace("profit", "long-run profit")
        if not self.is_unattributed:
            return measure
        return f"{self.settings.window_days}-day {measure.replace('profit', 'revenue less cost')}"
