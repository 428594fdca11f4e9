"""`bethelab-cli loops`: the loop series, from the Bethe value to the exact one."""

import argparse
import math

from bethelab.analysis.loops.generalised_loops import MOST_LOOPS
from bethelab.analysis.loops.loop_series import LoopSeries, loop_series
from bethelab.bp.stability import spectral_radius
from bethelab.cli.model_options import add_beta, add_json, add_model, read_model
from bethelab.cli.output import number, print_json, print_table, progress_bar
from bethelab.errors import InputError
from bethelab.markup import counted
from bethelab.model import FactorGraph
from bethelab.progress import stage

_MOST_ROWS = 20
_MOST_NAMES = 12


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    add_beta(parser)
    parser.add_argument(
        "--max-loops",
        type=int,
        default=MOST_LOOPS,
        metavar="N",
        help="if there are more loops, take the shortest; default: %(default)s",
    )
    add_json(parser)


def main(options: argparse.Namespace) -> int:
    graph = read_model(options)
    try:
        with progress_bar("loops") as progress:
            series = loop_series(
                graph, beta=options.beta, most=options.max_loops, progress=stage(progress, 0, 0.9)
            )
            radius = spectral_radius(series.fixed_point, stage(progress, 0.9, 1))
    except InputError as error:
        raise InputError(error.cause, options.file) from None
    if options.json:
        print_json(_as_json(graph, series, radius))
    else:
        _print_sums(series, radius)
        _print_loops(graph, series)
    return 0


def _as_json(graph: FactorGraph, series: LoopSeries, radius: float) -> dict[str, object]:
    """An edge is a variable's name and a factor's index."""
    structure = graph.structure
    names, factors = graph.names[structure.edge_variable], structure.edge_factor.tolist()
    ends = list(zip(names.tolist(), factors, strict=True))
    return {
        "bethe_ln_z": series.bethe_ln_z,
        "corrected_ln_z": series.corrected_ln_z,
        "complete": series.complete,
        "spectral_radius": radius,
        "note": series.note,
        "loops": [
            {
                "weight": weight if math.isfinite(weight) else None,
                "edges": [ends[edge] for edge in series.loops[loop].tolist()],
            }
            for loop, weight in enumerate(series.weights.tolist())
        ],
    }


def _print_sums(series: LoopSeries, radius: float) -> None:
    count = counted(len(series.loops), "loop")
    rows = [
        ["Bethe ln Z", number(series.bethe_ln_z), ""],
        [f"with {count}", number(series.corrected_ln_z), series.note or "the series is complete"],
        ["spectral radius", number(radius), "stable" if radius < 1 else "not stable in parallel"],
    ]
    print_table(rows, "<><")


def _print_loops(graph: FactorGraph, series: LoopSeries) -> None:
    rows = [["loop", "weight", "ln Z so far", "edges", "through"]]
    for loop, weight in enumerate(series.weights[:_MOST_ROWS].tolist()):
        edges, so_far = series.loops[loop], float(series.partial_ln_z[loop + 1])
        names = graph.names[sorted(set(graph.structure.edge_variable[edges].tolist()))]
        through = " ".join(names[:_MOST_NAMES]) + (" …" if len(names) > _MOST_NAMES else "")
        shown = number(so_far if math.isfinite(so_far) else None)
        rows.append([str(loop + 1), number(weight), shown, str(len(edges)), through])
    if len(series.loops):
        print()
        print_table(rows, ">>>><")
    if len(series.loops) > _MOST_ROWS:
        print(f"and {len(series.loops) - _MOST_ROWS:,} more, which --json lists")
