"""`bethelab-cli thermo`: energy, entropy and heat capacity at one temperature."""

import argparse

from bethelab.analysis.temperature.thermodynamics import ALL_METHODS, MAX_SWEEPS, thermodynamics
from bethelab.cli.model_options import (
    MAX_SWEEPS_HELP,
    add_beta,
    add_json,
    add_model,
    add_seconds,
    read_model,
)
from bethelab.cli.output import exit_code, number, print_json, print_table, progress_bar
from bethelab.run.methods import AUTO

_TITLES = {
    "ln_z": "ln Z",
    "free_energy": "free energy F = −ln Z",
    "helmholtz": "thermodynamic −T ln Z",
    "energy": "energy U",
    "entropy": "entropy S",
    "heat_capacity": "heat capacity C",
    "magnetisation": "magnetisation, per variable",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    add_beta(parser)
    words = "default: exact; auto samples where that is too large"
    parser.add_argument("--method", choices=(AUTO, *ALL_METHODS), default="exact", help=words)
    parser.add_argument(
        "--max-sweeps", type=int, default=MAX_SWEEPS, metavar="N", help=MAX_SWEEPS_HELP
    )
    parser.add_argument(
        "--seed", type=int, default=0, metavar="S", help="for random choices; default: 0"
    )
    add_seconds(parser)
    add_json(parser)


def main(options: argparse.Namespace) -> int:
    graph = read_model(options)
    with progress_bar(options.method) as progress:
        found = thermodynamics(
            graph,
            beta=options.beta,
            method=options.method,
            seed=options.seed,
            max_sweeps=options.max_sweeps,
            seconds=options.seconds,
            progress=progress,
        )
    if options.json:
        about = {"method": found.method, "status": found.status, "beta": found.beta}
        print_json(
            about | found.quantities() | {"ln_z_error": found.ln_z_error, "note": found.note}
        )
    else:
        note = f" ({found.note})" if found.note else ""
        print(f"{found.method} at β = {found.beta:g}: {found.status}{note}")
        rows = [(title, number(getattr(found, key), 6)) for key, title in _TITLES.items()]
        if found.ln_z_error is not None:
            rows.insert(1, ("its standard error", f"{found.ln_z_error:.2g}"))
        if found.ln_z is not None or found.energy is not None:
            print_table(rows, "<>")
    return exit_code(found.status)
