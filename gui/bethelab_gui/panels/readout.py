"""The three numbers above the plot, and what can be said of the run in plain words."""

import math
from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QGridLayout, QLabel, QSizePolicy, QWidget

from bethelab import FactorGraph, Status
from bethelab.analysis.evidence import Evidence
from bethelab.run.methods import BETHE_MINIMUM, BP, is_max_product, method_of
from bethelab.run.verdict import Phase
from bethelab_gui.base import text
from bethelab_gui.document import commands
from bethelab_gui.playback.view_state import ViewState
from bethelab_gui.plots.true_line import TrueLine
from bethelab_gui.widgets.basics import button, column, label, row, set_role
from bethelab_gui.widgets.fitting import Fitted
from bethelab_gui.workspace import Workspace

_MOST_SWEEPS = 10**6
_NO_BOUND = (
    "The Bethe free energy estimates −ln Z at a fixed point. It is no bound, and BP is no descent:"
    " on the way there F can rise, fall, and cross the exact line."
)
_ROLES = {
    Phase.RUNNING: "muted",
    Phase.EXACT: "good",
    Phase.CONVERGED: "good",
    Phase.ESTIMATED: "good",
    Phase.CONTRADICTION: "bad",
}


def _rounded(value: float | None, beside: float = 0) -> float | None:
    """Zero, if all that is left is the rounding of a number the size of `beside`."""
    return 0.0 if value is not None and abs(value) <= 1e-13 * max(abs(beside), 1) else value


def _is_empty(graph: FactorGraph) -> bool:
    """As a new document is, and the window while its first file opens."""
    return not (graph.variable_count or graph.factor_count)


def headline(state: ViewState) -> list[tuple[str, str]]:
    """The captions and the numbers: Bethe, exact, gap."""
    frame, exact = state.frame, state.exact
    bethe, truth = frame.free_energy if frame else None, exact.free_energy if exact else None
    if state.is_bayesian_network and not state.graph.observations:
        # Here F is 0, and anything past the decimals shown is the rounding of the file's tables.
        bethe, truth = (each and round(each, 4) for each in (bethe, truth))
    bethe_words = text.number(_rounded(bethe))
    if frame is None and not state.problem:
        bethe_words = "…"
    elif frame and frame.verdict.phase is Phase.CONTRADICTION:
        bethe_words = "Z = 0"
    exact_words = "hidden" if state.exact_hidden else "…"
    if exact is not None:
        lacking = "cancelled" if state.exact_cancelled else "too large"
        said = {Status.TOO_LARGE: lacking, Status.CONTRADICTION: "Z = 0"}
        exact_words = said.get(exact.status) or text.number(_rounded(truth))
    gap = None if bethe is None or truth is None else bethe - truth
    gap = _rounded(gap, truth or 0)
    method = method_of(state.graph.settings)
    title = method.label
    if _is_empty(state.graph):
        bethe_words, exact_words, gap = text.NOTHING, text.NOTHING, None
    caption = f"{title} has no F" if method.samples and not method.has_error_bar else f"{title} F"
    if frame and frame.uses_belief_form:
        caption = f"{title}, belief form"
    elif frame and method.has_messages and state.plots_belief_form:
        caption = f"{title}, message form"
    exact_caption, gap_words = "exact −ln Z", text.number(gap, signed=True)
    if (error := state.sampled_error) is not None:
        level = TrueLine.level(state)
        exact_caption = f"−ln Z, sampled {text.plus_minus(error)}"
        exact_words = text.within(level, error)
        if bethe is not None and math.isfinite(bethe):
            gap_words = text.within(bethe - level, error, signed=True)
    if frame and bethe is not None and method.has_error_bar and not _is_empty(state.graph):
        if (error := frame.snapshot.ln_z_error) is None:
            caption = "F, rough sample"
        else:
            caption, bethe_words = f"F, sampled {text.plus_minus(error)}", text.within(bethe, error)
            gap_words = gap_words if gap is None else text.within(gap, error, signed=True)
    return [
        (caption, bethe_words),
        (exact_caption, exact_words),
        ("gap = KL(q‖p)" if method.bound == "upper" else "gap", gap_words),
    ]


def verdict_of(state: ViewState) -> tuple[str, str]:
    """How the run stands, and the role that colours these words."""
    if _is_empty(state.graph):
        return "No model yet", "muted"
    if state.frame is None:
        return (
            (text.sentence(state.problem), "warning") if state.problem else ("Computing…", "muted")
        )
    if (lower := state.lower_free_energy) is not None:
        return f"Converged, but another fixed point has F = {text.number(lower)}", "warning"
    verdict = state.frame.verdict
    if state.exact_hidden and verdict.phase is Phase.EXACT:
        return "Converged to a fixed point", "good"
    words = text.sentence(verdict.naming(state.graph, text.pretty))
    return words, _ROLES.get(verdict.phase, "warning")


def _meaning_of_z(workspace: Workspace) -> list[str]:
    exact = workspace.exact
    if not (workspace.reference.is_bayesian_network and exact and exact.ln_z is not None):
        return []
    if not workspace.graph.observations:
        return ["A Bayesian network: Z = 1 until you observe something"]
    chance = Evidence(exact.method, exact.status, exact.ln_z).probability
    return [f"Z is the probability of the observations: {text.short(chance, 3)}"] if chance else []


def _unusual(graph: FactorGraph) -> list[str]:
    """Settings that change what the numbers mean, and that a menu would otherwise hide."""
    settings = graph.settings
    is_random = settings.start == "random" and "start" in method_of(settings).own_settings
    said = {
        "Max-product finds max-marginals, and no free energy": is_max_product(settings),
        f"From random messages (seed {settings.seed})": is_random,
        "At β = 0 all allowed configurations weigh the same": graph.beta == 0,
        "Below β = 0 the smallest weights become the largest": graph.beta < 0,
    }
    return [words for words, holds in said.items() if holds]


class _Number(Fitted):
    """It can be selected and copied."""

    def __init__(self) -> None:
        super().__init__(role="number")
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def paintEvent(self, event: QPaintEvent) -> None:
        (QLabel if self.hasSelectedText() else Fitted).paintEvent(self, event)


class Readout(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._captions = [Fitted(role="muted") for _ in range(3)]
        self.bethe, self.exact, self.gap = _Number(), _Number(), _Number()
        self.verdict, self.note = label(wrap=True), label(role="muted", wrap=True)
        self._cure: Callable[[], object] | None = None
        self.cure = button("", lambda: self._cure and self._cure())
        tip = "Descend on the Bethe free energy, which converges where BP does not"
        self.descend = button("Find the minimum", self._descend, tip)
        grid = QGridLayout()
        grid.setVerticalSpacing(0)
        grid.setHorizontalSpacing(12)
        for index, number in enumerate((self.bethe, self.exact, self.gap)):
            for line, each in enumerate((self._captions[index], number)):
                each.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
                grid.addWidget(each, line, index)
            grid.setColumnStretch(index, (9, 9, 8)[index])
        lines = row(self.verdict, self.cure), row(self.note, self.descend)
        for each_line in lines:
            each_line.setStretch(0, 1)
        self.setLayout(column(grid, *lines, spacing=3))
        self.layout().setContentsMargins(12, 8, 12, 4)  # type: ignore[union-attr]
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        workspace.answers_changed.connect(self._refresh)
        workspace.display_changed.connect(self._refresh)
        workspace.lower.found.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        workspace, frame, exact = self._workspace, self._workspace.frame, self._workspace.exact
        numbers, state = (self.bethe, self.exact, self.gap), workspace.view_state()
        for caption, number, (name, words) in zip(
            self._captions, numbers, headline(state), strict=True
        ):
            caption.brief = name.split(", ")[-1]
            caption.setText(name)
            number.setText(words)
            number.setAccessibleName(f"{name} {words}")
        set_role(self.bethe, workspace.graph.settings.method)
        has_messages = method_of(workspace.graph.settings).has_messages
        self.bethe.setToolTip(text.tooltip(_NO_BOUND) if has_messages else "")
        self.exact.setToolTip(text.tooltip(text.sentence(exact.note)) if exact else "")
        words, role = verdict_of(state)
        self.verdict.setText(words)
        set_role(self.verdict, role)
        caption_text, self._cure = self._find_cure()
        self.cure.setText(caption_text)
        self.cure.setVisible(self._cure is not None)
        self.descend.setVisible(workspace.minimum.is_wanted)
        news = exact is not None and exact.status is not Status.EXACT
        repeats = frame is not None and frame.verdict.phase is Phase.CONTRADICTION
        notes = [text.sentence(exact.note)] if exact and news and not repeats else []
        if frame and frame.uses_belief_form and not frame.verdict.phase.is_fixed_point:
            notes.append("F has two forms, which agree only at a fixed point")
        if workspace.band:
            notes.append("{} ≤ −ln Z ≤ {}".format(*map(text.number, workspace.band)))
        if state.band and (words := workspace.reference.sampling_note):
            notes.append(text.sentence(words))
        self.note.setText(
            "\n".join([*notes, *_meaning_of_z(workspace), *_unusual(workspace.graph)])
        )
        self.note.setVisible(bool(self.note.text()))

    def _descend(self) -> None:
        self._workspace.edit(commands.set_run(method=BETHE_MINIMUM.name))
        self._workspace.player.reset()
        self._workspace.player.run_to_end()

    def _find_cure(self) -> tuple[str, Callable[[], object] | None]:
        """The one thing that most needs doing, as a button."""
        workspace, settings = self._workspace, self._workspace.graph.settings
        phase = workspace.frame.verdict.phase if workspace.frame else None

        def setting(**changes: object) -> Callable[[], object]:
            return lambda: workspace.edit(commands.set_run(**changes))

        has_schedules = method_of(settings).has_schedules
        if phase is Phase.UNSTABLE:
            return "Nudge", workspace.player.nudge
        if workspace.lower.free_energy is not None:
            return "Go there", workspace.lower.go_there
        is_random = method_of(settings).samples
        creeps = phase is Phase.EXHAUSTED and (is_random or workspace.player.curve.is_settling)
        if creeps and settings.max_sweeps < _MOST_SWEEPS:
            return "Run longer", setting(max_sweeps=10 * settings.max_sweeps)
        if (
            has_schedules
            and phase in (Phase.OSCILLATING, Phase.EXHAUSTED)
            and settings.damping < 0.85
        ):
            damping = round((1 + settings.damping) / 2, 2)
            return f"Damp by {damping}", setting(damping=damping)
        if (
            has_schedules
            and phase is None
            and workspace.player.problem
            and settings.schedule == "tree"
        ):
            return "Use parallel", setting(schedule="parallel")
        if workspace.exact and workspace.reference.cancelled:
            return "Solve exactly", workspace.reference.try_again
        if workspace.exact and workspace.reference.can_count_longer:
            return "Count longer", workspace.reference.count_longer
        if has_schedules and workspace.band and workspace.reference.can_sample_longer:
            return "Sample longer", workspace.reference.sample_longer
        if not has_schedules:
            return "Back to BP", setting(method=BP.name)
        if settings.max_product:
            return "Sum-product", setting(max_product=False)
        return "", None
