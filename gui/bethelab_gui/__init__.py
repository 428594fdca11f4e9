"""The Bethe Lab window, and its pictures from Python. All maths is in the `bethelab` engine."""

from bethelab_gui.scripting import animation, picture, show

__all__ = ["animation", "picture", "show"]
