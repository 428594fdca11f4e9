"""Seeded families on which BP is slow to converge, or fails to: a function of the seed for each."""

import math

import numpy as np

from bethelab import FactorGraph, codes, families
from bethelab.model import tables

CRITICAL = math.atanh(1 / 3)


def with_fields(graph, deviation, seed):
    fields = np.random.default_rng([seed, 7]).normal(0, deviation, graph.variable_count)
    graph.add_factors(np.arange(graph.variable_count)[:, None], tables.field(fields))
    return graph


def near_transition(seed):
    distance = (-1) ** seed * 0.1 * 0.7 ** (seed // 2)
    return families.torus(12, 12, J=CRITICAL * (1 + distance))


def random_fields(seed):
    return with_fields(families.grid(20, 20, J=0.4 + 0.03 * (seed % 10)), 0.3, seed)


def lattice_glass(side, weakest, strongest):
    def make(seed):
        strength = weakest + (strongest - weakest) * (seed % 5) / 4
        graph = families.grid(side, side, J=strength, model="spin-glass", seed=seed)
        return with_fields(graph, 0.1, seed)

    return make


def dense_glass(seed):
    graph = families.complete(9, J=0.5 + 0.15 * (seed % 5), model="spin-glass", seed=seed)
    return with_fields(graph, 0.1, seed)


def antiferromagnet(seed):
    return with_fields(families.complete(4 + seed % 10, J=-0.5 - 0.5 * (seed % 3)), 0.2, seed)


def large_antiferromagnet(seed):
    count = 30 + 20 * (seed % 5)
    return with_fields(families.complete(count, J=-(4 + seed % 4) / count), 0.2, seed)


def potts_glass(seed):
    graph, random = families.grid(6, 6, model="potts", states=3), np.random.default_rng(seed)
    logs = random.normal(0, 1.5 + 0.4 * (seed % 5), (graph.factor_count, 3, 3))
    graph.set_tables(np.arange(graph.factor_count), np.exp(logs))
    return graph


def colouring(seed):
    graph, random = FactorGraph(), np.random.default_rng(seed)
    graph.add_variables(40, 3)
    pairs = [random.choice(40, 2, replace=False) for _ in range(60 + 4 * (seed % 5))]
    graph.add_factors(pairs, 1 - np.eye(3))
    graph.add_factors(np.arange(40)[:, None], np.exp(random.normal(0, 0.3, (40, 3))))
    return graph


def code(seed):
    return codes.send(families.regular_ldpc(120, seed=seed), "bsc", 0.07, seed=seed)


def formula(seed):
    return families.ksat(50, 3.4 + 0.15 * (seed % 5), seed=seed)


def network_with_zeros(seed):
    """Half of the rows of each table are certain. A third of a sample's values are observed."""
    graph, random, sample = FactorGraph(), np.random.default_rng(seed), []
    graph.add_variables(40, 2)
    for child in range(40):
        parents = random.choice(child, min(child, 3), replace=False).tolist()
        shape = (2,) * len(parents)
        true = np.where(
            random.random(shape) < 0.7, random.integers(2, size=shape), random.random(shape)
        )
        graph.add_factor([*parents, child], np.stack([1 - true, true], axis=-1))
        sample.append(int(random.random() < true[tuple(sample[each] for each in parents)]))
    for variable in range(27, 40):
        graph.observe(variable, sample[variable])
    return graph


def equalities(seed):
    """Loops of equalities count each field over and over, so that swings can grow without bound."""
    graph = families.grid(3, 3 + seed % 4)
    graph.set_tables(np.arange(graph.factor_count), np.eye(2))
    return with_fields(graph, 0.5, seed)


def long_ring(seed):
    """Equalities, in a random order, with an observation or a field at one place."""
    graph, order = FactorGraph(), np.random.default_rng(seed).permutation(600 + 300 * (seed % 4))
    graph.add_variables(len(order), 2)
    graph.add_factors(np.column_stack([order, np.roll(order, 1)]), np.eye(2))
    if seed % 2:
        graph.observe(0, 1)
    else:
        graph.add_factor([0], [1, 2])
    return graph


FAMILIES = {
    "ferromagnet near its transition, 12×12": (near_transition, 20),
    "ferromagnet in random fields, 20×20": (random_fields, 20),
    "spin glass, 7×7": (lattice_glass(7, 1.0, 2.6), 20),
    "spin glass, 40×40": (lattice_glass(40, 0.7, 0.9), 10),
    "cold spin glass, 70×70": (lattice_glass(70, 1.0, 3.0), 5),
    "spin glass, complete on 9": (dense_glass, 20),
    "antiferromagnet, complete on 4 to 13": (antiferromagnet, 20),
    "antiferromagnet, complete on 30 to 110": (large_antiferromagnet, 10),
    "Potts glass, 6×6": (potts_glass, 20),
    "3-colouring, 40 nodes": (colouring, 20),
    "LDPC code near its threshold, 120 bits": (code, 20),
    "3-SAT near its threshold, 50 variables": (formula, 20),
    "Bayesian network with zeros, 40 nodes": (network_with_zeros, 20),
    "equalities in random fields, 3×3 to 3×6": (equalities, 20),
    "ring of 600 to 1,500 equalities": (long_ring, 4),
}
