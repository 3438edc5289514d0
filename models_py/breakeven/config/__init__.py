"""The schema of `campaign.yml`, its loader, and the settings that derive from it."""

from breakeven.config.loading import load_campaign, parse_campaign
from breakeven.config.schema import Campaign

__all__ = ["Campaign", "load_campaign", "parse_campaign"]
