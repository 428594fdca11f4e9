"""All of a window's actions by name, each with the rule for when it is enabled or ticked."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from bethelab_gui.base.notices import Notices
from bethelab_gui.controls.keyboard import finish_typing
from bethelab_gui.widgets.basics import IconButton

Keys = str | QKeySequence.StandardKey


@dataclass(frozen=True)
class _Entry:
    """An action, with its icon and its rules."""

    action: QAction
    icon: str
    enabled: Callable[[], object] | None
    checked: Callable[[], bool] | None
    caption: Callable[[], str] | None


class Actions(QObject):
    """A window's actions, each named by its caption in lower case, without marks: "save as"."""

    def __init__(self, window: QWidget, notices: Notices) -> None:
        super().__init__(window)
        self._window, self._notices = window, notices
        self._entries: dict[str, _Entry] = {}

    def __getitem__(self, name: str) -> QAction:
        return self._entries[name].action

    def __iter__(self) -> Iterator[QAction]:
        return (entry.action for entry in self._entries.values())

    @property
    def names(self) -> list[str]:
        return list(self._entries)

    def add(
        self,
        menu: QMenu,
        words: str,
        do: Callable[[], object],
        keys: Keys | Sequence[Keys] = (),
        *,
        icon: str = "",
        enabled: Callable[[], object] | None = None,
        checked: Callable[[], bool] | None = None,
        caption: Callable[[], str] | None = None,
        name: str = "",
    ) -> QAction:
        def trigger() -> None:
            finish_typing(self._window)
            self._notices.attempt(do)
            self.refresh()

        action = QAction(words, self, checkable=checked is not None)
        listed = [keys] if isinstance(keys, str | QKeySequence.StandardKey) else keys
        sequences = [
            sequence
            for key in listed
            for sequence in (
                [QKeySequence(key)] if isinstance(key, str) else QKeySequence.keyBindings(key)
            )
        ]
        # The same keys twice would be ambiguous, and then neither would fire.
        action.setShortcuts(list({each.toString(): each for each in sequences}.values()))
        action.triggered.connect(trigger)
        menu.addAction(action)
        self._window.addAction(action)  # so that its keys work without the menu bar
        name = name or words.replace("&", "").rstrip("…").lower()
        assert name not in self._entries, name
        self._entries[name] = _Entry(action, icon, enabled, checked, caption)
        return action

    def button(self, name: str, size: int = 20) -> IconButton:
        entry = self._entries[name]
        keys = entry.action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        made = IconButton(entry.icon, f"{name.capitalize()} ({keys})", entry.action.trigger, size)
        entry.action.enabledChanged.connect(made.setEnabled)
        made.setEnabled(entry.action.isEnabled())
        return made

    def refresh(self) -> None:
        for entry in self._entries.values():
            if entry.enabled:
                entry.action.setEnabled(bool(entry.enabled()))
            if entry.checked:
                entry.action.setChecked(entry.checked())
            if entry.caption:
                entry.action.setText(entry.caption())
