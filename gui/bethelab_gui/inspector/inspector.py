"""The inspector: it shows the page that suits the selection, and keeps it up to date."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QScrollArea

from bethelab_gui.base.theme import appearance
from bethelab_gui.controls.focus import in_focus
from bethelab_gui.inspector.overview import OverviewPage
from bethelab_gui.inspector.page import Page
from bethelab_gui.widgets.basics import column, holder
from bethelab_gui.workspace import Workspace

_REFRESH_MS = 80


class Inspector(QScrollArea):
    """The panel that shows the page for what is selected."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(widgetResizable=True)
        self.setAccessibleName("Inspector")
        self._workspace = workspace
        self.page: Page = OverviewPage(workspace)
        self._pages: list[Page] = [self.page]
        self._layout = column(self.page, margin=10)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setWidget(holder(self._layout))
        self._later = QTimer(self, singleShot=True, interval=_REFRESH_MS)
        self._later.timeout.connect(self._follow_graph)
        workspace.document.selection_changed.connect(self.refresh)
        workspace.document.structure_changed.connect(self.refresh)
        workspace.document.graph_changed.connect(self._follow_graph)
        workspace.answers_changed.connect(self._follow_answers)
        workspace.player.controls_changed.connect(self._follow_graph)
        workspace.display_changed.connect(self.refresh)
        # Once the tables have taken their new row heights.
        appearance().changed.connect(self.refresh, Qt.ConnectionType.QueuedConnection)

    def add_pages(self) -> None:
        """The first paint needs only the overview, so the others come after it."""
        from bethelab_gui.inspector.factor import FactorPage
        from bethelab_gui.inspector.message import MessagePage
        from bethelab_gui.inspector.variable import VariablePage

        if len(self._pages) == 1:
            for kind in (VariablePage, FactorPage, MessagePage):
                self._pages.insert(-1, page := kind(self._workspace))
                page.hide()
                self._layout.addWidget(page)

    def refresh(self) -> None:
        if selection := in_focus(self._workspace):
            self.add_pages()
        page = next(page for page in self._pages if page.suits(selection))
        if page is not self.page:
            self.page.hide()
            self.page.release()
            self.page = page
        page.refresh()
        page.show()

    def _follow_graph(self) -> None:
        if self._workspace.settled:
            self.refresh()

    def _follow_answers(self) -> None:
        """In fast play the numbers change more often than anyone can read."""
        if not self._workspace.player.playing:
            self.refresh()
        elif not self._later.isActive():
            self._later.start()
