"""Recognize a shop's log, and list the assumptions that its profit depends on."""

from dataclasses import dataclass
from pathlib import PurePath

from breakeven.common.trade import classify_trade
from breakeven.ingestion.campaign_inference.logs import InferredLog
from breakeven.ingestion.interpretation.findings import Finding, Remark, Rule

# Donors choose round amounts, so most of a charity's are whole numbers.
MIN_CHARITY_WHOLE_SHARE = 0.5


@dataclass(frozen=True)
class Assumption:
    """A key whose value is a share that no export holds. `example` shows its form."""

    key: str
    question: str
    example: str

    def to_finding(self, share: float | None) -> Finding:
        """Return the key's line with the user's `share`, or without one a commented line."""
        if share is None:
            return Remark(f"{self.key}: {self.example}  # {self.question} Unset, it is 1")
        return Rule((self.key,), f"{share:.15g}", self.question)


MARGIN = Assumption("margin", "What share of a sale is left after the cost of the goods?", "0.4")
INCREMENTALITY = Assumption(
    "incrementality", "What share of a contacted customer's spending does the contact cause?", "0.2"
)


def _is_shop(log: InferredLog) -> bool:
    """Return whether `log` holds sales: by its source profile, its headers, or else its amounts."""
    if log.profile and log.profile.is_shop:
        return True
    table = log.files[0]
    trade = classify_trade([PurePath(table.path).stem, *table.file.header])
    # A payment service calls every payer a customer.
    if trade == "charity" or (trade and not log.profile):
        return trade == "shop"
    if not log.factors:
        return False
    statistics = log.factors[-1].statistics
    return bool(statistics.whole_rows < MIN_CHARITY_WHOLE_SHARE * statistics.number_rows)


def list_assumptions(log: InferredLog, has_contacts: bool) -> list[Assumption]:
    """Return what to ask about `log`. With `has_contacts`, a run estimates the incrementality."""
    if not _is_shop(log):
        return []
    return [MARGIN] if has_contacts else [MARGIN, INCREMENTALITY]
