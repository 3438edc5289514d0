"""The campaign's keys as the typed rows of `stg_settings`, `stg_prices` and `stg_limits`.

A field that is named after a key of `Campaign` takes that key's value. The field's class decides
what a change of the key rebuilds: everything for `Settings`, and only the dbt models downstream of
their own source for `Prices` and `Limits`.
"""

import re
from datetime import date, timedelta
from pathlib import Path
from typing import Annotated, Any, Self

from anyascii import anyascii
from pydantic import BaseModel, Json

from breakeven.common.trade import classify_trade
from breakeven.common.vocabulary import mentions_topic
from breakeven.config.mode import HOLDOUT_MODE, CampaignMode
from breakeven.config.parsers import MONTH_NAMES
from breakeven.config.schema import Campaign, LaterValueSection, ModelingConfig
from breakeven.config.table_row import BIGINT, TableRow

# Above any audience, and within a signed 64-bit integer.
MAX_CONTACT_LIMIT = 2**62
# The name of the control arm of a contact log.
HOLDOUT_ARM = "Holdout"
# The largest `HoldoutSummary.relative_error` at which holdouts are used. It is the error of the
# share of revenue that a contact causes. A uniform prior on that share has a standard deviation
# of 0.29, so at 0.1 the holdouts carry nine tenths of the posterior's precision.
MAX_HOLDOUT_ERROR = 0.1


def _get_constant(value: object) -> Any:
    """Return `value` if it is a number or a date, and None if it names a column or is absent."""
    return value if isinstance(value, float | date) else None


class _CampaignRow(TableRow):
    @classmethod
    def _from_keys(cls, campaign: Campaign, **derived: Any) -> Self:
        """Build the row from `derived`, copying every other field from `campaign` by name."""
        copied = {name: getattr(campaign, name) for name in cls.model_fields if name not in derived}
        return cls.model_validate(copied | derived)


class OfferPrice(BaseModel):
    offer: str
    cost: float


class Prices(_CampaignRow):
    """The settings that turn predictions into money. No fit depends on them."""

    # None where a column holds each person's own, or where each offer has its own.
    cost: float | None
    value: float | None
    # None for a ranking.
    margin: float | None
    incrementality: float | None
    control_share: float
    baseline_share: float | None
    explore: int
    asks: list[float]
    offer_prices: list[OfferPrice]

    @classmethod
    def from_campaign(cls, campaign: Campaign) -> Self:
        cost_by_offer = campaign.cost if isinstance(campaign.cost, dict) else {}
        return cls._from_keys(
            campaign,
            cost=_get_constant(campaign.cost),
            value=_get_constant(campaign.value),
            margin=campaign.margin if campaign.mode.is_money else None,
            offer_prices=[{"offer": offer, "cost": cost} for offer, cost in cost_by_offer.items()],
        )


class Limits(_CampaignRow):
    """The constraints on the list. No score depends on them."""

    budget: float | None
    max_contacts: Annotated[int | None, BIGINT]

    @classmethod
    def from_campaign(cls, campaign: Campaign) -> Self:
        limit = campaign.max_contacts
        return cls._from_keys(campaign, max_contacts=limit and min(limit, MAX_CONTACT_LIMIT))


class PlannedAppeal(BaseModel):
    name: str
    date: date
    cost: float | None


class HoldoutSummary(BaseModel):
    """The evidence of a contact log's holdouts, and of its reconciled runs' control groups."""

    # `used`, or why not: `unmatched`, `imbalanced`, `incomplete`, `imprecise` or `priced_offers`.
    status: str
    control_count: int
    # The standard error of the average effect, over the mean revenue of a contact.
    relative_error: float | None
    # How the `imbalanced_count` control rows that are left out differ from those contacted.
    imbalance: str | None
    imbalanced_count: int
    # Whether `contacts.holdout` contributes, whose draw was not Breakeven's own.
    is_exported: bool
    # Whether the outcome covers two windows, because a contact takes revenue from the second.
    is_window_doubled: bool


class Settings(_CampaignRow):
    """The settings on which the features and the fits may depend."""

    FLATTENED_FIELDS = ("mode",)

    mode: CampaignMode
    method: Json[ModelingConfig]
    campaign_file: str
    name: str | None
    currency: str
    source_code: str
    channel: str | None
    # What the names of the log's columns suggest, if anything.
    trade: str | None

    responses: list[str]
    positive: list[str]
    population_rate: float | None
    separates_exceptional_gifts: bool
    control_arm: str | None
    blank_arm: str | None
    holdouts: HoldoutSummary | None = None

    max_missing: float
    kept_features: list[str]
    suppression_file_names: list[str]
    # Whether each of those files lists people who have died.
    is_deceased_file: list[bool]
    like_campaigns: list[str]
    repeats: int | None
    test_share: float
    seed: Annotated[int, BIGINT]

    has_as_of: bool
    # Each is None where a column holds each person's own date.
    history_date: date | None
    audience_date: date | None
    window_days: int | None
    # The dates of the first and the last transaction.
    log_start: date | None
    log_end: date | None
    fiscal_start_month: int
    fiscal_start_day: int

    has_asks: bool
    propensities: list[str]
    has_later_value: bool
    later_each: float | None
    # These three are set where later value is learned from the transactions.
    later_days: int | None
    later_discount: float | None
    later_yearly_cost: float | None
    appeals: list[PlannedAppeal]
    most_per_person: int | None

    @classmethod
    def from_campaign(
        cls, campaign: Campaign, log_start: date | None = None, log_end: date | None = None
    ) -> Self:
        """Derive the settings of `campaign`, whose transactions span `log_start` to `log_end`."""
        as_of, treatment, plan = campaign.as_of, campaign.treatment, campaign.plan
        learned = (
            campaign.later_value if isinstance(campaign.later_value, LaterValueSection) else None
        )
        is_ask_tested = bool(treatment and mentions_topic("ask", treatment.column))
        appeals = plan.campaigns if plan else []
        fiscal_day, fiscal_month = campaign.fiscal_year_start.split()
        return cls._from_keys(
            campaign,
            method=campaign.model_dump_json(include=set(ModelingConfig.model_fields)),
            campaign_file=campaign.path.name,
            trade=_find_trade(campaign),
            source_code=campaign.source_code or _build_default_source_code(campaign),
            separates_exceptional_gifts=campaign.exceptional_gifts == "apart"
            and bool(campaign.amount),
            control_arm=treatment and treatment.control,
            blank_arm=treatment and treatment.blank,
            holdouts=None,
            kept_features=campaign.keep,
            suppression_file_names=[e.name or e.file for e in campaign.suppress if e.file],
            is_deceased_file=[
                mentions_topic("death", f"{e.name or ''} {Path(e.file).stem}")
                for e in campaign.suppress
                if e.file
            ],
            like_campaigns=campaign.like,
            repeats=campaign.evaluation.repeats,
            test_share=campaign.evaluation.test_share,
            has_as_of=as_of is not None,
            history_date=resolve_history_date(campaign, log_end),
            audience_date=_get_constant(as_of and as_of.audience),
            window_days=as_of and as_of.window,
            log_start=log_start,
            log_end=log_end,
            fiscal_start_month=MONTH_NAMES.index(fiscal_month) + 1,
            fiscal_start_day=int(fiscal_day),
            # Where the ask itself was tested, the chosen arm is the ask.
            has_asks=campaign.mode.has_amounts and not is_ask_tested,
            propensities=list(dict.fromkeys(campaign.propensities)),
            has_later_value=campaign.later_value is not None,
            later_each=_get_constant(campaign.later_value),
            later_days=learned and learned.span,
            later_discount=learned and learned.discount,
            later_yearly_cost=learned and learned.yearly_cost,
            appeals=[appeal.model_dump() for appeal in appeals],
            most_per_person=plan and min(plan.most_per_person or len(appeals), len(appeals)),
        )

    def apply_holdouts(self, holdouts: HoldoutSummary | None) -> Self:
        """Return these settings with `holdouts` and, if those are used, with their mode."""
        fields: dict[str, Any] = {"holdouts": holdouts}
        if holdouts and holdouts.status == "used":
            fields |= {"mode": HOLDOUT_MODE, "control_arm": HOLDOUT_ARM}
            if holdouts.is_window_doubled and self.window_days:
                fields["window_days"] = 2 * self.window_days
        return self.model_copy(update=fields)


def _find_trade(campaign: Campaign) -> str | None:
    log = campaign.transactions
    names = (log.id, log.date, log.amount, log.order) if log else ()
    return classify_trade(filter(None, names))


def resolve_history_date(campaign: Campaign, log_end: date | None) -> date | None:
    """Return `as_of.history` or, by default, the last date whose window ends by `log_end`."""
    as_of = campaign.as_of
    if as_of and not as_of.history and log_end:
        window_ends = [log_end + timedelta(1), as_of.audience]
        return min(end for end in window_ends if isinstance(end, date)) - timedelta(as_of.window)
    return _get_constant(as_of and as_of.history)


def select_input_keys(campaign: Campaign) -> dict[str, Any]:
    """Return the keys of `campaign` whose change requires the input files to be read again.

    Of a key of `Prices`, only the form counts: absent, a named column, by offer, or a constant.
    """
    keys = campaign.model_dump(exclude={*Limits.model_fields, "text", "table_paths", "publish"})
    for name in keys.keys() & Prices.model_fields.keys():
        if not isinstance(keys[name], str | None):
            keys[name] = {"is_by_offer": isinstance(keys[name], dict)}
    return keys


def _build_default_source_code(campaign: Campaign) -> str:
    """Return the campaign's name in ASCII capitals, then its digits or else its year and month."""
    name = campaign.plan.campaigns[0].name if campaign.plan else campaign.name or ""
    capitals, send_date = anyascii(name).upper(), campaign.as_of and campaign.as_of.audience
    letters, digits = (re.sub(pattern, "", capitals) for pattern in ("[^A-Z]", "[^0-9]"))
    month = f"{send_date:%y%m}" if isinstance(send_date, date) else ""
    return (letters[:24] or "APPEAL") + (digits[:6] or month)
