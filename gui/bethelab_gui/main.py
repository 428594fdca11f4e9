"""The `bethelab` command."""

import argparse
import os
import pickle
import sys
import threading
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NoReturn

from bethelab import FactorGraph, InputError, RunSettings
from bethelab.families.examples import EXAMPLES
from bethelab.model.graph import LOOK_NAMES
from bethelab_gui.analyses import ANALYSES
from bethelab_gui.export.drawing_process import need_no_display
from bethelab_gui.export.kinds import HANDOUTS, SUFFIXES, VIEW_WHATS, WHATS, kind_for

_CLEARING_UP_SECONDS = 0.4


class _CommandParser(argparse.ArgumentParser):
    """An argument parser whose errors are one line, like those of all other bad input."""

    def error(self, message: str) -> NoReturn:
        raise InputError(message)


def main() -> NoReturn:
    _leave(launch(sys.argv[1:]))


def show_piped() -> NoReturn:
    """The other end of `bethelab_gui.show`, which writes its model to this process's input."""
    _leave(_show(_parser().parse_args([]), pickle.load(sys.stdin.buffer)))


def require_display(instead: str) -> None:
    displays = {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}
    if sys.platform == "linux" and not displays & set(os.environ):
        raise InputError(f"there is no display to open a window on; {instead} works without one")


def _leave(code: int) -> NoReturn:
    # A cancelled export needs a moment to delete its unfinished file.
    deadline = time.monotonic() + _CLEARING_UP_SECONDS
    while threading.active_count() > 1 and time.monotonic() < deadline:
        time.sleep(0.01)
    for stream in filter(None, (sys.stdout, sys.stderr)):  # A windowed launcher has neither.
        stream.flush()
    # A worker may be in the middle of compiling, which nothing can interrupt. All is saved by now.
    os._exit(code)


def launch(arguments: Sequence[str]) -> int:
    try:
        options = _parser().parse_args(arguments)
        if options.scene is not None and not (options.scene and _is_lesson(options)):
            raise InputError("--scene goes with a .lesson file, whose scenes count from 1")
        if options.format is not None:
            if options.file is None or _is_lesson(options):
                raise InputError("--format goes with a model's file")
            from bethelab.formats.files import reader_named

            reader_named(options.format)  # refuse an unknown name before the window opens
        return _export(options) if options.export else _show(options)
    except InputError as error:
        print("bethelab:", *str(error).splitlines(), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = _CommandParser(prog="bethelab", description="See and trust belief propagation.")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("file", nargs="?", type=Path, metavar="FILE", help="a model or a lesson")
    names = [example.name for example in EXAMPLES]
    source.add_argument(
        "--example", choices=names, default=names[0], metavar="NAME", help=", ".join(names)
    )
    parser.add_argument(
        "--format",
        metavar="NAME",
        help="the model's format or dialect, if its suffix and content do not say: as in"
        " 'bethelab-cli run --help'",
    )
    parser.add_argument(
        "--look",
        choices=LOOK_NAMES,
        metavar="NAME",
        help=f"how the graph is drawn: {', '.join(LOOK_NAMES)}; by default, what suits the model",
    )
    parser.add_argument("--scene", type=_count, metavar="N", help="this scene of the lesson")
    parser.add_argument("--sweeps", type=_count, metavar="N", help="run N sweeps first")
    parser.add_argument(
        "--view", choices=ANALYSES, metavar="NAME", help=f"an analysis: {', '.join(ANALYSES)}"
    )
    export = parser.add_argument_group("export, with no window")
    export.add_argument(
        "--export",
        type=Path,
        metavar="OUT",
        help=f"write a file and exit; the suffix picks the format: {', '.join(SUFFIXES)}",
    )
    export.add_argument("--what", choices=WHATS, help="by default, the first that suits the suffix")
    export.add_argument(
        "--select", metavar="PARTS", help="nodes, as in 'x1 f3', or a message, as in 'x1 -> f3'"
    )
    export.add_argument("--theme", choices=("light", "dark"), help="by default, light")
    return parser


def _count(typed: str) -> int:
    if not typed.isdecimal():
        raise argparse.ArgumentTypeError(f"must be a whole number, 0 or more, not {typed!r}")
    return int(typed)


def _is_lesson(options: argparse.Namespace) -> bool:
    return options.file is not None and options.file.suffix.lower() == ".lesson"


def _show(options: argparse.Namespace, graph: FactorGraph | None = None) -> int:
    if options.what or options.theme or options.select:
        raise InputError("--what, --theme and --select go with --export")
    require_display("--export")
    from PySide6.QtCore import QSettings, Qt

    from bethelab.layout import ensure_positions
    from bethelab_gui.app.application import Application, application
    from bethelab_gui.app.precompiling import Precompiler
    from bethelab_gui.canvas.looks import with_look
    from bethelab_gui.window import MainWindow, open_in_front, report_unexpected

    app = application()
    sys.excepthook = lambda _kind, error, _trace: report_unexpected(error)
    window = MainWindow(engine_waits_for_paint=True)
    workspace = window.workspace
    if options.look:
        window.files.prepare_first = partial(with_look, name=options.look)
    if options.sweeps is not None:
        is_read_later = options.file and not _is_lesson(options)
        (window.files.opened if is_read_later else workspace.document.graph_changed).connect(
            lambda: workspace.player.go_to_sweep(options.sweeps),
            Qt.ConnectionType.SingleShotConnection,
        )
    if graph is not None:
        window.files.show_model(ensure_positions(graph), "From Python")
    elif options.scene:
        window.lesson.open(options.file, options.scene - 1)
    elif options.file:
        window.files.open(options.file, options.format)
    else:
        window.files.open_example(options.example)
        window.files.offer_recovery()
    if options.view:
        window.side.open_analysis(options.view)
    window.show()
    if isinstance(app, Application):
        app.file_asked.connect(open_in_front)
    Precompiler(app)
    code = app.exec()
    QSettings().sync()
    return code


def _is_handout(options: argparse.Namespace) -> bool:
    """A whole lesson, with no option that speaks of one picture."""
    of_picture = options.scene, options.sweeps, options.view, options.what, options.select
    is_whole = all(each is None for each in (*of_picture, options.look))
    return _is_lesson(options) and is_whole and options.export.suffix.lower() in HANDOUTS


def _export_handout(options: argparse.Namespace) -> int:
    need_no_display()
    from bethelab.formats import atomic_write
    from bethelab.progress import silent
    from bethelab_gui.export.headless import own_application
    from bethelab_gui.export.pages.handout import handout

    with own_application(dark=options.theme == "dark"), atomic_write(options.export) as file:
        file.write(handout(options.file, options.export.suffix, silent))
    return 0


def _export(options: argparse.Namespace) -> int:
    if _is_handout(options):
        return _export_handout(options)
    kind = kind_for(options.export, options.what or ("analysis" if options.view else None))
    if kind.what == "analysis" and not (options.view or _is_lesson(options)):
        raise InputError("--what analysis needs --view NAME")
    if options.view and kind.what not in VIEW_WHATS:
        raise InputError(f"--view goes with --what {', '.join(VIEW_WHATS)}")
    need_no_display()
    from bethelab_gui.canvas.looks import with_look
    from bethelab_gui.export import headless

    with headless.own_application(dark=options.theme == "dark"):
        if _is_lesson(options):
            scene = headless.lesson_scene(options.file, options.scene or 1)
        else:
            scene = headless.model_scene(options.file or options.example, options.format)
        if options.look:
            scene = replace(scene, graph=with_look(scene.graph, options.look))
        if options.select:
            scene = headless.with_selection(scene, options.select)
        has_moment = _is_lesson(options) or options.sweeps is not None
        if kind.what == "marginals" and not has_moment and scene.graph.settings == RunSettings():
            headless.export_answer(scene.graph, options.export)
        else:
            headless.export(scene, kind, options.export, sweeps=options.sweeps, view=options.view)
    return 0
