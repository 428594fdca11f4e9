"""`bethelab-cli make`: build a model of a standard family, and write it to a file."""

import argparse
import shlex

from bethelab.cli.convert import OUTPUT_HELP, write_model
from bethelab.errors import InputError
from bethelab.families import FAMILIES, make
from bethelab.formats.files import writer_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = _catalogue()
    parser.add_argument("family", metavar="MODEL", help="one of the families below")
    parser.add_argument(
        "parameters", nargs="*", default=[], metavar="KEY=VALUE", help="as in rows=8 columns=8"
    )
    parser.add_argument("-o", "--output", required=True, metavar="OUT", help=OUTPUT_HELP)


def _catalogue() -> str:
    lines = ["families, with their defaults:"]
    for family in FAMILIES:
        defaults = [f"{each.name}={shlex.quote(str(each.default))}" for each in family.parameters]
        lines.append(f"  {family.name:<15} {' '.join(defaults)}")
    meanings = dict.fromkeys(
        f"  {each.name:<15} {each.label}: {each.allowed}"
        for family in FAMILIES
        for each in family.parameters
    )
    return "\n".join([*lines, "", "parameters:", *meanings])


def main(options: argparse.Namespace) -> int:
    writer_of(options.output)
    write_model(make(options.family, **assignments(options.parameters)), options.output)
    return 0


def assignments(words: list[str]) -> dict[str, str]:
    found = {}
    for word in words:
        key, equals, value = word.partition("=")
        if not equals:
            raise InputError(f"write {word!r} as KEY=VALUE")
        if key in found:
            raise InputError(f"{key} is given twice")
        found[key] = value
    return found
