"""Graphviz DOT: a drawing of the graph, with round variables and square factors."""

import math
from collections.abc import Iterator

from bethelab.arrays import Floats
from bethelab.formats.export.tables import any_given
from bethelab.formats.format import Format
from bethelab.model import UNOBSERVED, FactorGraph, Kind, RunSettings
from bethelab.progress import Progress

_INCHES_APART = 1.5
_SIGNS = {Kind.TABLE: "", Kind.PARITY: "+", Kind.CLAUSE: "∨"}
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "", "&": "&amp;"})


def write(graph: FactorGraph, progress: Progress) -> Iterator[str]:
    flat, structure = graph.freeze(), graph.structure
    nodes = graph.variable_count + graph.factor_count
    yield 'graph model {\n  layout=neato;\n  overlap=false;\n  sep="+10";\n'
    for index, name in enumerate(graph.names):
        progress(index / nodes)
        label, style = graph.labels[index] or name, ""
        if (state := flat.observed[index]) != UNOBSERVED:
            label, style = f"{label} = {graph.state_name(index, state)}", ", style=filled"
        yield f"  v{index} [label={_string(label)}{style}{_pinned(graph.positions[index])}];\n"
    yield "  node [shape=square, width=0.2, fixedsize=shape, fontsize=11];\n"
    for index, name in enumerate(graph.factor_names):
        progress((graph.variable_count + index) / nodes)
        sign, beside = _SIGNS[flat.kinds[index]], f", xlabel={_string(name)}" if name else ""
        yield f'  f{index} [label="{sign}"{beside}{_pinned(graph.factor_positions[index])}];\n'
        edges = structure.edges_of_factor(index)
        for variable, negated in zip(
            structure.edge_variable[edges].tolist(), flat.edge_negated[edges].tolist(), strict=True
        ):
            yield f"  f{index} -- v{variable}{' [style=dashed]' if negated else ''};\n"
    yield "}\n"


def _string(text: str) -> str:
    return f'"{text.translate(_ESCAPES)}"'


def _pinned(position: Floats) -> str:
    """Graphviz has y running up."""
    x, y = (position * _INCHES_APART).tolist()
    return "" if math.isnan(x) else f', pos="{x:.10g},{0 - y:.10g}!"'


def losses(graph: FactorGraph) -> list[str]:
    dropped = {
        "tables (the file is only a drawing)": True,
        "state names": any_given(graph.state_names),
        "β": graph.beta != 1,
        "run settings": graph.settings != RunSettings(),
    }
    return [what for what, is_dropped in dropped.items() if is_dropped]


FORMAT = Format("Graphviz DOT", (".dot", ".gv"), write=write, losses=losses)
