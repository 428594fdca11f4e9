"""The view of the variational principle: a trial to drag, and its free energy."""

from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QResizeEvent
from PySide6.QtWidgets import QBoxLayout

from bethelab import InputError
from bethelab.analysis import three_spins
from bethelab.analysis.trials import FAMILIES, BetheTrial, Family, ProductTrial, Score
from bethelab.arrays import Floats
from bethelab.exact.enumeration import configuration_count
from bethelab_gui.analyses import examples
from bethelab_gui.analyses.bindings import Binding, clamped
from bethelab_gui.analyses.distribution_bars import draw_configuration
from bethelab_gui.analyses.variational.polytope_figure import PolytopeFigure
from bethelab_gui.analyses.variational.score_figure import ScoreFigure, Wording
from bethelab_gui.analyses.variational.trial_figure import TrialFigure
from bethelab_gui.analyses.view import AnalysisView, FallbackAction
from bethelab_gui.base.jobs import Task
from bethelab_gui.base.layers import Layers, LegendEntry
from bethelab_gui.base.selection import Selection
from bethelab_gui.canvas.geometry import VARIABLE_RADIUS, Detail
from bethelab_gui.canvas.nodes import draw_ring
from bethelab_gui.canvas.pairs import PAIR_ENTRY, draw_ribbons
from bethelab_gui.canvas.scene import Scene
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.widgets.basics import button, choice, column, holder, row
from bethelab_gui.widgets.dial import Dial
from bethelab_gui.workspace import Workspace

_FAMILIES = {"any": "Any q", "product": "A product q", "bethe": "Bethe's beliefs"}
_PANELS = {
    "both": "Trial and F",
    "trial": "Trial alone",
    "score": "F alone",
    "path": "F along the slider",
    "marginals": "Three spins",
    "trial+marginals": "Trial and three spins",
}
_HINTS = {
    "any": "Drag a bar. F touches the exact line only where q = p.",
    "product": "Drag a column. Even the best product stays above the line, unless p is one.",
    "bethe": "Drag a column. On a loop such beliefs may fit no distribution, and F is no bound.",
}
_WIDE = 1.7


@dataclass(frozen=True, eq=False)
class _Answer:
    """A family, its scores along the path from the uniform trial, and its triangle's bonds."""

    family: Family
    path: list[Score]
    bonds: list[int]


class View(AnalysisView):
    summary = (
        "A trial q has a free energy F: its energy less its entropy. Energy favours a narrow q,"
        " and entropy a wide one. The best balance of all is the true p."
    )
    activity = "Finding the best trial"
    example = examples.TWO_SPINS
    is_quick = True
    stage_share = 0.68

    def __init__(self, workspace: Workspace, files: FileActions) -> None:
        super().__init__(workspace, files)
        self.start = ""
        self._read: tuple[Family, str, Floats] | None = None
        self._path: tuple[Floats, list[Score]] | None = None
        self._cooled: object = None  # the weights that the triangle's paths are for
        self._was_dragged = False
        self._scoring, self._cooling = self.side_job(), self.side_job()
        self.family_choice = choice("The family of trials", _FAMILIES.values(), self._choose_family)
        self.panel_choice = choice("What is shown", _PANELS.values(), self._choose_panel)
        self.slider = Dial(
            "slider",
            0,
            2,
            0.01,
            "From the start (0) to the best trial (1), and on to the least energy (2)",
        )
        self.slider.caption.hide()
        self.uniform = button("Uniform", partial(self._jump, 0, ""), "The trial of most entropy")
        self.best = button("Best", lambda: self._jump(1, self.start), "The trial of lowest F")
        self.trial_figure, self.score_figure = TrialFigure(), ScoreFigure()
        self.polytope = PolytopeFigure()
        self.polytope.hide()
        self._figures = column(spacing=14)
        for figure, stretch in (
            (self.trial_figure, 9),
            (self.score_figure, 10),
            (self.polytope, 16),
        ):
            self._figures.addWidget(figure, stretch)
        sliding = holder(row(self.uniform, self.best, self.slider))
        self.controls.addWidget(self.family_choice)
        self.controls.addWidget(self.panel_choice)
        self.add_example_button()
        self.body.addLayout(self._figures, 1)
        self.body.addWidget(sliding)
        self.body_controls.append(sliding)
        self.slider.show_value(0)
        self.slider.changed.connect(lambda place: self._jump(place, self.start))
        self.score_figure.slid.connect(lambda place: self._jump(place, self.start))
        self.trial_figure.dragged.connect(self._drag)
        self.trial_figure.pointed.connect(self._point)
        self.polytope.turned.connect(self._turn)
        workspace.document.replaced.connect(self._forget_start)
        self.bind("family", self.family_choice, self.refresh)
        self.bind("panel", self.panel_choice, self.refresh)
        self.bind("slider", self.slider, self.redraw)
        self.bind("start", Binding(lambda: self.start, self._set_start), self.redraw)
        self.bind("turn", Binding(lambda: self.polytope.turn, self._turn))

    # Controls

    @property
    def family_name(self) -> str:
        return list(_FAMILIES)[self.family_choice.currentIndex()]

    @property
    def panel(self) -> str:
        return list(_PANELS)[self.panel_choice.currentIndex()]

    def _choose_family(self, _: int) -> None:
        self._set_start("")
        self.refresh()

    def _choose_panel(self, _: int) -> None:
        if self.panel == "marginals":  # It is there to show BP's point.
            self.set_options({**self.options(), "family": "bethe", "slider": 1.0, "start": ""})
        self.refresh()

    def _set_start(self, words: str) -> None:
        self.start, self._was_dragged = words, self._was_dragged and words == self.start

    def _forget_start(self) -> None:
        self._set_start("")

    def _jump(self, place: float, start: str) -> None:
        self._set_start(start)
        self.slider.show_value(clamped(place, 0, 2))
        self.redraw()

    def _drag(self, trial: Floats) -> None:
        """The slider then leads from here."""
        if (family := self.trial_figure.family) and self.has_answer:
            self.start, self._was_dragged = family.write(trial), True
            self._read = family, self.start, trial
            self._jump(0, self.start)

    def _turn(self, degrees: float) -> None:
        self.polytope.turn = clamped(degrees, -1e6, 1e6)
        self.polytope.update()

    def _point(self, node: Selection, states: list[tuple[int, int]]) -> None:
        if self.has_answer:
            self.workspace.light(node)
            self.workspace.set_underlay(self, partial(draw_configuration, states))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        way = QBoxLayout.Direction
        wanted = way.LeftToRight if self.width() > _WIDE * self.height() else way.TopToBottom
        if wanted != self._figures.direction():
            self._figures.setDirection(wanted)
            self.redraw()

    def fallback_action(self) -> FallbackAction | None:
        if "marginals" in self.panel:
            return FallbackAction(examples.TRIANGLE.words, self.open_example)
        count = configuration_count(self.workspace.graph.freeze())
        if FAMILIES[self.family_name].most_configurations < count <= Family.most_configurations:
            options = {**self.options(), "family": "product", "start": ""}
            return FallbackAction("Try a product q", partial(self.set_options, options))
        return super().fallback_action()

    def open_example(self) -> None:
        (examples.TRIANGLE if "marginals" in self.panel else self.example).open(self.files)

    def drop_side_jobs(self) -> None:
        super().drop_side_jobs()
        self._cooled = self._path = None

    # Computing

    def recompute(self) -> None:
        graph, kind = self.workspace.graph.copy(), FAMILIES[self.family_name]
        is_triangle = "marginals" in self.panel

        def work(task: Task) -> _Answer:
            bonds = three_spins.bonds_of(graph) if is_triangle else []
            family = kind(graph, task)
            return _Answer(family, family.path(), bonds)

        self.compute(work, self._draw)

    def _start_of(self, family: Family) -> tuple[Floats, str]:
        """With what is wrong with it, if anything. One dragged for another model is dropped."""
        if self._read is None or self._read[:2] != (family, self.start):
            try:
                self._read = family, self.start, family.read(self.start)
            except InputError as error:
                if not self._was_dragged:
                    return family.uniform, f"The start is uniform: {error}."
                self._set_start("")
                return family.uniform, ""
        return self._read[2], ""

    def _path_from(self, answer: _Answer, start: Floats) -> list[Score]:
        """The last one stays until this start's comes."""
        if start is answer.family.uniform:
            self._scoring.drop()
            self._path = start, answer.path
        elif self._path is None or self._path[0] is not start:

            def done(path: list[Score]) -> None:
                self._path = start, path
                self.redraw()

            self._path = start, self._path[1] if self._path else answer.path
            self._scoring.start(lambda _: answer.family.path(start), done)
        return self._path[1]

    def _cool(self) -> None:
        """The paths do not change with β."""
        graph = self.workspace.graph.copy()
        if (weights := (graph.structure, graph.freeze(1.0).log_weights.tobytes())) != self._cooled:

            def done(paths: tuple[Floats, Floats]) -> None:
                self.polytope.paths = paths
                self.polytope.update()

            self._cooled, self.polytope.paths = weights, None
            self._cooling.start(partial(three_spins.cooling_paths, graph), done, lambda _: None)

    # Drawing

    def layers(self) -> Layers:
        family, legend = self.trial_figure.family, []
        if isinstance(family, ProductTrial):
            legend.append(LegendEntry("ring: the trial"))
        if self._ribbons(family):
            legend.append(PAIR_ENTRY)
        return Layers(beliefs=False, messages=False, graph=True, legend=tuple(legend))

    def _draw(self, answer: _Answer) -> None:
        family, place, panel = answer.family, self.slider.value, self.panel
        (start, complaint), hidden = self._start_of(family), self.workspace.exact_hidden
        trial, is_bethe = family.along(place, start), isinstance(family, BetheTrial)
        best = "best"
        if isinstance(family, BetheTrial):
            best = "BP" if family.is_from_bp else "minimum"
        self.trial_figure.show_trial(self.workspace.graph, family, trial, hidden)
        self.trial_figure.setVisible(panel in ("both", "trial", "trial+marginals"))
        is_stacked = self._figures.direction() == QBoxLayout.Direction.TopToBottom
        has_path = panel == "path" or (panel == "both" and is_stacked and not self.is_bare)
        self.score_figure.span = answer.path
        self.score_figure.path = self._path_from(answer, start) if has_path else ()
        first = "uniform" if start is family.uniform else "start"
        wording = Wording("error" if is_bethe else "KL(q‖p)", first, best)
        self.score_figure.show_score(family.score(trial), place, wording, hidden)
        self.score_figure.setVisible(panel in ("both", "score", "path"))
        self.polytope.setVisible(bool(answer.bonds))
        if answer.bonds:
            self._draw_polytope(answer, trial, (best if place == 1 else "b") if is_bethe else "q")
        self.workspace.set_overlay(self, partial(_draw_trial, family, trial, self._ribbons(family)))
        if complaint:
            self.note.tell(complaint, role="warning")
        else:
            is_alone = panel == "marginals"
            self.note.tell(
                "Change β, and drag to turn the cube." if is_alone else _HINTS[self.family_name]
            )

    def _draw_polytope(self, answer: _Answer, trial: Floats, name: str) -> None:
        figure, family = self.polytope, answer.family
        true = three_spins.true_correlations(family)
        figure.graph, figure.name = self.workspace.graph, name
        figure.is_bethe = isinstance(family, BetheTrial)
        figure.point = three_spins.correlations(family, trial, answer.bonds)
        figure.true = None if self.workspace.exact_hidden else true
        figure.frustrated = three_spins.frustrated_face(self.workspace.graph)
        figure.update()
        if figure.is_bethe:
            self._cool()

    def _ribbons(self, family: Family | None) -> list[int]:
        """The bonds that have them. Beside the cube it is the bonds' signs that matter."""
        return (
            family.bonds if isinstance(family, BetheTrial) and "marginals" not in self.panel else []
        )


def _draw_trial(
    family: Family, trial: Floats, bonds: list[int], painter: QPainter, scene: Scene
) -> None:
    """Rings on the variables, and ribbons on these bonds."""
    is_drawn = scene.look.draws_graph and scene.visible.detail >= Detail.NODES
    if not (is_drawn and isinstance(family, ProductTrial)):
        return
    radius, outside = VARIABLE_RADIUS * scene.camera.node_scale, QPainterPath()
    outside.addRect(0, 0, scene.camera.width, scene.camera.height)
    for variable, (x, y) in enumerate(scene.camera.to_screen(scene.geometry.variables).tolist()):
        draw_ring(painter, scene, QPointF(x, y), radius, family.marginal(trial, variable))
        outside.addEllipse(QPointF(x, y), radius, radius)
    if isinstance(family, BetheTrial):
        painter.setClipPath(outside, Qt.ClipOperation.IntersectClip)
        draw_ribbons(painter, scene, ((bond, family.table(trial, bond)) for bond in bonds))
