"""With an empty cache, small models run uncompiled and give the numbers of the machine code."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

from bethelab import uncompiled

_ANSWERS = """
import json, sys
import bethelab
from bethelab import codes, compiling, families
from bethelab.families.examples import example
compiling.allowance.seconds_a_call = compiling.allowance.seconds_in_all = float(sys.argv[1])
models = [example(name) for name in ("tree", "loop", "sprinkler")]
models += [families.grid(3, 3, model="potts", h=0.1), families.ksat(8, 2.0)]
models += [codes.send(families.regular_ldpc(12), "bsc", 0.1, seed=0)]
results = [bethelab.kikuchi(models[1]), bethelab.tree_reweighted(models[1])]
for graph in models:
    results += [bethelab.exact(graph), bethelab.mean_field(graph)]
    for schedule in "parallel", "sequential", "residual":
        settings = dict(schedule=schedule, damping=0.2, max_sweeps=6)
        results.append(bethelab.belief_propagation(graph, **settings))
print(json.dumps([[each.free_energy, *each.marginals.array.ravel()] for each in results]))
"""


def answers(seconds, **environment):
    command = [sys.executable, "-c", _ANSWERS, str(seconds)]
    return json.loads(subprocess.check_output(command, env=os.environ | environment))


def test_small_models_get_the_compiled_answers_and_compile_nothing(tmp_path):
    plain = answers(1000, NUMBA_CACHE_DIR=str(tmp_path))
    assert list(tmp_path.rglob("*.nbc")) == []
    for one, other in zip(plain, answers(0), strict=True):
        assert one == pytest.approx(other, abs=1e-7, nan_ok=True)


def _endless(values):
    while True:
        for index in range(len(values)):
            values[index] += 1


def _overflowing(values):
    values[0] = 100
    return values[0] + values[0]


@pytest.mark.parametrize("function", [_endless, _overflowing])
def test_a_call_that_cannot_be_made_uncompiled_is_undone(function):
    values = np.zeros(3, float if function is _endless else np.int8)
    with pytest.raises(uncompiled.NeedsCompiling):
        uncompiled.call(function, (values,), 0.01)
    assert not values.any()
