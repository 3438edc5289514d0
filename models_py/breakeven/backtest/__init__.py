"""Fit and forecast on past splits of the history, compare the models, and select one."""
