"""The Export submenu."""

from functools import cache, partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMenu

from bethelab_gui.app.shell import Shell
from bethelab_gui.controls.focus import in_focus
from bethelab_gui.export.kinds import KINDS, ExportKind

if TYPE_CHECKING:
    from bethelab_gui.menus.exporter import Exporter


def build(shell: Shell, menu: QMenu) -> None:
    add = partial(shell.actions.add, menu)

    @cache
    def exporter() -> "Exporter":
        from bethelab_gui.menus.exporter import Exporter  # it would delay the first paint

        return Exporter(shell)

    def write(kind: ExportKind, *, as_on_screen: bool = False) -> None:
        exporter().write(kind, as_on_screen=as_on_screen)

    is_enabled = {
        "analysis": lambda: shell.side.front_analysis,
        "formula": lambda: in_focus(shell.workspace).message is not None,
    }
    for kind in KINDS.values():
        if kind.name in ("picture", "trace"):
            menu.addSeparator()
        add(
            kind.caption,
            partial(write, kind),
            "Ctrl+E" if kind.name == "scene" else (),
            name=f"export {kind.name}",
            enabled=is_enabled.get(kind.name),
        )
        if kind.name == "canvas":
            as_on_screen = partial(write, kind, as_on_screen=True)
            add("Graph as &on screen…", as_on_screen, name="export canvas as on screen")
    add("&Model…", shell.files.export, name="export model")
    menu.addSeparator()
    add("&Copy picture", lambda: exporter().copy_picture(), "Ctrl+Shift+C")
    add("Copy as P&ython", lambda: exporter().copy_script())
    # The analysis in front can change without any action being triggered.
    menu.aboutToShow.connect(shell.actions.refresh)
    shell.side.currentChanged.connect(shell.actions.refresh)
