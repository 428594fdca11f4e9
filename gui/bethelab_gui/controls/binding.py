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
    """Make a dial edit the document. `refresh` restores its value if the new one is refused."""
    dial.changed.connect(lambda value: workspace.drag(command(value)))
    dial.finished.connect(workspace.commit)
    dial.finished.connect(refresh)
    return dial
