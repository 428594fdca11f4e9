"""Belief propagation.

Start with `textbook.py`, which has the two updates and the Bethe free energy in plain numpy.
`solve.py` and `run.py` are the BP that the program uses: `logs/` and `fast/` make its sweeps, and
`control/` decides which to make and when to stop.
"""
