"""The view of random K-SAT against α: the Bethe entropy, convergence and the complexity."""

import math
from functools import partial
from typing import ClassVar

import numpy as np
from PySide6.QtWidgets import QBoxLayout

from bethelab.sat import density
from bethelab.sat.density import Density
from bethelab.sat.thresholds import THRESHOLDS
from bethelab_gui.analyses import Options, wording
from bethelab_gui.analyses.bindings import Binding
from bethelab_gui.analyses.sat.density_plot import DensityPlot, known, trace
from bethelab_gui.analyses.view import AnalysisView
from bethelab_gui.base import text
from bethelab_gui.base.jobs import Job, Task
from bethelab_gui.base.theme import theme
from bethelab_gui.document import recipes
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.plots.plot import line_pen, method_pen
from bethelab_gui.widgets.basics import button, choice, column, row
from bethelab_gui.widgets.fitting import Fitted
from bethelab_gui.widgets.tile import Tile
from bethelab_gui.workspace import Workspace

_LENGTHS = (3, 4, 5)
_SIZES = (100, 300, 1000, 3000)
_PLOTS = {
    "all": "All plots",
    "entropy": "Entropy",
    "convergence": "Convergence",
    "clustering": "Convergence, complexity",
}
_INVITATION = "Click a point to open a formula of that density."


class View(AnalysisView):
    summary = (
        "Random K-SAT has no solutions past a threshold, yet the Bethe entropy is still positive"
        " there. Survey propagation counts clusters of solutions instead, and gets it right."
    )
    follows_model = False
    # By K, n and α. The seeds are fixed, so every window and every scene of a handout shares them.
    found: ClassVar[dict[tuple[int, int], dict[float, Density]]] = {}

    def __init__(self, workspace: Workspace, files: FileActions) -> None:
        super().__init__(workspace, files)
        self.K, self.n = _LENGTHS[0], density.VARIABLES
        self._is_paused = False
        self._scanning = self.side_job("Scanning α", self._pause)
        self._building = Job(workspace.jobs, "Building the formula")
        self.length = choice(
            "Literals in a clause",
            (f"{K}-SAT" for K in _LENGTHS),
            lambda index: self.scan(_LENGTHS[index], self.n),
        )
        self.variables = choice(
            "Variables in each formula",
            (f"n = {n:,}" for n in _SIZES),
            lambda index: self.scan(self.K, _SIZES[index]),
        )
        self.plots = choice("Which plots to show", _PLOTS.values(), lambda _: self.arrange())
        self.resume = button("Continue", lambda: self.scan(self.K, self.n))
        self.alpha = choice("Density of the formula to open", (), lambda _: None)
        self.opener = button("Open formula", lambda: self.open_formula(self.alpha.currentData()))
        self.controls.addLayout(
            row(self.length, self.variables, self.resume, None, self.alpha, self.opener, spacing=8)
        )
        self.threshold, self.bethe = (
            Tile("True threshold", "Threshold"),
            Tile("Bethe entropy there", "Entropy"),
        )
        self.zero = Tile("Complexity is zero at", "Σ = 0 at")
        self.entropy = DensityPlot("Bethe entropy against α", "entropy / n")
        self.converging = DensityPlot("Share of BP runs that converge", "converged, %")
        self.complexity = DensityPlot("Complexity against α", "Σ / n")
        self.reading = Fitted(_INVITATION, "muted")
        self.extras += [self.variables, self.plots, self.reading]
        self.body.addLayout(row(self.threshold, self.bethe, self.zero))
        self._causes = column(self.converging, self.complexity, spacing=8)
        self._figures = row(self.entropy, self._causes, spacing=8)
        self._figures.setStretch(0, 3)
        self.body.addLayout(self._figures, 1)
        self.body.addLayout(foot := row(self.reading, self.plots))
        foot.setStretch(0, 1)
        for plot in self._plots:
            plot.pointed.connect(self._point_at)
            plot.pressed.connect(self._point_at)
            plot.clicked.connect(self._open_nearest)
        self._show_choices()
        self.bind("plots", self.plots)
        self.bind(
            "k", Binding(lambda: str(self.K), lambda K: self._choose(int(K), self.n)), self.refresh
        )
        self.bind(
            "n", Binding(lambda: str(self.n), lambda n: self._choose(self.K, int(n))), self.refresh
        )

    @property
    def points(self) -> list[Density]:
        """Those that have arrived, by α."""
        found = self.found.get((self.K, self.n), {})
        return [found[alpha] for alpha in sorted(found)]

    def set_options(self, options: Options) -> None:
        super().set_options(options)
        self._show_choices()
        self.arrange()
        if self._is_paused:
            self.scan(self.K, self.n)

    def arrange(self) -> None:
        super().arrange()
        chosen, ways = list(_PLOTS)[self.plots.currentIndex()], QBoxLayout.Direction
        has_room = chosen == "all" and not (self.is_narrow or self.is_bare)
        self.converging.setVisible(chosen in ("convergence", "clustering") or has_room)
        for part in (self.entropy, self.bethe):
            part.setVisible(chosen in ("all", "entropy"))
        for part in (self.complexity, self.zero):
            part.setVisible(chosen in ("all", "clustering"))
        self._figures.setStretch(1, 0 if chosen == "entropy" else 2)
        self._causes.setDirection(ways.LeftToRight if chosen == "clustering" else ways.TopToBottom)

    def scan(self, K: int, n: int) -> None:
        self._choose(K, n)
        self.refresh()

    def _choose(self, K: int, n: int) -> None:
        self.K, self.n, self._is_paused = K, n, False
        self._scanning.drop()
        self._show_choices()

    def open_formula(self, alpha: float) -> None:
        """The first of the formulas that BP ran on at this α."""
        n, K = self.n, self.K
        title = f"Random {K}-SAT, α = {alpha:g}"
        hint = "Press End to run BP. Analyse ▸ K-SAT formula looks for a solution."
        self.alpha.setCurrentIndex(self.alpha.findData(alpha))
        self._building.start(
            lambda _: recipes.make("ksat", n=n, alpha=alpha, K=K),
            lambda graph: self.files.show_model(graph, title, hint),
        )

    def recompute(self) -> None:
        found, K, n = self.found.setdefault((self.K, self.n), {}), self.K, self.n
        missing = [alpha for alpha in _coarse_to_fine(K) if alpha not in found]

        def receive(point: Density) -> None:
            found[point.alpha] = point
            self.redraw()

        def work(task: Task) -> None:
            on_point = partial(task.publish, receive)
            density.against_alpha(K, missing, n=n, on_point=on_point, progress=task)

        if missing and not self._is_paused and self._scanning.task is None:
            self._scanning.start(work, self._draw)
        self.present(self._draw, None)

    @property
    def _plots(self) -> tuple[DensityPlot, ...]:
        return self.entropy, self.converging, self.complexity

    def _pause(self) -> None:
        self._is_paused = True
        self.redraw()

    def _show_choices(self) -> None:
        self.length.setCurrentText(f"{self.K}-SAT")
        self.variables.setCurrentText(f"n = {self.n:,}")
        self.alpha.clear()
        for alpha in density.densities(self.K):
            self.alpha.addItem(f"α = {alpha:g}", alpha)
        self.alpha.setCurrentIndex(self.alpha.findData(THRESHOLDS[self.K]))

    # Drawing

    def _draw(self, _: None) -> None:
        self.resume.setVisible(self._is_paused)
        self._draw_tiles()
        self._draw_entropy()
        self._draw_convergence()
        self._draw_complexity()

    def _draw_tiles(self) -> None:
        threshold, waiting = (
            THRESHOLDS[self.K],
            text.NOTHING if self._is_paused else wording.PENDING,
        )
        self.threshold.tell(f"α = {threshold:g}", "published value")
        there = next((each for each in self.points if each.alpha == threshold), None)
        if there is None or there.entropy is None or there.entropy_error is None:
            self.bethe.tell(waiting)
        else:
            is_positive = there.entropy > 2 * there.entropy_error
            self.bethe.tell(
                f"{text.number(there.entropy, 3)} ± {2 * there.entropy_error:.3f}",
                "still positive" if is_positive else "per variable",
                "warning" if is_positive else "muted",
            )
        zero = density.zero_of_complexity(self.points)
        self.zero.tell(waiting if zero is None else f"α ≈ {zero:.3f}", "by survey propagation")

    def _draw_entropy(self) -> None:
        plot, look, threshold = self.entropy, theme(), THRESHOLDS[self.K]
        limit, formulas = known(self.points, "entropy"), known(self.points, "formula_entropy")
        heights = [0, math.log(2), *(height for _, height in limit + formulas)]
        plot.begin(density.densities(self.K), heights, threshold)
        trace(plot, limit, method_pen("bp"), dotted=False)
        ring = line_pen(look.accent, 1.5)
        xs, ys = np.reshape(formulas, (-1, 2)).T
        plot.dots(xs, ys, size=8, pen=ring, brush=look.canvas)
        plot.write("no solutions →", look.text, (threshold, plot.y_range[1]), (1, 0))
        for words, points, anchor in (
            (f" Bethe, n = {self.n:,} (rings)", formulas[: len(formulas) // 4 + 1], (0, 1)),
            (
                "Bethe, n → ∞ ",
                [point for point in limit if point[0] <= 0.85 * threshold],
                (1, -0.1),
            ),
        ):
            if points:
                plot.write(words, look.accent, points[-1], anchor, backed=False)

    def _draw_convergence(self) -> None:
        plot = self.converging
        plot.begin(density.densities(self.K), [0, 100], THRESHOLDS[self.K])
        shares = [(each.alpha, 100 * each.converged / each.runs) for each in self.points]
        trace(plot, shares, method_pen("bp"))
        words = f"parallel BP, {density.RUNS} runs"
        plot.write(words, theme().accent, (plot.x_range[0], 0), (0, 1.1))

    def _draw_complexity(self) -> None:
        plot, look, threshold = self.complexity, theme(), THRESHOLDS[self.K]
        found = known(self.points, "complexity")
        alphas = [0.9 * threshold, density.densities(self.K)[-1], *(alpha for alpha, _ in found)]
        plot.begin(alphas, [-0.02, 0.03, *(height for _, height in found)], threshold)
        errors = [error for _, error in known(self.points, "complexity_error")]
        colour = look.method("surveys")[0]
        plot.error_bars(found, errors, colour)
        trace(plot, found, method_pen("surveys"))
        plot.write("complexity Σ", colour, (plot.x_range[0], plot.y_range[0]), (0, 1))

    # Pointing

    def _nearest(self, alpha: float) -> Density | None:
        if math.isnan(alpha):
            return None
        return min(self.points, key=lambda point: abs(point.alpha - alpha), default=None)

    def _point_at(self, alpha: float, _: float) -> None:
        point = self._nearest(alpha)
        for plot in self._plots:
            plot.show_cursor(point.alpha if point else None)
        self.reading.setText(_described(point) if point else _INVITATION)

    def _open_nearest(self, alpha: float, _: float) -> None:
        if point := self._nearest(alpha):
            self.open_formula(point.alpha)


def _coarse_to_fine(K: int) -> list[float]:
    """The threshold first, so that the lesson shows before the details."""
    others = [alpha for alpha in density.densities(K) if alpha != THRESHOLDS[K]]
    return [THRESHOLDS[K], *others[::4], *others[2::4], *others[1::2]]


def _described(point: Density) -> str:
    parts = [f"BP converges on {point.converged} of {point.runs}"]
    if point.entropy is not None:
        parts.append(f"entropy {text.number(point.entropy, 3)}")
    if point.complexity is not None:
        parts.append(f"complexity {text.number(point.complexity, 4)}")
    return f"α = {point.alpha:g}: {', '.join(parts)}"
