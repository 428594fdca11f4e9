import itertools
import json
import math
import pickle
import time

import numpy as np
import pytest
from benchmarks.sampling_models import hard_core, known_model, potts_complete

import bethelab
from bethelab import Cancelled, FactorGraph, InputError, RunSettings, families
from bethelab.cli.main import main
from bethelab.model import tables
from oracle import enumerate_graph, random_graph


@pytest.mark.parametrize("beta", [1.0, 0.0, -0.6])
@pytest.mark.parametrize("extreme", [False, True])
def test_odd_models_agree_with_enumeration(beta, extreme):
    for seed in range(12):
        graph = random_graph(seed, zeros=seed % 2 == 1, extreme=extreme)
        truth, found = enumerate_graph(graph, beta), bethelab.estimate(graph, 0.3, beta=beta)
        if truth.ln_z == -math.inf:
            assert found.status == "contradiction"
            continue
        assert found.status == "estimated"
        assert abs(found.ln_z - truth.ln_z) <= 4 * found.ln_z_error + 1e-12 < 0.4
        assert found.marginals.array == pytest.approx(
            np.concatenate([[], *truth.marginals]), abs=0.1
        )


def test_the_error_bar_is_honest_on_warm_cold_and_constrained_models():
    scores = []
    for seed in range(5):
        for graph in (
            families.torus(7, 7, J=0.8, h=0.2, model="spin-glass", seed=seed),
            families.torus(7, 7, J=4.0, h=0.2, model="spin-glass", seed=seed),
            families.grid(5, 6, J=1.3 + 0.1 * seed, model="potts", states=8),
            families.ksat(30, 3.0, seed=seed),
        ):
            found, truth = bethelab.estimate(graph, 0.1, seed), bethelab.exact(graph)
            if found.status == "estimated":
                scores.append(abs(found.ln_z - truth.ln_z) / found.ln_z_error)
    assert len(scores) >= 15
    assert sum(score > 3 for score in scores) <= 1  # the least that so few can show of 3%
    assert np.median(scores) > 0.1  # Bars that are far too wide are not honest either.


def test_a_phase_beyond_a_first_order_transition_is_found_or_owned_up_to():
    """Annealing never leaves the disordered phase here, and all its chains agree."""
    count, graph = 36, FactorGraph()
    J, spins = 7 / count**2, tables.SPINS
    graph.add_variables([f"s{index}" for index in range(count)], 2)
    triples = np.array(list(itertools.combinations(range(count), 3)))
    graph.add_factors(triples, np.exp(J * np.einsum("i,j,k->ijk", spins, spins, spins)))
    sums = {up: 2 * up - count for up in range(count + 1)}
    terms = [
        math.log(math.comb(count, up)) + J * (m**3 - (3 * count - 2) * m) / 6
        for up, m in sums.items()
    ]
    found = bethelab.estimate(graph, 0.4)
    if found.status == "estimated":
        assert abs(found.ln_z - np.logaddexp.reduce(terms)) < 3 * found.ln_z_error
    else:
        assert (found.status, found.ln_z_error) == ("not-converged", None)


def test_a_phase_that_is_heavy_by_its_entropy_is_found_or_owned_up_to():
    """The ten ordered phases of this mean-field Potts model hold a third of Z."""
    graph, ln_z = known_model(potts_complete, 16)
    found = bethelab.estimate(graph, 1, seed=16)
    assert found.status == "not-converged" or abs(found.ln_z - ln_z) < 3 * found.ln_z_error


def test_a_phase_of_the_same_energy_is_not_missed():
    """Particles that may not be neighbours fill either sublattice. A proposal can see just one."""
    graph, ln_z = known_model(hard_core, 1)
    found = bethelab.estimate(graph, 1, seed=1)
    assert abs(found.ln_z - ln_z) < 3 * found.ln_z_error


def test_a_bayesian_network_too_wide_for_any_bucket_is_drawn_parents_first():
    graph, random = FactorGraph(), np.random.default_rng(0)
    graph.add_variables([f"v{index}" for index in range(120)], 3)
    for child in range(120):
        parents = random.choice(child, min(child, 3), False).tolist()
        table = random.dirichlet([0.2] * 3, [3] * len(parents))
        table[table < 0.1] = 0
        graph.add_factor([*parents, child], table / table.sum(axis=-1, keepdims=True))
    prior = graph.factor(0).table()
    graph.observe(1, likeliest := int((prior @ graph.factor(1).table()).argmax()))
    joint = prior * graph.factor(1).table()[:, likeliest]
    found = bethelab.estimate(graph, 0.3)
    assert found.ln_z == pytest.approx(math.log(joint.sum()), abs=1e-9)
    assert found.marginals[0] == pytest.approx(joint / joint.sum(), abs=0.04)


def test_with_too_little_time_there_is_no_bar():
    found = bethelab.estimate(families.grid(50, 50, J=3.0, model="spin-glass"), 0.05)
    assert (found.status, found.ln_z_error) == ("not-converged", None)
    assert "no error bar" in found.note


def test_a_seed_repeats_and_more_time_narrows_the_bar():
    graph = families.grid(4, 4, J=0.5, h=0.1)
    first, again, other = (bethelab.estimate(graph, 0.2, seed) for seed in (1, 1, 2))
    assert (first.ln_z, first.ln_z_error) == (again.ln_z, again.ln_z_error)
    assert first.ln_z != other.ln_z
    assert bethelab.estimate(graph, 1.5).ln_z_error < first.ln_z_error / 1.5


def test_the_clock_plays_no_part(monkeypatch):
    graph = families.torus(8, 8, J=2.0, h=0.2, model="spin-glass")
    calm = bethelab.estimate(graph, 0.2)
    for clock in "perf_counter", "monotonic", "process_time":
        monkeypatch.setattr(time, clock, itertools.count(step=60.0).__next__)
    busy = bethelab.estimate(graph, 0.2, progress=lambda share: None)
    assert (busy.ln_z, busy.ln_z_error) == (calm.ln_z, calm.ln_z_error)
    assert busy.marginals.array.tolist() == calm.marginals.array.tolist()


def test_stepping_gives_the_numbers_of_the_function():
    graph = families.grid(4, 4, J=0.5, h=0.1)
    found = pickle.loads(pickle.dumps(bethelab.estimate(graph, 0.25, 3)))
    run = bethelab.begin(graph, RunSettings(method="estimate", seed=3, max_sweeps=50))
    for position in 4, 2:
        run.seek(position)
        assert run.snapshot().free_energy == found.trace[position]
    assert run.result(graph).ln_z_error is None
    assert run.best().result(graph).ln_z_error == found.ln_z_error


def test_too_large_is_told_and_long_work_can_be_cancelled():
    found = bethelab.estimate(families.grid(600, 600), 0.1)
    assert (found.status, found.ln_z) == ("too-large", None)

    def cancel(share):
        if share > 0:
            raise Cancelled

    with pytest.raises(Cancelled):
        bethelab.estimate(families.grid(4, 4), 20, progress=cancel)


@pytest.mark.parametrize("seconds", [0, -1, math.nan, math.inf, "5"])
def test_bad_seconds_are_refused(seconds):
    with pytest.raises(InputError, match="seconds must be"):
        bethelab.estimate(families.chain(2), seconds)


def test_the_command_line_gives_the_error(tmp_path, capsys):
    bethelab.save(families.grid(4, 4, J=0.5, h=0.1), path := str(tmp_path / "grid.uai"))
    assert main(["run", path, "--method", "estimate", "--seconds", "0.3", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["status"] == "estimated"
    assert abs(found["ln_z"] - 15.0309975204) < 3 * found["ln_z_error"]
    assert main(["run", path, "--method", "gibbs", "--max-sweeps", "70", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["sweeps"], found["ln_z"], found["ln_z_error"]) == (70, None, None)


def test_a_sweep_has_sampled_thermodynamics_and_resumes(tmp_path):
    def sweep():
        return bethelab.sweep(
            families.grid(4, 4, J=0.5, h=0.1),
            methods=["estimate", "gibbs"],
            seconds=1,
            out=tmp_path / "rows.csv",
            workers=1,
        )

    estimated, gibbs = rows = sweep()
    assert abs(estimated["ln_z"] - 15.0309975204) < 3 * estimated["ln_z_error"]
    for row in rows:
        assert row["energy"] == pytest.approx(-9.2436702413, rel=0.03)
        assert row["heat_capacity"] == pytest.approx(11.7015414218, rel=0.1)
    assert gibbs["ln_z"] is None
    assert sweep() == rows
