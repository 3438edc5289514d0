"""The report and the closing summary. Both read only the warehouse."""
