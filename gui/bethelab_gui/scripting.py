"""Pictures, animations and the window, from a script or a notebook.

All are made in other processes, so this one never imports Qt.
"""

import atexit
import html
import os
import pickle
import re
import subprocess
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from bethelab import FactorGraph, InputError
from bethelab.arguments import require_whole
from bethelab.progress import Progress
from bethelab_gui.export.drawing_process import DrawingProcess
from bethelab_gui.export.kinds import FILMS, PAGES, STILLS, kind_for

_PROCESS = DrawingProcess()
atexit.register(_PROCESS.close)


@dataclass(frozen=True, repr=False)
class _Export:
    """A model as it was when this was made, and how to draw it."""

    graph: FactorGraph
    sweeps: int | None
    what: str

    def __post_init__(self) -> None:
        require_whole("sweeps", self.sweeps or 0, 0)

    def _save(self, path: Path, formats: dict[str, str]) -> None:
        if path.suffix.lower() not in formats:
            raise InputError(f"the name must end in {', '.join(formats)}", path)
        _PROCESS.call(partial(self._write, path.absolute()))

    def _write(self, path: Path, progress: Progress) -> None:
        from bethelab_gui.canvas.looks import with_look
        from bethelab_gui.export import headless

        graph = with_look(self.graph, self.graph.look) if self.graph.look else self.graph
        scene, kind = headless.graph_scene(graph), kind_for(path, self.what)
        headless.export(scene, kind, path, sweeps=self.sweeps, view=None)

    def _text(self, name: str) -> str:
        with TemporaryDirectory() as folder:
            self._save(path := Path(folder, name), STILLS | PAGES)
            return path.read_text("utf-8")

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.graph!r}>"


class Picture(_Export):
    """What `picture` returns."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """As `.png`, `.svg` or `.pdf`."""
        self._save(Path(path), STILLS)

    def _repr_svg_(self) -> str:
        """Smaller than the file, to fit a notebook's column."""
        svg = self._text("picture.svg")
        return re.sub(r'"([\d.]+)mm"', lambda size: f'"{0.75 * float(size[1]):g}mm"', svg, count=2)


class Animation(_Export):
    """What `animation` returns."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """As `.html`, `.gif` or `.mp4`."""
        self._save(Path(path), PAGES | FILMS)

    def _repr_html_(self) -> str:
        """The exported page in a frame, which keeps its style apart from the notebook's."""
        page = html.escape(self._text("Belief propagation.html"))
        style = "width:100%;max-width:1200px;aspect-ratio:7/4;border:0"
        return (
            f'<div><iframe sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe></div>'
        )


def picture(
    graph: FactorGraph, sweeps: int | None = None, look: str | None = None, *, plot: bool = True
) -> Picture:
    """The graph with its beliefs and the free energy `plot`, after `sweeps` or at the run's end."""
    return Picture(_in_look(graph, look), sweeps, "both" if plot else "canvas")


def animation(
    graph: FactorGraph, sweeps: int | None = None, look: str | None = None, *, plot: bool = True
) -> Animation:
    """The same as `picture`, playing from the start."""
    return Animation(_in_look(graph, look), sweeps, "both" if plot else "canvas")


def show(graph: FactorGraph, look: str | None = None, *, block: bool | None = None) -> None:
    """Open the window on a copy of the model.

    By default a script waits until it is closed, and IPython, Jupyter and Python's prompt do not.
    """
    from bethelab_gui.main import require_display

    model = pickle.dumps(_in_look(graph, look))
    require_display("picture()")
    if block is None:
        ipython = sys.modules.get("IPython")
        block = not (hasattr(sys, "ps1") or (ipython and ipython.get_ipython()))
    # Detached, the window and its unsaved work outlive an interrupted kernel.
    window = subprocess.Popen(
        [sys.executable, "-P", "-c", "from bethelab_gui.main import show_piped; show_piped()"],
        stdin=subprocess.PIPE,
        start_new_session=not block,
    )
    assert window.stdin is not None
    with window.stdin:
        window.stdin.write(model)
    if block:
        window.wait()


def _in_look(graph: FactorGraph, look: str | None) -> FactorGraph:
    if not isinstance(graph, FactorGraph):
        raise InputError(f"this needs a FactorGraph, not a {type(graph).__name__}")
    copy = graph.copy()
    copy.look = look or graph.look
    return copy
