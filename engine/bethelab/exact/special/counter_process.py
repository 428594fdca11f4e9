"""The program that `counting` starts: a job as JSON comes in, and lines "ln N" go out."""

import json
import math
import sys
import time
from typing import Any


def count(job: dict[str, Any], *assumed: int) -> float:
    import pyganak

    weighted = any(pair != [1, 1] for pair in job["weights"])
    counter = pyganak.WeightedCounter() if weighted else pyganak.Counter()
    counter.new_vars(len(job["weights"]))
    counter.add_clauses(job["clauses"] + [[literal] for literal in assumed])
    for variable, (false, true) in enumerate(job["weights"] if weighted else [], 1):
        counter.set_lit_weight(-variable, false)
        counter.set_lit_weight(variable, true)
    found: float = counter.count()
    return found


def send(value: float) -> None:
    """As a logarithm, since a count may be far past the largest double."""
    sys.stdout.write(f"\nln {math.log(value) if value else -math.inf!r}\n")
    sys.stdout.flush()


def main() -> None:
    job = json.loads(sys.stdin.readline())
    job["clauses"] = [clause for line in sys.stdin for clause in json.loads(line)]
    if sys.platform != "win32":
        import resource

        # The limit on time also ends a counter whose caller was killed.
        limits = {resource.RLIMIT_CPU: job["seconds"] + 1}
        if sys.platform == "linux":  # macOS keeps to no such limit, so there the caller watches.
            limits[resource.RLIMIT_AS] = job["memory"]
        for kind, limit in limits.items():
            hard = resource.getrlimit(kind)[1]
            if hard == resource.RLIM_INFINITY and limit < 2**62:
                resource.setrlimit(kind, (math.ceil(limit), math.ceil(limit)))
    start = time.monotonic()
    send(total := count(job))
    variables = range(1, len(job["weights"]) + 1)
    if total and job["marginals"]:
        for variable in variables:
            if (time.monotonic() - start) / variable * len(variables) > job["seconds"] / 2:
                break
            true = count(job, variable)
            # Subtraction would lose a small weighted count to rounding.
            plain = isinstance(total, int) or true < 0.999 * total
            send(total - true if plain else count(job, -variable))
            send(true)


if __name__ == "__main__":
    main()
