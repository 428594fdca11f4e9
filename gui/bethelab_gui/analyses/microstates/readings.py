"""The numbers above each panel of the view of configurations."""

import math

from bethelab.analysis.microstates import last_state_share
from bethelab.arrays import Floats
from bethelab_gui.analyses import wording
from bethelab_gui.analyses.microstates.chain_plots import share_title
from bethelab_gui.analyses.microstates.moment import Moment
from bethelab_gui.base import text
from bethelab_gui.workspace import Workspace

Reading = tuple[str, str, str]
"""A tile's name, number and meaning."""


def readings(
    panel: str, moment: Moment, workspace: Workspace, lines: dict[str, tuple[str, Floats]]
) -> list[Reading]:
    """The first three matter most. `lines` are those of the plot of averages."""
    own, stack, at, graph = moment.microstate, moment.stack, moment.boltzmann, moment.graph
    sweeps = "Sweeps", f"{moment.chain.sweeps:,}", "of Gibbs sampling"
    unhappy = f"{len(own.unhappy):,} of {graph.factor_count:,} unhappy"
    energy = "Energy E", "+∞" if own.energy == math.inf else text.short(own.energy, 5), unhappy
    if panel == "trace":
        clock, per_variable, spin = moment.trace[-1]
        told = [("Sweeps", f"{clock:,.0f}", sweeps[2])]
        told += [("Mean spin", text.short(round(spin, 2)), "")] if math.isfinite(spin) else []
        shown = "+∞" if per_variable == math.inf else text.number(per_variable, 3)
        return [*told, ("Energy / N", shown, unhappy)]
    if panel == "averages":
        share = text.number(moment.averages[-1, 1], 3) if moment.chain.sweeps else text.NOTHING
        told = [("Average", share, share_title(moment))]
        for name, marginals in reversed(lines.values()):
            level = last_state_share(graph.structure, marginals)
            told.append((name[0].upper() + name[1:], text.number(level, 3), ""))
        return [*told, sweeps]
    if stack and at and panel == "entropy":
        return [
            ("Energy U", text.number(at.energy), f"± {text.short(at.spread, 3)}"),
            ("Entropy S", text.number(at.entropy), "ln Z + βU"),
            ("Heat capacity C", text.number(at.heat_capacity), "β² var E"),
            ("Configurations", f"{stack.density.counts.sum():,}", _levels(moment)),
        ]
    if at and panel == "free_energy":
        heat, free = (at.heat, at.helmholtz) if at.beta > 0 else (None, None)
        return [
            ("U", text.number(at.energy, 3), "mean energy"),
            ("TS", text.number(heat, 3), f"S = {text.number(at.entropy, 3)}"),
            ("F = U − TS", text.number(free, 3), "−T ln Z"),
        ]
    if stack and panel == "counts":
        if own.energy == math.inf:
            return [energy]
        level, density = stack.level_of(own.energy), stack.density
        where = "in its bin" if density.bin_width else "at this energy"
        return [
            energy,
            ("Count g", f"{density.counts[level]:,}", where),
            ("Entropy", text.number(density.entropies[level], 3), "ln g"),
        ]
    weight = "Weight", wording.exponential(own.log_weight), "exp(−βE)"
    return [energy, weight, _probability(moment, workspace)]


def _levels(moment: Moment) -> str:
    assert moment.stack
    if width := moment.stack.density.bin_width:
        return f"in bins of {text.short(width, 2)}"
    return "on " + text.counted(len(moment.stack.density.counts), "level")


def _probability(moment: Moment, workspace: Workspace) -> Reading:
    exact, ln_z = workspace.exact, None
    if moment.boltzmann and not workspace.exact_hidden:
        ln_z = moment.boltzmann.ln_z
    elif exact and moment.chain.flat is workspace.graph.freeze():
        ln_z = exact.ln_z
    if ln_z is None or ln_z == -math.inf:
        why = wording.why_no_exact(workspace) or (text.NOTHING, "")
        return "Probability", *why
    chance = wording.exponential(moment.microstate.probability_log(ln_z))
    return "Probability", chance, "weight / Z"
