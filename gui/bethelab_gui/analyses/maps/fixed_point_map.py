"""The view of the map behind a fixed point: cobweb, potential and branches under one slider."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PySide6.QtWidgets import QGridLayout, QSpinBox

from bethelab import FactorGraph, InputError, RunSettings, families
from bethelab.analysis.fixed_points import orbits, regular
from bethelab.analysis.fixed_points.maps import CavityMap, ErasureMap, Map, MeanFieldMap
from bethelab.analysis.temperature.uniform import set_average_coupling
from bethelab.arrays import Floats
from bethelab.layout import ensure_positions
from bethelab_gui.analyses import UNSET, Options
from bethelab_gui.analyses.bindings import clamped
from bethelab_gui.analyses.maps import plots
from bethelab_gui.analyses.maps.plots import STEPS, Iteration
from bethelab_gui.analyses.maps.sizes import SizesPanel
from bethelab_gui.analyses.view import COMPUTING, AnalysisView, FallbackAction
from bethelab_gui.base import text
from bethelab_gui.base.jobs import Task
from bethelab_gui.document import commands
from bethelab_gui.document.document import command
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.playback.player import Playable
from bethelab_gui.plots.plot import Plot
from bethelab_gui.widgets.basics import STRETCH, button, choice, column, holder, row, switch
from bethelab_gui.widgets.dial import Dial
from bethelab_gui.widgets.fitting import Fitted
from bethelab_gui.widgets.stepper import Stepper
from bethelab_gui.widgets.tile import Tile
from bethelab_gui.workspace import Workspace

if TYPE_CHECKING:
    from bethelab.bp.snapshot import Snapshot


class _Kind(NamedTuple):
    """A map's title, the method whose colour it has, its slider, and the potential's axes."""

    title: str
    method: str
    slider: str
    usual: float
    axes: tuple[str, str]


_BETHE, _MEAN_FIELD = ("m", "Bethe F / N"), ("m", "mean-field F / N")
KINDS = {
    "cavity": _Kind("Cavity field", "bp", "coupling J", 0.5, _BETHE),
    "mean_field": _Kind("Mean field", "mean-field", "coupling J", 0.35, _MEAN_FIELD),
    "curie_weiss": _Kind("Curie-Weiss", "mean-field", "coupling J", 1.5, _MEAN_FIELD),
    "density_evolution": _Kind("Density evolution", "bp", "erasures ε", 0.45, ("x", "potential")),
    "canvas": _Kind("BP on the canvas", "bp", "coupling βJ", 0.5, _BETHE),
}
PANELS = {
    "all": "All",
    "cobweb": "Cobweb",
    "potential": "Potential",
    "branches": "Bifurcations",
    "steps": "Sweep by sweep",
    "disturbance": "Cobweb and sweeps",
    "sizes": "Finite N",
}
_WHISPER, _MOST_STEPS, _SPINS_OPENED = 0.02, 1000, 12
_OFF_THE_MAP = "The run did not come here by sweeps from equal messages: the ring is their mean."


class View(AnalysisView):
    summary = (
        "Where all messages are alike, a sweep maps one number to the next. A fixed point attracts"
        " if the curve's slope there is between −1 and 1."
    )
    activity = "Iterating the map"
    builds_models = True
    stage_share = 0.55

    def __init__(self, workspace: Workspace, files: FileActions) -> None:
        super().__init__(workspace, files)
        self.follows_model = False
        self.iteration: Iteration | None = None
        self._steps = float(STEPS)
        self._run_start: float | None = None  # the field from which the canvas's run begins
        self._laid_out: list[list[Plot]] = []
        self._add_controls()
        nearest = Tile("Fixed point near the start", "Near the start")
        self.tiles = [Tile(""), nearest, Tile("Slope there")]
        self.verdict = Fitted()
        self.extras += self.tiles
        self.cobweb, self.potential = Plot("Cobweb"), Plot("Potential")
        self.branches, self.steps = Plot("Bifurcation diagram"), Plot("Sweep by sweep")
        self.steps.count_along("bottom")
        self.cobweb.pressed.connect(self._cobweb_pressed)
        self.branches.pressed.connect(lambda x, _: self._drag(self.slider, x))
        self.branches.released.connect(workspace.commit)
        self._grid = QGridLayout()
        self._grid.setSpacing(8)
        for place, plot in enumerate((self.cobweb, self.potential, self.branches, self.steps)):
            self._grid.addWidget(plot, 0, place)
        own = column(row(*self.tiles), self.verdict, self._grid, spacing=8)
        own.setStretch(2, 1)
        self._own, self.sizes = holder(own), SizesPanel(self)
        self.body.addWidget(self.slider)
        self.body.addWidget(self._own, 1)
        self.body.addWidget(self.sizes, 1)
        workspace.answers_changed.connect(self._follow_run)
        self.set_options(self.analysis.defaults)

    def _add_controls(self) -> None:
        self.maps = choice("Map", (kind.title for kind in KINDS.values()), self._map_chosen)
        self.panels = choice("Panel", PANELS.values(), self._panel_chosen)
        self.degree, self.checks = QSpinBox(prefix="degree "), QSpinBox(prefix="checks ")
        for box, name in (
            (self.degree, "Neighbours of a variable"),
            (self.checks, "Bits in a check"),
        ):
            box.setRange(2, 100)
            box.setAccessibleName(name)
            box.setToolTip(name)
            box.valueChanged.connect(self._changed)
        self.open = button("Run on canvas", self.open_example, "Watch BP take these steps")
        self.zoom = switch("Zoom", self.redraw, "Fit the cobweb to the steps")
        self.slider = Dial("", -1, 1, 0.002, "The parameter of the map")
        self.field = Dial("h", -0.5, 0.5, 0.005, "Field h")
        self.damping = Dial("damping", 0, 0.95, 0.01, "The share of the old value that is kept")
        self.start = Dial("start", -1, 1, 0.005, "The first value; or drag on the cobweb")
        self.slider.changed.connect(self._slid)
        self.slider.finished.connect(self.workspace.commit)
        for dial in (self.field, self.damping, self.start):
            dial.changed.connect(self._changed)
        self._stepper = Stepper("Sweeps", 400)
        self._stepper.changed.connect(self._stepped)
        self._stepper.playing_changed.connect(self.workspace.player.controls_changed)
        first = row(self.maps, self.panels, self.degree, self.checks, STRETCH)
        dials = row(self.field, self.damping, self.open, spacing=10)
        self.controls.addLayout(column(first, dials, row(self.start, self._stepper, self.zoom)))

    # Options

    @property
    def kind(self) -> str:
        return list(KINDS)[self.maps.currentIndex()]

    @property
    def panel(self) -> str:
        return list(PANELS)[self.panels.currentIndex()]

    def options(self) -> Options:
        is_own = self.kind != "canvas"
        return {
            "map": self.kind,
            "panel": self.panel,
            "slider": self.slider.value if is_own else UNSET,
            "field": self.field.value,
            "degree": float(self.degree.value()),
            "checks": self.checks.value(),
            "damping": self.damping.value,
            "start": self.start.value,
            "steps": self._steps,
            "zoom": "yes" if self.zoom.isChecked() else "no",
            "spins": float(self.sizes.count),
        }

    def set_options(self, options: Options) -> None:
        kind = "curie_weiss" if options["panel"] == "sizes" else str(options["map"])
        self.maps.setCurrentIndex(list(KINDS).index(kind))
        self.panels.setCurrentIndex(list(PANELS).index(str(options["panel"])))
        is_code = kind == "density_evolution"
        usual = {"slider": KINDS[kind].usual, "degree": 3 if is_code else 4}
        usual["start"] = 0.6 if is_code else _WHISPER
        numbers = {
            key: usual[key] if value == UNSET and key in usual else float(value)
            for key, value in options.items()
            if not isinstance(value, str)
        }
        for box, key in ((self.degree, "degree"), (self.checks, "checks")):
            box.blockSignals(True)
            box.setValue(round(clamped(numbers[key], box.minimum(), box.maximum())))
            box.blockSignals(False)
        for key in ("slider", "field", "damping", "start"):
            getattr(self, key).show_value(numbers[key])
        self._steps = clamped(numbers["steps"], 0, _MOST_STEPS)
        self.zoom.setChecked(options["zoom"] == "yes")
        self._stepper.pause()
        self._stepper.show_steps(self._steps, max(STEPS, math.ceil(self._steps)))
        self._stepper.stops = 1, 2, 3, self._stepper.last
        self.sizes.show_count(numbers["spins"])
        self._changed()

    # What the base class asks

    @property
    def unavailable_reason(self) -> str:
        if self.kind == "canvas" and not _is_parallel_bp(self.workspace.graph.settings):
            return "The sweeps follow the map only in sum-product BP with the parallel schedule."
        return super().unavailable_reason

    def fallback_action(self) -> FallbackAction | None:
        if self.kind != "canvas":
            return None
        if _is_parallel_bp(self.workspace.graph.settings):
            return FallbackAction("Open a regular graph", self.open_example)
        change = commands.set_run(method="bp", max_product=False, schedule="parallel")
        return FallbackAction("Run parallel BP", partial(self.workspace.edit, change))

    def open_example(self) -> None:
        """A regular graph with the present numbers, whose run then takes the same steps."""
        degree = min(self.degree.value(), _SPINS_OPENED - 1)

        def show() -> None:
            graph = families.random_regular(
                _SPINS_OPENED, degree, J=self.slider.value, h=self.field.value
            )
            graph.settings = RunSettings(damping=self.damping.value)
            self.files.show_model(
                ensure_positions(graph), f"A graph of degree {degree}", "Step or play the run."
            )
            self.maps.setCurrentIndex(list(KINDS).index("canvas"))
            self._changed()

        self.workspace.notices.attempt(show)

    def recompute(self) -> None:
        self._start_the_run(self.start.value if self.kind == "canvas" else None)
        if self.panel == "sizes":
            self.slider.set_range(0, 3)
            self.slider.show_value(self.slider.value)
            self.sizes.recompute(self.slider.value, self.field.value)
        elif self.kind == "canvas":
            self._read_run()
        else:
            numbers = self.start.value, self._steps, self._stepper.last
            self.compute(partial(_iterate, self._maker(), self.kind, *numbers), self._draw)

    def playable(self) -> Playable | None:
        return self.stepper

    def leave(self) -> None:
        self._start_the_run(None)

    def arrange(self) -> None:
        super().arrange()
        kind, panel = self.kind, self.panel
        is_own, is_code = kind != "canvas", kind == "density_evolution"
        is_iterated = panel != "sizes"
        for part, is_shown in (
            (self.degree, is_own and kind != "curie_weiss"),
            (self.checks, is_code),
            (self.open, kind == "cavity"),
            (self.field, is_own and not is_code),
            (self.damping, is_own and is_iterated),
            (self.start, is_iterated),
            (self.zoom, is_iterated),
            (self._stepper, is_own and is_iterated),
            (self._own, is_iterated),
            (self.sizes, not is_iterated),
        ):
            part.setVisible(is_shown)
        self.open.setEnabled(self.degree.value() < _SPINS_OPENED)
        self.verdict.setVisible(self.is_narrow or self.is_bare)
        self.slider.caption.setText(KINDS[kind].slider)
        self.stepper = self._stepper if is_own and is_iterated else None
        self._lay_out()

    # Gestures

    def _map_chosen(self, _: int) -> None:
        panel = "all" if self.panel == "sizes" else self.panel
        self.set_options({**self.analysis.defaults, "map": self.kind, "panel": panel})

    def _panel_chosen(self, _: int) -> None:
        if self.panel == "sizes" and self.kind != "curie_weiss":
            self.set_options({**self.analysis.defaults, "panel": "sizes"})
        else:
            self._changed()

    def _cobweb_pressed(self, x: float, _: float) -> None:
        if not self.zoom.isChecked():  # or the axes would move under the pointer
            self._drag(self.start, x)

    def _drag(self, dial: Dial, value: float) -> None:
        dial.show_value(round(clamped(value, *dial.range), 3))
        dial.changed.emit(dial.value)

    def _slid(self, value: float) -> None:
        if self.kind != "canvas":
            self._changed()
        elif beta := self.workspace.graph.beta:
            self.workspace.drag(_set_coupling(value / beta))

    def _stepped(self, steps: int) -> None:
        self._steps = float(steps)
        self._changed()

    def _changed(self) -> None:
        if self.follows_model != (self.kind == "canvas"):
            self.follows_model = self.kind == "canvas"
            self.subject_changed.emit()
        self.arrange()
        if self.isVisible():
            self.refresh()

    # The map

    def _maker(self) -> Callable[[], Map]:
        """The job makes the map, so that a number that it refuses is told in the body's place."""
        given, degree = (self.slider.value, self.damping.value), self.degree.value()
        if self.kind == "density_evolution":
            return partial(ErasureMap, *given, degree, self.checks.value())
        if self.kind == "cavity":
            return partial(CavityMap, *given, self.field.value, degree)
        degree = 1 if self.kind == "curie_weiss" else degree
        return partial(MeanFieldMap, *given, self.field.value, degree)

    def _start_the_run(self, field: float | None) -> None:
        if field != self._run_start:
            self._run_start = field
            self.workspace.player.start_by(None if field is None else partial(_warm_start, field))

    def _follow_run(self) -> None:
        if self.kind == "canvas" and self.isVisible() and not self.unavailable_reason:
            self._read_run()

    def _read_run(self) -> None:
        frame, player, graph = self.workspace.frame, self.workspace.player, self.workspace.graph
        if frame and frame.bp:
            began = None if player.interventions else player.start
            work = partial(_of_run, frame.bp, graph.settings.damping, self.start.value, began)
            self.compute(work, self._draw)
        elif player.problem or not self.has_answer:
            self.show_message(player.problem or COMPUTING)

    # Drawing

    def _lay_out(self) -> None:
        """On the stage there is room for one row, and beside the canvas for one plot."""
        cobweb, potential, branches, steps = self.cobweb, self.potential, self.branches, self.steps
        is_beside = self.kind == "canvas"
        if self.panel == "disturbance":
            columns = [[cobweb], [steps]]
        elif self.panel not in ("all", "sizes"):
            columns = [[getattr(self, self.panel)]]
        elif self.is_narrow or (is_beside and self.is_bare):
            columns = [[cobweb]]
        elif is_beside:
            columns = [[cobweb], [potential, branches]]
        else:
            columns = [[cobweb], [potential] if self.is_bare else [potential, steps], [branches]]
        if columns != self._laid_out:
            self._laid_out = columns
            for plot in (cobweb, potential, branches, steps):
                self._grid.removeWidget(plot)
                plot.setVisible(any(plot in each for each in columns))
            for place, each in enumerate(columns):
                for line, plot in enumerate(each):
                    self._grid.addWidget(plot, line, place, 2 // len(each), 1)

    def _draw(self, shown: Iteration) -> None:
        self.iteration, system, kind = shown, shown.system, KINDS[self.kind]
        for dial, limits, value in (
            (self.slider, system.parameters, system.parameter),
            (self.start, system.limits, self.start.value),
        ):
            if not dial.slider.isSliderDown():
                dial.set_range(*limits)
                dial.show_value(value)
        self._tell(shown)
        self.note.tell("" if len(shown.values) else _OFF_THE_MAP)
        for plot, draw in (
            (self.cobweb, partial(plots.draw_cobweb, is_zoomed=self.zoom.isChecked())),
            (self.potential, partial(plots.draw_potential, titles=kind.axes)),
            (self.branches, partial(plots.draw_branches, title=kind.slider)),
            (self.steps, plots.draw_steps),
        ):
            if not plot.isHidden():
                plot.clear()
                draw(plot, shown)

    def _tell(self, shown: Iteration) -> None:
        system, point, count = shown.system, shown.nearest, len(shown.points)
        slope, where = float(system.slope(point)), text.short(point, 3)
        fate = "dies" if abs(slope) < 1 else "grows" if slope > 0 else "swings, and grows"
        fate = "critical" if abs(slope) == 1 else f"a disturbance {fate}"
        steepness = text.short(round(slope, 12), 3)
        self.tiles[0].rename(f"{system.symbol} at sweep {int(shown.steps)}")
        self.tiles[0].tell(
            text.short(round(shown.now, 12), 3), f"from {text.short(shown.start, 3)}"
        )
        self.tiles[1].tell(where, f"one of {count}" if count > 1 else "the only one")
        self.tiles[2].tell(steepness, fate)
        heading = f"With damping {system.damping:.2f}, slope" if system.damping else "Slope"
        self.verdict.setText(f"{heading} {steepness} at {system.symbol} = {where}: {fate}")
        if self.kind == "density_evolution":
            sweeps = text.counted(int(shown.steps), "sweep")
            self.verdict.setText(f"After {sweeps}, {shown.now:.1%} of the messages say “unknown”")


@command("Set the coupling", minor=True)
def _set_coupling(graph: FactorGraph, coupling: float) -> None:
    set_average_coupling(graph, coupling)


def _is_parallel_bp(settings: RunSettings) -> bool:
    return (settings.method, settings.schedule, settings.max_product) == ("bp", "parallel", False)


def _warm_start(field: float, graph: FactorGraph) -> Floats | None:
    try:
        regular.cavity_map(graph.freeze()).check_start(field)
    except InputError:
        return None
    return (
        regular.equal_messages(graph.freeze(), field) if _is_parallel_bp(graph.settings) else None
    )


def _iterate(
    make: Callable[[], Map], kind: str, start: float, steps: float, last: int, _: Task
) -> Iteration:
    system = make()
    values, points = orbits.orbit(system, start, last), orbits.fixed_points(system)
    return Iteration(
        system, KINDS[kind].method, start, values, steps, points, orbits.bifurcations(system)
    )


def _of_run(now: "Snapshot", damping: float, start: float, began: object, task: Task) -> Iteration:
    """With no orbit, unless the run `began` from equal messages and was then left alone."""
    make, last = partial(regular.cavity_map, now.flat, damping), STEPS * (now.sweeps // STEPS + 1)
    shown = _iterate(make, "canvas", start, now.sweeps, int(min(last, _MOST_STEPS)), task)
    is_on_map = isinstance(began, np.ndarray) and now.sweeps <= _MOST_STEPS
    is_on_map = is_on_map and np.array_equal(
        np.asarray(began), regular.equal_messages(now.flat, start)
    )
    measured = regular.mean_message(now.flat, now.log_to_variable)
    return replace(shown, values=shown.values if is_on_map else np.empty(0), measured=measured)
