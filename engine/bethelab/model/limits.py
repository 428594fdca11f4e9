"""The sizes past which a model is refused, before anything that large is allocated."""

from bethelab.errors import InputError

VARIABLES = 10**7
FACTORS = 5 * 10**7
EDGES = 10**8
STATES = 10**6  # of one variable
ALL_STATES = 10**8
TABLE_AXES = 60  # numpy arrays end at 64
TABLE_ENTRIES = 2**26  # of one table
ALL_TABLE_ENTRIES = 2**28  # as stored, and in a copy for each factor where one is needed
MESSAGE_ENTRIES = 2**28  # one way, where tables are shared and so do not bound them
BETA = 1e6
FILE_BYTES = 2**33
XML_DEPTH = 100


def within(limit: int, count: float, what: str) -> None:
    if count > limit:
        shown = f"{count:,.0f}" if count < 1e18 else "more than 10^18"
        raise InputError(f"{shown} {what} pass the limit of {limit:,}")
