"""Forecast a campaign as a whole: its campaign effect, its totals and their intervals."""
