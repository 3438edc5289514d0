"""The report's sections. Each function yields its blocks, or none if it does not apply."""
