"""The view of one configuration: its weight, its place in Z, and Gibbs sampling from it."""

import math
import time
from functools import partial

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QPainter

from bethelab import FactorGraph, Status, belief_propagation
from bethelab.analysis import microstates
from bethelab.analysis.microstates import Microstate
from bethelab.arrays import Floats, Ints, elements_of
from bethelab.model import UNOBSERVED, FlatGraph
from bethelab_gui.analyses import Options, examples, wording
from bethelab_gui.analyses.bp_view import BpView
from bethelab_gui.analyses.microstates import chain_plots, level_plots
from bethelab_gui.analyses.microstates.max_product import MaxProductPanel
from bethelab_gui.analyses.microstates.moment import Moment, Start, advance
from bethelab_gui.analyses.microstates.readings import readings
from bethelab_gui.analyses.microstates.stack import StackFigure
from bethelab_gui.analyses.view import AnalysisView, FallbackAction
from bethelab_gui.base import text
from bethelab_gui.base.configuration import Configuration
from bethelab_gui.base.jobs import Task
from bethelab_gui.base.layers import Layers, LegendEntry, Symbol
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.base.theme import faded
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.playback.player import Playable
from bethelab_gui.plots.plot import Plot
from bethelab_gui.widgets.basics import STRETCH, IconButton, choice, column, holder, row, switch
from bethelab_gui.widgets.fitting import Fitted
from bethelab_gui.widgets.tile import Tile
from bethelab_gui.workspace import Workspace

PANELS = {
    "weights": "Z by energy",
    "stack": "The stack Z",
    "levels": "Weight by energy",
    "counts": "Count by energy",
    "entropy": "Entropy",
    "free_energy": "F = U − TS",
    "averages": "Averages",
    "trace": "Trace",
    "numbers": "Numbers alone",
    "max_product": "Most probable",
}
_COUNTED = "weights", "stack", "levels", "counts", "entropy", "free_energy"
_PACES = "auto", "1", "10", "100"
_MOST_SWEEPS = 10**9
_FEW = 400  # variables. The eye follows each, so they change only a few times a second.
_FRAME_SECONDS, _SLOW_FRAME_SECONDS, _READING_SECONDS = 1 / 32, 0.16, 0.25
_UPDATES_A_FRAME = 160_000
_SWEEPS_OF_A_STILL, _SWEEPS_OF_A_SMALL_STILL = 300, 10_000
_MOST_GLOWING = 3_000
_STUCK = "Hard constraints can trap the chain, and then its averages are wrong."
_PLAY = "play", "Sample (Space)"


class View(BpView):
    summary = (
        "Click a variable to change its state. Play draws each in turn afresh, given its"
        " neighbours: Gibbs sampling."
    )
    activity = "Weighing configurations"
    allows_max_product = True

    def __init__(self, workspace: Workspace, files: FileActions) -> None:
        super().__init__(workspace, files)
        self.moment: Moment | None = None
        self.is_playing = self._holds_others = False
        self._panel, self._start = "auto", Start()
        self._goal: int | None = 0  # None once the chain has run freely
        self._structure = workspace.graph.structure  # the one that `_start` is meant for
        self._bp: tuple[FlatGraph, Floats | None] | None = None
        self._is_stale, self._asked_at, self._read_at = False, 0.0, 0.0
        self._solving = self.side_job("Running BP")
        self._timer = QTimer(self, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._next_frame)
        self._add_controls()
        self._add_body()
        workspace.variable_clicked.connect(self._flip)
        workspace.answers_changed.connect(self._follow_truth)
        workspace.document.replaced.connect(self._forget)

    def _add_controls(self) -> None:
        names = list(PANELS)
        self.panels = choice("Panel", PANELS.values(), lambda at: self._show_panel(names[at]))
        self.play = IconButton(*_PLAY, self.toggle)
        self.step = IconButton("chevron-right", "One sweep", self._one_sweep)
        self.shuffle = IconButton("dice-multiple", "A random configuration", self._shuffle)
        self.best = IconButton("trophy", "The most probable one", partial(self._choose, "best"))
        paces = ["auto", *(f"×{pace}" for pace in _PACES[1:])]
        self.pace = choice("Sweeps in each picture", paces, lambda _: None)
        self.with_bp = switch("BP", self.refresh, "Mark BP's beliefs beside the averages")
        buttons = self.shuffle, self.best, self.play, self.step, self.pace, self.with_bp
        self._sampling = holder(row(*buttons, spacing=3))
        self.max_product = MaxProductPanel(self)
        self.controls.addLayout(
            row(self.panels, self._sampling, self.max_product.controls, STRETCH)
        )

    def _add_body(self) -> None:
        self.tiles = [Tile("") for _ in range(4)]
        self.stack = StackFigure()
        self.levels = Plot("Density of states and Boltzmann weights", "energy E")
        self.counts = Plot("Configurations at each energy", "energy E", "count g")
        self.entropy = Plot("Microcanonical entropy", "energy E", "S = ln g")
        self.free_energy = Plot("Free energy of each level", "energy E")
        self.averages = Plot("The sampler's average", "sweeps")
        self.trace = Plot("The sampler's trace", "sweeps")
        self.averages.item.getAxis("bottom").powers_of_ten = True
        self.counts.count_along("left")
        self.trace.count_along("bottom")
        self.reading = Fitted(role="muted")
        self.stack.chosen.connect(self._choose)
        for plot in (self.levels, self.counts, self.entropy, self.free_energy):
            plot.pointed.connect(self._pointed)
        plots = column(
            self.levels, self.counts, self.entropy, self.free_energy, self.averages, self.trace
        )
        self._plots, figures = holder(plots), row(self.stack, spacing=8)
        figures.addWidget(self._plots, 5)
        figures.setStretch(0, 2)
        own = column(row(*self.tiles), holder(figures), self.reading, spacing=8)
        own.setStretch(1, 1)
        self._own = holder(own)
        self.body.addWidget(self._own, 1)
        self.body.addWidget(self.max_product, 1)

    # Options

    @property
    def panel(self) -> str:
        """Left to itself, the view shows Z if it can, or else the trace."""
        if self._panel != "auto":
            return self._panel
        if self.moment and self.moment.stack is None:
            return "trace"
        return "averages" if self.with_bp.isChecked() else "weights"

    def options(self) -> Options:
        start, sweeps = self._start.configuration, self.moment.chain.sweeps if self.moment else 0
        if not isinstance(start, str):
            start = microstates.write_configuration(self._structure, start)
        return {
            "panel": self._panel,
            "configuration": start,
            "seed": self._start.seed,
            "sampler": "playing" if self.is_playing else "paused",
            "sweeps": float(sweeps if self._goal is None else self._goal),
            "pace": _PACES[self.pace.currentIndex()],
            "bp": "shown" if self.with_bp.isChecked() else "hidden",
        }

    def set_options(self, options: Options) -> None:
        """A chain that plays, and is to go on playing from the same start, is left to run."""
        self._follow_structure()
        old, is_playing = self.options(), options["sampler"] == "playing"
        goal = round(min(max(float(options["sweeps"]), 0), _MOST_SWEEPS))
        is_new = any(old[key] != options[key] for key in ("configuration", "seed"))
        if is_new or (self._goal is None and not (is_playing and self.is_playing)):
            self._start = Start(str(options["configuration"]), int(options["seed"]))
            self._goal, is_new = goal, True
        elif self._goal is not None:
            self._goal = goal
        if is_playing and self.is_exported:
            is_small = self.workspace.graph.variable_count <= _FEW
            usual = _SWEEPS_OF_A_SMALL_STILL if is_small else _SWEEPS_OF_A_STILL
            self._goal, is_playing = goal or usual, False
        self._panel = str(options["panel"])
        self.pace.setCurrentIndex(_PACES.index(str(options["pace"])))
        self.with_bp.setChecked(options["bp"] == "shown")
        self._set_playing(is_playing)
        if self.isVisible():
            if is_new or not self.has_answer or any(old[k] != options[k] for k in ("panel", "bp")):
                self.job.drop()
                self.refresh()
            else:
                self._ask()

    # What the base class asks

    @property
    def unavailable_reason(self) -> str:
        if self._panel == "max_product":
            return super().unavailable_reason
        if self._gives_exact_away:
            return "This panel would give away the exact answer, which is hidden for now."
        return super(BpView, self).unavailable_reason

    @property
    def _gives_exact_away(self) -> bool:
        return self.workspace.exact_hidden and self._panel in ("entropy", "free_energy")

    def fallback_action(self) -> FallbackAction | None:
        if self._gives_exact_away:
            reveal = partial(self.workspace.hide_exact, False)
            return FallbackAction("Reveal the exact answer", reveal)
        if self._panel == "max_product":
            return super().fallback_action()
        if self.workspace.graph.variable_count and self._panel not in _COUNTED:
            return FallbackAction("Start from a random configuration", self._shuffle)
        return AnalysisView.fallback_action(self)

    def open_example(self) -> None:
        if self._panel == "max_product":
            examples.SPIN_GLASS.open(self.files)
            self.workspace.player.run_to_end()
        else:
            super().open_example()

    def refresh(self) -> None:
        self._follow_structure()
        self._suit_the_panel()
        super().refresh()

    def recompute(self) -> None:
        if self._panel == "max_product":
            self.max_product.recompute()
            return
        self.workspace.light(NO_SELECTION)
        flat = self.workspace.graph.freeze()
        if self.with_bp.isChecked() and not (self._bp and self._bp[0] is flat):
            self._solving.start(partial(_bp_beliefs, self.workspace.graph), self._take_bp)
        if self.is_playing and self.has_answer:
            self._ask()
        else:
            self.compute(self._work(0), self._arrived)

    def layers(self) -> Layers:
        if self._panel == "max_product":
            return self.max_product.layers()
        moment = self.moment
        can_glow = (
            self._glows and moment and (moment.chain.sweeps or len(moment.microstate.unhappy))
        )
        legend = (LegendEntry("unhappy", Symbol.LINE, "bad"),) if can_glow else ()
        return Layers(beliefs=False, messages=False, graph=True, legend=legend)

    def playable(self) -> Playable | None:
        return None if self._panel == "max_product" else self

    def leave(self) -> None:
        """A chain that plays goes on when the view comes back."""
        self._timer.stop()
        self._hold_others(False)

    def cancelled(self) -> None:
        self._goal = None
        super().cancelled()

    def show_message(self, words: str, fallback: FallbackAction | None = None) -> None:
        self._set_playing(False)
        super().show_message(words, fallback)

    def arrange(self) -> None:
        super().arrange()
        self._suit_the_panel()

    # Gestures

    def toggle(self) -> None:
        self._set_playing(not self.is_playing)
        if self.is_playing:
            self._next_frame()
        else:
            self.redraw()

    def _set_playing(self, is_playing: bool) -> None:
        if is_playing != self.is_playing:
            self.is_playing = is_playing
            self.play.show_icon(*("pause", "Pause (Space)") if is_playing else _PLAY)
            self.workspace.player.controls_changed.emit()
            self._timer.stop()
            self._hold_others(False)

    def _hold_others(self, is_held: bool) -> None:
        """On a large model, BP and the exact answer would take the processor from the chain."""
        if is_held != self._holds_others:
            self._holds_others = is_held
            self.workspace.reference.hold(is_held)
            self.workspace.player.hold("the run waits while the sampler plays" if is_held else "")

    def _one_sweep(self) -> None:
        self._set_playing(False)
        self._run(1)

    def _shuffle(self) -> None:
        self._begin(Start("random", self._start.seed + 1))

    def _choose(self, configuration: str | Ints) -> None:
        self._begin(Start(configuration, self._start.seed))

    def _begin(self, start: Start) -> None:
        self._start, self._goal = start, 0
        self.job.drop()
        self.refresh()

    def _flip(self, variable: int) -> None:
        if not (self.isVisible() and self.moment and self.workspace.configuration):
            return
        graph, chosen = self.workspace.graph, self._start.configuration
        if self._panel != "max_product" and graph.freeze().observed[variable] == UNOBSERVED:
            is_pending = self.moment.start is not self._start and not isinstance(chosen, str)
            states = np.asarray(chosen) if is_pending else self.moment.chain.states
            self.workspace.document.select(NO_SELECTION)
            self._choose(microstates.flipped(graph.structure, states, variable))

    def _show_panel(self, panel: str) -> None:
        self._panel = panel
        self.job.drop()
        self.refresh()

    def _forget(self) -> None:
        """Another document starts from the start, even if it has the same graph."""
        self._start, self._goal = Start(self._start.configuration, self._start.seed), 0
        self._set_playing(False)
        if self.isVisible():
            self.refresh()

    def _follow_structure(self) -> None:
        if self._structure is not self.workspace.graph.structure:
            self._structure, self._start, self._goal = self.workspace.graph.structure, Start(), 0
            self.moment = None
            self.job.drop()

    # The chain

    def _work(self, more: int) -> "partial[Moment]":
        self._is_stale, self._asked_at = False, time.monotonic()
        self._timer.stop()
        return partial(advance, self.workspace.graph, self._start, self.moment, self._goal, more)

    def _ask(self) -> None:
        """Work under way is finished first, so that a stream of changes still gives pictures."""
        if self.job.task:
            self._is_stale = True
        elif self._panel != "max_product" and not self._timer.isActive():
            self.job.start(self._work(0), partial(self.present, self._arrived), self._fail)

    def _run(self, sweeps: int) -> None:
        if self.has_answer and not self.job.task and self._panel != "max_product":
            self._goal = None
            self.job.start(self._work(sweeps), partial(self.present, self._arrived), self._fail)

    def _next_frame(self) -> None:
        """Left to itself a small model gathers speed, so that its averages are seen to settle."""
        self._timer.stop()
        count, done = self.workspace.graph.variable_count, self.moment and self.moment.chain.sweeps
        if not self.moment or (done or 0) >= _MOST_SWEEPS:
            return
        most = max(_UPDATES_A_FRAME // count, 1)
        own = min((done or 0) // 7 + 1, most) if count <= _FEW else min(most, 4)
        self._run(int(_PACES[at]) if (at := self.pace.currentIndex()) else own)

    def _arrived(self, moment: Moment) -> None:
        """Also called to draw the same moment again."""
        is_new, self.moment = moment is not self.moment, moment
        self._suit_the_panel()
        if self.panel in _COUNTED and moment.stack is None:
            self.show_message(moment.why_uncounted)
            return
        is_large = moment.graph.variable_count > _FEW
        self._hold_others(self.is_playing and is_large and self.panel == "trace")
        self._mark_canvas(moment)
        now = time.monotonic()
        if not (is_new and is_large and self.is_playing and now < self._read_at + _READING_SECONDS):
            self._read_at = now
            self._draw(moment)
        if self.is_playing and not (self._timer.isActive() or self.job.task):
            due = self._asked_at + (_FRAME_SECONDS if is_large else _SLOW_FRAME_SECONDS)
            self._timer.start(max(int(1000 * (due - time.monotonic())), 0))
        elif self._is_stale and is_new:
            self._ask()

    def _take_bp(self, found: tuple[FlatGraph, Floats | None]) -> None:
        self._bp = found
        self.redraw()

    def _follow_truth(self) -> None:
        if self._panel != "max_product" and not self.is_playing:
            self.redraw()

    # Drawing

    @property
    def _glows(self) -> bool:
        return self.workspace.graph.structure.factor_count <= _MOST_GLOWING

    def _bp_at(self, moment: Moment) -> Floats | None:
        is_current = self._bp is not None and self._bp[0] is moment.chain.flat
        return self._bp[1] if self._bp and is_current and self.with_bp.isChecked() else None

    def _mark_canvas(self, moment: Moment) -> None:
        chain = moment.chain
        averages = chain.averages if chain.sweeps else None
        glow = partial(_draw_unhappy, moment.microstate) if self._glows else None
        self.workspace.set_underlay(self, glow)
        self.workspace.show_configuration(
            Configuration(chain.states, averages, self._bp_at(moment))
        )

    def _suit_the_panel(self) -> None:
        panel, is_roomy = self.panel, not (self.is_narrow or self.is_bare)
        is_own = panel != "max_product"
        has_levels = panel in ("weights", "levels") or (panel == "entropy" and not self.is_bare)
        for part, is_shown in (
            (self._own, is_own),
            (self._sampling, is_own),
            (self.pace, not self.is_narrow),
            (self.max_product, not is_own),
            (self.max_product.controls, not is_own),
            (self.stack, panel in ("weights", "stack")),
            (self._plots, panel != "stack"),
            (self.levels, has_levels),
            (self.counts, panel == "counts"),
            (self.entropy, panel == "entropy"),
            (self.free_energy, panel == "free_energy"),
            (self.averages, panel == "averages"),
            (self.trace, panel == "trace"),
            (self.reading, is_roomy and panel in _COUNTED and panel != "stack"),
        ):
            part.setVisible(is_shown)
        self.panels.setCurrentIndex(list(PANELS).index(panel))
        if not is_own:
            self._set_playing(False)
            self.workspace.set_underlay(self, None)
            self.workspace.show_configuration(None)
            self.max_product.show_switch()

    def _draw(self, moment: Moment) -> None:
        workspace, stack, at, bp = (
            self.workspace,
            moment.stack,
            moment.boltzmann,
            self._bp_at(moment),
        )
        lines = {} if bp is None else {"bp": ("BP", bp)}
        is_current = moment.chain.flat is workspace.graph.freeze()
        if is_current and (truth := workspace.true_marginals) is not None:
            lines["exact"] = workspace.truth_title, truth
        told = readings(self.panel, moment, workspace, lines)
        told = told[:3] if self.is_narrow or self.is_bare else told
        for index, tile in enumerate(self.tiles):
            tile.setVisible(index < len(told))
        for tile, (name, number, meaning) in zip(self.tiles, told, strict=False):
            tile.rename(name)
            tile.tell(number, meaning)
        is_unsettled = self._bp is not None and self._bp[0] is moment.chain.flat and bp is None
        self.note.tell(
            _STUCK if moment.chain.may_be_stuck else "",
            "BP does not settle here." if is_unsettled and self.with_bp.isChecked() else "",
            role="warning",
        )
        self.stack.show_moment(moment, hides_sum=workspace.exact_hidden)
        for plot in self._plots.findChildren(Plot):
            if plot.isVisibleTo(self._own):
                plot.clear()
                self._draw_plot(plot, moment, lines)
        if stack and at:
            self._pointed(math.nan, math.nan)

    def _draw_plot(self, plot: Plot, moment: Moment, lines: dict[str, tuple[str, Floats]]) -> None:
        stack, at = moment.stack, moment.boltzmann
        if plot is self.averages:
            plot.set_titles("sweeps", chain_plots.share_title(moment))
            chain_plots.draw_averages(plot, moment, lines)
        elif plot is self.trace:
            chain_plots.draw_trace(plot, moment)
        elif stack and at and plot is self.levels:
            level_plots.draw_levels(plot, moment, stack, at)
        elif stack and plot is self.counts:
            level_plots.draw_counts(plot, moment, stack)
        elif stack and at and plot is self.entropy:
            level_plots.draw_entropy(plot, stack.density, at, is_brief=self.is_narrow)
        elif stack and at:
            level_plots.draw_free_energy(plot, stack.density, at)

    def _pointed(self, energy: float, _: float) -> None:
        if (moment := self.moment) and (stack := moment.stack) and (at := moment.boltzmann):
            states = stack.density
            level = at.weights.argmax() if math.isnan(energy) else stack.level_of(energy)
            chance = (
                wording.HIDDEN if self.workspace.exact_hidden else text.short(at.weights[level])
            )
            shown = text.short(round(states.energies[level], 9))
            self.reading.setText(
                f"{'The likeliest level, ' * math.isnan(energy)}"
                f"E {'≈' if states.bin_width else '='} {shown}:"
                f" {text.counted(int(states.counts[level]), 'configuration')},"
                f" S(E) = {text.number(states.entropies[level])}, probability {chance}"
            )


def _draw_unhappy(microstate: Microstate, painter: QPainter, scene: Scene) -> None:
    """Those that cost less than half as much as the worst glow faintly."""
    unhappy = microstate.unhappy
    excess = microstate.excess[unhappy]
    is_strong = excess >= excess.max(initial=0, where=np.isfinite(excess)) / 2
    for factors, opacity in ((unhappy[~is_strong], 0.25), (unhappy[is_strong], 0.6)):
        if len(factors):
            colour = faded(scene.theme.bad, opacity)
            structure = scene.geometry.structure
            edges = elements_of(structure.edge_start, factors[scene.geometry.has_square[factors]])
            edges = edges[structure.arities[structure.edge_factor[edges]] > 1]
            scene.look.paint_glow(
                painter, scene, Selection.of(factors=factors, edges=edges), colour
            )


def _bp_beliefs(graph: FactorGraph, task: Task) -> tuple[FlatGraph, Floats | None]:
    found = belief_propagation(graph, progress=task)
    is_settled = found.status in (Status.CONVERGED, Status.EXACT)
    return graph.freeze(), found.marginals.array if is_settled else None
