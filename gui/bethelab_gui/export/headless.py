"""Export from the command line, with no window and none of the user's settings."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import QSettings

from bethelab import FactorGraph, InputError
from bethelab.cli.output import printable
from bethelab.families.examples import example
from bethelab.formats import read_file
from bethelab.layout import ensure_positions
from bethelab_gui.app.application import application
from bethelab_gui.base import text
from bethelab_gui.base.theme import appearance
from bethelab_gui.export import writing
from bethelab_gui.export.kinds import ExportKind
from bethelab_gui.export.scene_workspace import SceneWorkspace
from bethelab_gui.lessons.lesson import LessonScene, SceneSetup
from bethelab_gui.lessons.prose import selection, split
from bethelab_gui.lessons.reading import read_lesson
from bethelab_gui.playback.runner import END


@contextmanager
def own_application(*, dark: bool) -> Iterator[None]:
    """With settings that start empty and are thrown away."""
    with TemporaryDirectory() as folder:
        QSettings.setDefaultFormat(QSettings.Format.IniFormat)
        for scope in QSettings.Scope:
            QSettings.setPath(QSettings.Format.IniFormat, scope, folder)
        application()
        appearance().set_dark(dark)
        yield


def model_scene(source: Path | str, format: str | None = None) -> LessonScene:
    """A file or an example, at the end of its run."""
    if not isinstance(source, Path):
        return graph_scene(example(source))
    reading = read_file(source, format=format)
    for remark in (*reading.notes, *reading.warnings):
        print("bethelab:", printable(f"{source}: {remark}"), file=sys.stderr)
    return graph_scene(reading.graph)


def graph_scene(graph: FactorGraph) -> LessonScene:
    return LessonScene("", ensure_positions(graph), None, SceneSetup(position=END))


def lesson_scene(path: Path, number: int) -> LessonScene:
    scenes = read_lesson(path).scenes
    if number > len(scenes):
        raise InputError(f"the lesson has only {text.counted(len(scenes), 'scene')}", path)
    return scenes[number - 1]


def with_selection(scene: LessonScene, words: str) -> LessonScene:
    """`words` are as after a lesson's `select:`."""
    chosen = selection(split(words), scene.graph)
    return replace(scene, setup=replace(scene.setup, selection=chosen))


def export_answer(graph: FactorGraph, path: Path) -> None:
    """The marginals of the schedule `auto`, which goes on where the window's run would not."""
    from bethelab import belief_propagation, exact
    from bethelab.analysis.run_tables import write_marginals

    write_marginals(graph, belief_propagation(graph), path, exact=exact(graph))


def export(
    scene: LessonScene, kind: ExportKind, path: Path, *, sweeps: int | None, view: str | None
) -> None:
    """`sweeps` and `view` take the place of the scene's own."""
    with SceneWorkspace(scene, kind.what, sweeps=sweeps, view=view) as workspace:
        writing.start(workspace.jobs, workspace.subject(), kind, path, lambda: None, workspace.fail)
        workspace.wait()
