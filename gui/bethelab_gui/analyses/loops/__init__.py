"""The views of where the gap between Bethe and exact comes from."""
