"""A lesson's text as its author sees it: where its scenes lie, and long blocks folded away."""

import hashlib
import re
from bisect import bisect_right
from dataclasses import dataclass, field
from typing import NamedTuple

from bethelab_gui.lessons.outline import FENCE, HEADING

_LONGEST_SHOWN = 20_000  # characters of a fenced block
_FOLD = re.compile(r"^⟨folded: .*⟩$", re.MULTILINE)


class Span(NamedTuple):
    """A scene's lines, counted from 0. The comments directly above its `heading` belong to it."""

    title: str
    start: int
    heading: int
    stop: int


def scene_spans(text: str) -> list[Span]:
    """Also of a text with faults."""
    lines = [line.strip() for line in text.split("\n")]
    found, is_fenced = [], False
    for number, line in enumerate(lines):
        is_fenced ^= line == FENCE if is_fenced else line.startswith(FENCE)
        if not is_fenced and (heading := HEADING.fullmatch(line)) and heading[1] == "##":
            start = number
            while start and lines[start - 1].startswith("//"):
                start -= 1
            is_apart = not start or not lines[start - 1]
            found.append((heading[2], start if is_apart else number, number))
    stops = [*(start for _, start, _ in found[1:]), len(lines)]
    return [Span(*each, stop) for each, stop in zip(found, stops, strict=False)]


def scene_at(spans: list[Span], line: int) -> int:
    """The lines above the first scene count as its own."""
    return max(bisect_right([span.start for span in spans], line) - 1, 0)


@dataclass
class Folds:
    """Fenced blocks that are too long to edit. In the editor one line stands for each."""

    blocks: dict[str, str] = field(default_factory=dict)

    def folded(self, text: str) -> str:
        lines: list[str] = []
        start = None
        for line in text.split("\n"):
            if start is None and line.strip().startswith(FENCE):
                start = len(lines) + 1
            elif start is not None and line.strip() == FENCE:
                if len(block := "\n".join(lines[start:])) > _LONGEST_SHOWN:
                    mark = hashlib.sha256(block.encode(errors="replace")).hexdigest()[:10]
                    lines[start:] = [f"⟨folded: {len(block) // 1000:,} kB, {mark}⟩"]
                    self.blocks[lines[-1]] = block
                start = None
            lines.append(line)
        return "\n".join(lines)

    def unfolded(self, text: str) -> str:
        return _FOLD.sub(lambda found: self.blocks.get(found[0], found[0]), text)

    def line_in(self, text: str, unfolded_line: int) -> int:
        """The line of the folded `text` that holds this one. Both count from 1."""
        reached = number = 0
        for number, line in enumerate(text.split("\n"), 1):
            reached += self.blocks.get(line, "").count("\n") + 1
            if reached >= unfolded_line:
                return number
        return number
