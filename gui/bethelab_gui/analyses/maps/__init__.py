"""The view of the map behind a fixed point, and its panels."""
