"""Plots against energy: the weight at each level, its entropy, and its free energy."""

import math

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt

from bethelab.analysis.microstates import Stack
from bethelab.analysis.temperature.density_of_states import Boltzmann, DensityOfStates
from bethelab_gui.analyses.microstates.moment import Moment
from bethelab_gui.analyses.microstates.stack import level_colours
from bethelab_gui.base import text
from bethelab_gui.base.theme import faded, theme
from bethelab_gui.plots.key import Entry, draw_key
from bethelab_gui.plots.labels import LINE, End, label_ends, make_margin
from bethelab_gui.plots.plot import Plot, line_pen


def draw_levels(plot: Plot, moment: Moment, stack: Stack, at: Boltzmann) -> None:
    """The stack's blocks, regrouped in a column for each energy."""
    look, states = theme(), stack.density
    energies, shares = states.energies, states.counts / states.counts.sum()
    span = float(np.ptp(energies)) or 2.0
    spacing = states.bin_width or float(np.diff(energies).min(initial=span / 6))
    width = max(0.85 * min(spacing, span / 6), span / 200)
    plot.frame(_sides(states, width), [0, max(shares.max(), at.weights.max())], room=0)
    plot.add_room(above=3.4 * LINE)
    colours, up = level_colours(energies), plot.pixel_size()[1]
    plot.item.addItem(
        pg.BarGraphItem(x=energies, height=at.weights, width=width, brushes=colours, pens=colours)
    )
    heights = stack.probabilities(at.beta)
    levels = np.repeat(np.arange(len(energies)), states.counts) if len(heights) else np.arange(0)
    tops = np.cumsum(heights) - (np.cumsum(at.weights) - at.weights)[levels]
    apart = heights > 3 * up
    xs = np.add.outer(energies[levels[apart]], [-width / 2, width / 2, np.nan]).ravel()
    ys = np.outer(tops[apart], [1, 1, np.nan]).ravel()
    plot.curve(line_pen(look.canvas, 1), xs, ys)
    size = 7 if len(energies) < 30 else 5
    plot.dots(energies, shares, size, brush=look.canvas, pen=line_pen(look.text, 1.2))
    if (row := stack.place_of(moment.microstate.states)) is not None:
        own = {"x": [energies[levels[row]]], "y1": [tops[row]], "height": [heights[row]]}
        plot.item.addItem(pg.BarGraphItem(**own, width=width, brush=look.lit, pen=look.lit))
    if moment.microstate.energy < math.inf:
        level = stack.level_of(moment.microstate.energy)
        top = max(at.weights[level], shares[level]) + look.px(11) * up
        plot.dots([energies[level]], [top], 13, symbol="t", brush=look.lit)
    entries = [
        Entry("share of Z", look.muted, "s"),
        Entry("share of the count", look.text, "o", is_hollow=True),
    ]
    draw_key(plot, entries, right=True, top=True)


def draw_entropy(plot: Plot, states: DensityOfStates, at: Boltzmann, *, is_brief: bool) -> None:
    """The likeliest level has the greatest S(E) − βE, so a line of slope β touches there."""
    look, entropies, sides = theme(), states.entropies, _sides(states)
    top = 1.3 * max(entropies.max(), at.entropy, 1)
    plot.frame(sides, [0, top], room=0.06)
    likeliest = at.weights.argmax()
    touch = states.energies[likeliest], entropies[likeliest]
    reach = min((sides[1] - sides[0]) / 4, (0.85 * top - touch[1]) / (abs(at.beta) or 1e-9))
    steps = np.array([-reach, reach])
    plot.curve(line_pen(look.text, 1.6), touch[0] + steps, touch[1] + at.beta * steps)
    plot.curve(line_pen(faded(look.muted, 0.4), 1), states.energies, entropies)
    plot.dots(states.energies, entropies, 7 if len(entropies) < 60 else 5, brush=look.muted)
    plot.dots([touch[0]], [touch[1]], 13, brush=None, pen=line_pen(look.text, 2))
    where = "slope" if is_brief else "the likeliest level, where the slope is"
    plot.write(f"○ {where} β = {text.short(at.beta)}", look.text, (sides[0], top), (0, 0.2))
    pen = line_pen(look.text, 1, Qt.PenStyle.DotLine)
    plot.curve(pen, np.full(2, at.energy), np.array([-1, at.entropy]))
    plot.dots([at.energy], [at.entropy], 12, symbol="d", brush=look.text)
    words = "◆ U and S" if is_brief else "◆ canonical U and S"
    plot.write(words, look.text, (sides[1], top), (1, 0.2))


def draw_counts(plot: Plot, moment: Moment, stack: Stack) -> None:
    """Entropy as counting: the number of configurations at each energy, written on its column."""
    look, states = theme(), stack.density
    energies, span = states.energies, float(np.ptp(states.energies)) or 2.0
    width = max(0.85 * float(np.diff(energies).min(initial=span / 6)), span / 200)
    plot.frame(_sides(states, width), [0, float(states.counts.max())], room=0)
    plot.add_room(above=1.3 * LINE)
    colours = level_colours(energies)
    if moment.microstate.energy < math.inf:
        colours[stack.level_of(moment.microstate.energy)] = faded(look.lit, 1)
    plot.item.addItem(
        pg.BarGraphItem(
            x=energies, height=states.counts, width=width, brushes=colours, pens=colours
        )
    )
    room = width / 0.85 / plot.pixel_size()[0] / look.px(7.5)
    for level, count in enumerate(states.counts.tolist()):
        if len(f"{count:,}") <= room or level == states.counts.argmax():
            plot.write(f"{count:,}", look.text, (energies[level], count), (0.5, 1), backed=False)


def draw_free_energy(plot: Plot, states: DensityOfStates, at: Boltzmann) -> None:
    """Each level's energy, pulled down by T times its entropy. The lowest is the likeliest."""
    look, energies = theme(), states.energies
    if at.beta <= 0:
        plot.frame([0, 1], [0, 1])
        plot.write("T = 1/β needs a β above 0", look.muted, (0.5, 0.5), (0.5, 0.5))
        return
    free, likeliest = states.free_energies(at), at.weights.argmax()
    sides, total = _sides(states), at.helmholtz
    plot.frame(sides, [*energies, *free, total], room=0.08)
    plot.add_room(below=LINE)
    pens = line_pen(look.muted, 1.6), line_pen(look.text, 2.2)
    exact = line_pen(look.text, 1.3, Qt.PenStyle.DashLine)
    ends = [
        End("E", look.muted, pens[0], (sides[1], energies[-1])),
        End("E − T ln g", look.text, pens[1], (sides[1], free[-1])),
        End("F", look.text, exact, (sides[1], total)),
    ]
    make_margin(plot, [end.words for end in ends])
    both = np.append(energies, energies[::-1]), np.append(energies, free[::-1])
    plot.fill(*both, faded(look.muted, 0.14))
    plot.curve(pens[0], energies, energies)
    plot.curve(pens[1], energies, free)
    plot.curve(exact, np.array(sides), np.full(2, total))
    plot.dots(energies, free, 7 if len(free) < 30 else 4, brush=look.text)
    lowest = energies[likeliest], free[likeliest]
    plot.dots([lowest[0]], [lowest[1]], 15, brush=None, pen=line_pen(look.lit, 2.5))
    plot.write("likeliest energy", look.lit, (lowest[0], total), (0.5, -0.15))
    label_ends(plot, ends)


def _sides(states: DensityOfStates, width: float = 0) -> list[float]:
    low, high = states.energies[[0, -1]]
    margin = max(0.05 * (high - low) or 1.0, 0.7 * width)
    return [low - margin, high + margin]
