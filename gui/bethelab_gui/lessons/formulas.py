"""A lesson's formulas: LaTeX that is checked, bounded in cost, and typeset."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from xml.etree.ElementTree import Element

from PySide6.QtCore import QRectF
from PySide6.QtSvg import QSvgRenderer

from bethelab import InputError
from bethelab_gui.base.selection import Selection
from bethelab_gui.base.theme import LIGHT
from bethelab_gui.widgets.formula import typeset

SET_AT = 17
"""The size of type in a formula's SVG."""

LONGEST = 500
_TALLEST = 12  # lines
_WIDEST_UNBROKEN = 12  # times the size of type; the narrowest page holds 14
_MOST_COST = 3000  # about a second

# Macros can recur, and lengths can be huge, so commands are allowed by name. Symbols all are.
_COMMANDS = frozenset(
    """
    frac tfrac dfrac binom sqrt left right big Big bigl bigr Bigl Bigr begin end quad qquad
    text mathrm mathbf mathcal mathbb mathit mathsf boldsymbol operatorname
    hat bar tilde vec dot overline underline underbrace overbrace widehat widetilde not
    ln log exp sin cos tan sinh cosh tanh arctan min max lim sup inf arg det Pr dots ldots
    """.split()  # noqa: SIM905
)
_ROWS = ("mrow", "msqrt", "mstyle", "mtable", "mtd", "mover", "munder")

_NODE = re.compile(r"\\node\s*\{([^{}]*)\}\s*\{")
_MARKED = re.compile(rb'fill="#0001(\w\w)"')  # a term is typeset in a colour that numbers it
_TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|\S")
_OPENING = {"{", "(", "[", r"\{", r"\langle", r"\left", r"\begin"}
_CLOSING = {"}", ")", "]", r"\}", r"\rangle", r"\right", r"\end"}
_JOINING = frozenset(
    r"= < > + - \pm \times \cdot \propto \approx \le \ge \ne \to \leftarrow \sum \prod".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Piece:
    """Typeset LaTeX. `box` is its extent, with the baseline at y = 0.

    `term_boxes` are those of the formula's terms that lie in it, by their numbers.
    """

    svg: bytes
    box: QRectF
    term_boxes: dict[int, QRectF] = field(default_factory=dict)

    def scaled(self, by: float) -> "Piece":
        box, *terms = (
            QRectF(each.topLeft() * by, each.size() * by)
            for each in (self.box, *self.term_boxes.values())
        )
        return Piece(self.svg, box, dict(zip(self.term_boxes, terms, strict=True)))

    def coloured(self, colour: str) -> bytes:
        """The typesetter leaves an overline black, whatever colour it is asked for."""
        return re.sub(rb'fill="(#\w+|black)"', f'fill="{colour}"'.encode(), self.svg)


@dataclass(frozen=True)
class TypesetFormula:
    """A formula, set `whole` and also in `pieces`, between which a short line may break.

    Each of the `terms` is the names in a `\\node{x1 f0}{…}`, and `nodes` has what they name.
    """

    latex: str
    displayed: bool
    whole: Piece
    pieces: tuple[Piece, ...]
    terms: tuple[str, ...] = ()
    nodes: tuple[Selection, ...] = ()

    @classmethod
    def of(cls, latex: str, *, displayed: bool) -> "TypesetFormula":
        """It takes tens of milliseconds, so call it in a job."""
        source, numbers = " ".join(latex.split()), count()
        _check_text(plain := _NODE.sub("{", source))
        latex = _NODE.sub(lambda _: rf"{{\color{{#0001{next(numbers):02x}}}", source)
        whole = _set(latex, displayed=displayed)
        if whole.box.height() > _TALLEST * SET_AT:
            raise InputError(f"a formula may be {_TALLEST} lines tall at most")
        pieces: tuple[Piece, ...] = (whole,)
        if whole.box.width() > _WIDEST_UNBROKEN * SET_AT:
            with suppress(InputError):  # a cut took an argument from its command
                first, *rest = _terms(latex)
                terms = first, *("{}" + term for term in rest)  # or a sign would cling to its term
                pieces = tuple(_set(term, displayed=displayed) for term in terms)
        return cls(plain, displayed, whole, pieces, tuple(_NODE.findall(source)))


def _set(latex: str, *, displayed: bool) -> Piece:
    from latex2mathml.converter import convert_to_element

    tidied = _tidied(latex, displayed=displayed)
    try:
        if _cost(convert_to_element(tidied)) > _MOST_COST:
            raise InputError("this formula is nested too deeply for its length: split it")
        svg = typeset(tidied, LIGHT)
    except InputError:
        raise
    except Exception as error:  # the typesetter raises every kind
        raise InputError("this formula cannot be typeset: check its LaTeX") from error
    return Piece(svg, QSvgRenderer(svg).viewBoxF(), _term_boxes(svg))


def _term_boxes(svg: bytes) -> dict[int, QRectF]:
    names = count()
    renderer = QSvgRenderer(_MARKED.sub(lambda _: b'id="g%d"' % next(names), svg))
    boxes: dict[int, QRectF] = {}
    for glyph, digits in enumerate(_MARKED.findall(svg)):
        term = int(digits, 16)
        boxes[term] = boxes.get(term, QRectF()).united(renderer.boundsOnElement(f"g{glyph}"))
    return boxes


def _terms(latex: str) -> Iterator[str]:
    r"""Cut before each relation, sign, sum and product that lies in no bracket.

    >>> list(_terms(r"F = -\sum_a e^{a+b} + (1 - d)"))
    ['F ', '= -\\sum_a e^{a+b} ', '+ (1 - d)']
    """
    start, depth, before = 0, 0, "="
    for token in _TOKEN.finditer(latex):
        if depth == 0 and token[0] == "\\\\":  # the author has broken it already
            break
        if depth == 0 and token[0] in _JOINING and before not in (*_JOINING, "^", "_", r"\not"):
            yield latex[start : token.start()]
            start = token.start()
        if before not in (r"\left", r"\right"):
            depth += (token[0] in _OPENING) - (token[0] in _CLOSING)
        before = token[0]
    yield latex[start:]


def _tidied(latex: str, *, displayed: bool) -> str:
    """As TeX would: a sign clings to its number, and in a line sums and products are small."""
    latex = re.sub(r"([=<>]\s*)([-+]|\\pm\b)", r"\1{\2}", latex)
    if re.search(r"\\(sum|prod)\s*[_^]", latex):  # brackets would stretch off the page around it
        latex = re.sub(r"\\(left|right)\b(\.)?", lambda found: "" if found[2] else r"\Big", latex)
    if displayed:
        return re.sub(r"\)\s*(?=\\(sum|prod))", r") \\, ", latex)
    small = re.sub(r"\\sum(?![a-zA-Z])", r"\\text{Σ}", latex)
    return r"\textstyle " + re.sub(r"\\prod(?![a-zA-Z])", r"\\text{Π}", small)


def _check_text(latex: str) -> None:
    from latex2mathml.symbols_parser import convert_symbol

    if not 0 < len(latex) <= LONGEST:
        raise InputError(f"a formula must have 1 to {LONGEST} characters")
    for name in re.findall(r"\\([a-zA-Z]+|.)", latex):
        if name == "node":
            raise InputError(r"write the nodes and then the term, as in \node{x1 f0}{b_1}")
        if name.isalpha() and name not in _COMMANDS and not convert_symbol(f"\\{name}"):
            raise InputError(f"formulas have no command \\{name[:30]}")
    bare = re.sub(r"\\[\\{}%]", "", latex)
    if bare.count("{") != bare.count("}"):
        raise InputError("the braces of this formula do not match")
    if "%" in bare:
        raise InputError(r"in a formula, write % as \%")
    if re.search(r"\\\\\s*\[", latex):
        raise InputError(r"in a formula, \\ cannot take a length")


def _cost(element: Element) -> int:
    """The symbols to be placed. A row is set twice, first for its height, so nesting doubles it."""
    return max(1, sum(map(_cost, element))) * (2 if element.tag in _ROWS else 1)
