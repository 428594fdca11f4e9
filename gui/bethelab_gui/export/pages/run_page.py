"""A web page that plays one run."""

from pathlib import Path

from bethelab.formats import atomic_write
from bethelab_gui.base.jobs import Task
from bethelab_gui.export.pages.document import document
from bethelab_gui.export.pages.figures import run_figure
from bethelab_gui.export.run_sheet import RunLayout
from bethelab_gui.export.subject import Subject

_ROOM = 3_000_000


def write(subject: Subject, layout: RunLayout, path: Path, task: Task) -> None:
    figure = run_figure(subject, layout, _ROOM, task)
    with atomic_write(path) as file:
        file.write(document(path.stem, f'<main class="run">{figure}</main>'))
        task(1)
