"""Cutting a paragraph into the pages of a caption: at the ends of sentences, where it can be."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import groupby

from bethelab_gui.lessons.blocks import Block
from bethelab_gui.lessons.prose import Span, Words
from bethelab_gui.lessons.prose_view import is_displayed


class _Break(IntEnum):
    """How good a place is to begin a page."""

    ANYWHERE = 0
    WORD = 1
    LINE = 2  # at a displayed formula or a choice
    SENTENCE = 3


@dataclass(frozen=True)
class _Atom:
    """A word, a number or a formula, the index of its block, and the break before it."""

    span: Span
    block: int
    before: _Break


def paragraphs(blocks: Sequence[Block]) -> list[list[Block]]:
    """Each block by itself, except that choices stay with their question, and a list together."""
    found: list[list[Block]] = []
    for block in blocks:
        if not found or (block.choice is None and not block.is_item):
            found.append([])
        found[-1].append(block)
    return found


def pages(blocks: Sequence[Block], fits: Callable[[list[Block]], bool]) -> list[list[Block]]:
    """All the words of these blocks, in order, on pages that each take as much as `fits`."""
    atoms = list(_atoms(blocks))

    def page(start: int, stop: int) -> list[Block]:
        made = []
        for index, part in groupby(atoms[start:stop], lambda atom: atom.block):
            is_continued = start > 0 and atoms[start - 1].block == index
            lead = "" if is_continued else blocks[index].lead
            made.append(replace(blocks[index], paragraph=tuple(a.span for a in part), lead=lead))
        return made

    def end_of_page(start: int) -> int:
        for least in sorted(_Break, reverse=True):
            best = start
            for stop in range(start + 1, len(atoms) + 1):
                if stop == len(atoms) or atoms[stop].before >= least:
                    if not fits(page(start, stop)):
                        break
                    best = stop
            if best > start:
                return best
        return start + 1

    found, start = [], 0
    while start < len(atoms):
        found.append(page(start, stop := end_of_page(start)))
        start = stop
    return found or [list(blocks)]


def _atoms(blocks: Sequence[Block]) -> Iterator[_Atom]:
    for index, block in enumerate(blocks):
        tail, follows_formula = None, False
        for span in _word_by_word(block):
            words = span.text if isinstance(span, Words) else "x"
            if tail is None and block.is_item:
                before = _Break.SENTENCE
            elif tail is None or is_displayed(span):
                before = _Break.LINE
            elif words.isspace() or not (tail[-1].isspace() or follows_formula):
                before = _Break.ANYWHERE
            elif follows_formula:
                before = _Break.LINE if words[0].islower() and words != "x" else _Break.SENTENCE
            else:
                before = _Break.SENTENCE if re.search(r"[.?!][”)]? +$", tail) else _Break.WORD
            yield _Atom(span, index, before)
            tail = ((tail or "") + words)[-4:]
            follows_formula = is_displayed(span) or (follows_formula and words.isspace())


def _word_by_word(block: Block) -> Iterator[Span]:
    for span in block.paragraph:
        if isinstance(span, Words):
            words = re.findall(r"[^ ]{1,40} *| +", span.text)
            yield from (Words(word, span.stressed) for word in words)
        else:
            yield span
