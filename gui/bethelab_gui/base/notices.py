"""Notices: messages to the user that appear over the canvas and block nothing."""

import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from PySide6.QtCore import QObject, Signal

from bethelab import InputError
from bethelab_gui.base.text import sentence

Offers = Mapping[str, Callable[[], object]]
"""Buttons: a caption, and what it does."""


@dataclass(frozen=True)
class Notice:
    """A message to the user, with buttons for what can be done about it.

    One that `is_aside` is for a moment only: it covers no view or stage, and goes at the next edit.
    """

    text: str
    offers: Offers = field(default_factory=dict)
    is_error: bool = False
    is_aside: bool = False


class Notices(QObject):
    """What a window has to say: one `hint` about the open model, and the `latest` notice."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.hint = ""
        self.latest: Notice | None = None

    def set_hint(self, hint: str) -> None:
        self.hint = hint
        self.changed.emit()

    def tell(self, text: str, offers: Offers | None = None, *, is_aside: bool = False) -> None:
        self._show(Notice(text, offers or {}, is_aside=is_aside))

    def report(self, error: BaseException, offers: Offers | None = None) -> None:
        if isinstance(error, InputError | OSError):
            text = sentence(str(error))
        else:
            traceback.print_exception(error)
            text = f"Something went wrong ({type(error).__name__}: {error}). Your graph is intact."
        self._show(Notice(text, offers or {}, is_error=True))

    def attempt(self, action: Callable[[], object]) -> bool:
        """Do it, or tell the user why it cannot be done."""
        try:
            action()
        except InputError as error:
            self.report(error)
            return False
        return True

    def dismiss(self) -> None:
        self._show(None)

    def withdraw(self, text: str) -> None:
        """Dismiss this notice, unless another has taken its place."""
        if self.latest and self.latest.text == text:
            self.dismiss()

    def _show(self, notice: Notice | None) -> None:
        self.latest = notice
        self.changed.emit()
