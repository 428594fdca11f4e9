"""A button whose menu ticks the parts of a picture that are shown."""

from collections.abc import Callable, Collection, Mapping

from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QMenu

from bethelab_gui.widgets.basics import IconButton


class Ticks(IconButton):
    """`captions` go by the parts' names. `chosen` hears only what the user ticks."""

    def __init__(self, captions: Mapping[str, str], chosen: Callable[[], object]) -> None:
        super().__init__("eye-outline", "What to show")
        menu = self._menu = QMenu(self)
        self.items = {name: menu.addAction(caption) for name, caption in captions.items()}
        for item in self.items.values():
            item.setCheckable(True)
            item.setChecked(True)
            item.triggered.connect(lambda: chosen())
        self.clicked.connect(lambda: menu.popup(self.mapToGlobal(self.rect().bottomLeft())))

    def hideEvent(self, event: QHideEvent) -> None:
        self._menu.close()

    def __contains__(self, name: str) -> bool:
        """A part that the menu does not list is always shown."""
        return name not in self.items or self.items[name].isChecked()

    @property
    def ticked(self) -> list[str]:
        return [name for name in self.items if name in self]

    def tick(self, names: Collection[str]) -> None:
        for name, item in self.items.items():
            item.setChecked(name in names)
