"""The side panel: the run's numbers, plot and inspector, and a tab for each open analysis."""

from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QScrollArea, QSizePolicy, QSplitter, QTabBar, QTabWidget

from bethelab.run.methods import method_of
from bethelab_gui.analyses import ANALYSES
from bethelab_gui.base.jobs import Job
from bethelab_gui.base.theme import appearance, theme
from bethelab_gui.controls.keyboard import tab_stops
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.inspector.inspector import Inspector
from bethelab_gui.panels.readout import Readout
from bethelab_gui.widgets.basics import IconButton, column, holder
from bethelab_gui.workspace import Workspace

if TYPE_CHECKING:
    from bethelab_gui.analyses.view import AnalysisView

_ANY_HEIGHT = 2**24 - 1
_FLAT = 1e-4  # the last decimal of the numbers above the plot


class SidePanel(QTabWidget):
    """The tabs beside the canvas: the run, and then the open analyses."""

    views_changed = Signal()  # which are open, which is in front, or `covers_canvas`
    loaded = Signal()

    def __init__(self, workspace: Workspace, files: FileActions) -> None:
        super().__init__(documentMode=True, tabBarAutoHide=True)
        self._workspace, self._filing = workspace, files
        self.views: dict[str, AnalysisView] = {}
        self.readout, self.plot = Readout(workspace), holder(column())
        self.plot.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.plot.setMinimumHeight(150)
        self._loading = Job(workspace.jobs, early=True)
        self.inspector = Inspector(workspace)
        self.run_page = QSplitter(Qt.Orientation.Vertical, handleWidth=1)
        self._top = holder(column(self.readout, self.plot, spacing=2))
        self.run_page.addWidget(self._top)
        self.run_page.addWidget(self.inspector)
        self.run_page.setSizes([5200, 4800])
        self.run_page.setChildrenCollapsible(False)
        self.addTab(self.run_page, "Run")
        self.tabBar().setDrawBase(False)
        self.setMinimumWidth(360)
        self._pages: dict[str, QScrollArea] = {}
        self._has_new_model = False
        self.currentChanged.connect(lambda: self._note_new_model(False))
        self.currentChanged.connect(self.views_changed)
        workspace.document.replaced.connect(lambda: self._note_new_model(True))
        files.application_opened.connect(lambda: self.open_analysis("applications"))
        workspace.answers_changed.connect(self._suit_the_plot)
        workspace.player.extent_changed.connect(self._suit_the_plot)
        workspace.display_changed.connect(self._suit_the_plot)
        workspace.document.history_changed.connect(self._suit_the_plot)
        workspace.pointing_changed.connect(self._suit_the_layers)
        appearance().changed.connect(self._suit_the_room)

    def load_plot(self) -> None:
        """pyqtgraph takes as long to import as all the rest, so it comes after the first paint."""
        self._loading.start(lambda _: import_module("pyqtgraph"), self._add_plot)

    def _add_plot(self, _: object) -> None:
        from bethelab_gui.plots.free_energy import FreeEnergyPlot

        layout = self.plot.layout()
        assert layout is not None
        layout.addWidget(FreeEnergyPlot(self._workspace))
        self.plot.setMinimumHeight(0)
        QTimer.singleShot(30, self, self._add_pages)

    def _add_pages(self) -> None:
        self.inspector.add_pages()
        self.loaded.emit()

    def open_analysis(self, name: str) -> "AnalysisView":
        """A closed view keeps its settings, unless this name for it stands for others."""
        asked, name = ANALYSES[name], ANALYSES[name].name
        if name not in self.views:
            self.views[name] = ANALYSES[name].view()(self._workspace, self._filing)
            self.views[name].subject_changed.connect(self.views_changed)
            self._pages[name] = QScrollArea(widgetResizable=True)
            self._pages[name].setFocusPolicy(Qt.FocusPolicy.NoFocus)
            self._pages[name].setWidget(self.views[name])
        if asked.defaults != ANALYSES[name].defaults:
            self.views[name].set_options(asked.defaults)
        page = self._pages[name]
        if self.indexOf(page) < 0:
            index = self.addTab(page, ANALYSES[name].title)
            close = IconButton("close", "Close this view", lambda: self.close_analysis(name), 11)
            close.setParent(self.tabBar())  # setTabButton does not take it over from Python
            self.tabBar().setTabButton(index, QTabBar.ButtonPosition.RightSide, close)
        self.setCurrentWidget(page)
        self._note_new_model(False)
        self._suit_the_room()
        self._close_what_does_not_fit()
        return self.views[name]

    @property
    def front_analysis(self) -> str | None:
        return next((n for n, page in self._pages.items() if page is self.currentWidget()), None)

    @property
    def front_view(self) -> "AnalysisView | None":
        return self.views.get(self.front_analysis or "")

    @property
    def covers_canvas(self) -> bool:
        """Whether the view in front takes the canvas's place, since it is about no open model.

        A model that is opened meanwhile brings the canvas back.
        """
        view = self.front_view
        return view is not None and not view.follows_model and not self._has_new_model

    def close_analysis(self, name: str) -> None:
        if page := self._pages.get(ANALYSES[name].name):
            self.removeTab(self.indexOf(page))
            self.views_changed.emit()
            self._suit_the_room()

    def close_analyses(self) -> None:
        self.setCurrentWidget(self.run_page)  # so that none of them comes to the front meanwhile
        for name in self._pages:
            self.close_analysis(name)

    def _note_new_model(self, is_new: bool) -> None:
        covered, self._has_new_model = self.covers_canvas, is_new
        if covered != self.covers_canvas:
            self.views_changed.emit()

    def _close_what_does_not_fit(self) -> None:
        """The views opened longest ago make way, so that every tab stays in sight."""
        bar = self.tabBar()
        while bar.isVisible() and self.count() > 2 and bar.sizeHint().width() > self.width():
            self.removeTab(2 if self.currentIndex() == 1 else 1)

    def _suit_the_room(self) -> None:
        """The stage has no tabs, and of the run's page it borrows only the inspector."""
        self.tabBar().setHidden(theme().presenting or self.count() == 1)
        self._suit_the_layers()

    def _suit_the_layers(self) -> None:
        self._top.setHidden(theme().presenting or not self._workspace.layers.plot)

    def _suit_the_plot(self) -> None:
        """A plot with nothing to show gives its room to the inspector. Nothing moves in a drag."""
        workspace, readout = self._workspace, self.readout
        if workspace.settled and not workspace.document.previewing:
            is_known = self.plot.isHidden() or workspace.player.extent.end is not None
            self.plot.setHidden(is_known and has_nothing_to_plot(workspace))
        height = max(readout.heightForWidth(self.width()), readout.minimumSizeHint().height())
        self._top.setMaximumHeight(height if self.plot.isHidden() else _ANY_HEIGHT)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._suit_the_plot()

    def focus_inspector(self) -> None:
        self.setCurrentWidget(self.run_page)
        if stops := tab_stops(self.inspector.page):
            stops[0].setFocus(Qt.FocusReason.TabFocusReason)


def has_nothing_to_plot(workspace: Workspace) -> bool:
    """Whether F stays level as far as the run is known, with no gap or band to show."""
    player, exact = workspace.player, workspace.exact
    if workspace.plots_residual or workspace.band or method_of(workspace.graph.settings).samples:
        return False
    forms = [player.curve.message_form]
    if workspace.plots_belief_form:
        forms.append(player.curve.belief_form)
    heights = np.concatenate([*forms, np.array([exact and exact.free_energy], float)])
    heights = heights[np.isfinite(heights)]
    return len(heights) == 0 or bool(np.ptp(heights) < _FLAT)
