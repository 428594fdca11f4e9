"""The sampled ln Z on a large glass, and Gibbs against `dwave-samplers`."""

import time
from functools import partial

import numpy as np

import bethelab
from benchmarks.timing import against, heading, race, row, use_one_core
from bethelab import families

CHAINS = 64


def glass(side, field):
    """Couplings of ±1 on a grid, and normal fields of this size: the matrix J, and h."""
    random, sites = np.random.default_rng(0), np.arange(side * side).reshape(side, side)
    J = np.zeros((sites.size, sites.size))
    for one, other in (sites[:-1], sites[1:]), (sites[:, :-1], sites[:, 1:]):
        J[one, other] = random.choice([-1.0, 1.0], one.shape)
    return J + J.T, field * random.normal(size=sites.size)


def large_glass():
    title = "A 50×50 spin glass at β = 1 (target: an error of at most 0.1 within 10 s)"
    heading(title, "fields", "`seconds`", "status", "ln Z", "error", "s")
    bethelab.estimate(families.grid(20, 20), 0.05)
    models = {
        "0.1": families.grid(50, 50, J=1.0, h=0.1, model="spin-glass"),
        "normal, 0.5": bethelab.ising(*glass(50, 0.5)),
    }
    for name, graph in models.items():
        for seconds in 5, 10:
            start = time.process_time()
            found = bethelab.estimate(graph, seconds)
            taken = time.process_time() - start
            row(name, seconds, found.status.value, f"{found.ln_z:.2f}", found.ln_z_error, taken)


def gibbs():
    """Ours is a whole call, with the marginals. The peer's model is built beforehand."""
    import dimod
    from dwave.samplers import SimulatedAnnealingSampler

    title = f"Gibbs sampling of a glass, {CHAINS} chains, ns a spin update"
    heading(title, "model", "sweeps", "ours", "dwave-samplers", "ratio")
    for side, sweeps in (10, 1000), (50, 200):
        J, h = glass(side, 0.5)
        theirs = partial(
            SimulatedAnnealingSampler().sample,
            dimod.BinaryQuadraticModel(-h, -np.triu(J), 0.0, "SPIN"),
            num_reads=CHAINS,
            beta_schedule_type="custom",
            beta_schedule=np.full(sweeps, 0.5),
            proposal_acceptance_criteria="Gibbs",
            seed=0,
        )
        ours = partial(bethelab.gibbs, bethelab.ising(J, h), sweeps, CHAINS, beta=0.5)
        drawn = theirs()
        means = drawn.record.sample.mean(axis=0)[np.argsort(drawn.variables)]
        assert np.abs(2 * ours().marginals.array[1::2] - 1 - means).mean() < 1 / np.sqrt(CHAINS)
        each = [1e9 * s / (len(h) * sweeps * CHAINS) for s in race(ours, theirs, repeats=3)]
        row(f"{side}×{side}", sweeps, *each, against(each[1] / each[0], 5))


if __name__ == "__main__":
    use_one_core()
    large_glass()
    gibbs()
