"""The view of single configurations, and its panels."""
