"""The run as a film."""

from pathlib import Path

from PySide6.QtGui import QImage

from bethelab.formats import atomic_write
from bethelab_gui.base.jobs import Task
from bethelab_gui.export import films
from bethelab_gui.export.picture import Painter, image_of, pixels_of
from bethelab_gui.export.replay import shots
from bethelab_gui.export.run_sheet import RunLayout
from bethelab_gui.export.subject import Subject

_VIDEO_SHARPNESS = 1.6


def write(subject: Subject, layout: RunLayout, path: Path, task: Task) -> None:
    with atomic_write(path) as file:
        if path.suffix.lower() == ".gif":
            films.write_gif(_film(subject, layout, 1, task), file)
        else:
            films.write_mp4(_film(subject, layout, _VIDEO_SHARPNESS, task), file)
        task(1)


def _film(subject: Subject, layout: RunLayout, sharpness: float, task: Task) -> films.Film:
    image, camera = QImage(), subject.scene.camera
    for shot in shots(subject, layout, task):
        if shot.flock:
            for share in shot.shares:
                task.check()
                moment = image.copy()
                with Painter(moment) as painter:
                    painter.setClipRect(0, 0, camera.width, camera.height)
                    shot.flock.draw(painter, share)
                yield pixels_of(moment), 1
        image = image_of(shot.sheet, sharpness, task.check)
        yield pixels_of(image), shot.stay
