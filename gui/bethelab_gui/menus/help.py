"""The Help menu."""

from bethelab import __version__
from bethelab_gui.app.shell import Shell
from bethelab_gui.dialogs.keys import KeysDialog
from bethelab_gui.dialogs.search import find_command


def build(shell: Shell) -> None:
    menu, add = shell.menu("&Help"), shell.actions.add
    add(
        menu,
        "&Keys and gestures",
        lambda: KeysDialog(shell.window, shell.actions).show(),
        ["?", "F1"],
    )
    add(menu, "&Search commands…", lambda: find_command(shell.window, shell.actions), "Ctrl+K")
    add(menu, "&About", lambda: shell.workspace.notices.tell(_about()))


def _about() -> str:
    return f"Bethe Lab {__version__}: see and trust belief propagation. MIT licence."
