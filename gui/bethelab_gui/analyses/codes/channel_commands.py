"""The edits that send a word through a code, and damage it."""

from collections.abc import Sequence

from bethelab import FactorGraph, codes
from bethelab.arrays import Bools
from bethelab.codes.channels import ERASURES, Channel
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.document.document import Command


def send_word(word: Bools, channel: Channel, noise: float, seed: int) -> Command:
    def change(graph: FactorGraph) -> Selection:
        codes.transmit(graph, word, channel, noise, seed)
        return NO_SELECTION

    return Command("Send word", change, minor=True)


def set_noise(channel: Channel, noise: float) -> Command:
    """The same word again, with the same random numbers."""

    def change(graph: FactorGraph) -> None:
        sent = codes.transmission_of(graph)
        codes.transmit(graph, sent.word, channel, noise, sent.seed)

    return Command("Set noise", change, minor=True)


def toggle_bits(channel: Channel, bits: Sequence[int]) -> Command:
    def change(graph: FactorGraph) -> None:
        codes.toggle_bits(graph, bits)

    return Command("Erase or restore bit" if channel is ERASURES else "Flip bit", change)
