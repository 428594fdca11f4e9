from itertools import pairwise

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPicture
from PySide6.QtTest import QTest

from bethelab_gui.plots.bars import name_columns
from bethelab_gui.plots.plot import Plot
from view_driver import captions, pixel


@pytest.fixture
def plot(qapp, qtbot):
    made = Plot("Plot", "x", "y")
    qtbot.addWidget(made)
    made.resize(300, 200)
    made.show()
    return made


def numbers(plot, side):
    plot.grab()
    picture = QPicture()
    with QPainter(picture) as painter:
        return [
            (box, words) for box, _, words in plot.item.getAxis(side).generateDrawSpecs(painter)[2]
        ]


def test_crowded_numbers_on_an_axis_are_thinned_out(plot):
    plot.frame([0, 40], [0, 1])
    name_columns(plot, range(41), [f"{1000 * place:,}" for place in range(41)])
    boxes = [box for box, _ in numbers(plot, "bottom")]
    assert len(boxes) > 2 and all(one.right() < other.left() for one, other in pairwise(boxes))


def test_a_count_has_whole_numbers_on_its_axis(plot):
    plot.count_along("bottom")
    plot.frame([0, 2], [0, 1])
    assert [words for _, words in numbers(plot, "bottom")] == ["0", "1", "2"]


def test_only_the_left_button_clicks_and_a_drag_clicks_once(plot):
    plot.frame([0, 1], [0, 1])
    plot.grab()
    clicks, surface = [], plot.view.viewport()
    plot.clicked.connect(lambda x, _: clicks.append(x))
    plot.released.connect(lambda: clicks.append("released"))
    QTest.mouseClick(surface, Qt.MouseButton.RightButton, pos=pixel(plot, 0.5, 0.5))
    QTest.mousePress(surface, Qt.MouseButton.LeftButton, pos=pixel(plot, 0.2, 0.5))
    QTest.mouseMove(surface, pixel(plot, 0.5, 0.5))
    QTest.mouseRelease(surface, Qt.MouseButton.LeftButton, pos=pixel(plot, 0.8, 0.5))
    assert clicks == ["released", pytest.approx(0.8, abs=0.01)]


def test_what_was_written_goes_when_the_plot_is_cleared(plot):
    for words in ("one", "two"):
        plot.write(words, "black", (0, 0), (0, 0))
    plot.clear()
    plot.write("three", "black", (0, 0), (0, 0))
    assert captions(plot) == ["three"]
