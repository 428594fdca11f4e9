"""How a fixed point is marked on a plot."""

from typing import TYPE_CHECKING, Any

from bethelab_gui.base.theme import faded, theme
from bethelab_gui.plots.plot import line_pen

if TYPE_CHECKING:
    from bethelab.analysis.fixed_points.search import FixedPoint


def point_mark(
    point: "FixedPoint", place: tuple[float, float], *, large: bool = False, faint: bool = False
) -> dict[str, Any]:
    """A spot for a scatter plot: a disc if BP can stay on the fixed point, and else a diamond."""
    look, holds = theme(), point.stability in ("stable", "stable if damped")
    return {
        "pos": place,
        "symbol": "o" if holds else "d",
        "size": look.px((11 if holds else 15) + 6 * large - 3 * faint),
        "brush": faded(look.text if holds else look.warning, 0.35 if faint else 1),
        "pen": line_pen(look.accent, 3) if large else line_pen(look.canvas, 1),
    }
