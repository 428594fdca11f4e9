"""The arguments that name a model and what is observed in it."""

import argparse
import sys

from bethelab.cli.output import printable, progress_bar
from bethelab.errors import InputError
from bethelab.formats.files import FORMAT_NAMES, READ_SUFFIXES, read_file
from bethelab.model import FactorGraph

BETA_HELP = "the inverse temperature; default: the file's, or 1"
MAX_SWEEPS_HELP = "the most sweeps of an approximate method; default: %(default)s"


def add_model(parser: argparse.ArgumentParser, metavar: str = "FILE") -> None:
    parser.add_argument(
        "file", metavar=metavar, help=f"a model, which may be compressed: {READ_SUFFIXES}"
    )
    add_observations(parser)


def add_observations(parser: argparse.ArgumentParser) -> None:
    """All that `read_model` needs, but for the file."""
    parser.add_argument(
        "--format",
        metavar="NAME",
        help=f"the file's format or dialect, if its suffix and content do not say: {FORMAT_NAMES}",
    )
    parser.add_argument("--evidence", metavar="FILE", help="a UAI evidence file to apply")
    parser.add_argument(
        "--observe",
        action="append",
        default=[],
        metavar="NAME=STATE",
        help="fix a variable to a state, by the state's name or else its index; may be repeated",
    )


def add_beta(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--beta", type=float, metavar="B", help=BETA_HELP)


def add_seconds(parser: argparse.ArgumentParser) -> None:
    words = "the budget of exact (default: 30), or the effort of estimate (default: 5)"
    parser.add_argument("--seconds", type=float, metavar="T", help=words)


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def read_model(options: argparse.Namespace) -> FactorGraph:
    with progress_bar("reading") as progress:
        reading = read_file(
            options.file, options.evidence, format=options.format, progress=progress
        )
    observe(reading.graph, options.observe, options.file)
    for remark in (*reading.notes, *reading.warnings):
        print("bethelab-cli:", printable(f"{options.file}: {remark}"), file=sys.stderr)
    return reading.graph


def observe(graph: FactorGraph, findings: list[str], file: str) -> None:
    """These override the file's observations, but may not contradict each other."""
    seen: dict[str, int] = {}
    for finding in findings:
        try:
            name, state = _split(graph, finding)
            index = graph.state_index(name, state)
            if seen.setdefault(name, index) != index:
                raise InputError(f"{name!r} cannot be observed in two states")
            graph.observe(name, index)
        except InputError as error:
            raise InputError(error.cause, file, f"--observe {finding}") from None


def _split(graph: FactorGraph, finding: str) -> tuple[str, str | int]:
    """Names and states may hold an = themselves, as in `CO2=>=7.5`."""
    splits = [(finding[:at], finding[at + 1 :]) for at, c in enumerate(finding) if c == "="]
    if not splits:
        raise InputError("write it as NAME=STATE")
    splits += [(name.strip(), state.strip()) for name, state in splits]
    name, state = next((split for split in splits if split[0] in graph), splits[0])
    states = graph.states(name)
    for spelling in (state, state.strip(), state.replace("-", "−")):
        if spelling in states:
            return name, spelling
    return name, int(state) if state.isdecimal() and len(state) < 10 else state
