"""The link between a formula's terms and their nodes: pointing at either lights the other."""

from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.lessons.lesson_player import LessonPlayer
from bethelab_gui.lessons.prose_view import ProseView
from bethelab_gui.workspace import Workspace


def link_terms(page: ProseView, player: LessonPlayer, workspace: Workspace) -> None:
    def if_unedited(parts: Selection) -> Selection:
        """Once nodes have been added or deleted, the terms' indices name other ones."""
        is_same = player.scene and player.scene.graph.structure is workspace.graph.structure
        return parts if is_same else NO_SELECTION

    def light_terms() -> None:
        page.light_terms(if_unedited(workspace.hovered), if_unedited(workspace.document.selection))

    page.term_pointed.connect(lambda nodes: workspace.light(if_unedited(nodes)))
    workspace.pointing_changed.connect(light_terms)
    workspace.document.selection_changed.connect(light_terms)
    player.scene_changed.connect(light_terms)
