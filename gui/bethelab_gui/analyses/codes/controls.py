"""The controls that the views of codes share: the degrees, the channel and its noise."""

from collections.abc import Callable

import numpy as np
from PySide6.QtWidgets import QComboBox, QWidget

from bethelab.arrays import Ints
from bethelab.codes import Ensemble
from bethelab.codes.channels import CHANNELS, ERASURES, Channel
from bethelab_gui.base import text
from bethelab_gui.widgets.basics import choice, entry, label, row
from bethelab_gui.widgets.dial import Dial
from bethelab_gui.widgets.fitting import Fitted

_SHARES = "or degree:share for several, such as 2:0.5, 3:0.5"


def degree_words(edge_ends: Ints) -> str:
    """The degrees of the nodes at which these edges end, as they would be typed."""
    degrees, counts = np.unique(np.unique(edge_ends, return_counts=True)[1], return_counts=True)
    if len(degrees) == 1:
        return str(degrees[0])
    return ", ".join(map("{}:{:.3g}".format, degrees, counts / counts.sum()))


class DegreeBoxes(QWidget):
    """The two fields for the degrees of an LDPC ensemble."""

    def __init__(self, entered: Callable[[], object] | None = None) -> None:
        super().__init__()
        self.bits = entry(f"The checks at each bit, {_SHARES}", "3", entered)
        self.checks = entry(f"The bits in each check, {_SHARES}", "6", entered)
        self.bits.setMaximumWidth(180)
        self.checks.setMaximumWidth(100)
        layout = row(
            Fitted("Degrees: bit", brief="bit"), self.bits, label("check"), self.checks, None
        )
        layout.setStretch(1, 200)
        layout.setStretch(3, 100)
        self.setLayout(layout)

    def show_degrees(self, bits: str, checks: str) -> None:
        for box, words in ((self.bits, bits), (self.checks, checks)):
            box.setText(words)
            box.setCursorPosition(0)

    def ensemble(self) -> Ensemble:
        return Ensemble.of(self.bits.text(), self.checks.text())


def channel_choice(chosen: Callable[[], object]) -> QComboBox:
    return choice("Channel", (channel.title for channel in CHANNELS), lambda _: chosen())


class NoiseDial(Dial):
    """A dial for a channel's noise, with that channel's symbol and range."""

    def __init__(self) -> None:
        super().__init__("", 0, 1, 0.001, "Noise of the channel")
        self.show_noise(ERASURES, ERASURES.typical)

    def show_noise(self, channel: Channel, noise: float) -> None:
        self.caption.setText(channel.symbol)
        self.setToolTip(text.sentence(channel.noise_name))
        self.set_range(channel.least, channel.heavy)
        self.show_value(noise)
