"""Picks the subcommand, and turns every failure into one message and an exit code."""

import argparse
import gc
import io
import os
import re
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from bethelab import __version__
from bethelab.cli.output import TOO_LARGE, printable
from bethelab.errors import InputError
from bethelab.progress import LIBRARY_THREAD

# Each is a module here, with `add_arguments(parser)` and `main(options) -> int`.
SUBCOMMANDS = {
    "run": "solve a model: free energy and marginals",
    "convert": "write a model in another format",
    "make": "build a model of a standard family",
    "loops": "the loop series, from the Bethe value to the exact one",
    "thermo": "energy, entropy and heat capacity at one temperature",
    "sweep": "run methods over many temperatures, parameters and seeds",
    "thresholds": "the BP and MAP thresholds of an LDPC ensemble",
    "precompile": "compile the whole engine now, so that no first use waits",
}

BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 2, 130, 141
_NEGATIVE = re.compile(r"-\.?\d")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def main(arguments: Sequence[str] | None = None) -> int:
    if sys.stdout is None:
        return _failure("standard output is closed", BAD_INPUT)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        code = _dispatch(sys.argv[1:] if arguments is None else arguments)
        sys.stdout.flush()
    except InputError as error:
        return _failure(str(error), BAD_INPUT)
    except MemoryError:
        return _failure("this needs more memory than there is", TOO_LARGE)
    except KeyboardInterrupt:
        _skip_abandoned_work()
        return INTERRUPTED
    except OSError as error:
        # Or Python would try again, and fail again, to write what is left as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return (
            PIPE_CLOSED if isinstance(error, BrokenPipeError) else _failure(str(error), BAD_INPUT)
        )
    return code


def _skip_abandoned_work() -> None:
    """As it exits, Python would wait for a library's call to end, and then sort out its objects."""
    gc.freeze()
    if any(thread.name == LIBRARY_THREAD for thread in threading.enumerate()):
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(INTERRUPTED)


def _failure(message: str, code: int) -> int:
    print(f"bethelab-cli: {printable(message)}", file=sys.stderr)
    return code


def _dispatch(arguments: Sequence[str]) -> int:
    """Only the chosen subcommand is imported, so that the others do not slow it down."""
    parser = _Parser(
        prog="bethelab-cli",
        description="Belief propagation against exact answers.",
        epilog="To begin: 'bethelab-cli make grid h=0.1 -o grid.bethe', and then"
        " 'bethelab-cli run grid.bethe'. Each command has a --help of its own.",
    )
    if "--version" in arguments[:1]:
        print("bethelab", __version__)
        return 0
    parser.add_argument("--version", action="store_true", help="print the version and exit")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in SUBCOMMANDS.items():
        commands.add_parser(name, help=summary)
    if not arguments:
        parser.error(f"give a COMMAND: {', '.join(SUBCOMMANDS)}")
    name = parser.parse_args(arguments[:1]).command
    module = import_module(f"bethelab.cli.{name}")
    parser = _Parser(prog=f"bethelab-cli {name}", description=SUBCOMMANDS[name])
    module.add_arguments(parser)
    return int(module.main(parser.parse_intermixed_args(_joined(arguments[1:]))))


def _joined(words: Sequence[str]) -> list[str]:
    """argparse would take the value in `--beta -1e-3` or `--beta -1:1:5` for an option."""
    joined: list[str] = []
    for word in words:
        if joined and re.fullmatch(r"--[a-z-]+", joined[-1]) and _NEGATIVE.match(word):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined
