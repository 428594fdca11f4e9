"""The cards that float over the canvas: hints and notices above, slow work below."""

import time
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QFrame, QLabel, QLayout, QProgressBar, QWidget

from bethelab import compiling
from bethelab_gui.base.jobs import Job, Jobs
from bethelab_gui.base.notices import Notice, Notices
from bethelab_gui.base.theme import appearance, theme
from bethelab_gui.widgets.basics import IconButton, button, clear, column, label, row, set_role

_SLOW_SECONDS = 0.35
_GLANCE_MS, _LETTER_MS = 1_500, 90  # how long news takes to read


class _Card(QFrame):
    def __init__(self, canvas: QWidget) -> None:
        super().__init__(canvas)
        self.setObjectName("card")
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self.setCursor(Qt.CursorShape.ArrowCursor)
        self._canvas = canvas
        self.words = label(wrap=True)
        self.hide()
        canvas.installEventFilter(self)
        appearance().changed.connect(self.place, Qt.ConnectionType.QueuedConnection)

    def float_over(self, widget: QWidget) -> None:
        """Move to another widget, as when a view takes the canvas's place."""
        if widget is not self._canvas:
            is_hidden = self.isHidden()
            self._canvas.removeEventFilter(self)
            self._canvas = widget
            widget.installEventFilter(self)
            self.setParent(widget)
            self.setHidden(is_hidden)
            self.place()

    def place(self) -> None:
        """As wide as one line of its words, if there is room."""
        layout = self.layout()
        assert layout is not None
        self._wrap(False)
        width = min(layout.sizeHint().width() + 6, self._canvas.width() - 20)
        self._wrap(True)
        self.resize(width, max(layout.totalHeightForWidth(width), layout.minimumSize().height()))
        self.move(*self._corner())

    def _wrap(self, wrap: bool) -> None:
        for words in self.findChildren(QLabel):
            words.setWordWrap(wrap)
        for layout in self.findChildren(QLayout):
            layout.invalidate()

    def _corner(self) -> tuple[int, int]:
        return (self._canvas.width() - self.width()) // 2, 10

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and not self.isHidden():
            self.place()
        return False


class NoticeCard(_Card):
    def __init__(self, canvas: QWidget, notices: Notices) -> None:
        super().__init__(canvas)
        self._notices, self._home = notices, canvas
        self.offers = row()
        self.words.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.words.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        line = row(self.words, self.offers, IconButton("close", "Dismiss", self._dismiss, 14))
        line.setStretch(0, 1)
        self.hint = label(role="muted", wrap=True)
        layout = column(line, self.hint, spacing=0)
        layout.setContentsMargins(12, 3, 4, 3)
        self.setLayout(layout)
        self._expiry = QTimer(self, singleShot=True)
        self._expiry.timeout.connect(notices.dismiss)
        notices.changed.connect(self._refresh)
        appearance().changed.connect(self._refresh)

    def float_over(self, widget: QWidget) -> None:
        if widget is not self._canvas:
            super().float_over(widget)
            self._refresh()

    def _refresh(self) -> None:
        """Show the notice, for a time if it is plain news. Hints and asides need the canvas."""
        has_hint = self._canvas is self._home and not theme().presenting
        latest, hint = self._notices.latest, self._notices.hint if has_hint else ""
        if latest and latest.is_aside and not has_hint:
            latest = None
        notice = latest or Notice(hint)
        if latest and not (latest.is_error or latest.offers):
            self._expiry.start(_GLANCE_MS + _LETTER_MS * len(notice.text))
        else:
            self._expiry.stop()
        self.words.setText(notice.text)
        self.hint.setText(hint)
        self.hint.setVisible(bool(hint and notice.offers))
        set_role(self, "bad" if notice.is_error else "")
        clear(self.offers)
        for caption, accept in notice.offers.items():
            self.offers.addWidget(offer := button(caption, partial(self._accept, accept)))
            offer.show()
        self.setVisible(bool(notice.text))
        self.place()

    def _accept(self, accept: Callable[[], object]) -> None:
        self._notices.dismiss()
        accept()

    def _dismiss(self) -> None:
        self._notices.dismiss() if self._notices.latest else self._notices.set_hint("")


class ActivityCard(_Card):
    """Work that has gone on long enough to notice, with a way to stop it."""

    def __init__(self, canvas: QWidget, jobs: Jobs) -> None:
        super().__init__(canvas)
        self._jobs = jobs
        self._job: Job | None = None
        self._bar = QProgressBar(textVisible=False)
        self._bar.setAccessibleName("Progress")
        self.cancel = button("Cancel", self._cancel)
        layout = row(self.words, self._bar, self.cancel, spacing=10)
        layout.setContentsMargins(12, 5, 6, 5)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._refresh)
        jobs.started.connect(self._watch)

    def _corner(self) -> tuple[int, int]:
        spare = self._canvas.size() - self.size()
        return spare.width() - 10, max(spare.height() - theme().px(38), spare.height() // 2)

    def _watch(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _cancel(self) -> None:
        if self._job:
            self._job.cancel()
        self._refresh()

    def _refresh(self) -> None:
        if not self._jobs.active:
            self._timer.stop()
        long_ago, active = time.monotonic() - _SLOW_SECONDS, self._jobs.active
        slow = [job for job in active if job.title and job.task and job.task.started < long_ago]
        self._job = slow[-1] if slow else None
        busy = bool(compiling.in_progress and self._jobs.active)
        if busy:
            self.words.setText("Compiling this part of the engine, the first time only.")
        elif self._job:
            self.words.setText(f"{self._job.title}…")
        share = self._job.task.share if self._job and self._job.task else 0
        self._bar.setRange(0, 1000 if share > 0 and not busy else 0)
        self._bar.setValue(round(share * 1000))
        self._bar.setFixedWidth(theme().px(90))
        self.cancel.setVisible(self._job is not None)
        self.setVisible(busy or self._job is not None)
        self.place()
