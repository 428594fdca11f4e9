"""All that one window knows, apart from its widgets. Views receive it and observe it."""

from collections.abc import Callable
from dataclasses import replace
from enum import Enum
from functools import reduce
from typing import TYPE_CHECKING, Any, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QPainter

from bethelab import FactorGraph, Result
from bethelab.analysis.notation import Notation
from bethelab.arrays import Floats
from bethelab.run.frames import Frame
from bethelab.run.methods import is_max_product, method_of
from bethelab.run.snapshot import RunSnapshot
from bethelab_gui.base.configuration import Configuration
from bethelab_gui.base.jobs import Jobs
from bethelab_gui.base.layers import DEFAULT_LAYERS, Layers
from bethelab_gui.base.notices import Notices
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.document.document import Command, Document
from bethelab_gui.playback.lower_fixed_point import LowerFixedPoint
from bethelab_gui.playback.minimum_level import MinimumLevel
from bethelab_gui.playback.player import Player
from bethelab_gui.playback.reference import Reference
from bethelab_gui.playback.view_state import ViewState

if TYPE_CHECKING:
    from bethelab_gui.canvas.scene import Scene

Underlay = Callable[[QPainter, "Scene"], None]
_Value = TypeVar("_Value")

# After an edit the old numbers go at once, but the screen waits this long for the new ones
# rather than blink: first for the run, and then a little more for the exact answer.
_RUN_GRACE_MS = 150
_DRAG_GRACE_MS = 600  # or the next value would drop each slow run before its first frame
_EXACT_GRACE_MS = 12


class Colouring(Enum):
    """What the colour of a variable shows."""

    BELIEF = "Belief"
    ERROR = "Error"
    RESIDUAL = "Residual"


class Workspace(QObject):
    """One window's document, run, exact answer and display choices."""

    answers_changed = Signal()  # `frame`, `exact` or the number of loops
    pointing_changed = Signal()  # `hovered`, `lit`, `underlays`, `overlays` or `layers`
    display_changed = Signal()  # `notation`, `colouring`, `exact_hidden` or what is plotted
    variable_clicked = Signal(int)  # on the canvas, without a drag
    factor_clicked = Signal(int)
    lasso_escaped = Signal()
    reveal_asked = Signal(Selection)  # bring these into view

    def __init__(self) -> None:
        super().__init__()
        self.jobs = Jobs()
        self.notices = Notices()
        self.document = Document()
        self.player = Player(self.document, self.jobs)
        self.reference = Reference(self.document, self.jobs)
        self.lower = LowerFixedPoint(self.document, self.player, self.jobs)
        self.minimum = MinimumLevel(self.document, self.player, self.jobs)
        self.hovered = NO_SELECTION
        self.lit = NO_SELECTION
        self.underlays: dict[object, Underlay] = {}
        self.overlays: dict[object, Underlay] = {}
        self.configuration: Configuration | None = None
        self.layers = DEFAULT_LAYERS
        self._asked_layers: dict[object, Layers] = {}
        self.notation = Notation.PROBABILITY
        self.colouring = Colouring.BELIEF
        self.exact_hidden = False
        self.plots_belief_form = self.plots_residual = False
        self.lassoing = False  # every drag on the canvas then draws a lasso
        self._held_back: Command | None = None
        self._grace = QTimer(self, singleShot=True)
        self._grace.timeout.connect(self._publish)
        self.jobs.failed.connect(self.notices.report)
        self.document.structure_changed.connect(self._stop_pointing)
        self.document.structure_changed.connect(lambda: self.notices.set_hint(""))
        self.document.answers_expired.connect(self._await_answers)
        self.player.frame_changed.connect(self._answered)
        self.reference.changed.connect(self._answered)
        self.minimum.changed.connect(self._answered)

    @property
    def graph(self) -> FactorGraph:
        return self.document.graph

    @property
    def frame(self) -> Frame | None:
        return self.player.frame

    @property
    def beliefs(self) -> Floats | None:
        return self.frame.beliefs if self.frame else None

    @property
    def exact(self) -> Result | None:
        return None if self.exact_hidden else self.reference.exact

    @property
    def band(self) -> tuple[float, float] | None:
        """Where −ln Z surely lies, when it is too large to compute. An end may be infinite."""
        return None if self.exact_hidden else self.reference.band

    @property
    def sampled(self) -> RunSnapshot | None:
        """The estimate so far, when exact is too large. Trust it only if it has a `ln_z_error`."""
        return None if self.exact_hidden else self.reference.sampled

    @property
    def true_marginals(self) -> Floats | None:
        """The exact marginals, or else sampled ones that can be trusted. `truth_title` tells."""
        if (sampled := self.sampled) is None or is_max_product(self.graph.settings):
            return self.exact_marginals
        return None if sampled.ln_z_error is None else sampled.beliefs

    @property
    def truth_title(self) -> str:
        return "exact" if self.sampled is None else "sampled"

    @property
    def exact_marginals(self) -> Floats | None:
        """What beliefs are to be compared with. Max-product beliefs are not marginals."""
        settings = self.graph.settings
        if self.exact is None or is_max_product(settings):
            return None
        return self.exact.marginals.array if len(self.exact.marginals) else None

    @property
    def settled(self) -> bool:
        """False for the moment after an edit in which views keep their last picture."""
        return not self._grace.isActive()

    def view_state(self) -> ViewState:
        return ViewState(
            graph=self.graph,
            frame=self.frame,
            problem=self.player.problem,
            curve=self.player.curve,
            previous_curve=self.player.ghost,
            lower_free_energy=self.lower.free_energy,
            bethe_minimum=self.minimum.free_energy,
            exact=self.exact,
            band=self.band,
            sampled=None if method_of(self.graph.settings).has_error_bar else self.sampled,
            widest_error=self.reference.widest_error,
            is_sampling=self.reference.is_sampling,
            exact_hidden=self.exact_hidden,
            exact_cancelled=self.reference.cancelled,
            is_bayesian_network=self.reference.is_bayesian_network,
            plots_belief_form=self.plots_belief_form,
            plots_residual=self.plots_residual,
        )

    # Editing

    def edit(self, command: Command) -> bool:
        """Apply a command, or tell the user why not."""
        self.commit()
        return self._attempt(self.document.apply, command)

    def drag(self, command: Command) -> None:
        """Preview a drag as fast as its answers come. `commit` ends it."""
        self._held_back = None if self.settled else command
        if self.settled:
            self._attempt(self.document.preview, command)

    def commit(self) -> None:
        if command := self._held_back:
            self._held_back = None
            self._attempt(self.document.preview, command)
        self.document.commit()

    def undo(self) -> None:
        self.commit()
        self.document.undo()

    def redo(self) -> None:
        self.commit()
        self.document.redo()

    def abandon(self) -> None:
        self._held_back = None
        self.document.abandon()

    def _attempt(self, action: Callable[[Command], None], command: Command) -> bool:
        if not self.notices.attempt(lambda: action(command)):
            return False
        if (latest := self.notices.latest) and (latest.is_error or latest.is_aside):
            self.notices.dismiss()
        return True

    # Pointing and display

    def hover(self, parts: Selection) -> None:
        if parts != self.hovered:
            self.hovered = parts
            self.pointing_changed.emit()

    def light(self, parts: Selection) -> None:
        if parts != self.lit:
            self.lit = parts
            self.pointing_changed.emit()

    def show_configuration(self, configuration: Configuration | None) -> None:
        """Let a view put states on the canvas, in place of the beliefs."""
        if configuration is not self.configuration:
            self.configuration = configuration
            self.pointing_changed.emit()

    def set_underlay(self, owner: object, underlay: Underlay | None) -> None:
        """Let a view paint on the canvas, under the graph."""
        self.underlays = _with_entry(self.underlays, owner, underlay)
        self.pointing_changed.emit()

    def set_overlay(self, owner: object, overlay: Underlay | None) -> None:
        """Let a view paint on the canvas, over the graph."""
        self.overlays = _with_entry(self.overlays, owner, overlay)
        self.pointing_changed.emit()

    def set_layers(self, owner: object, layers: Layers | None) -> None:
        """Ask for layers of the canvas, or with None withdraw. Unlike marks, they outlast edits."""
        self._asked_layers = _with_entry(self._asked_layers, owner, layers)
        self.layers = reduce(Layers.__or__, self._asked_layers.values(), DEFAULT_LAYERS)
        self.pointing_changed.emit()

    def layers_asked_by(self, owner: object) -> Layers:
        return self._asked_layers.get(owner, DEFAULT_LAYERS)

    def choose_layers(self, **switches: Any) -> None:
        """The user's own wishes, beside those of views and lessons."""
        self.set_layers(self, replace(self.layers_asked_by(self), **switches))

    def send(self, message: int) -> None:
        """Send one message by hand, and show which are left to send."""
        if self.frame and self.frame.bp:
            if len(self.frame.unsent):
                self.choose_layers(every_message=True)
            self.player.send(message)

    def set_notation(self, notation: Notation) -> None:
        self.notation = notation
        self.display_changed.emit()

    def set_colouring(self, colouring: Colouring) -> None:
        self.colouring = colouring
        self.display_changed.emit()

    def toggle_belief_form(self) -> None:
        self.plots_belief_form = not self.plots_belief_form
        self.display_changed.emit()

    def toggle_residual(self) -> None:
        self.plots_residual = not self.plots_residual
        self.display_changed.emit()

    def hide_exact(self, hidden: bool) -> None:
        self.exact_hidden = hidden
        self.display_changed.emit()
        self.answers_changed.emit()

    def close(self) -> None:
        self._grace.stop()
        self.player.close()
        self.jobs.close()

    def _stop_pointing(self) -> None:
        self.hovered = self.lit = NO_SELECTION
        self.configuration = None
        self.underlays, self.overlays, self._held_back = {}, {}, None

    def _await_answers(self) -> None:
        if self.settled:
            self._grace.start(_DRAG_GRACE_MS if self.document.previewing else _RUN_GRACE_MS)

    def _answered(self) -> None:
        has_run = self.frame is not None or bool(self.player.problem)
        if self.settled or (has_run and self.reference.exact is not None):
            self._publish()
        elif has_run and self._grace.remainingTime() > _EXACT_GRACE_MS:
            self._grace.start(_EXACT_GRACE_MS)

    def _publish(self) -> None:
        self._grace.stop()
        self.answers_changed.emit()
        if self._held_back:
            self.drag(self._held_back)


def _with_entry(
    entries: dict[object, _Value], owner: object, value: _Value | None
) -> dict[object, _Value]:
    """A copy with this owner's entry last, or for None without it."""
    others = {key: each for key, each in entries.items() if key is not owner}
    return others if value is None else others | {owner: value}
