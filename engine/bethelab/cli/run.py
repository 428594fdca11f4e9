"""`bethelab-cli run`: solve a model, and print its free energy and marginals."""

import argparse
import sys
from collections.abc import Mapping
from itertools import pairwise

from bethelab.cli.model_options import add_beta, add_json, add_model, add_seconds, read_model
from bethelab.cli.output import exit_code, number, print_json, print_table, progress_bar, with_error
from bethelab.markup import counted
from bethelab.model import SCHEDULES, FactorGraph, RunSettings
from bethelab.model.settings import STARTS
from bethelab.result import Result
from bethelab.run.methods import METHODS
from bethelab.run.verdict import CONVERGED

_SETTINGS = ("schedule", "damping", "tol", "max_sweeps", "seed", "start")
_EFFORTS = ("seconds", "chains")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("--method", choices=METHODS, help="without it, BP is set against exact")
    add_beta(parser)
    parser.add_argument("--schedule", choices=SCHEDULES, help="BP's; default: auto")
    parser.add_argument("--damping", type=float, metavar="D", help="the share kept of a message")
    parser.add_argument("--start", choices=STARTS, help="BP's first messages; default: uniform")
    parser.add_argument("--tol", type=float, metavar="T", help="0 runs exactly --max-sweeps sweeps")
    parser.add_argument("--max-sweeps", type=int, metavar="N", help="default: as the method needs")
    parser.add_argument("--seed", type=int, metavar="S", help="for all that is random; default: 0")
    add_seconds(parser)
    parser.add_argument("--chains", type=int, metavar="N", help="of Gibbs sampling; default: 64")
    add_json(parser)


def main(options: argparse.Namespace) -> int:
    settings = {name: value for name in _SETTINGS if (value := getattr(options, name)) is not None}
    RunSettings(**settings)  # refuse a bad value even if the method has no use for it
    settings |= {name: value for name in _EFFORTS if (value := getattr(options, name)) is not None}
    graph = read_model(options)
    names = [options.method] if options.method else ["bp"] if options.json else ["bp", "exact"]
    if "max_sweeps" in settings and "sweeps" in METHODS[names[0]].options:
        settings["sweeps"] = settings.pop("max_sweeps")  # A sampler always does them all.
    taken = {option for name in names for option in METHODS[name].options}
    if unused := [option for option in settings if option not in taken]:
        flags = ", ".join("--" + option.replace("_", "-") for option in unused)
        print(f"bethelab-cli: {names[0]} has no use for {flags}", file=sys.stderr)
    results = [_solve(graph, name, options.beta, settings) for name in names]
    if options.json:
        print_json(_as_json(graph, results[0]))
    else:
        _print_energies(results)
        _print_marginals(graph, [result for result in results if len(result.marginals)])
    return exit_code(results[0].status)


def _solve(
    graph: FactorGraph, name: str, beta: float | None, settings: Mapping[str, object]
) -> Result:
    with progress_bar(name) as progress:
        return METHODS[name].solve(graph, beta=beta, progress=progress, **settings)


def _bounds_of(result: Result) -> dict[str, float | None]:
    return {
        key: getattr(result, key) for key in ("ln_z_lower", "ln_z_upper") if hasattr(result, key)
    }


def _as_json(graph: FactorGraph, result: Result) -> dict[str, object]:
    values, rows = result.marginals.array.tolist(), pairwise(graph.structure.state_start.tolist())
    return {
        "method": result.method,
        "status": result.status,
        "ln_z": result.ln_z,
        "free_energy": result.free_energy,
        "ln_z_error": result.ln_z_error,
        **_bounds_of(result),
        "sweeps": result.sweeps,
        "note": result.note,
        "marginals": {
            name: values[a:b] for name, (a, b) in zip(result.marginals, rows, strict=False)
        },
    }


def _title(result: Result) -> str:
    return METHODS[result.method].label


def _print_energies(results: list[Result]) -> None:
    rows = [["", "F = −ln Z", "status", "note"]]
    for result in results:
        sweeps = f" ({counted(result.sweeps, 'sweep')})" if result.sweeps else ""
        if bounds := _bounds_of(result):
            for words, bound in zip(("at most", "at least"), bounds.values(), strict=True):
                rows.append([words, number(None if bound is None else -bound), "", ""])
            rows[-1][3] = result.note
        else:
            note = "" if result.note == CONVERGED.text else result.note  # the status says it
            value = number(result.free_energy)
            if result.ln_z is not None and result.ln_z_error is not None:
                value, sweeps = with_error(0.0 - result.ln_z, result.ln_z_error), ""
            rows.append([_title(result), value, result.status + sweeps, note])
    energies = [result.free_energy for result in results if result.free_energy is not None]
    if len(energies) == 2:
        rows.append(["gap", number(energies[0] - energies[1]), "", ""])
    print_table(rows, "<><<")


def _print_marginals(graph: FactorGraph, results: list[Result]) -> None:
    if not results:
        return
    columns = [[number(p, 6) for p in result.marginals.array.tolist()] for result in results]
    labels = [
        (name if state == 0 else "", state_name)
        for variable, name in enumerate(graph.names)
        for state, state_name in enumerate(graph.states(variable))
    ]
    rows = [(*label, *values) for label, *values in zip(labels, *columns, strict=True)]
    print()
    print_table([("variable", "state", *map(_title, results)), *rows], "<<" + ">" * len(results))
