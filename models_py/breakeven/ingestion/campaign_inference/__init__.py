"""Infer a first `campaign.yml` from the headers and contents of some files."""

from breakeven.ingestion.campaign_inference.campaign_file import infer_campaign
from breakeven.ingestion.campaign_inference.tables import ProfiledTable

__all__ = ["ProfiledTable", "infer_campaign"]
