"""The bar along the top: tools, examples, the loop badge and β."""

from functools import partial

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QEnterEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QLabel, QMenu, QToolButton

from bethelab.model import Structure
from bethelab_gui.base import text
from bethelab_gui.base.jobs import Job, Task
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.base.theme import theme
from bethelab_gui.controls.actions import Actions
from bethelab_gui.controls.binding import bind
from bethelab_gui.document import commands
from bethelab_gui.widgets.basics import STRETCH, holder, row, set_role
from bethelab_gui.widgets.dial import Dial
from bethelab_gui.workspace import Workspace

_TOOLS = (
    ("gallery", "open", "save"),
    ("undo", "redo"),
    ("add variable", "add factor", "delete"),
    ("fit", "present"),
)
_ROOMY, _LONG_SLIDER, _SHORT_SLIDER = 900, 210, 100


class Badge(QLabel):
    """The label that says "tree", or how many loops the graph has."""

    pointed = Signal(bool)

    def __init__(self) -> None:
        super().__init__(alignment=Qt.AlignmentFlag.AlignCenter)
        self.setObjectName("badge")

    def show_loops(self, loops: int | None) -> None:
        self.setText("…" if loops is None else text.counted(loops, "loop") if loops else "tree")
        set_role(self, "muted" if loops is None else "warning" if loops else "good")
        tip = (
            "Independent loops of the factor graph: BP is approximate."
            if loops
            else "No loops: BP is exact."
        )
        self.setToolTip("" if loops is None else tip)

    def enterEvent(self, event: QEnterEvent) -> None:
        self.pointed.emit(True)

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed.emit(False)


class Toolbar(QFrame):
    def __init__(self, workspace: Workspace, actions: Actions, examples: QMenu) -> None:
        super().__init__()
        self.setObjectName("toolbar")
        self._workspace = workspace
        self.badge = Badge()
        self.beta = Dial(
            "β", 0, 4, 0.01, "Inverse temperature: every table is raised to this power"
        )
        bind(self.beta, workspace, commands.set_beta, self._show_beta)
        tools = row(spacing=1)
        for group in _TOOLS:
            for name in group:
                tools.addWidget(actions.button(name))
            tools.addSpacing(12)
        opener = self._examples = QToolButton(
            popupMode=QToolButton.ToolButtonPopupMode.InstantPopup
        )
        opener.setText("Examples ▾")
        opener.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        opener.setMenu(examples)
        # The menu takes the pointer, so the button never hears that it has left.
        examples.aboutToHide.connect(
            lambda: opener.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, False)
        )
        tools.addWidget(opener)
        self.about_the_model = holder(row(self.badge, self.beta, spacing=18))
        layout = row(holder(tools), STRETCH, self.about_the_model, spacing=18)
        layout.setContentsMargins(8, 2, 12, 4)
        self.setLayout(layout)
        workspace.answers_changed.connect(self._show_loops)
        workspace.document.model_changed.connect(self._show_beta)
        self._cycles = Job(workspace.jobs)
        self.badge.pointed.connect(self._light_cycles)
        workspace.document.structure_changed.connect(self._cycles.drop)
        self._show_loops()
        self._show_beta()
        self.beta.fix_slider_width(_LONG_SLIDER)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """In a narrow window β's slider is short, and the examples are left to the File menu."""
        is_roomy = self.width() >= _ROOMY
        self._examples.setVisible(is_roomy)
        self.beta.fix_slider_width(_LONG_SLIDER if is_roomy else _SHORT_SLIDER)

    def minimumSizeHint(self) -> QSize:
        spare = self._examples.minimumSizeHint().width() + theme().px(_LONG_SLIDER - _SHORT_SLIDER)
        return super().minimumSizeHint() - QSize(0 if self._examples.isHidden() else spare, 0)

    def _light_cycles(self, pointed: bool) -> None:
        self._cycles.drop()
        self._workspace.light(NO_SELECTION)
        if pointed:
            self._cycles.start(
                partial(_cycles, self._workspace.graph.structure), self._workspace.light
            )

    def _show_loops(self) -> None:
        self.badge.show_loops(self._workspace.reference.loops)
        self.badge.setVisible(self._workspace.graph.variable_count > 0)

    def _show_beta(self) -> None:
        self.beta.show_value(self._workspace.graph.beta)


def _cycles(structure: Structure, _: Task) -> Selection:
    from bethelab.analysis.loops.cycles import edges_on_cycles

    edges = edges_on_cycles(structure)
    return Selection.of(structure.edge_variable[edges], structure.edge_factor[edges], edges)
