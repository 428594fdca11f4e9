"""Copies of unsaved work, which outlive a crash or the opening of an example."""

import json
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QStandardPaths, QTimer, Signal

import bethelab
from bethelab import FactorGraph
from bethelab_gui.base.jobs import Job, Jobs, Task
from bethelab_gui.document.document import UNTITLED, Document
from bethelab_gui.document.origin import Origin

_DELAY_MS = 500
_EDGES_FOR_EACH_MS = 100  # a large graph takes long to write, so it is written less often


@dataclass(frozen=True)
class Draft:
    """A model in the recovery folder, with a note of where it came from."""

    file: Path
    title: str
    origin: Origin | None
    written: float
    set_aside: bool

    def write(self, graph: FactorGraph) -> None:
        note = {"title": self.title, "path": None, "aside": self.set_aside}
        if self.origin:
            note |= {"path": str(self.origin.path), "stamp": self.origin.stamp}
        self.file.with_suffix(".json").write_text(json.dumps(note), "utf-8")
        # Nobody waits for a draft, so it gives way to the window between its pieces.
        bethelab.save(graph, self.file, progress=lambda _: time.sleep(0.001))

    def discard(self) -> None:
        for suffix in (".bethe", ".json"):
            with suppress(OSError):
                self.file.with_suffix(suffix).unlink()


def drafts() -> list[Draft]:
    """The unsaved work that no open window is looking after, newest first."""
    found = []
    for file in folder().glob("[!.]*.bethe"):
        lock = _lock_of(file)
        if not lock.tryLock(0):
            continue
        lock.unlock()
        try:
            note = json.loads(file.with_suffix(".json").read_text("utf-8"))
        except (OSError, ValueError):  # the process died while writing it; the model is whole
            note = {"title": UNTITLED, "path": None, "aside": False}
        origin = note["path"] and Origin(Path(note["path"]), note.get("stamp"))
        found.append(Draft(file, note["title"], origin, file.stat().st_mtime, note["aside"]))
    return sorted(found, key=lambda draft: -draft.written)


class Recovery(QObject):
    """Keeps a draft of the document for as long as it has unsaved work."""

    failed = Signal()  # once, and again only after a draft has been written

    def __init__(self, document: Document, jobs: Jobs) -> None:
        super().__init__()
        self._document = document
        self._job = Job(jobs)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._keep)
        self._file: Path | None = None
        self._lock: QLockFile | None = None
        self._failing = False
        document.history_changed.connect(self._schedule)

    def new_draft(self) -> Draft:
        """A place to set the document aside."""
        return self._draft(_new_file(), set_aside=True)

    def adopt(self, draft: Draft) -> None:
        """The document now holds this draft, so its file is this window's to keep or delete."""
        self._release()
        if (lock := _lock_of(draft.file)).tryLock(0):  # else another window has recovered it too
            self._file, self._lock = draft.file, lock

    def close(self) -> None:
        self._timer.stop()
        self._release()

    def _schedule(self) -> None:
        if not self._document.modified:
            self.close()
        elif not self._timer.isActive():
            edges = self._document.graph.structure.edge_count
            self._timer.start(_DELAY_MS + edges // _EDGES_FOR_EACH_MS)

    def _keep(self) -> None:
        if self._job.task is not None:
            self._timer.start()
            return
        if self._file is None:
            self._file = _new_file()
            self._lock = _lock_of(self._file)
            self._lock.tryLock(0)
        draft, graph = self._draft(self._file, set_aside=False), self._document.graph

        def write(task: Task) -> None:
            try:
                draft.write(graph)
            finally:
                if task.cancelled:
                    draft.discard()

        self._job.start(write, self._written, self._written)

    def _written(self, error: Exception | None) -> None:
        if error and not self._failing:
            self.failed.emit()
        self._failing = error is not None

    def _draft(self, file: Path, *, set_aside: bool) -> Draft:
        return Draft(file, self._document.title, self._document.origin, time.time(), set_aside)

    def _release(self) -> None:
        self._job.drop()
        if self._file and self._lock:
            self._draft(self._file, set_aside=False).discard()
            self._lock.unlock()
        self._file = self._lock = None


def folder() -> Path:
    data = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppDataLocation)
    return Path(data) / "recovery"


def _new_file() -> Path:
    with suppress(OSError):  # writing the draft will say what is wrong
        folder().mkdir(parents=True, exist_ok=True)
    return folder() / f"{uuid.uuid4().hex}.bethe"


def _lock_of(file: Path) -> QLockFile:
    lock = QLockFile(str(file.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # stale only when its process is gone, however old it is
    return lock
