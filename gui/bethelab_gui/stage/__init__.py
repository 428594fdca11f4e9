"""The stage: what the window becomes when presenting."""
