"""TikZ: a drawing of the graph for LaTeX, which needs no package but tikz."""

import re
import unicodedata
from collections.abc import Iterator

import numpy as np

from bethelab.errors import InputError
from bethelab.formats.export import dot
from bethelab.formats.format import Format
from bethelab.layout import ensure_positions, place_factors
from bethelab.model import UNOBSERVED, FactorGraph, Kind
from bethelab.progress import Progress

MOST_PARTS = 10_000
"""Nodes and edges together. TeX runs out of memory not far beyond."""

_WIDEST = 180  # units: TeX cannot measure much more than four metres
_LONGEST_NAME = 80
_OPENING = r"""% A factor graph. Load \usepackage{tikz}, and \input this file.
\begin{tikzpicture}[
  x=2.2cm, y=-2.2cm,
  free/.style={circle, draw, thick, fill=white, minimum size=7.5mm, inner sep=0pt},
  observed/.style={free, fill=black!20},
  factor/.style={rectangle, fill=black, text=white, minimum size=3mm, inner sep=1pt, font=\tiny},
  caption/.style={font=\footnotesize, fill=white, fill opacity=0.85, text opacity=1, inner sep=1pt},
  negated/.style={dashed},
]
"""
_SIGNS = {Kind.TABLE: "", Kind.PARITY: "$+$", Kind.CLAUSE: r"$\vee$"}
_GREEK = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma
    tau upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"""
_IN_MATHS = {
    **dict(
        zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ", (rf"\{n}" for n in _GREEK.split()), strict=True)
    ),
    **{chr(ord("₀") + digit): f"_{digit}" for digit in range(10)},
    **{"−": "-", "¬": r"\neg", "∨": r"\vee", "∧": r"\wedge", "⊕": r"\oplus", "∞": r"\infty"},
    **{"≤": r"\leq", "≥": r"\geq", "↑": r"\uparrow", "↓": r"\downarrow", "→": r"\rightarrow"},
}
_ESCAPES = {
    **{sign: "\\" + sign for sign in "#$%&_{}"},
    **{sign: f"{sign}{{}}" for sign in "-!?'"},  # which would join what follows in a ligature
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"},
    **{'"': r"\texttt{\char34}", "`": r"\textasciigrave{}"},
    **{sign: f"${command}$" for sign, command in _IN_MATHS.items()},
}


def write(graph: FactorGraph, progress: Progress) -> Iterator[str]:
    structure = graph.structure
    parts = graph.variable_count + graph.factor_count + structure.edge_count
    if parts > MOST_PARTS:
        raise InputError(
            f"TeX can draw {MOST_PARTS:,} nodes and edges, and this graph has {parts:,}"
        )
    graph = ensure_positions(graph, progress)
    points = np.nan_to_num(np.concatenate([graph.positions, place_factors(graph)]))
    points -= points.min(axis=0, initial=np.inf)
    points /= max(points.max(initial=0) / _WIDEST, 1)
    places = [f"({x:.3f}, {y:.3f})" for x, y in points.tolist()]
    flat, captions = graph.freeze(), []
    drops = (
        points[graph.variable_count + structure.edge_factor, 1] - points[structure.edge_variable, 1]
    )
    downward = np.bincount(structure.edge_variable, drops, graph.variable_count) > 0.01
    yield _OPENING
    for index, name in enumerate(graph.names):
        name, state = graph.labels[index] or name, flat.observed[index]
        inside = _symbol(name)
        words = "" if inside else escaped(name)
        if state != UNOBSERVED:
            words = f"{words} = {escaped(graph.state_name(index, state))}".strip()
        style = "free" if state == UNOBSERVED else "observed"
        yield f"  \\node[{style}] (v{index}) at {places[index]} {{{inside}}};\n"
        if words:  # on the side that its edges leave free
            side, anchor = ("above", "north") if downward[index] else ("below", "south")
            captions.append(f"  \\node[caption, {side}=1pt] at (v{index}.{anchor}) {{{words}}};\n")
    for index, name in enumerate(graph.factor_names):
        progress(index / graph.factor_count)
        place, sign = places[graph.variable_count + index], _SIGNS[flat.kinds[index]]
        yield f"  \\node[factor] (f{index}) at {place} {{{sign}}};\n"
        if name:
            words = _symbol(name) or escaped(name)
            captions.append(f"  \\node[caption, above=1pt] at (f{index}.north) {{{words}}};\n")
    edges = structure.edge_factor.tolist(), structure.edge_variable.tolist(), flat.edge_negated
    for factor, variable, negated in zip(*edges, strict=True):
        yield f"  \\draw{'[negated]' if negated else ''} (f{factor}) -- (v{variable});\n"
    yield from captions
    yield "\\end{tikzpicture}\n"


def escaped(name: str) -> str:
    r"""As text, whatever it holds.

    >>> print(escaped(r"50% of $x_1$ \par β"))
    50\% of \$x\_1\$ \textbackslash{}par $\beta$
    """
    name = unicodedata.normalize("NFC", name)
    short = name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"
    return "".join(_ESCAPES.get(each, each if each.isprintable() else " ") for each in short)


def _symbol(name: str) -> str:
    """What stands inside a node: x12 as x₁₂, or a very short name. A word gives nothing."""
    if match := re.fullmatch(r"([A-Za-zα-ω])([0-9]{0,3})", name):
        letter, digits = _IN_MATHS.get(match[1], match[1]), match[2]
        if letter.isascii():
            return f"${letter}_{{{digits}}}$" if digits else f"${letter}$"
    return escaped(name) if len(name) <= 2 + name.isdecimal() else ""


FORMAT = Format("TikZ", (".tex", ".tikz"), write=write, losses=dot.losses)
