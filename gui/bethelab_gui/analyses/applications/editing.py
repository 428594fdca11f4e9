"""Edits of an application that come many times a second, and end as one step of the history."""

from typing import Any

from PySide6.QtCore import QObject, QTimer

from bethelab_gui.document.applications import change_application
from bethelab_gui.document.document import Command
from bethelab_gui.workspace import Workspace

_REST_MS = 100


class Editing(QObject):
    """A drag of a dial, a brush or a stepper. `fields` are those that it has changed so far."""

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self.fields: dict[str, Any] = {}
        self.is_under_way = False
        self._rest = QTimer(self, singleShot=True)
        self._rest.timeout.connect(self.finish)
        workspace.document.replaced.connect(self._forget)

    def change(self, **fields: Any) -> None:
        self.fields |= fields
        self.preview(change_application(**self.fields))

    def preview(self, command: Command) -> None:
        self._rest.stop()
        self.is_under_way = True
        if self._workspace.player.playing:  # or each value would be shown at its first sweep
            self._workspace.player.run_to_end()
        self._workspace.drag(command)

    def finish_soon(self, milliseconds: int = _REST_MS) -> None:
        """Unless another change comes first."""
        self._rest.start(milliseconds)

    def finish(self) -> None:
        """A large model's preview starts from the last messages, which remember other data."""
        if self.is_under_way and not self._workspace.jobs.closed:
            player = self._workspace.player
            self._workspace.commit()
            if player.start is not None:
                player.replay(None, ())
                player.run_to_end()
        self._forget()

    def _forget(self) -> None:
        self._rest.stop()
        self.fields, self.is_under_way = {}, False
