"""The limits that several of the forecast's modules share."""

from breakeven.common.macros import load_macros

# An auxiliary estimate, such as the overlap tree, reads a sample of at most this many rows.
MAX_SAMPLE_ROWS = 30_000
MIN_RESPONDER_COUNT = int(load_macros().get_min_responder_count())
SAME_SEASON_DAYS = int(load_macros().get_same_season_days())
