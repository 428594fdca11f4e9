"""`bethelab-cli convert`: write a model in another format."""

import argparse
import sys
from contextlib import suppress
from pathlib import Path

from bethelab.cli.model_options import add_model, read_model
from bethelab.cli.output import printable, progress_bar
from bethelab.errors import InputError
from bethelab.formats.files import WRITTEN_SUFFIXES, format_of, losses, save, writer_of
from bethelab.model import FactorGraph

OUTPUT_HELP = f"the file to write or replace: {WRITTEN_SUFFIXES}"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser, "IN")
    parser.add_argument("out", metavar="OUT", help=OUTPUT_HELP)


def main(options: argparse.Namespace) -> int:
    writer_of(options.out)
    with suppress(OSError):
        if Path(options.out).samefile(options.file) and not format_of(options.out).keeps_everything:
            raise InputError("this would replace the input; choose another name", options.out)
    write_model(read_model(options), options.out)
    return 0


def write_model(graph: FactorGraph, path: str) -> None:
    with progress_bar("writing") as progress:
        save(graph, path, progress=progress)
    if lost := losses(graph, path):
        print(f"{printable(path)} is written, without the {', '.join(lost)}", file=sys.stderr)
