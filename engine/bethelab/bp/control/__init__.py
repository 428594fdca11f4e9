"""Steering BP: when to stop, how `auto` picks a schedule, and the search for the lowest phase."""
