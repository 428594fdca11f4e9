"""Seeded models whose ln Z is known, chosen to be hard for a sampler."""

import itertools
import math
from collections.abc import Callable

import numpy as np
from scipy.special import gammaln, logsumexp

import bethelab
from bethelab import FactorGraph, codes, families
from bethelab.model import tables

Random = np.random.Generator
Known = tuple[FactorGraph, float | None]


def _solved(graph: FactorGraph) -> Known:
    return graph, bethelab.exact(graph, marginals=False, seconds=3).ln_z


def _seed(random: Random) -> int:
    return int(random.integers(2**31))


def _with_fields(graph: FactorGraph, size: float, random: Random) -> FactorGraph:
    count = graph.variable_count
    graph.add_factors(np.arange(count)[:, None], tables.field(size * random.normal(size=count)))
    return graph


def _glass(random: Random, low: float, high: float) -> Known:
    rows, columns = random.integers(12, 19), random.integers(16, 30)
    J = random.uniform(low, high)
    graph = families.grid(rows, columns, J=J, model="spin-glass", seed=_seed(random))
    return _solved(_with_fields(graph, 0.5, random))


def warm_glass(random: Random) -> Known:
    return _glass(random, 0.3, 1.5)


def cold_glass(random: Random) -> Known:
    return _glass(random, 2.0, 8.0)


def ferromagnet(random: Random) -> Known:
    side = random.integers(12, 40)
    return _solved(families.torus(side, side, J=random.uniform(0.35, 0.9)))


def random_fields(random: Random) -> Known:
    graph = families.grid(16, random.integers(16, 30), J=random.uniform(0.6, 2.5))
    return _solved(_with_fields(graph, random.uniform(0.3, 2.0), random))


def frustrated_triangles(random: Random) -> Known:
    rows, columns, J = 14, int(random.integers(14, 24)), -random.uniform(0.5, 4.0)
    graph, sites = families.grid(rows, columns, J=J), np.arange(rows * columns).reshape(rows, -1)
    diagonals = np.column_stack([sites[:-1, :-1].ravel(), sites[1:, 1:].ravel()])
    graph.add_factors(diagonals, tables.coupling(J))
    return _solved(_with_fields(graph, 0.3, random))


def dense_glass(random: Random) -> Known:
    count = int(random.integers(20, 25))
    J = random.uniform(0.5, 5.0) / math.sqrt(count)
    graph = families.complete(count, J=J, model="spin-glass", seed=_seed(random))
    return _solved(_with_fields(graph, 0.3, random))


def potts_lattice(random: Random) -> Known:
    """Around the transition, which is of first order."""
    states = int(random.choice([5, 8, 10]))
    J, h = math.log1p(math.sqrt(states)) * random.uniform(0.9, 1.4), random.choice([0, 0.03])
    rows = 8 if states == 5 else 6
    return _solved(
        families.grid(rows, random.integers(8, 20), J=J, h=h, model="potts", states=states)
    )


def potts_complete(random: Random) -> Known:
    """The mean-field Potts model, summed over the numbers of spins in each state."""
    count, states = int(random.integers(30, 90)), int(random.choice([3, 6, 10]))
    critical = 2 * (states - 1) / (states - 2) * math.log(states - 1)
    J, sizes = critical * random.uniform(0.85, 1.4) / count, np.arange(count + 1)
    one = total = J * sizes * (sizes - 1) / 2 - gammaln(sizes + 1)
    for _ in range(1, states):
        total = np.array([logsumexp(total[: n + 1] + one[n::-1]) for n in sizes])
    graph = families.complete(count, J=J, model="potts", states=states)
    return graph, float(total[count] + gammaln(count + 1))


def _on_triples(count: int, triples: np.ndarray, couplings: np.ndarray) -> FactorGraph:
    graph, spins = FactorGraph(), tables.SPINS
    graph.add_variables([f"s{index}" for index in range(count)], 2)
    product = np.einsum("i,j,k->ijk", spins, spins, spins)
    graph.add_factors(triples, np.exp(np.multiply.outer(couplings, product)))
    return graph


def three_spin(random: Random) -> Known:
    """Sparse and ferromagnetic. In half of them a random gauge hides the ordered state."""
    count = int(random.integers(36, 52))
    triples = np.array([random.choice(count, 3, False) for _ in range(int(1.4 * count))])
    gauge = random.choice([-1, 1], count) if random.random() < 0.5 else np.ones(count)
    couplings = random.uniform(0.6, 3.0) * gauge[triples].prod(axis=1)
    return _solved(_on_triples(count, triples, couplings))


def three_spin_complete(random: Random) -> Known:
    """Its energy depends on the magnetisation M alone: Σ sᵢsⱼsₖ = (M³ − (3N − 2) M)/6."""
    count = int(random.integers(20, 36))
    J, up = random.uniform(3.0, 8.0) / count**2, np.arange(count + 1)
    triples, M = np.array(list(itertools.combinations(range(count), 3))), 2 * up - count
    ways = gammaln(count + 1) - gammaln(up + 1) - gammaln(count - up + 1)
    ln_z = logsumexp(ways + J * (M**3 - (3 * count - 2) * M) / 6)
    return _on_triples(count, triples, np.full(len(triples), J)), float(ln_z)


def formula(random: Random) -> Known:
    count = int(random.integers(35, 55))
    return _solved(families.ksat(count, random.uniform(2.0, 4.2), seed=_seed(random)))


def noisy_code(random: Random) -> Known:
    code = families.regular_ldpc(int(random.choice([48, 60, 72])), seed=_seed(random))
    return _solved(codes.send(code, "bsc", random.uniform(0.03, 0.15), seed=_seed(random)))


def _on_random_graph(count: int, degree: float, table: np.ndarray, random: Random) -> FactorGraph:
    graph, pairs = FactorGraph(), np.column_stack(np.triu_indices(count, 1))
    graph.add_variables([f"v{index}" for index in range(count)], len(table))
    graph.add_factors(random.choice(pairs, int(degree * count / 2), False), table)
    return graph


def colouring(random: Random) -> Known:
    count, degree = int(random.integers(45, 65)), random.uniform(3.0, 4.4)
    return _solved(_on_random_graph(count, degree, 1 - np.eye(3), random))


def hard_core(random: Random) -> Known:
    """Particles that may not be neighbours, on a torus, from a gas to a chequerboard."""
    sites = np.arange(10 * 2 * random.integers(5, 12)).reshape(10, -1)
    pairs = np.stack([np.stack([sites, np.roll(sites, 1, axis)], -1) for axis in (0, 1)])
    graph = FactorGraph()
    graph.add_variables([f"v{index}" for index in range(sites.size)], 2)
    graph.add_factors(pairs.reshape(-1, 2), np.array([[1.0, 1.0], [1.0, 0.0]]))
    graph.add_factors(sites.reshape(-1, 1), np.array([1.0, math.exp(random.uniform(0, 3))]))
    return _solved(graph)


def observed_network(random: Random) -> Known:
    """A Bayesian network with sharp tables, and a quarter of its variables observed."""
    graph, count, states = FactorGraph(), int(random.integers(60, 90)), []
    graph.add_variables([f"v{index}" for index in range(count)], 3)
    for child in range(count):
        parents = random.choice(child, min(child, 2), False).tolist()
        table = random.dirichlet([0.3] * 3, [3] * len(parents))
        graph.add_factor([*parents, child], table)
        states.append(int(random.choice(3, p=table[tuple(states[each] for each in parents)])))
    for variable in range(count - count // 4, count):
        graph.observe(variable, states[variable])
    return _solved(graph)


FAMILIES: tuple[Callable[[Random], Known], ...] = (
    warm_glass,
    cold_glass,
    ferromagnet,
    potts_lattice,
    potts_complete,
    three_spin,
    formula,
    noisy_code,
    dense_glass,
    random_fields,
    frustrated_triangles,
    three_spin_complete,
    colouring,
    hard_core,
    observed_network,
)


def known_model(family: Callable[[Random], Known], seed: int) -> tuple[FactorGraph, float]:
    """The first of the seed's models that has a ln Z."""
    random = np.random.default_rng([seed, FAMILIES.index(family)])
    while True:
        graph, ln_z = family(random)
        if ln_z is not None:
            return graph, ln_z
