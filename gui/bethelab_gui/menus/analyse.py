"""The Analyse menu."""

from functools import partial

from bethelab_gui.analyses import GROUPS
from bethelab_gui.app.shell import Shell


def build(shell: Shell) -> None:
    menu = shell.menu("&Analyse")
    for group in GROUPS:
        for analysis in group:
            opening = partial(shell.side.open_analysis, analysis.name)
            shell.actions.add(menu, analysis.title, opening, name=f"analyse {analysis.name}")
        menu.addSeparator()
    shell.actions.add(menu, "Back to the run", lambda: shell.side.setCurrentIndex(0), "Ctrl+R")
    shell.actions.add(
        menu, "Close all views", shell.side.close_analyses, enabled=lambda: shell.side.count() > 1
    )
