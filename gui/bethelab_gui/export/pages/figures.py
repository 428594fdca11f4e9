"""Pictures within a web page: still, or with a recording of the run for `player.js` to play."""

import base64
import gzip
import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from html import escape

from PySide6.QtCore import QRect, QSize

from bethelab.progress import silent
from bethelab_gui.base.jobs import Task
from bethelab_gui.export.picture import Paint, svg_of
from bethelab_gui.export.replay import RATE, Shot, on_gui_thread, shots
from bethelab_gui.export.run_sheet import RunLayout, moment_of
from bethelab_gui.export.sheet import Sheet
from bethelab_gui.export.subject import Subject

_CLIP = re.compile(r'<clipPath id="(\w+)">(.*?)</clipPath>', re.DOTALL)
_FEWEST_PICTURES, _MOST_PICTURES = 4, 60
_MARKUP_A_BYTE = 12  # of recording, once the parts that repeat are stored once and compressed


def still_figure(sheets: Sequence[Sheet], label: str) -> str:
    """The sheets side by side, or on a narrow screen one under the other."""
    return f"<figure>{_panels(sheets, label)}</figure>"


def run_figure(subject: Subject, layout: RunLayout, room: int, task: Task) -> str:
    """The subject's own picture, which shows until the run is moved, and the controls to move it.

    The recording takes about `room` bytes, by leaving out positions and flights if it must.
    """
    first = on_gui_thread(task, partial(layout.sheet, subject))
    panels = _panels([first], "The graph and its free energy")
    most = min(max(room * _MARKUP_A_BYTE // (2 * len(panels)), _FEWEST_PICTURES), _MOST_PICTURES)
    recording = _Recording(room * _MARKUP_A_BYTE // 2)
    for shot in shots(subject, layout, task, most):
        recording.add(shot, task)
    begins = sum(each <= subject.frame.position for each in recording.positions) - 1
    return (
        f'<figure data-caption="{moment_of(subject.frame)}" data-run="{recording.packed()}">'
        f'{panels}<div class="transport" hidden>'
        '<button class="play" aria-label="Play"></button>'
        '<button class="back" aria-label="Step back">‹</button>'
        '<button class="step" aria-label="Step">›</button>'
        f'<input type="range" aria-label="Position" max="{len(recording.positions) - 1}"'
        f' value="{begins}"><output></output></div></figure>'
    )


class _Recording:
    """The pictures of a run, each as a list of indices into one pool of SVG groups."""

    def __init__(self, room_for_flights: int) -> None:
        self.positions: list[int] = []
        self._pool: dict[str, int] = {}
        self._shots: list[dict[str, object]] = []
        self._room_for_flights = room_for_flights

    def add(self, shot: Shot, task: Task) -> None:
        flight = []
        if shot.flock and self._room_for_flights > 0:
            for share in shot.shares:
                task.check()
                markup = _markup(shot.sheet.size, partial(shot.flock.draw, share=share))
                self._room_for_flights -= len(markup)
                flight.append(self._pooled(markup))
        self.positions.append(shot.frame.position)
        self._shots.append(
            {
                "caption": moment_of(shot.frame),
                "panels": [self._pooled(markup) for _, markup in _parts(shot.sheet)],
                "flight": flight,
                "stay": shot.stay,
            }
        )

    def packed(self) -> str:
        data = json.dumps({"rate": RATE, "pool": list(self._pool), "shots": self._shots})
        return base64.b64encode(gzip.compress(data.encode(), 6, mtime=0)).decode()

    def _pooled(self, markup: str) -> list[int]:
        groups = re.split("(?=<g )", markup)
        return [self._pool.setdefault(group, len(self._pool)) for group in groups]


def _panels(sheets: Sequence[Sheet], label: str) -> str:
    panels = (
        f'<svg role="img" aria-label="{escape(label)}" style="--width:{box.width()}"'
        f' viewBox="{box.x()} {box.y()} {box.width()} {box.height()}">{markup}</svg>'
        for sheet in sheets
        for box, markup in _parts(sheet)
    )
    return f'<div class="panels">{"".join(panels)}</div>'


def _parts(sheet: Sheet) -> list[tuple[QRect, str]]:
    """The graph and what stands beside it, each with its box."""
    width, height = sheet.size.toTuple()
    left = sheet.scene.camera.width if sheet.scene else 0
    parts = [(QRect(0, 0, width, height), sheet)]
    if 0 < left < width:
        parts = [
            (QRect(0, 0, left, height), replace(sheet, rest=None)),
            (QRect(left, 0, width - left, height), replace(sheet, scene=None)),
        ]
    return [(box, _markup(sheet.size, partial(part.paint, progress=silent))) for box, part in parts]


def _markup(size: QSize, paint: Paint) -> str:
    """The inside of an SVG. Clips are named by their shapes, so that many can share a page."""
    svg = svg_of(size, paint)
    shapes = dict(_CLIP.findall(svg))
    names = {old: "c" + hashlib.sha256(d.encode()).hexdigest()[:10] for old, d in shapes.items()}
    clips = {f'<clipPath id="{names[old]}">{shape}</clipPath>' for old, shape in shapes.items()}
    inside = _CLIP.sub("", svg[svg.index("<defs>") : svg.rindex("</svg>")])
    inside = re.sub(r'(<g clip-path="url\(#)(\w+)', lambda use: use[1] + names[use[2]], inside)
    return "".join(sorted(clips)) + re.sub(r"<g [^<>]*>", _without_font, inside).replace("\n", " ")


def _without_font(group: re.Match[str]) -> str:
    """Each text names its own."""
    return re.sub(r'\sfont-[a-z]+="[^"]*"', "", group[0])
