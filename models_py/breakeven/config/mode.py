"""The kind of a campaign. `Campaign.mode` decides it, and all other code reads it from here."""

from enum import StrEnum

from pydantic import BaseModel, ConfigDict, computed_field


class TrainingSource(StrEnum):
    """The input that says who was contacted in the past."""

    HISTORY = "history"
    CONTACT_LOG = "contact_log"
    # Past windows of the transaction log are pseudo-campaigns to the whole population.
    TRANSACTIONS = "transactions"


class OutcomeKind(StrEnum):
    """The quantity that the models predict."""

    # The history's amount column, or the transactions attributed to a contact.
    AMOUNT = "amount"
    # All revenue in the window after a date, whatever caused it.
    WINDOW_REVENUE = "window_revenue"
    # A binary response with a stated `value`.
    VALUED_RESPONSE = "valued_response"
    # A binary response with no value, by which the audience is only ranked.
    RESPONSE = "response"


class OfferDesign(StrEnum):
    """Which offers there are to choose from, and how they were assigned in the past."""

    SINGLE_OFFER = "single_offer"
    # Several offers with a price each, which were not assigned at random.
    PRICED_OFFERS = "priced_offers"
    # Randomized arms with no control group.
    OFFER_TEST = "offer_test"
    # Randomized arms, of which one was not contacted.
    CONTROLLED_TEST = "controlled_test"
    # One offer, from which a random part of each campaign in a contact log was held out.
    HOLDOUTS = "holdouts"


class CampaignMode(BaseModel):
    """The three choices that determine a campaign's path, and the predicates derived from them.

    Each predicate is also a column of the source `settings`, for the dbt models.
    """

    model_config = ConfigDict(frozen=True)

    training_source: TrainingSource
    outcome: OutcomeKind
    design: OfferDesign

    @computed_field
    @property
    def has_contacts(self) -> bool:
        """Whether the models learn from a contact log."""
        return self.training_source is TrainingSource.CONTACT_LOG

    @computed_field
    @property
    def is_window_revenue(self) -> bool:
        """Whether the outcome is all revenue in a window, whatever caused it."""
        return self.outcome is OutcomeKind.WINDOW_REVENUE

    @computed_field
    @property
    def has_amounts(self) -> bool:
        """Whether each response has an observed amount."""
        return self.outcome in (OutcomeKind.AMOUNT, OutcomeKind.WINDOW_REVENUE)

    @computed_field
    @property
    def is_money(self) -> bool:
        """Whether profit can be computed. Otherwise the campaign is a ranking."""
        return self.outcome is not OutcomeKind.RESPONSE

    @computed_field
    @property
    def has_offers(self) -> bool:
        """Whether each person is assigned an arm of the history or an offer with a price."""
        return self.design not in (OfferDesign.SINGLE_OFFER, OfferDesign.HOLDOUTS)

    @computed_field
    @property
    def has_control(self) -> bool:
        """Whether the history has a control group, so that the models predict uplift."""
        return self.design in (OfferDesign.CONTROLLED_TEST, OfferDesign.HOLDOUTS)

    @computed_field
    @property
    def has_holdouts(self) -> bool:
        """Whether the control group is the holdouts of a contact log, pooled over campaigns."""
        return self.design is OfferDesign.HOLDOUTS


# The mode of a contact log whose holdouts suffice to learn from. That depends on the data, so only
# `Settings.mode` can have it, and never `Campaign.mode`.
HOLDOUT_MODE = CampaignMode(
    training_source=TrainingSource.CONTACT_LOG,
    outcome=OutcomeKind.WINDOW_REVENUE,
    design=OfferDesign.HOLDOUTS,
)
