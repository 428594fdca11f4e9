"""The views of where BP goes: its fixed points, and whether it reaches them."""
