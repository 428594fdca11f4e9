"""The File menu."""

import time
from functools import partial

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication, QMenu

from bethelab.families.examples import EXAMPLES
from bethelab_gui.app.shell import Shell, submenu
from bethelab_gui.base import text
from bethelab_gui.dialogs.family import FamilyDialog
from bethelab_gui.files.file_actions import recent_files
from bethelab_gui.menus import export

_Key = QKeySequence.StandardKey


def build(shell: Shell) -> QMenu:
    """Returns the Examples menu, which the toolbar shows too."""
    menu, add, files = shell.menu("&File"), shell.actions.add, shell.files
    add(menu, "&New", files.new, _Key.New)
    add(menu, "New from &family…", lambda: FamilyDialog(shell.window, files).open(), "Ctrl+Shift+N")
    add(menu, "New &window", shell.new_window)
    menu.addSeparator()
    add(menu, "&Open…", files.choose_file, _Key.Open, icon="folder-open-outline")
    submenu(menu, "Open &recent", partial(_list_recent, shell))
    examples = submenu(menu, "E&xamples")
    for example in EXAMPLES:
        add(
            examples,
            text.caption(example.title),
            partial(files.open_example, example.name),
            name=f"example {example.name}",
        )
    add(menu, "Apply e&vidence file…", files.choose_evidence)
    submenu(menu, "&Unsaved work", partial(_list_drafts, shell))
    menu.addSeparator()
    add(menu, "&Save", files.save, _Key.Save, icon="content-save-outline")
    add(menu, "Save &as…", files.save_as, [_Key.SaveAs, "Ctrl+Shift+S"])
    export.build(shell, submenu(menu, "&Export"))
    menu.addSeparator()
    add(menu, "&Close window", shell.window.close, _Key.Close)
    add(menu, "&Quit", QApplication.closeAllWindows, [_Key.Quit, "Ctrl+Q"])
    return examples


def _list_recent(shell: Shell, menu: QMenu) -> None:
    for path in recent_files():
        action = menu.addAction(text.caption(path.name), partial(shell.files.open, path))
        action.setToolTip(text.tooltip(str(path)))


def _list_drafts(shell: Shell, menu: QMenu) -> None:
    drafts = shell.files.drafts()
    for draft in drafts:
        when = time.strftime("%d %b %H:%M", time.localtime(draft.written))
        menu.addAction(text.caption(f"{draft.title}, {when}"), partial(shell.files.recover, draft))
    if drafts:
        menu.addSeparator()
        menu.addAction("Discard them all…", shell.files.discard_drafts)
