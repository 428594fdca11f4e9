"""What the inspector's pages share."""

from PySide6.QtWidgets import QWidget

from bethelab_gui.base.selection import Selection
from bethelab_gui.workspace import Workspace


class Page(QWidget):
    """One page of the inspector, for the selections that it `suits`."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace

    @property
    def selection(self) -> Selection:
        return self.workspace.document.selection

    def suits(self, selection: Selection) -> bool:
        raise NotImplementedError

    def refresh(self) -> None:
        """Show the present selection, graph and answers."""
        raise NotImplementedError

    def release(self) -> None:
        """Another page takes over: stop any work."""
