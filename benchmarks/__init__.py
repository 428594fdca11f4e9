"""Bethe Lab against its peers. Each `bench_NAME.py` prints one table from its `main()`."""

from bethelab import compiling

compiling.allowance.seconds_in_all = 0  # A warm-up run must leave machine code behind.
