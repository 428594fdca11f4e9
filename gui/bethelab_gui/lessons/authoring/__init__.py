"""Writing lessons in the window."""
