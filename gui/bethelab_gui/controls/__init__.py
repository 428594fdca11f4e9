"""Turning keys, menu entries and dials into commands."""
