"""Calendar constants."""

DAYS_PER_YEAR = 365.25
