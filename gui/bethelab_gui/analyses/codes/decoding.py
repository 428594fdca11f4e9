"""The decoding view: a word sent through a noisy channel, and BP mending it on the canvas."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtWidgets import QSpinBox

from bethelab import FactorGraph, InputError, Result, codes, families
from bethelab.arrays import Bools, Floats
from bethelab.codes.channels import CHANNELS, ERASURES, Channel
from bethelab.codes.code import Code
from bethelab.codes.decoding import Decoded
from bethelab.codes.transmission import Transmission
from bethelab.model import Kind, Structure
from bethelab_gui.analyses import Options, wording
from bethelab_gui.analyses.bp_view import BpView
from bethelab_gui.analyses.codes import channel_commands
from bethelab_gui.analyses.codes.controls import (
    DegreeBoxes,
    NoiseDial,
    channel_choice,
    degree_words,
)
from bethelab_gui.analyses.codes.decoding_marks import DecodingMarks
from bethelab_gui.analyses.codes.decoding_plot import DecodingPlot
from bethelab_gui.analyses.view import FallbackAction
from bethelab_gui.base import text
from bethelab_gui.base.jobs import Task
from bethelab_gui.base.layers import Layers, LegendEntry, Symbol
from bethelab_gui.base.selection import NO_SELECTION
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.playback.player import LARGE
from bethelab_gui.widgets.basics import button, choice, column, holder, label, row, set_role
from bethelab_gui.widgets.fitting import Fitted
from bethelab_gui.widgets.tile import Tile
from bethelab_gui.workspace import Workspace

if TYPE_CHECKING:
    from bethelab.bp.snapshot import Snapshot

# The title, and the length and degrees that each starts with.
_KINDS = (
    ("Regular LDPC", 16, "3", "6"),
    ("Irregular LDPC", 16, "2:0.5, 3:0.25, 5:0.25", "6"),
    ("Hamming", 7, "", ""),
)
_HINT = "Press Space to decode. Click a bit to damage it, or drag the noise."
_FIRST_WORD = 148  # under the default noise it is hurt, and BP mends it in a few sweeps
_MOST_SWEEPS = 200


@dataclass(frozen=True)
class _Arrival:
    """A code, with a word `sent` through it or else the reason `why_not`."""

    code: Code
    sent: Transmission | None = None
    received: Decoded | None = None
    why_not: str = ""


class View(BpView):
    summary = (
        "A random codeword goes through a noisy channel, and BP decodes it. Click bits on the"
        " canvas to erase or flip them."
    )
    activity = "Reading the code"
    allows_max_product = builds_models = True

    def __init__(self, workspace: Workspace, files: FileActions) -> None:
        super().__init__(workspace, files)
        self.sent: Transmission | None = None
        self.history: Floats | None = None
        self._marks: DecodingMarks | None = None
        self._optimal: tuple[Result, Decoded] | None = None
        self._is_dragging = False
        self._sending = self.side_job("Sending a word")
        self.kind = choice("Kind of code", (title for title, *_ in _KINDS), self._choose_kind)
        self.length = QSpinBox(minimum=1, maximum=10**6, suffix=" bits")
        self.length.setAccessibleName("Length of the code")
        self.degrees = DegreeBoxes()
        self.build_button = button("Build", self.build, "Open a new code, and send a word")
        self.channel, self.noise = channel_choice(self._choose_channel), NoiseDial()
        self.send_button = button("New word", self.send, "Send a random word of the open code")
        building = row(self.kind, self.length, self.degrees, None, self.build_button)
        building.setStretch(2, 100)
        sending = row(self.channel, self.noise, self.send_button)
        self._building = holder(building)
        self.controls.addLayout(column(self._building, sending))
        self.tiles = [Tile("Received"), Tile("After BP"), Tile("Optimal (MAP)", "MAP")]
        self.verdict, self.plot = label(wrap=True), DecodingPlot()
        self.counts = [Fitted() for _ in range(3)]
        self.toggle = button("", lambda: self._toggle(self._selected_bits))
        self.body.addLayout(row(*self.tiles))
        self.body.addWidget(self.verdict)
        self.body.addWidget(self.plot, 1)
        self.body.addLayout(row(*self.counts, None, self.toggle, spacing=14))
        self.body.addStretch(0)
        self.extras += [self._building, self.toggle]
        self._described: Structure | None = None
        self._greeted: Structure | None = None
        self._choose_kind(0)
        self.noise.changed.connect(self._drag_noise)
        self.noise.finished.connect(self._set_noise)
        self.plot.pressed.connect(lambda sweep, _: workspace.player.go_to_sweep(round(sweep)))
        workspace.variable_clicked.connect(self._clicked)
        workspace.document.selection_changed.connect(self.redraw)

    def set_options(self, options: Options) -> None:
        """Its controls describe the code and the word sent, so they go back to following those."""
        self._described = self._greeted = None
        self._choose_kind(0)
        self.channel.setCurrentIndex(CHANNELS.index(ERASURES))
        self.noise.show_noise(ERASURES, ERASURES.typical)
        self.model_changed()

    # Building and sending

    def build(self) -> None:
        """Open a code as the controls describe it, with a word sent."""
        if typing := self._building.focusWidget():
            typing.clearFocus()  # so that Space plays
        title, length = self.kind.currentText(), self.length.value()
        channel, noise = self._chosen_channel, self.noise.value
        make: Callable[[], FactorGraph] = partial(_hamming, length)
        if title != "Hamming":
            make = partial(_ldpc, length, self.degrees.bits.text(), self.degrees.checks.text())
        self._sending.start(
            lambda task: codes.send(make(), channel, noise, seed=_FIRST_WORD, progress=task),
            lambda graph: self.files.show_model(graph, f"{title} code", _HINT),
        )

    def send(self, first_seed: int = 0) -> None:
        """Send another word of the open code."""
        graph, seed = self.workspace.graph, self.sent.seed + 1 if self.sent else first_seed
        channel, noise = self._chosen_channel, self.noise.value

        def sent(word: Bools) -> None:
            self.workspace.edit(channel_commands.send_word(word, channel, noise, seed))

        self._sending.start(lambda task: codes.random_codeword(graph, seed, task), sent)

    @property
    def _chosen_channel(self) -> Channel:
        return CHANNELS[self.channel.currentIndex()]

    @property
    def _selected_bits(self) -> list[int]:
        return list(self.workspace.document.selection.variables.tolist())

    @property
    def _is_large(self) -> bool:
        return self.workspace.graph.structure.edge_count > LARGE

    def _choose_kind(self, index: int) -> None:
        _, length, bits, checks = _KINDS[index]
        self.length.setValue(length)
        self.degrees.show_degrees(bits, checks)
        self.degrees.setVisible(bool(bits))

    def _describe(self, code: Code) -> None:
        """The fields for a new code start from the open one."""
        self._described = self.workspace.graph.structure
        bits, checks = degree_words(code.edge_bit), degree_words(code.edge_check)
        is_hamming = code.length + 1 == 1 << len(code.factors) and ":" not in checks
        self.kind.setCurrentIndex(2 if is_hamming else int(":" in bits + checks))
        self.length.setValue(code.length)
        self.degrees.show_degrees(bits, checks)
        self.degrees.setHidden(is_hamming)

    def _choose_channel(self) -> None:
        self.noise.show_noise(self._chosen_channel, self._chosen_channel.typical)
        self._set_noise()

    def _drag_noise(self, noise: float) -> None:
        # A large model's preview starts from the last messages, which would give the word away.
        if self.sent and self.noise.slider.isSliderDown() and not self._is_large:
            self._is_dragging = True
            self.workspace.drag(channel_commands.set_noise(self.sent.channel, noise))

    def _set_noise(self) -> None:
        wanted, sent = (self._chosen_channel, self.noise.value), self.sent
        if self._is_dragging:
            self._is_dragging = False
            self.workspace.commit()
        elif sent and not self.workspace.edit(channel_commands.set_noise(*wanted)):
            self._show_controls(sent)

    def _clicked(self, bit: int) -> None:
        """The bit is let go, or the buttons that observe it would cover its neighbours."""
        if self.sent and self.isVisible():
            self._toggle([bit])
            self.workspace.document.select(NO_SELECTION)

    def _toggle(self, bits: list[int]) -> None:
        if self.sent:
            self.workspace.edit(channel_commands.toggle_bits(self.sent.channel, bits))

    # Following the run

    @property
    def unavailable_reason(self) -> str:
        if not self.workspace.graph.structure.edge_count:
            return "There is no code yet."
        return super().unavailable_reason

    def recompute(self) -> None:
        self.history = self._optimal = self._marks = None
        self.compute(partial(_arrival, self.workspace.graph), self._draw)

    def show_message(self, words: str, fallback: FallbackAction | None = None) -> None:
        self.sent = None
        self.send_button.setEnabled(fallback is not None and fallback.action == self.send)
        super().show_message(words, fallback)

    def fallback_action(self) -> FallbackAction | None:
        if self.unavailable_reason and self.workspace.graph.structure.edge_count:
            return super().fallback_action()
        return FallbackAction("Build a code", self.build)

    def layers(self) -> Layers:
        now = self._marks.at(self.workspace.frame) if self._marks else None
        troubles = {"stopping set": now.stopping_set, "wrong": now.wrong} if now else {}
        names = [name for name, bits in troubles.items() if len(bits)]
        return Layers(legend=tuple(LegendEntry(name, Symbol.RING, "bad") for name in names))

    def follow_run(self) -> None:
        self.redraw()

    def _show_controls(self, sent: Transmission) -> None:
        self.channel.setCurrentIndex(CHANNELS.index(sent.channel))
        if not self.noise.slider.isSliderDown():
            self.noise.show_noise(sent.channel, sent.noise)

    def _await_word(self, why: str) -> None:
        """A code that has just been opened bare has nothing to lose, and gets a word at once."""
        graph = self.workspace.graph
        is_bare = not graph.observations and (graph.freeze().kinds != Kind.TABLE).all()
        self.show_message(why, FallbackAction("Send a word", self.send))
        if (
            is_bare
            and self._greeted is not graph.structure
            and not self.workspace.document.last_command
        ):
            self._greeted = graph.structure
            self.send(_FIRST_WORD)

    def _draw(self, arrival: _Arrival) -> None:
        sent, frame = arrival.sent, self.workspace.frame
        if self._described is not self.workspace.graph.structure:
            self._describe(arrival.code)
        if sent is None or arrival.received is None:
            self._await_word(arrival.why_not)
            return
        self.send_button.setEnabled(True)
        if self._marks is None:
            self.sent, self._marks = sent, DecodingMarks(sent)
            self.workspace.set_underlay(self, self._marks)
            self._show_controls(sent)
        self.retrace(partial(_history, sent), self._take_history)
        self.toggle.setText("Erase or restore" if sent.channel is ERASURES else "Flip selected")
        self.toggle.setEnabled(bool(self._selected_bits))
        if frame is None and not self.workspace.settled:
            return
        source = "" if sent.word.any() else " of the all-zero word"
        self.tiles[0].tell(
            _damage(arrival.received, sent), f"of {text.counted(sent.code.length, 'bit')}{source}"
        )
        now, optimal = self._marks.at(frame), self._show_optimal(sent)
        self.tiles[1].tell(
            _damage(now, sent) if now else text.NOTHING,
            f"at sweep {text.short(frame.sweeps)}" if frame else self.workspace.player.problem,
        )
        words, role = self._judgement(now, optimal)
        self.verdict.setText(words)
        self.verdict.setMinimumHeight(2 * self.verdict.fontMetrics().height())
        set_role(self.verdict, role)
        self._show_counts(now)
        self._plot(sent, optimal)
        self.plot.show_cursor(frame.sweeps if frame else None)

    def _show_optimal(self, sent: Transmission) -> Decoded | None:
        exact, tile, beta = self.workspace.exact, self.tiles[2], self.workspace.graph.beta
        if lacking := wording.why_no_marginals(self.workspace):
            tile.tell(*lacking)
        elif beta != 1 and sent.channel is not ERASURES:
            tile.tell(text.NOTHING, "the marginals are optimal only at β = 1")
        elif exact is not None:
            if self._optimal is None or self._optimal[0] is not exact:
                self._optimal = exact, codes.assess(sent, exact.marginals.array)
            how = "by rank over GF(2)" if sent.channel is ERASURES else "by the exact marginals"
            tile.tell(_damage(self._optimal[1], sent), how)
            return self._optimal[1]
        return None

    def _judgement(self, now: Decoded | None, optimal: Decoded | None) -> tuple[str, str]:
        if now is None:
            has_run = self.workspace.frame is not None
            return "No codeword agrees with what was received." if has_run else "", "bad"
        if not now.errors:
            return "Decoded: every bit is the one that was sent.", "good"
        if len(now.stopping_set):
            words = "Stalled on a stopping set: no check holds just one of the erased bits."
        elif not len(now.violated) and not len(now.undecided):
            words = "This is another codeword: every check holds, yet bits are wrong."
        elif self.workspace.player.at_end:
            words = "BP has ended without finding a codeword."
        else:
            advice = "" if self.is_bare else " Step on, or click a sweep in the plot."
            return f"Not decoded yet.{advice}", "muted"
        if optimal and optimal.errors:
            words += " The optimal decoder fails too."
        elif optimal:
            words += " The optimal decoder recovers the whole word."
        return words, "warning"

    def _show_counts(self, now: Decoded | None) -> None:
        counts = [("", 0, "")] * 3
        if now is not None:
            wrong, violated, stuck = map(len, (now.wrong, now.violated, now.stopping_set))
            undecided = len(now.undecided)
            counts = [
                ("✕ " + text.counted(wrong, "wrong bit"), wrong, "bad"),
                ("◆ " + text.counted(violated, "violated check"), violated, "warning"),
                (f"⬣ {stuck:,} in the stopping set", stuck, "bad")
                if stuck
                else (f"◌ {undecided:,} undecided" if undecided else "", undecided, "muted"),
            ]
        for shown, (words, count, role) in zip(self.counts, counts, strict=True):
            shown.setText(words)
            shown.setHidden(self.is_narrow and not count)
            set_role(shown, role if count else "muted")

    def _take_history(self, history: Floats) -> None:
        self.history = history
        self.redraw()

    def _plot(self, sent: Transmission, optimal: Decoded | None) -> None:
        """A small model's replay takes an instant, and the plot does not blink for that."""
        if self.history is not None:
            errors = optimal.errors if optimal else None
            self.plot.draw(self.history, errors, erasures=sent.channel is ERASURES)
        elif self._is_large:
            self.plot.clear()


def _hamming(length: int) -> FactorGraph:
    if length < 3 or (length + 1).bit_count() != 1:
        raise InputError(f"a Hamming code has 3, 7, 15, 31, … bits, not {length:,}")
    return families.hamming(length.bit_length())


def _ldpc(length: int, bit_degrees: str, check_degrees: str) -> FactorGraph:
    return codes.Ensemble.of(bit_degrees, check_degrees).code(length)


def _arrival(graph: FactorGraph, _: Task) -> _Arrival:
    try:
        sent = codes.transmission_of(graph)
    except codes.NoWord as error:
        return _Arrival(Code.of(graph.freeze()), why_not=f"{error}.")
    except InputError as error:
        raise InputError(f"{error}. Build one, or open an alist file.") from None
    return _Arrival(sent.code, sent, codes.assess(sent))


def _history(sent: Transmission, snapshots: "Iterator[Snapshot]") -> Floats:
    judged = (
        (s.sweeps, codes.assess(sent, s.beliefs)) for s in islice(snapshots, _MOST_SWEEPS + 1)
    )
    return np.array([(sweeps, now.errors, len(now.violated)) for sweeps, now in judged])


def _damage(decoded: Decoded, sent: Transmission) -> str:
    open_word = "erased" if sent.channel is ERASURES else "tied"
    counts = {"wrong": len(decoded.wrong), open_word: len(decoded.undecided)}
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count) or "no errors"
