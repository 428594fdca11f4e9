"""The lesson editor, which stands beside the window and uses it as its preview."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QDockWidget

from bethelab import FactorGraph, InputError
from bethelab.progress import silent
from bethelab_gui.app.shell import Shell
from bethelab_gui.base import text
from bethelab_gui.base.jobs import Job, Task
from bethelab_gui.files import prompts
from bethelab_gui.files.file_actions import remember
from bethelab_gui.lessons.authoring.capture import Capture, one_line
from bethelab_gui.lessons.authoring.editor_panel import EditorPanel
from bethelab_gui.lessons.authoring.lesson_file import LessonFile
from bethelab_gui.lessons.authoring.preview import Preview, Reading, line_of
from bethelab_gui.lessons.authoring.rewriting import Place, Rewriter, with_models_inside
from bethelab_gui.lessons.authoring.source import Folds, Span, scene_at, scene_spans
from bethelab_gui.lessons.lesson import SUFFIX
from bethelab_gui.lessons.lesson_player import LessonPlayer
from bethelab_gui.lessons.outline import MOST_SCENES

_PAUSE_MS = 100
_WIDTH_SHARE = 0.29
_Then = Callable[[], object]


class LessonEditor(QDockWidget):
    """Holds the whole text of one lesson. Every change to it, typed or not, can be undone."""

    def __init__(self, shell: Shell, player: LessonPlayer) -> None:
        super().__init__(shell.window)
        self._shell, self._player, self._notices = shell, player, shell.workspace.notices
        self.file: LessonFile | None = None
        self.reading: Reading | None = None  # the last that had no fault
        self.fault: InputError | None = None
        self._folds, self._preview = Folds(), Preview(player)
        self._text = self._saved = self._remark = ""
        self._spans: list[Span] = []
        self._is_steering = False
        self._reader = Job(shell.workspace.jobs)
        self._rewriter = Job(shell.workspace.jobs, "Rewriting the lesson", writes=True)
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._read)
        self.panel = EditorPanel(
            {
                "undo": lambda: self.source.undo(),
                "redo": lambda: self.source.redo(),
                "save": self.save,
                "close": partial(self.if_saved, self._put_away),
                "scene": self.add_scene,
                "beat": self.add_beat,
                "update": self.update_beat,
                "up": lambda: self.move_scene(self.scene, self.scene - 1),
                "down": lambda: self.move_scene(self.scene, self.scene + 1),
                "delete": self.delete_scene,
            }
        )
        self.source, scenes = self.panel.source, self.panel.scenes
        self.setFeatures(self.DockWidgetFeature.NoDockWidgetFeatures)
        self.toggleViewAction().setVisible(False)
        self.setTitleBarWidget(self.panel.heading)
        self.setWidget(self.panel)
        self.hide()
        shell.window.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, self)
        self.source.textChanged.connect(self._follow_text)
        self.source.cursorPositionChanged.connect(self._follow_cursor)
        self.source.save_asked.connect(self.save)
        scenes.currentRowChanged.connect(self._choose_scene)
        scenes.itemClicked.connect(lambda item: self._choose_scene(scenes.row(item)))
        scenes.itemActivated.connect(self._select_title)
        scenes.dropped.connect(self.move_scene)
        player.scene_changed.connect(self._follow_player)
        shell.presenting.started.connect(self.hide)
        # Not until the window has its size back, which the room for the editor would keep from it.
        shell.presenting.stopped.connect(self._come_back, Qt.ConnectionType.QueuedConnection)
        shell.files.if_rest_saved = self.if_saved
        shell.window.installEventFilter(self)

    @property
    def is_modified(self) -> bool:
        return self.file is not None and self._text != self._saved

    @property
    def scene(self) -> int:
        """The one at the cursor."""
        return scene_at(self._spans, self.source.line)

    # Opening and saving

    def begin(self, then: _Then | None = None) -> None:
        """With the user's own lesson; or with a copy of a shipped one; or else with a new one."""
        lesson = self._player.lesson
        if lesson and self._player.is_users_own:
            self.open(lesson.path, then)
        elif self.file and (then or not lesson):
            self.open(self.file.path, then)
        else:
            copied = None if then else lesson
            title = "Save a copy of the lesson" if copied else "Begin a lesson"
            stem, kinds = copied.title if copied else "My lesson", {SUFFIX: "Bethe Lab lesson"}
            if path := prompts.ask_where_to_save(self._shell.window, title, stem, kinds):
                first = partial(self._copy, copied.path) if copied else self._add_and_save
                self.open(path.resolve(), first)

    def add_to_file(self) -> None:
        self.begin(self._add_and_save)

    def _add_and_save(self) -> None:
        """At the end. Typing that has not been saved is left for its author to save."""
        self.add_scene(MOST_SCENES, None if self.is_modified else self.save)

    def _copy(self, path: Path) -> None:
        place = self._player.index, self._player.beat
        self._put(with_models_inside(path, silent))
        self._read(place)
        self.save()

    def open(self, path: Path, then: _Then | None = None) -> None:
        if self.file is None or self.file.path != path:
            self.if_saved(lambda: self._notices.attempt(partial(self._open, path, then)))
            return
        self._notice_changes_on_disk()
        self.source.setFocus()
        if then:
            then()

    def _open(self, path: Path, then: _Then | None) -> None:
        file, player, self._folds = (
            LessonFile(path, self._shell.workspace.jobs),
            self._player,
            Folds(),
        )
        saved, draft = file.read() or f"# {one_line(path.stem)}\n", file.draft()
        self._rewriter.drop()
        self.file, self.reading, self._saved = file, None, self._folds.folded(saved)
        self.source.setPlainText(self._saved)
        self._follow_text()
        if draft not in (None, saved):
            self._put(draft or "", "This is the text that you left unsaved. Undo gives the file's.")
        if not (self.isVisible() or self._shell.presenting.is_on):
            window = self._shell.window
            self.show()
            window.resizeDocks(
                [self], [round(_WIDTH_SHARE * window.width())], Qt.Orientation.Horizontal
            )
            self.source.setFocus()
        if then:
            self._pause.stop()
            then()
        else:
            is_open = player.lesson is not None and player.lesson.path == path
            self._read((player.index, player.beat) if is_open else (0, 0))

    def reload(self) -> None:
        """Of the lesson that is playing. If it is the one being edited, Undo takes it back."""
        lesson = self._player.lesson
        if self.file and lesson and lesson.path == self.file.path:
            self._preview = Preview(self._player)
            self._load_file()
        else:
            self._player.reload()

    def _load_file(self) -> None:
        def load() -> None:
            assert self.file
            place, whole = self._place(), self.file.read()
            self._saved = self._folds.folded(whole)
            self._put(whole, "This is the file as it is on disk. Undo gives the text before.")
            self._read(place)

        self._notices.attempt(load)

    def save(self, then: _Then | None = None) -> None:
        if (file := self.file) is None:
            return
        if file.is_outdated:
            both = prompts.ask_to_keep_both(self._shell.window, file.path.name)
            if both is None:
                return
            if both:
                self._save_as(then)
                return
        self._write(file, then)

    def _save_as(self, then: _Then | None = None) -> None:
        assert self.file
        window, old = self._shell.window, self.file.path
        kinds = {SUFFIX: "Bethe Lab lesson"}
        if path := prompts.ask_where_to_save(window, "Save as", old.stem, kinds, old.parent):
            self._write(LessonFile(path.resolve(), self._shell.workspace.jobs), then)

    def _write(self, file: LessonFile, then: _Then | None) -> None:
        shown, old = self._text, self.file

        def written() -> None:
            remember(file.path)
            if old and self.file is old:
                old.discard_draft()
                self.file, self._saved, self._remark = file, shown, ""
                self._keep_draft()
                self._show_state() if file is old else self._read()
            if then:
                then()

        def failed(error: Exception) -> None:
            self._notices.report(error, {"Save elsewhere…": self._save_as})

        file.write(self._folds.unfolded(shown), written, failed)

    def if_saved(self, then: _Then) -> None:
        """Go on once the author has saved the text or given it up."""
        if self.file is None or not self.is_modified:
            self._pause.stop()
            then()
        elif save := prompts.ask_to_save(self._shell.window, self.file.path.name):
            self.save(partial(self.if_saved, then))
        elif save is not None:
            self._pause.stop()
            self.file.discard_draft()
            then()

    def _put_away(self) -> None:
        """The lesson goes on playing, as its file has it."""
        is_stale = self._preview.place and (self.is_modified or self.fault)
        for job in (self._reader, self._rewriter):
            job.drop()
        self.file = self.reading = None
        self.hide()
        if is_stale:
            self._player.reload()

    def _come_back(self) -> None:
        self.setVisible(self.file is not None and not self._shell.presenting.is_on)

    def _keep_draft(self) -> None:
        def failed(error: Exception) -> None:
            self._remark = "No copy can be kept against a crash, so save often."
            self._show_state()

        if self.file and self.is_modified:
            self.file.keep_draft(self._folds.unfolded(self._text), failed)
        elif self.file:
            self.file.discard_draft()

    def _notice_changes_on_disk(self) -> None:
        if self.file and self.file.is_outdated:
            self._show_state() if self.is_modified else self._load_file()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.WindowActivate and watched is self._shell.window:
            self._notice_changes_on_disk()
        return False

    # Scenes

    def add_scene(self, after: int | None = None, then: _Then | None = None) -> None:
        capture, after = Capture.of(self._shell), self.scene if after is None else after
        self._rewrite(lambda text: text.add_scene(after, capture), capture.model.graph, then)

    def add_beat(self) -> None:
        capture, scene = Capture.of(self._shell), self.scene
        self._rewrite(lambda text: text.add_beat(scene, capture), capture.model.graph)

    def update_beat(self) -> None:
        capture, place = Capture.of(self._shell), self._place()
        self._rewrite(lambda text: text.update(place, capture), capture.model.graph)

    def move_scene(self, index: int, to: int) -> None:
        self._rewrite(lambda text: text.move(index, to))

    def delete_scene(self) -> None:
        scene = self.scene
        self._rewrite(lambda text: text.delete(scene))

    def _rewrite(
        self,
        edit: Callable[[Rewriter], Place],
        captured: FactorGraph | None = None,
        then: _Then | None = None,
    ) -> None:
        """The text is touched only if the lesson will open afterwards."""
        assert self.file
        path, before, folds = self.file.path, self._text, self._folds
        self._shell.workspace.commit()

        def work(task: Task) -> tuple[Reading, Place]:
            rewriter = Rewriter(path, folds.unfolded(before), task.check)
            place = edit(rewriter)
            return Reading.of(path, folds.folded(rewriter.text), folds, task), place

        def done(outcome: tuple[Reading, Place]) -> None:
            if self._text != before:  # typed meanwhile
                self._rewrite(edit, captured, then)
                return
            reading, place = outcome
            self._put(reading.text)
            is_unchanged = self._shell.workspace.graph is captured
            self._accept(reading, place, captured if is_unchanged else None)
            if captured is not None:
                self._go_to_words(place)
            if then:
                then()

        def failed(error: Exception) -> None:
            if isinstance(error, InputError):
                error = InputError(f"the lesson is left as it was, since {error.cause}")
            self._shell.workspace.jobs.failed.emit(error)

        self._rewriter.start(work, done, failed)

    # The text and its preview

    def _put(self, whole: str, remark: str = "") -> None:
        self._steer(partial(self.source.put, self._folds.folded(whole)))
        self._remark = remark
        self._show_state()

    def _steer(self, action: _Then) -> None:
        """The cursor and the player follow each other only where the author has moved one."""
        was, self._is_steering = self._is_steering, True
        try:
            action()
        finally:
            self._is_steering = was

    def _follow_text(self) -> None:
        if (now := self.source.text) != self._text:  # new colours count as a change too
            self._text, self._spans, self._remark = now, scene_spans(now), ""
            self._reader.drop()
            self._pause.start()
        self._show_state()

    def _read(self, place: Place | None = None) -> None:
        self._pause.stop()
        if self.file:
            self._keep_draft()
            read = partial(Reading.of, self.file.path, self._text, self._folds)
            self._reader.start(
                read, lambda found: self._accept(found, place), partial(self._refuse, place)
            )

    def _accept(
        self, reading: Reading, place: Place | None, captured: FactorGraph | None = None
    ) -> None:
        self._pause.stop()
        self._reader.drop()
        self._keep_draft()
        self.reading, self.fault = reading, None
        self.source.mark_fault(None)
        if place:
            self._go_to(place)
        self._steer(partial(self._preview.show, reading, self._place(), captured))
        self._show_state()

    def _refuse(self, place: Place | None, error: Exception) -> None:
        """The window goes on showing the last version that had no fault."""
        if not isinstance(error, InputError):
            self._shell.workspace.jobs.failed.emit(error)
            return
        self.fault, line = error, line_of(error)
        self.source.mark_fault(line and self._folds.line_in(self._text, line) - 1)
        if place:
            self._go_to_fault()
        self._show_state()

    @property
    def _is_read(self) -> bool:
        return self.reading is not None and self.reading.text == self._text

    def _place(self) -> Place:
        """Of the cursor."""
        if self.reading and self._is_read:
            return self.scene, self.reading.beat_at(self.scene, self.source.line)
        return self.scene, 0

    def _follow_cursor(self) -> None:
        is_free = not (self._is_steering or self.source.textCursor().hasSelection())
        if self.reading and is_free and self.reading.text == self.source.text:
            self._steer(partial(self._preview.show, self.reading, self._place()))
        elif is_free and not (self.reading or self.fault):
            self._pause.start()
        self._show_state()

    def _follow_player(self) -> None:
        place = self._preview.place
        if place and self._is_read and not self._is_steering and place != self._place():
            self._go_to(place)

    def _go_to(self, place: Place) -> None:
        assert self.reading
        scene = min(place[0], len(self._spans) - 1)
        starts = self.reading.starts[scene]
        line = starts[min(place[1], len(starts) - 1)]
        self._steer(partial(self.source.go_to, line, self._spans[scene].start if scene else 0))

    def _go_to_words(self, place: Place) -> None:
        """To the last line of the beat, before the blank one that ends it."""
        assert self.reading
        ends = [*self.reading.starts[place[0]][1:], self._spans[place[0]].stop]
        self._steer(partial(self.source.go_to, max(ends[place[1]] - 2, self.source.line)))
        if self.isVisible():
            self.source.setFocus()

    def _go_to_fault(self) -> None:
        if self.source.fault_line is not None:
            self.source.go_to(self.source.fault_line)
            self.source.setFocus()

    def _choose_scene(self, index: int) -> None:
        if 0 <= index < len(self._spans):
            span = self._spans[index]
            self.source.go_to(span.heading, span.start if index else 0)
            self._follow_cursor()

    def _select_title(self) -> None:
        span = self._spans[self.scene]
        self.source.go_to(span.heading)
        cursor, keep = self.source.textCursor(), QTextCursor.MoveMode.KeepAnchor
        cursor.setPosition(cursor.position() - len(span.title.encode("utf-16-le")) // 2, keep)
        self.source.setTextCursor(cursor)
        self.source.setFocus()

    def _show_state(self) -> None:
        if (file := self.file) is None:
            return
        panel, count, line = self.panel, len(self._spans), self.source.fault_line
        panel.name.setText(file.path.stem + " •" * self.is_modified)
        panel.name.setToolTip(text.tooltip(str(file.path)))
        faulty = None if line is None else scene_at(self._spans, line)
        panel.scenes.show_titles([span.title for span in self._spans], self.scene, faulty)
        is_sound = self.fault is None and count > 0
        enabled = {
            "save": self.is_modified,
            "scene": is_sound or not count,
            "beat": is_sound,
            "update": is_sound,
            "up": is_sound and self.scene > 0,
            "down": is_sound and self.scene < count - 1,
            "delete": is_sound and count > 1,
        }
        for name, is_enabled in enabled.items():
            panel.buttons[name].setEnabled(is_enabled)
        panel.scenes.setDragEnabled(is_sound)
        if self.is_modified and file.is_outdated:
            words = "Another program has changed the file."
            panel.tell(words, "warning", ("Load that", self._load_file))
        elif self.fault and line is not None:
            offer = None if self.source.line == line else ("Go there", self._go_to_fault)
            panel.tell(f"Line {line + 1}: {self.fault.cause}", "bad", offer)
        elif self.fault:
            panel.tell(text.sentence(self.fault.cause), "bad")
        elif self._remark:
            panel.tell(self._remark, "warning")
        else:
            state = "Not saved yet." if self.is_modified else "Saved."
            panel.tell(f"{text.counted(count, 'scene')}, no faults. {state}", "muted")
