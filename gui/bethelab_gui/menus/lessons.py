"""The Lessons menu, and the panel that it opens."""

from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from bethelab import InputError
from bethelab_gui.app.shell import Shell
from bethelab_gui.base import text
from bethelab_gui.lessons.gallery import Gallery
from bethelab_gui.lessons.lesson import SUFFIX, shipped_lessons
from bethelab_gui.lessons.lesson_player import LessonPlayer
from bethelab_gui.lessons.outline import outline
from bethelab_gui.lessons.panel import LessonPanel

if TYPE_CHECKING:
    from bethelab_gui.lessons.authoring.editor import LessonEditor


def build(shell: Shell, player: LessonPlayer) -> None:
    menu = shell.menu("&Lessons")
    panel = LessonPanel(player, shell.workspace, shell.canvas)
    shell.canvas_column.insertWidget(0, panel)
    shell.files.openers[SUFFIX] = player.open
    add = partial(shell.actions.add, menu)
    in_lesson = partial(add, enabled=lambda: player.lesson)

    add("&Gallery…", partial(_show_gallery, shell), "Ctrl+G", icon="view-grid-outline")
    menu.addSeparator()
    for number, path in enumerate(shipped_lessons(), 1):
        words = text.caption(f"{number}. {outline(path).title}")
        add(words, partial(player.open, path), name=f"lesson {number}")
    menu.addSeparator()
    in_lesson("&Next scene", panel.go_on, "PgDown")
    in_lesson("&Previous scene", panel.go_back, "PgUp")
    in_lesson("&Reset scene", player.reset, "Ctrl+Home")
    in_lesson("&Close the lesson", player.close)
    menu.addSeparator()
    in_lesson("Export as a &handout…", partial(_export_handout, shell, player), name="handout")
    menu.addSeparator()

    @cache
    def editor() -> "LessonEditor":
        from bethelab_gui.lessons.authoring.editor import LessonEditor  # seldom needed

        return LessonEditor(shell, player)

    def offer_to_mend(path: Path, fault: InputError) -> None:
        shell.workspace.notices.report(fault, {"Edit the lesson": lambda: editor().open(path)})

    def caption() -> str:
        if player.lesson is None:
            return "&Write a lesson…"
        return "&Edit the lesson" if player.is_users_own else "&Edit a copy of the lesson…"

    writing = partial(add, enabled=lambda: not shell.presenting.is_on)
    writing("&Edit the lesson", lambda: editor().begin(), "Ctrl+Shift+L", caption=caption)
    add("&Add this as a scene", lambda: editor().add_to_file())
    add("Re&load the lesson", lambda: editor().reload(), enabled=lambda: player.is_users_own)
    player.refused.connect(offer_to_mend)


def _export_handout(shell: Shell, player: LessonPlayer) -> None:
    from bethelab_gui.menus.exporter import write_handout  # it would delay the first paint

    assert player.lesson
    write_handout(shell, player.lesson)


def _show_gallery(shell: Shell) -> None:
    shown = [each for each in shell.window.findChildren(Gallery) if each.isVisible()]
    gallery = shown[0] if shown else Gallery(shell.window, shell.files)
    gallery.show()
    gallery.raise_()
    gallery.activateWindow()
