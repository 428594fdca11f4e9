import numpy as np
import pytest
from PySide6.QtGui import QColor
from scipy.spatial.distance import cdist, pdist

from bethelab.run.methods import METHODS
from bethelab_gui.base.theme import DARK, LIGHT

# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
VISIONS = {
    "usual": np.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


def seen(colours, vision):
    """In CIELAB, where a distance of about 2 is just noticeable."""
    linear = np.array([QColor(colour).getRgbF()[:3] for colour in colours]) ** 2.2
    simulated = (linear @ np.transpose(VISIONS[vision])).clip(0, 1)
    x, y, z = np.cbrt(simulated @ TO_XYZ.T / TO_XYZ.sum(axis=1)).T
    return np.column_stack([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("vision", VISIONS)
@pytest.mark.parametrize("theme", [LIGHT, DARK], ids=lambda theme: theme.name)
def test_the_states_colours_stay_apart_under_colour_blindness(theme, vision):
    assert pdist(seen([*theme.states, theme.canvas], vision)).min() > 15
    assert pdist(seen(theme.states[:2], vision)).min() > 60


@pytest.mark.parametrize("theme", [LIGHT, DARK], ids=lambda theme: theme.name)
def test_each_method_has_its_own_line_and_none_is_blue_or_orange(theme):
    lines = [theme.method(name) for name in METHODS]
    assert len(set(lines)) == len(METHODS)
    colours = seen([colour for colour, _ in lines], "usual")
    assert cdist(colours, seen(theme.states[:2], "usual")).min() > 25
