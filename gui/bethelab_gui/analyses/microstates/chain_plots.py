"""Plots of a chain against its sweeps: the averages so far, and the last configurations."""

import math

import numpy as np

from bethelab.analysis.microstates import last_state_share
from bethelab.arrays import Floats
from bethelab_gui.analyses.microstates.moment import Moment
from bethelab_gui.base import text
from bethelab_gui.base.theme import theme
from bethelab_gui.plots.labels import End, label_ends, make_margin
from bethelab_gui.plots.plot import Plot, line_pen, method_pen


def share_title(moment: Moment) -> str:
    """What `last_state_share` is the share of."""
    graph = moment.graph
    sample = range(0, graph.variable_count, graph.variable_count // 50 + 1)
    names = {graph.state_name(each, graph.cardinality(each) - 1) for each in sample}
    name = text.clipped(text.pretty(names.pop()), 12) if len(names) == 1 else "last states"
    return f"share of {name}"


def draw_averages(plot: Plot, moment: Moment, lines: dict[str, tuple[str, Floats]]) -> None:
    """`lines` gives the name and the marginals of each method to compare with."""
    look, (sweeps, shares), structure = theme(), moment.averages.T, moment.graph.structure
    powers = np.log10(sweeps)
    last = max(2.0, math.ceil(powers.max(initial=0)))
    levels = {method: last_state_share(structure, each[1]) for method, each in lines.items()}
    ends = [
        End(lines[method][0], look.method(method)[0], method_pen(method, 1.8), (last, level))
        for method, level in levels.items()
    ]
    recent = [*shares[powers >= powers.max(initial=0) - 2], *levels.values()] or [0, 1]
    plot.frame([0, last], [math.floor(10 * min(recent)) / 10, math.ceil(10 * max(recent)) / 10])
    make_margin(plot, ["average", *(end.words for end in ends)])
    for end in ends:
        plot.curve(end.pen, np.array([0, last]), np.full(2, end.at[1]))
    if len(shares):
        colour, pen = look.method("gibbs")[0], method_pen("gibbs", 2.2)
        plot.curve(pen, powers, shares)
        plot.dots(powers[-1:], shares[-1:], 10, brush=colour)
        ends.append(End("average", colour, pen, (last, shares[-1])))
    else:
        plot.write("no samples yet", look.muted, (last / 2, plot.y_range[1]), (0.5, 0))
    if ends:
        label_ends(plot, ends)


def draw_trace(plot: Plot, moment: Moment) -> None:
    look, (sweeps, energies, spins) = theme(), moment.trace.T
    last = max(sweeps[-1], sweeps[0] + 100)
    has_spins = math.isfinite(spins[-1])
    curves = [("energy / N", look.muted, energies), ("mean spin", look.text, spins)][
        : 1 + has_spins
    ]
    plot.frame([sweeps[0], last], np.append(energies, [-1, 1] if has_spins else []), room=0.05)
    make_margin(plot, [words for words, _, _ in curves])
    ends = []
    for words, colour, values in curves:
        plot.curve(pen := line_pen(colour, 1.6), sweeps[::-2], values[::-2])
        if math.isfinite(values[-1]):
            plot.dots(sweeps[-1:], values[-1:], 8, brush=colour)
            ends.append(End(words, colour, pen, (last, values[-1])))
    if ends:
        label_ends(plot, ends)
