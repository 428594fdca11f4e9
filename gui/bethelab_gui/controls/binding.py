"""Dials that edit the document: a drag shows as it goes, and is one undo step."""

from collections.abc import Callable

from bethelab_gui.document.document import Command
from bethelab_gui.widgets.dial import Dial
from bethelab_gui.workspace import Workspace


def bind(
    dial: Dial,
    workspace: Workspace,
    command: Callable[[float], Command],
    refresh: Callable[[], None],
) -> Dial:
    """`refresh` puts the document's value back on the dial, in case the new one was refused."""
    dial.changed.connect(lambda value: workspace.drag(command(value)))
    dial.finished.connect(workspace.commit)
    dial.finished.connect(refresh)
    return dial
