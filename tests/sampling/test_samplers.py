"""Each sampler by itself, with so little effort that only being unbiased makes it right."""

import math

import numpy as np
import pytest

from bethelab import families
from bethelab.progress import Meter, silent, unwatched
from bethelab.sampling import particles
from bethelab.sampling.annealing import Annealer
from bethelab.sampling.batch import Batch
from bethelab.sampling.phases import find_phases
from bethelab.sampling.proposal import Problem
from bethelab.sampling.run import lookup_model
from oracle import enumerate_graph

GRAPHS = {
    "spins": families.complete(12, J=0.3, h=0.2, model="spin-glass"),
    "potts": families.complete(7, J=0.5, h=0.2, model="potts"),
    "long clauses": families.ksat(10, 0.4, K=7),
    "short clauses": families.ksat(12, 2.0),
}
every_graph = pytest.mark.parametrize("graph", GRAPHS.values(), ids=GRAPHS)


def assert_unbiased(sampler, effort, batches, graph):
    random, truth = np.random.default_rng(0), enumerate_graph(graph)
    batch = sampler.draw(effort, None, random, unwatched)
    for _ in range(batches):
        batch = batch.joined(sampler.draw(effort, None, random, unwatched))
    assert batch.spread > 1e-4
    assert abs(batch.ln_z - truth.ln_z) < 3 * batch.error < 0.3
    marginals = sampler.model.pruned.original_marginals(batch.marginals)
    assert marginals == pytest.approx(np.concatenate(truth.marginals), abs=0.07)


@every_graph
def test_annealing_is_unbiased(graph):
    assert_unbiased(Annealer(lookup_model(graph.freeze(), silent)), 1, 60, graph)


@every_graph
@pytest.mark.parametrize("recipe", particles.OPTIONS[:2])
def test_particles_are_unbiased(graph, recipe, monkeypatch):
    monkeypatch.setattr(particles, "_ENTRIES_A_PARTICLE", 1)
    model = lookup_model(graph.freeze(), silent)
    sampler = particles.ParticleSampler(model, Problem.of(model, Meter(silent)), recipe)
    assert_unbiased(sampler, 16, 50, graph)


def test_the_weight_of_a_missed_phase_is_bounded_from_above():
    count, J, states = 80, 0.08, 10
    graph = families.complete(count, J=J, model="potts", states=states)
    annealer, random = Annealer(lookup_model(graph.freeze(), silent)), np.random.default_rng(0)
    phases = find_phases(annealer, [], 16, random, unwatched)
    pairs = count * (count - 1) / 2
    disordered = Batch(np.zeros(2), np.empty(0), -J * pairs / states, 25.0, np.empty(0), 0, 0)
    one_configuration = J * pairs
    assert one_configuration - 10 < phases.heaviest_missed(disordered, 1.0) < one_configuration + 20
    ordered = Batch(np.zeros(2), np.empty(0), -J * pairs, 25.0, np.empty(0), 0, 0)
    assert phases.heaviest_missed(ordered, 1.0) == -math.inf
