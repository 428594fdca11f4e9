"""The look `board`: a Sudoku, a map or a track, drawn as the thing that it stands for."""
