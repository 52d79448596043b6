"""Limits that the settings, the commands and the API share. The commands need them before anything heavy loads."""

# Of `max_age_days`: how old evidence may be allowed to be.
MOST_DAYS = 3660
