"""What the actions of the Export submenu do."""

from contextlib import closing
from functools import partial

from PySide6.QtGui import QGuiApplication, QImage

from bethelab import InputError
from bethelab.formats import atomic_write
from bethelab_gui.app.shell import Shell
from bethelab_gui.base.jobs import Job, Task
from bethelab_gui.export import picture, writing
from bethelab_gui.export.drawing_process import DrawingProcess
from bethelab_gui.export.kinds import HANDOUTS, KINDS, ExportKind, kind_for
from bethelab_gui.export.subject import Subject
from bethelab_gui.files import prompts
from bethelab_gui.lessons.lesson import Lesson
from bethelab_gui.playback.runner import END


class Exporter:
    """Writes or copies what a window shows."""

    def __init__(self, shell: Shell) -> None:
        self._shell, self._notices = shell, shell.workspace.notices
        self._copying = Job(shell.workspace.jobs, "Copying")

    def write(self, kind: ExportKind, *, as_on_screen: bool = False) -> None:
        shell = self._shell
        stem = shell.files.stem
        if kind.name in ("trace", "marginals"):
            stem += f" {kind.name}"
        if path := prompts.ask_where_to_save(
            shell.window, f"Export {kind.name}", stem, kind.formats
        ):
            done = partial(self._notices.tell, f"Wrote {path}")
            subject = self._subject(as_on_screen=as_on_screen)
            kind = kind_for(path, kind.what)
            writing.start(shell.workspace.jobs, subject, kind, path, done, self._notices.report)

    def copy_picture(self) -> None:
        sheet = writing.sheet_of(self._subject(), "scene")

        def done(image: QImage) -> None:
            image.setDevicePixelRatio(1)
            QGuiApplication.clipboard().setImage(image)
            self._notices.tell("Copied the picture.")

        self._copying.start(partial(picture.image_of, sheet, picture.SHARPNESS), done)

    def copy_script(self) -> None:
        from bethelab.formats.export.script import needs_files, script

        recipe, document = writing.recipe_of(self._subject()), self._shell.workspace.document
        saved = None if document.modified else document.path
        if needs_files(recipe) and not (saved and recipe.warm_start is None):
            words = "This model is too large to spell out, so its script needs a file beside it."
            offer = partial(self._notices.attempt, partial(self.write, KINDS["script"]))
            self._notices.tell(words, {"Save both…": offer})
            return
        QGuiApplication.clipboard().setText(script(recipe, saved if needs_files(recipe) else None))
        self._notices.tell("Copied a script that reproduces these numbers.")

    def _subject(self, *, as_on_screen: bool = False) -> Subject:
        """With the playhead still at the start, a trace or an animation covers the whole run."""
        shell, side = self._shell, self._shell.side
        if not shell.canvas.is_current:
            raise InputError("the graph is still being placed: try again in a moment")
        return Subject.of(
            shell.workspace,
            shell.canvas.scene.geometry,
            shell.workspace.player.position or END,
            shell.canvas.camera if as_on_screen else None,
            side.front_view,
        )


def write_handout(shell: Shell, lesson: Lesson) -> None:
    """Of the lesson as its file has it, in the light theme."""
    path = prompts.ask_where_to_save(shell.window, "Export the lesson", lesson.title, HANDOUTS)
    if path is None:
        return

    def write(task: Task) -> None:
        from bethelab_gui.export.pages.handout import handout  # which no other export needs

        with closing(DrawingProcess()) as process, atomic_write(path) as file:
            file.write(process.call(partial(handout, lesson.path, path.suffix), task))

    notices = shell.workspace.notices
    job = Job(shell.workspace.jobs, f"Writing {path.name}", writes=True)
    job.start(write, lambda _: notices.tell(f"Wrote {path}"), notices.report)
