"""The view of the applications: a noisy picture, a track, a Sudoku and a map."""
