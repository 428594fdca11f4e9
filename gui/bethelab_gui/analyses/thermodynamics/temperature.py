"""The temperature view: every method's thermodynamics as β, a field or a coupling is swept."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import ClassVar
from weakref import WeakSet

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QButtonGroup, QGridLayout, QSizePolicy, QToolButton

from bethelab import FactorGraph, InputError, Status
from bethelab.analysis.temperature.scan import Axis, Curve, ScanPoint, scan, scan_values
from bethelab.analysis.temperature.thermodynamics import METHODS, differs_only_in_beta
from bethelab.arrays import Floats
from bethelab.model import FlatGraph
from bethelab_gui.analyses import UNSET, examples, wording
from bethelab_gui.analyses.bindings import Binding
from bethelab_gui.analyses.thermodynamics.scan_plot import QUANTITIES, Scan, ScanPlot
from bethelab_gui.analyses.view import AnalysisView, FallbackAction
from bethelab_gui.base import text
from bethelab_gui.base.jobs import Task
from bethelab_gui.base.spreadsheet import read_number
from bethelab_gui.base.theme import theme
from bethelab_gui.document import commands
from bethelab_gui.document.document import Command
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.plots.labels import METHOD_NAMES
from bethelab_gui.widgets.basics import choice, column, entry, holder, label, row, switch
from bethelab_gui.widgets.dial import Slider
from bethelab_gui.widgets.fitting import Fitted
from bethelab_gui.widgets.ticks import Ticks
from bethelab_gui.workspace import Workspace

_AXES = {
    Axis.BETA: "β",
    Axis.TEMPERATURE: "temperature T",
    Axis.FIELD: "field h",
    Axis.COUPLING: "coupling J",
}
_SMALL, _LARGE, _MOST_WITH_BELIEFS, _MOST_EDGES = 2_000, 20_000, 60_000, 300_000
_ROOM_FOR_CAPTIONS = 590
_SAMPLED = Curve("estimate")
_NATURAL = UNSET, UNSET  # the ends of a sweep that suit the model
_ONSAGER = "onsager"
_EXACT_SECONDS = 1.0  # for each point
SAMPLING_SECONDS = 30.0  # for all the points that are too large for that


class View(AnalysisView):
    summary = "Each method's thermodynamics along a sweep. Click a curve to put it on the canvas."
    activity = "Sweeping"
    example = examples.TORUS
    stage_share = 0.62
    # The last small model whose temperature was swept between given ends, with what was asked of
    # it and found. Each picture of a handout has a view of its own, and they share this.
    _kept: ClassVar[list[tuple[FlatGraph, object, Scan]]] = []

    def __init__(self, workspace: Workspace, files: FileActions) -> None:
        super().__init__(workspace, files)
        self.axis, self.quantity = Axis.BETA, QUANTITIES[4]
        self.scan: Scan | None = None
        self._range = _NATURAL
        self._scanned: FactorGraph | None = None
        self._has_kikuchi = False  # it is slow, and so is swept only when ticked
        self._on_scan: WeakSet[FlatGraph] = WeakSet()
        self._chosen: tuple[int, Curve | None] | None = None
        self._build_controls()
        self._build_body()
        self._bind_options()
        workspace.document.replaced.connect(self._forget)

    def _bind_options(self) -> None:
        def set_axis(word: str) -> None:
            self._set_sweep(Axis[word.upper()], self._range)

        def set_end(which: int, value: float) -> None:
            low, high = self._range
            self._set_sweep(self.axis, (low, value) if which else (value, high))

        def set_ways(word: str) -> None:
            self._scanned = None
            self.both_ways.setChecked(word == "yes")

        self.bind("sweep", Binding(lambda: self.axis.name.lower(), set_axis), self.refresh)
        self.bind("plot", Binding(lambda: self.quantity.attribute, self.show_quantity))
        self.bind("from", Binding(lambda: self._range[0], partial(set_end, 0)), self.refresh)
        self.bind("to", Binding(lambda: self._range[1], partial(set_end, 1)), self.refresh)
        ways = Binding(lambda: "yes" if self.both_ways.isChecked() else "no", set_ways)
        self.bind("both_ways", ways, self.refresh)
        self.bind("methods", self.methods, self._show_methods)

    def _build_controls(self) -> None:
        self.axis_choice = choice(
            "What to sweep", _AXES.values(), lambda index: self.sweep(list(_AXES)[index])
        )
        names = "Start of the sweep", "End of the sweep"
        self.ends = start, end = [entry(name, entered=self._range_typed) for name in names]
        for box in self.ends:
            box.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.both_ways = switch(
            "Up and down", self._start, "Start each point from the last, which shows hysteresis"
        )
        self.extras.append(lead := label("Sweep"))
        self.controls.addLayout(
            row(lead, self.axis_choice, start, label("to"), end, self.both_ways)
        )
        self.add_example_button()

    def _build_body(self) -> None:
        self.plot = ScanPlot("The chosen quantity along the sweep")
        self.plot.pressed.connect(self._pressed)
        self.plot.released.connect(self._released)
        self.plot.pointed.connect(self._pointed)
        self.thumbnails, self.tabs, strip = [], QButtonGroup(self), row(spacing=4)
        for index, quantity in enumerate(QUANTITIES):
            self.thumbnails.append(thumbnail := ScanPlot(quantity.title, thumbnail=True))
            tab = QToolButton()
            tab.setAccessibleName(quantity.title)
            tab.setToolTip(text.sentence(quantity.title))
            tab.setCheckable(True)
            tab.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            tab.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            thumbnail.released.connect(tab.click)
            self.tabs.addButton(tab, index)
            strip.addLayout(column(tab, thumbnail, spacing=2), (5, 6, 5, 5, 7, 7)[index])
        self.tabs.idClicked.connect(lambda index: self.show_quantity(QUANTITIES[index].attribute))
        self.slider = Slider("The point on the canvas")
        self.slider.valueChanged.connect(self._slid)
        self.slider.sliderReleased.connect(self._released)
        self.where = label()
        names = {method: text.sentence(METHOD_NAMES[method]) for method in METHODS}
        self.methods = Ticks(names | {_ONSAGER: "Onsager's infinite lattice"}, self._show_methods)
        self.readings = {method: Fitted() for method in METHODS}
        self.extras += self.thumbnails
        self.body.addWidget(choosing := holder(strip))
        self.body.addWidget(self.plot, 7)
        self.body.addWidget(sliding := holder(row(self.where, self.slider, self.methods)))
        self._reading_grid = QGridLayout()
        self._reading_grid.setContentsMargins(0, 0, 0, 0)
        self.body.addWidget(readings := holder(self._reading_grid))
        self.body_controls += [choosing, sliding, readings]

    def arrange(self) -> None:
        """A narrow panel has room for two readings a line."""
        super().arrange()
        self.body.setStretch(0, 0 if self.is_narrow else 2)
        self.where.setMinimumWidth(theme().px(80))
        for box in self.ends:
            box.setMaximumWidth(theme().px(52))
        for index, (method, reading) in enumerate(self.readings.items()):
            reading.setStyleSheet(f"color: {theme().method(method)[0]}")
            self._reading_grid.addWidget(reading, *divmod(index, 2 if self.is_narrow else 4))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        has_room = self.width() >= theme().px(_ROOM_FOR_CAPTIONS)
        for index, quantity in enumerate(QUANTITIES):
            self.tabs.button(index).setText(quantity.caption if has_room else quantity.symbol)

    def sweep(self, axis: Axis, ends: tuple[float, float] = _NATURAL) -> None:
        """A field is swept both ways and shown by the magnetisation, since that is its lesson."""
        if axis is Axis.FIELD and self.axis is not axis:
            self.quantity = QUANTITIES[-1]
            self.both_ways.setChecked(True)
        self._set_sweep(axis, ends)
        self.refresh()

    def _set_sweep(self, axis: Axis, ends: tuple[float, float]) -> None:
        if (axis, ends) != (self.axis, self._range):
            self._scanned = None
        self.axis, self._range = axis, ends
        self.axis_choice.setCurrentIndex(list(_AXES).index(axis))

    def show_quantity(self, attribute: str) -> None:
        self.quantity = next(each for each in QUANTITIES if each.attribute == attribute)
        self.redraw()

    def _show_methods(self) -> None:
        self.redraw() if self._has_kikuchi or "kikuchi" not in self.methods else self.refresh()

    # Sweeping

    def recompute(self) -> None:
        if not self._lies_on_scan(self.workspace.graph):
            self._start()
        elif self.scan:
            self.present(self._draw, self.scan)
        elif not self.job.task:
            self._start()

    def leave(self) -> None:
        if self.job.task:
            self._scanned = None

    def show_message(self, words: str, fallback: FallbackAction | None = None) -> None:
        self._scanned = None
        super().show_message(words, fallback)

    def _lies_on_scan(self, graph: FactorGraph) -> bool:
        """Whether it differs from the scanned model only by a move along the axis."""
        if (old := self._scanned) is None or ("kikuchi" in self.methods and not self._has_kikuchi):
            return False
        if (graph.settings.seed, graph.settings.clusters) != (
            old.settings.seed,
            old.settings.clusters,
        ):
            return False
        if self.axis in (Axis.FIELD, Axis.COUPLING):
            return graph.freeze() in self._on_scan
        return differs_only_in_beta(graph.freeze(), old.freeze())

    def _start(self) -> None:
        graph, self._chosen = self.workspace.graph, None
        self.scan, self._scanned, self._on_scan = None, graph, WeakSet([graph.freeze()])
        if graph.structure.edge_count > _MOST_EDGES:
            self.show_message(f"This view ends at {_MOST_EDGES:,} edges. Use bethelab-cli sweep.")
        else:
            both_ways = self.both_ways.isChecked()
            self._has_kikuchi = "kikuchi" in self.methods
            sweep = self.axis, self._range, both_ways, self._has_kikuchi
            self._sweep_or_recall(graph, sweep)

    def _sweep_or_recall(
        self, graph: FactorGraph, sweep: tuple[Axis, tuple[float, float], bool, bool]
    ) -> None:
        flat, asked = graph.freeze(), (sweep, graph.settings.seed, graph.settings.clusters)
        for old, question, found in self._kept:
            is_same = old.structure is flat.structure and differs_only_in_beta(flat, old)
            if is_same and question == asked:
                self.recall(self._draw, found)
                return
        is_kept = self.axis in (Axis.BETA, Axis.TEMPERATURE) and np.isfinite(self._range).all()

        def work(task: Task) -> Scan:
            found = self._work(graph, *sweep, task)
            if is_kept and flat.structure.edge_count <= _SMALL:
                self._kept[:] = [(flat, asked, found)]
            return found

        self.compute(work, self._draw)

    def _work(
        self,
        graph: FactorGraph,
        axis: Axis,
        ends: tuple[float, float],
        both_ways: bool,
        with_kikuchi: bool,
        task: Task,
    ) -> Scan:
        if not axis.matters_to(graph):
            raise InputError(
                "every weight here is 0 or 1, so the temperature changes nothing. Sweep the field."
            )
        edges, here = graph.structure.edge_count, axis.value_of(graph)
        low, high = axis.natural_range(graph)
        if math.isfinite(here):
            low, high = min(low, here), max(high, here)
        low, high = sorted(np.where(np.isfinite(ends), ends, (low, high)).tolist())
        marks = axis.critical_values(graph, task.check)
        values = scan_values(low, high, 81 if edges <= _SMALL else 31, marks.values())
        values = sorted({*values, here} if low <= here <= high else values)
        if axis is Axis.TEMPERATURE and 0 in values:
            values.remove(0)
        points: dict[Curve, dict[int, ScanPoint]] = {}
        onsager = axis.onsager_curves(graph, values[0], high, marks["exact"]) if marks else {}
        interim, with_kikuchi = self.interim(task, self._draw), with_kikuchi and edges <= _LARGE
        for point in scan(
            graph,
            axis,
            values,
            both_ways=both_ways,
            methods=[each for each in METHODS if each != "kikuchi" or with_kikuchi],
            hurried=edges > _SMALL,
            seconds=_EXACT_SECONDS,
            sampling_seconds=SAMPLING_SECONDS / len(values) if edges <= _LARGE else 0.0,
            progress=interim,
        ):
            if point.found.status is Status.CONTRADICTION:
                raise InputError(
                    "there is nothing to sweep: no configuration has any weight, so Z = 0"
                )
            if edges > _MOST_WITH_BELIEFS:  # every point's messages would fill the memory
                point = replace(point, model=graph, found=replace(point.found, state=None))
            points = points | {point.curve: points.get(point.curve, {}) | {point.place: point}}
            interim.offer(Scan(axis, values, marks, points, onsager))
        return Scan(axis, values, marks, points, onsager)

    def cancelled(self) -> None:
        """What has arrived stays."""
        self._scanned = None
        self.redraw() if self.has_answer else super().cancelled()

    def _forget(self) -> None:
        """A typed range belongs to its model. Curves stay if the new one differs only in β."""
        self._set_sweep(self.axis, _NATURAL)

    def _range_typed(self) -> None:
        try:
            low, high = sorted(read_number(box.text()) for box in self.ends)
        except InputError as error:
            self.workspace.notices.report(error)
            self.redraw()
        else:
            self.sweep(self.axis, (low, high))

    # Loading a point

    def _pressed(self, x: float, y: float) -> None:
        if self.has_answer:
            self._chosen = self.plot.place_at(x, y, self.workspace.graph.settings.method)
            self._show_readings(self._chosen[0])

    def _slid(self, place: int) -> None:
        if not self.has_answer:  # the old picture stays for a moment after a new sweep has begun
            return
        self._chosen = place, self._curve_towards(place)
        self._show_readings(place)
        if not self.slider.isSliderDown():
            self._released()

    def _curve_towards(self, place: int) -> Curve | None:
        """Of the method on the canvas. With both ways, the one that goes the way of the move."""
        assert self.scan
        graph = self.workspace.graph
        way = 1 if self.scan.values[place] >= self.scan.axis.value_of(graph) else -1
        curves = (Curve(graph.settings.method, direction) for direction in (way, 0))
        return next((curve for curve in curves if curve in self.scan.points), None)

    def _released(self) -> None:
        chosen, self._chosen = self._chosen, None
        if chosen and self.has_answer:
            self.load(*chosen)

    def load(self, place: int, curve: Curve | None = None) -> None:
        """Move the model to this place. A point of a curve brings its method and its beliefs."""
        assert self.scan
        axis, value = self.scan.axis, self.scan.values[place]
        point = self.scan.points[curve].get(place) if curve else None
        state = point and point.found.state

        def change(graph: FactorGraph) -> None:
            axis.set(graph, value)
            if point and state:
                commands.set_run(method=point.curve.method, max_product=False).change(graph)
                _share_structure(graph, point.model)
            self._on_scan.add(graph.freeze())

        minor = axis in (Axis.BETA, Axis.TEMPERATURE)
        if self.workspace.edit(Command(f"Set {axis.value}", change, minor)) and curve and state:
            self.workspace.player.start_from(state)

    # Drawing

    @property
    def _curves(self) -> list[Curve]:
        """Exact goes last, to lie on top."""
        hidden = {method for method in METHODS if method not in self.methods}
        if self.workspace.exact_hidden or "exact" in hidden:
            hidden |= {"exact", _SAMPLED.method}
        points = self.scan.points if self.scan else {}
        curves = (curve for curve in points if curve.method not in hidden)
        return sorted(curves, key=lambda curve: (curve.method == "exact", curve))

    def _draw(self, found: Scan) -> None:
        self.scan, curves = found, self._curves
        marks = found.marks.items()
        ticked = {m: at for m, at in marks if (_ONSAGER if m == "exact" else m) in self.methods}
        found = replace(found, marks=ticked)
        for box, value in zip(self.ends, (found.values[0], found.values[-1]), strict=True):
            if not box.isModified():
                box.setText(text.short(value))
        title = self.quantity.title
        if self.quantity is QUANTITIES[-1]:
            title += " ⟨m⟩" if found.axis is Axis.FIELD else " |⟨m⟩|"
        self.plot.set_titles(_AXES[found.axis], title)
        self.plot.draw(found, curves, self.quantity)
        for thumbnail, quantity in zip(self.thumbnails, QUANTITIES, strict=True):
            if not thumbnail.isHidden():
                thumbnail.draw(found, curves, quantity)
        self.tabs.button(QUANTITIES.index(self.quantity)).setChecked(True)
        self.note.tell(*self._remarks(found), role="warning" if any(self.warnings()) else "muted")
        self._pointed(math.nan, math.nan)

    def _pointed(self, x: float, y: float) -> None:
        if not (self.scan and self.has_answer):
            return
        values, here = np.array(self.scan.values), self.scan.axis.value_of(self.workspace.graph)
        place = int(np.abs(values - min(here, values[-1])).argmin())
        self.slider.show_value(place, len(values) - 1)
        for thumbnail in self.thumbnails:
            thumbnail.show_cursor(here)
        self._show_readings(place if math.isnan(x) else self.plot.place_at(x, y, "")[0])

    def _show_readings(self, place: int) -> None:
        """With both ways, the value going up and then the one coming down, where they differ."""
        assert self.scan
        self.plot.show_cursor(self.scan.values[place])
        self.where.setText(f"{self.scan.axis.value} = {text.short(self.scan.values[place])}")
        is_sampled = place in self.scan.points.get(_SAMPLED, {}) and _SAMPLED in self.plot.lines
        for method, reading in self.readings.items():
            if method == "exact" and is_sampled:
                method = _SAMPLED.method
            curves = sorted((c for c in self.plot.lines if c.method == method), reverse=True)
            heights = [float(self.plot.lines[curve][place]) for curve in curves]
            shown = list(dict.fromkeys(text.number(height, 3) for height in heights))
            if len(shown) == 2:
                shown = [text.short(height, 3) for height in heights]
            if method == _SAMPLED.method and shown != [text.NOTHING]:
                shown = [self._sampled_reading(place)]
            if self.job.task and not any(place in self.scan.points[curve] for curve in curves):
                shown = [wording.PENDING]
            if shown != [text.NOTHING] and any(place in self.scan.unsettled(c) for c in curves):
                shown[-1] += "?"
            reading.setText(f"{METHOD_NAMES[method]} {' ⇄ '.join(shown)}" if curves else "")
            reading.setVisible(bool(curves))

    def _sampled_reading(self, place: int) -> str:
        """Only F has an error bar."""
        assert self.scan
        height = float(self.plot.lines[_SAMPLED][place])
        error = self.scan.points[_SAMPLED][place].found.ln_z_error
        if error is not None and self.quantity is QUANTITIES[0]:
            return text.with_error(height, error)
        return f"≈ {text.short(height, 3)}"

    def _remarks(self, found: Scan) -> Iterator[str]:
        lines = self.plot.lines
        if self._scanned is None:
            yield "Cancelled: the curves are incomplete."
        if self.quantity is QUANTITIES[-1] and _breaks_symmetry(lines):
            yield "By symmetry the exact ⟨m⟩ is 0, but an approximation picks a side."
        elif found.marks:
            yield "Upright lines: each method's transition on the infinite lattice, in zero field."
        if self.workspace.graph.structure.edge_count > _LARGE and "kikuchi" in self.methods:
            yield "Kikuchi is too slow here: bethelab-cli sweep can run it."
        for curve in lines:
            answers = [point.found for point in found.points[curve].values()]
            if lacking := next((each for each in answers if each.ln_z is None), None):
                name, note = METHOD_NAMES[curve.method], lacking.note
                yield wording.full_sentence(note if name in note else f"{name}: {note}")
        if _SAMPLED in lines:
            yield "Where exact is too large, the dots are sampled."
        yield from self.warnings()

    def warnings(self) -> Iterator[str]:
        signs = {
            "At a cross" if np.isfinite(heights[unsettled]).any() else "In a gap"
            for curve, heights in self.plot.lines.items()
            if self.scan and (unsettled := self.scan.unsettled(curve))
        }
        return (f"{sign} the run did not converge." for sign in sorted(signs))


def _breaks_symmetry(lines: dict[Curve, Floats]) -> bool:
    """Whether the exact magnetisation is 0 throughout, and another is not."""
    sizes = {curve: np.nanmax(np.abs(heights), initial=0) for curve, heights in lines.items()}
    is_known = np.isfinite(lines.get(Curve("exact"), [])).sum() > 1
    return bool(is_known and not sizes[Curve("exact")] and any(sizes.values()))


def _share_structure(graph: FactorGraph, scanned: FactorGraph) -> None:
    """Beliefs fit only the structure that they were found on, and adding fields makes a new one."""
    if graph.structure is not scanned.structure:
        donor = scanned.copy()
        donor.move_factors(np.arange(graph.factor_count), graph.factor_positions)
        for factor in np.flatnonzero(graph.factor_names != donor.factor_names).tolist():
            donor.rename_factor(factor, graph.factor_names[factor])
        graph.adopt_factors(donor)
