"""The card that shows one number."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QSizePolicy

from bethelab_gui.base import text
from bethelab_gui.base.theme import appearance, theme
from bethelab_gui.widgets.basics import column, label, set_role
from bethelab_gui.widgets.fitting import PRECISE_DECIMALS, Fitted, four_digits

_NARROW = 112


class Tile(QFrame):
    """A number with its name above, and what it means below.

    A narrow tile goes by its `brief` name, and keeps only a verdict or the reason for no number.
    """

    def __init__(self, name: str, brief: str = "") -> None:
        super().__init__()
        self.setObjectName("card")
        self.name, self.number = Fitted(role="muted"), Fitted(role="number")
        self.meaning = label(wrap=True)
        self.meaning.setAlignment(Qt.AlignmentFlag.AlignTop)
        layout = column(self.name, self.number, self.meaning, None, spacing=0, margin=8)
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.rename(name, brief)
        appearance().changed.connect(self._restyle)
        self._restyle()

    def rename(self, name: str, brief: str = "") -> None:
        self.setAccessibleName(name)
        self.name.brief = brief
        self._suit_the_room()

    def tell(self, number: str, meaning: str = "", role: str = "muted") -> None:
        self.number.setText(four_digits(number) if theme().presenting else number)
        self.number.setToolTip("")
        self.meaning.setText(meaning)
        self.setAccessibleDescription(f"{number}, {meaning}")
        set_role(self.meaning, role)
        self._suit_the_room()

    def tell_value(self, value: float | None, meaning: str = "", role: str = "muted") -> None:
        """To four decimals. Pointing at it gives more."""
        self.tell(text.number(value), meaning, role)
        self.number.setToolTip(text.number(value, PRECISE_DECIMALS))

    def resizeEvent(self, event: QResizeEvent) -> None:
        was_hidden = self.meaning.isHidden()
        self._suit_the_room()
        if was_hidden != self.meaning.isHidden():  # The row goes on with the heights that it had.
            QTimer.singleShot(0, self, self.updateGeometry)

    def _restyle(self) -> None:
        bare = "#card { border: none; background: transparent; }"
        self.setStyleSheet(bare if theme().presenting else "")

    def _suit_the_room(self) -> None:
        is_wide = self.width() >= theme().px(_NARROW)
        self.name.setText((not is_wide and self.name.brief) or self.accessibleName())
        is_vital = self.meaning.property("role") != "muted" or self.number.text() == text.NOTHING
        self.meaning.setVisible(is_wide or (is_vital and bool(self.meaning.text())))
