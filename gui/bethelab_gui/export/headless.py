"""Export from the command line, with no window and none of the user's settings."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import QEventLoop, QSettings, Qt, QTimer
from PySide6.QtWidgets import QWidget

from bethelab import FactorGraph, InputError
from bethelab.cli.output import printable
from bethelab.families.examples import example
from bethelab.formats import read_file
from bethelab.layout import ensure_positions
from bethelab_gui.analyses import ANALYSES
from bethelab_gui.analyses.view import AnalysisView
from bethelab_gui.app.application import application
from bethelab_gui.base import text
from bethelab_gui.base.theme import appearance
from bethelab_gui.canvas.looks import automatic_look, geometry_of, look_for
from bethelab_gui.controls.focus import in_focus
from bethelab_gui.export import writing
from bethelab_gui.export.kinds import VIEW_WHATS, ExportKind
from bethelab_gui.export.subject import Subject
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.lessons.lesson import LessonScene, SceneSetup
from bethelab_gui.lessons.prose import split
from bethelab_gui.lessons.reading import read_lesson
from bethelab_gui.lessons.scene_setup import selection, set_view, set_workspace
from bethelab_gui.playback.runner import END
from bethelab_gui.workspace import Workspace

_VIEW_SIZE, _VIEW_BESIDE_GRAPH = (920, 820), (680, 780)
_QUIET_MS = 250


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
        return LessonScene("", example(source), None, SceneSetup(position=END))
    reading = read_file(source, format=format)
    for remark in (*reading.notes, *reading.warnings):
        print("bethelab:", printable(f"{source}: {remark}"), file=sys.stderr)
    return LessonScene("", ensure_positions(reading.graph), None, SceneSetup(position=END))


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
    workspace, faults = Workspace(), list[BaseException]()

    def fail(error: BaseException) -> None:
        faults.append(error)
        workspace.jobs.close()

    workspace.jobs.failed.connect(fail)
    sys.excepthook = lambda _kind, error, _trace: fail(error)  # a slot's, or Ctrl+C
    workspace.document.replace(scene.graph, "")
    set_workspace(workspace, scene.setup)
    if sweeps is not None:
        workspace.player.go_to_sweep(sweeps)
    workspace.jobs.wait()
    if workspace.player.problem and not faults:
        raise InputError(workspace.player.problem)
    stop = workspace.player.position or (END if sweeps is None else 0)
    shown, holder = None, QWidget()
    if kind.what in VIEW_WHATS and (name := view or scene.setup.view):
        shown = _finished_view(name, scene, workspace, holder, kind)
    elif kind.what == "analysis":
        raise InputError("this scene has no view: add --view NAME")
    if kind.what == "formula" and in_focus(workspace).message is None:
        raise InputError("say which message, as in --select 'x1 -> f0'")
    if not faults:
        look = look_for(workspace.layers, automatic_look(scene.graph))
        subject = Subject.of(workspace, geometry_of(scene.graph, look), stop, view=shown)
        writing.start(workspace.jobs, subject, kind, path, lambda: None, fail)
        workspace.jobs.wait()
    if faults:
        raise faults[0]


def _finished_view(
    name: str, scene: LessonScene, workspace: Workspace, holder: QWidget, kind: ExportKind
) -> AnalysisView:
    """A view may pause between its jobs, so it is finished once all has been quiet for a moment."""
    analysis = ANALYSES[name]
    view = analysis.view()(workspace, FileActions(holder, workspace))
    view.setParent(holder)
    view.set_options(scene.setup.view_options if name == scene.setup.view else analysis.defaults)
    is_beside_graph = kind.what == "scene" and view.follows_model
    view.resize(*(_VIEW_BESIDE_GRAPH if is_beside_graph else _VIEW_SIZE))
    holder.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    holder.show()
    if name == scene.setup.view:
        set_view(view, scene)
    while True:
        workspace.jobs.wait()
        QTimer.singleShot(_QUIET_MS, (pause := QEventLoop()).quit)
        pause.exec()
        if not workspace.jobs.active:
            return view
