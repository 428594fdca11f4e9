"""The file that the editor writes, and a copy of its unsaved text that outlives a crash."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from bethelab import InputError, formats
from bethelab_gui.base.jobs import Job, Jobs, Task
from bethelab_gui.document import recovery
from bethelab_gui.document.origin import Origin
from bethelab_gui.lessons.outline import MOST_BYTES, lesson_text


class LessonFile:
    """`saved` is the text of the version that was last read or written, which `origin` stamps."""

    def __init__(self, path: Path, jobs: Jobs) -> None:
        self.path, self.origin, self.saved = path, Origin(path, None), ""
        self._line_end = "\n"
        name = hashlib.sha256(bytes(path)).hexdigest()[:32]
        self._draft = recovery.folder() / f"{name}.lesson"
        self._drafting, self._writing = Job(jobs), Job(jobs, f"Writing {path.name}", writes=True)

    @property
    def is_outdated(self) -> bool:
        """Whether another program has written the file since."""
        return self._writing.task is None and self.origin.is_outdated

    def read(self) -> str:
        """Empty if there is no file yet."""
        origin = Origin.now(self.path)
        self.saved, self.origin = lesson_text(self.path) if origin.stamp else "", origin
        with suppress(OSError), self.path.open("rb") as file:
            self._line_end = "\r\n" if file.readline().endswith(b"\r\n") else "\n"
        return self.saved

    def write(
        self, text: str, done: Callable[[], object], failed: Callable[[Exception], object]
    ) -> None:
        def work(_: Task) -> Origin:
            data = _encoded(text.replace("\n", self._line_end))
            if len(data) > MOST_BYTES:
                raise too_long()
            with formats.atomic_write(self.path) as file:
                file.write(data)
            return Origin.now(self.path)

        def written(origin: Origin) -> None:
            self.saved, self.origin = text, origin
            done()

        self._writing.start(work, written, failed)

    def draft(self) -> str | None:
        """The text that was never saved nor given up, if there is one."""
        with suppress(InputError):
            return lesson_text(self._draft)
        return None

    def keep_draft(self, text: str, failed: Callable[[Exception], object]) -> None:
        def work(task: Task) -> None:
            self._draft.parent.mkdir(parents=True, exist_ok=True)
            with formats.atomic_write(self._draft) as file:
                file.write(_encoded(text))
            if task.cancelled:
                self._draft.unlink(missing_ok=True)

        self._drafting.start(work, lambda _: None, failed)

    def discard_draft(self) -> None:
        self._drafting.drop()
        with suppress(OSError):
            self._draft.unlink()


def too_long() -> InputError:
    return InputError(
        f"a lesson may have {MOST_BYTES >> 20} MB at most: save a large model beside it, and write"
        " “model: file NAME”"
    )


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")
