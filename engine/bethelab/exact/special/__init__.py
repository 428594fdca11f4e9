"""Exact solvers for models of a special structure, however wide their graphs are."""
