"""Analyses of the methods' answers: comparisons, loops, fixed points and thermodynamics."""
