"""The controls that build random K-SAT."""

from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QDoubleSpinBox, QSpinBox, QWidget

from bethelab import FactorGraph
from bethelab.model import limits
from bethelab.sat.formula import Formula
from bethelab_gui.analyses import wording
from bethelab_gui.base.jobs import Job
from bethelab_gui.base.theme import appearance, theme
from bethelab_gui.document import recipes
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.widgets.basics import Note, button, column, holder, label, row

_HINT = "A dashed edge is a negated literal."
_FEW_EDGES = 500


class RandomFormula(QWidget):
    """The fields n, α, K and seed, and the button that opens such a formula."""

    def __init__(self, files: FileActions) -> None:
        super().__init__()
        self._files, self._job = files, Job(files.jobs, "Building the formula")
        self.n = QSpinBox(minimum=1, maximum=limits.VARIABLES, value=15, singleStep=10)
        self.alpha = QDoubleSpinBox(maximum=10_000, decimals=3, value=3.0, singleStep=0.1)
        self.K = QSpinBox(minimum=1, maximum=1000, value=3)
        self.seed = QSpinBox(maximum=2**31 - 1)
        self.builder = button("Build", self.build, "Open random K-SAT with these numbers")
        self.refusal = Note()
        fields, self.fields = row(spacing=10), []
        for caption, name, box in (
            ("n", "Variables", self.n),
            ("α", "Clauses per variable", self.alpha),
            ("K", "Literals in a clause", self.K),
            ("seed", "Seed of the formula and of survey propagation", self.seed),
        ):
            box.setAccessibleName(name)
            box.setToolTip(name)
            self.fields.append(holder(row(label(caption), box, spacing=4)))
            fields.addWidget(self.fields[-1])
        fields.addStretch(1)
        fields.addWidget(self.builder)
        self.setLayout(column(fields, self.refusal))
        appearance().changed.connect(self._restyle)
        self._restyle()

    def describe(self, formula: Formula, recipe: recipes.Recipe | None) -> None:
        """The numbers for a new formula start from those of the open one."""
        self.n.setValue(formula.clauses.variable_count)
        self.alpha.setValue(formula.alpha)
        self.K.setValue(formula.lengths[1])
        self.seed.setValue(int(recipe.parameters.get("seed", 0)) if recipe else 0)

    def build(self) -> None:
        n, alpha, K, seed = self.n.value(), self.alpha.value(), self.K.value(), self.seed.value()

        def show(graph: FactorGraph) -> None:
            self.refusal.tell()
            hint = _HINT if graph.structure.edge_count <= _FEW_EDGES else ""
            self._files.show_model(graph, f"Random {K}-SAT, α = {alpha:g}", hint)

        self._job.start(
            lambda _: recipes.make("ksat", n=n, alpha=alpha, K=K, seed=seed), show, self._refuse
        )

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self._job.drop()

    def _refuse(self, error: Exception) -> None:
        self.refusal.tell(wording.full_sentence(str(error)), role="bad")

    def _restyle(self) -> None:
        for box, width in ((self.n, 80), (self.alpha, 76), (self.K, 54), (self.seed, 62)):
            box.setFixedWidth(theme().px(width))
