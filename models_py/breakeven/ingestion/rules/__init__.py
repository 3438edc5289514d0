"""Infer from the exports which rows count as money and who is suppressed."""
