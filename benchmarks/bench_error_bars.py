"""Whether the error bar of `estimate` is honest, on 300 seeded models whose ln Z is known.

`python -m benchmarks.bench_error_bars FIRST SECONDS` takes other seeds, or another budget.
"""

import sys

import numpy as np

import bethelab
from benchmarks.sampling_models import FAMILIES, known_model
from benchmarks.timing import heading, row

SEEDS, TARGET = 20, 0.97


def scores(family, seeds, seconds):
    """How many errors each trusted estimate is from the truth."""
    for seed in seeds:
        graph, ln_z = known_model(family, seed)
        found = bethelab.estimate(graph, seconds, seed)
        if found.status == "estimated":
            yield abs(found.ln_z - ln_z) / max(found.ln_z_error, 1e-12)


def report(name, count, found):
    row(name, count, len(found), *(int(np.sum(np.array(found) <= most)) for most in (1, 3)))


def main(first=1000, seconds=1.0):
    title = f"Error bars at seconds={seconds:g}, from seed {first}"
    heading(title, "family", "models", "`estimated`", "within one error", "within three")
    everything = []
    for family in FAMILIES:
        found = list(scores(family, range(first, first + SEEDS), seconds))
        report(family.__name__.replace("_", " "), SEEDS, found)
        everything += found
    report("all", SEEDS * len(FAMILIES), everything)
    share = np.mean(np.array(everything) <= 3)
    verdict = "" if share >= TARGET else ", missed"
    print(f"\n{share:.1%} are within three errors (target {TARGET:.0%}{verdict}).", end=" ")
    print(f"The worst is {max(everything):.1f} errors out.")


if __name__ == "__main__":
    main(*(kind(word) for kind, word in zip((int, float), sys.argv[1:], strict=False)))
