"""Estimators. Each exports its fit as a `breakeven.fitted.Model`, and none uses files or dbt."""
