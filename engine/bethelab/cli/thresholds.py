"""`bethelab-cli thresholds`: the BP and MAP thresholds of an LDPC ensemble."""

import argparse

from bethelab.cli.model_options import add_json
from bethelab.cli.output import number, print_json, print_table, progress_bar
from bethelab.codes import Ensemble, thresholds
from bethelab.codes.channels import CHANNELS, ERASURES, channel_named
from bethelab.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--degrees",
        required=True,
        metavar="L,R",
        help="checks at each bit, and bits in each check; for an irregular code, degree:share of"
        ' the nodes, as in "2:0.5 3:0.5,6"',
    )
    parser.add_argument(
        "--channel",
        required=True,
        choices=[channel.name for channel in CHANNELS],
        help="erasures, bit flips or Gaussian noise",
    )
    add_json(parser)


def main(options: argparse.Namespace) -> int:
    if len(degrees := options.degrees.split(",")) != 2:
        raise InputError(
            f'--degrees must read L,R, as in 3,6 or "2:0.5 3:0.5,6", not {options.degrees!r}'
        )
    ensemble, channel = Ensemble.of(*degrees), channel_named(options.channel)
    with progress_bar("Density evolution") as progress:
        found = thresholds(ensemble, channel, progress=progress)
    if options.json:
        print_json({**vars(found), "rate": ensemble.rate, "channel": channel.name})
        return 0
    print(f"Thresholds in the {channel.noise_name} {channel.symbol}, at rate {ensemble.rate:.6g}")
    decimals = 7 if channel is ERASURES else 4
    rows = [
        ("BP", number(found.bp, decimals), "below this, belief propagation decodes"),
        ("MAP", number(found.map, decimals), "below this, the optimal decoder does"),
        ("Shannon", number(found.shannon, decimals), "no code of this rate does better"),
    ]
    print_table(rows, "<><")
    return 0
