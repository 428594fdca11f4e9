"""What the canvas lights and the inspector explains."""

from bethelab.bp.steps import Step
from bethelab_gui.base.selection import Selection
from bethelab_gui.workspace import Workspace


def in_focus(workspace: Workspace) -> Selection:
    """The selection; or, while stepping message by message, the one that was just sent."""
    selection, frame, player = workspace.document.selection, workspace.frame, workspace.player
    stepping = player.unit is Step.MESSAGE and not player.playing
    # While a new document is being announced, the frame is still the old one's.
    is_current = frame is not None and frame.flat.structure is workspace.graph.structure
    if not selection and stepping and frame and is_current and len(frame.sent) == 1:
        return Selection.of(messages=frame.sent)
    return selection
