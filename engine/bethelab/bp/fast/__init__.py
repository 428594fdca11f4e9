"""Parallel sweeps on packed numbers, many times faster than logarithms where their range allows."""
