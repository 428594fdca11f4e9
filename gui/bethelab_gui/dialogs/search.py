"""A search box: type a few letters, and pick a node by its name, or a command."""

from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QFrame, QLineEdit, QMenu, QWidget

from bethelab_gui.base.selection import Selection
from bethelab_gui.base.theme import theme
from bethelab_gui.controls.actions import Actions
from bethelab_gui.widgets.basics import column, label
from bethelab_gui.widgets.table import Table, numeric
from bethelab_gui.workspace import Workspace

Match = tuple[str, str, Callable[[], object]]
"""What it is called, a note beside that, and what picking it does."""

_MOST_MATCHES = 200
_NOT_NOW = "not available now"
_AS_TYPED = str.maketrans({"×": "x", "’": "'", "−": "-", "α": "alpha", "β": "beta"})


class SearchBox(QFrame):
    def __init__(
        self, window: QWidget, prompt: str, search: Callable[[str], Sequence[Match]]
    ) -> None:
        super().__init__(window, Qt.WindowType.Popup)
        self.setObjectName("card")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._search = search
        self._matches: Sequence[Match] = ()
        self.field = QLineEdit(placeholderText=prompt)
        self.field.setAccessibleName(prompt)
        self._list = Table("Matches", ["", ""], [0, 130])
        self._list.horizontalHeader().hide()
        self._nothing = label("Nothing matches", "muted")
        self.setLayout(column(self.field, self._list, self._nothing, margin=8))
        self.field.textChanged.connect(self._update)
        self.field.returnPressed.connect(lambda: self._pick(self._list.currentIndex().row()))
        self.field.installEventFilter(self)
        self._list.chosen.connect(self._pick)
        self.setFixedWidth(min(theme().px(500), window.width()))
        self._most_lines = min(12, (window.height() - 160) // theme().px(24))
        self.move(window.mapToGlobal(QPoint((window.width() - self.width()) // 2, 70)))
        self._update("")
        self.show()
        self.field.setFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            return QApplication.sendEvent(self._list, event)
        return False

    def _update(self, typed: str) -> None:
        matches = self._matches = self._search(typed.strip().casefold())
        self._list.fill(
            len(matches),
            lambda line, field: numeric(matches[line][1]) if field else matches[line][0],
        )
        self._list.selectRow(0)
        lines = min(len(matches), self._most_lines)
        self._list.setFixedHeight(lines * self._list.verticalHeader().defaultSectionSize() + 3)
        self._list.setVisible(lines > 0)
        self._nothing.setHidden(lines > 0)
        self.adjustSize()

    def _pick(self, line: int) -> None:
        if 0 <= line < len(self._matches):
            self.close()
            self._matches[line][2]()


def find_node(window: QWidget, workspace: Workspace) -> SearchBox:
    graph = workspace.graph

    def match(name: str, kind: str, node: Selection) -> Match:
        def go() -> None:
            if workspace.graph.structure is graph.structure:
                workspace.document.select(node)
                workspace.reveal_asked.emit(node)

        return name, kind, go

    def search(typed: str) -> list[Match]:
        names, labels, given = graph.names, graph.labels, graph.factor_names
        variables = (
            i
            for i, name in enumerate(names)
            if typed in name.casefold() or (labels[i] and typed in labels[i].casefold())
        )
        some = (
            range(graph.factor_count)
            if graph.factor_count < 20_000
            else np.flatnonzero(given).tolist()
        )
        if typed[:1] == "f" and typed[1:].isdecimal() and int(typed[1:]) < graph.factor_count:
            some = list(dict.fromkeys([int(typed[1:]), *some]))
        factors = (a for a in some if typed in (given[a] or f"f{a}").casefold())
        found = [
            match(names[i], labels[i] or "variable", Selection.of(i))
            for i in islice(variables, _MOST_MATCHES)
        ]
        found += [
            match(graph.factor_name(a), "factor", Selection.of(factors=a))
            for a in islice(factors, _MOST_MATCHES)
        ]
        return sorted(found, key=lambda each: each[0].casefold() != typed)

    return SearchBox(window, "Find a variable or factor", search)


def find_command(window: QWidget, actions: Actions) -> SearchBox:
    actions.refresh()
    commands = [
        (command_path(action), keys_of(action) if action.isEnabled() else _NOT_NOW, action.trigger)
        for action in actions
    ]

    def search(typed: str) -> list[Match]:
        typed = _plain(typed)
        found: list[Match] = [
            each for each in commands if all(word in _plain(each[0]) for word in typed.split())
        ]
        found.sort(key=lambda each: not _plain(each[0]).split(" ▸ ")[-1].startswith(typed))
        return sorted(found, key=lambda each: each[1] == _NOT_NOW)

    return SearchBox(window, "Search commands", search)


def _plain(words: str) -> str:
    """As an ordinary keyboard writes them, so that "4x4" finds "4×4"."""
    return words.casefold().translate(_AS_TYPED)


def command_path(action: QAction) -> str:
    """Such as "View ▸ Colour variables by ▸ Error"."""
    names = [action.iconText()]
    menu: QObject | None = next(
        each for each in action.associatedObjects() if isinstance(each, QMenu)
    )
    while isinstance(menu, QMenu):
        names.append(menu.title().replace("&", ""))
        menu = menu.parent()
    return " ▸ ".join(filter(None, reversed(names)))


def keys_of(action: QAction) -> str:
    return action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
