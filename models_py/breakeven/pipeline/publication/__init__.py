"""Write a run's scores and forecast to the database that the key `publish` names."""

from breakeven.pipeline.publication.publisher import check_destination, publish_tables

__all__ = ["check_destination", "publish_tables"]
