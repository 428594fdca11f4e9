"""`bethelab-cli sweep`: run methods over many temperatures, parameters and seeds."""

import argparse
import sys
import warnings
from collections import Counter
from fractions import Fraction
from pathlib import Path
from typing import Any

from bethelab.analysis.temperature.thermodynamics import MAX_SWEEPS
from bethelab.cli.make import assignments
from bethelab.cli.model_options import (
    BETA_HELP,
    MAX_SWEEPS_HELP,
    add_observations,
    add_seconds,
    read_model,
)
from bethelab.cli.output import printable, progress_bar
from bethelab.errors import InputError
from bethelab.families import family
from bethelab.model import FactorGraph
from bethelab.run.methods import METHODS
from bethelab.sweeps import Row
from bethelab.sweeps.models import DEFAULT_METHODS, check_parameters, sweep
from bethelab.sweeps.points import MOST_POINTS

_FORMS = "a number, START:STOP:COUNT, FIRST:LAST for whole numbers, or several with commas"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        f"VALUES are {_FORMS}. Both ends count, so 0:1:3 is 0, 0.5 and 1."
        " For example: bethelab-cli sweep ring n=4,8 --beta 0.1:2:20 -o ring.csv"
    )
    parser.add_argument("file", metavar="FILE|MODEL", help="a model file, or a family as in make")
    parser.add_argument(
        "parameters", nargs="*", default=[], metavar="KEY=VALUES", help="parameters of the family"
    )
    parser.add_argument("--beta", metavar="VALUES", help=BETA_HELP)
    parser.add_argument("--seed", metavar="VALUES", help="the same as seed=VALUES")
    parser.add_argument(
        "--method",
        action="append",
        choices=METHODS,
        help="may be repeated; default: " + " and ".join(DEFAULT_METHODS),
    )
    parser.add_argument(
        "--max-sweeps", type=int, default=MAX_SWEEPS, metavar="N", help=MAX_SWEEPS_HELP
    )
    add_seconds(parser)
    add_observations(parser)
    place = parser.add_mutually_exclusive_group()
    place.add_argument(
        "--workers",
        type=int,
        metavar="N",
        help="processes to run on; default: one for each core, if memory allows",
    )
    place.add_argument(
        "--scheduler", metavar="ADDRESS", help="run on the Dask cluster at tcp://HOST:PORT"
    )
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        metavar="OUT.csv",
        help="the table; the same command resumes an unfinished one",
    )


def main(options: argparse.Namespace) -> int:
    if options.output == "-":
        raise InputError("a sweep needs a file, so that it can resume: give -o a name")
    flags = {"beta": options.beta, "seed": options.seed}
    words = [f"{key}={values}" for key, values in flags.items() if values is not None]
    source, given = _source(options), assignments(options.parameters + words)
    check_parameters(source, given)
    known = family(source).parameters if isinstance(source, str) else ()
    kinds = {each.name: each for each in known if each.type is str}
    axes: dict[str, Any] = {
        key: _numbers(key, values)
        if key not in kinds
        else values.split("," if kinds[key].choices else ";")
        for key, values in given.items()
    }
    statuses: Counter[str] = Counter()

    def count(row: Row) -> None:
        statuses[row["status"]] += 1

    try:
        with progress_bar("sweep") as progress, warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: _tell(str(message))
            sweep(
                source,
                methods=options.method or DEFAULT_METHODS,
                max_sweeps=options.max_sweeps,
                seconds=options.seconds,
                out=options.output,
                scheduler=options.scheduler,
                workers=options.workers,
                on_row=count,
                progress=progress,
                **axes,
            )
    except KeyboardInterrupt:
        _tell(f"stopped after {statuses.total():,} rows; the same command goes on from there")
        raise
    tally = ", ".join(f"{rows:,} {status}" for status, rows in sorted(statuses.items()))
    print(printable(f"{options.output}: {tally}"))
    return 0


def _tell(words: str) -> None:
    print("bethelab-cli:", "\n".join(map(printable, words.splitlines())), file=sys.stderr)


def _source(options: argparse.Namespace) -> FactorGraph | str:
    """A model file has a suffix or a named format, and a family's name neither."""
    if Path(options.file).suffix or options.format:
        return read_model(options)
    name = family(options.file).name
    if options.evidence or options.observe:
        raise InputError(f"observations need a model file: write one with bethelab-cli make {name}")
    return name


def _numbers(key: str, words: str) -> list[float]:
    """Steps are taken in fractions, so that they land on the decimals that were meant.

    >>> _numbers("h", "-0.1:0.3:5,7:9")
    [-0.1, 0, 0.1, 0.2, 0.3, 7, 8, 9]
    """
    values: list[Fraction] = []
    for item in words.split(","):
        try:
            parts = [Fraction(repr(float(part))) for part in item.split(":")]
        except ValueError:
            parts = []
        if len(parts) == 1:
            parts += [parts[0], Fraction(1)]
        elif len(parts) == 2 and parts[0].denominator == 1:
            parts.append(parts[1] - parts[0] + 1)
        if len(parts) != 3 or parts[2].denominator != 1 or parts[2] < 1:
            raise InputError(f"{key} takes {_FORMS}; not {item!r}")
        start, stop, count = parts
        if len(values) + count > MOST_POINTS:
            raise InputError(f"{key} has more than {MOST_POINTS:,} values")
        step = (stop - start) / max(1, int(count) - 1)
        values += [start + step * index for index in range(int(count))]
    return [
        int(each) if each.denominator == 1 and abs(each) < 2**53 else float(each) for each in values
    ]
