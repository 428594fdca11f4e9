import subprocess
import sys

# A kernel gains a signature whether it is compiled or loaded, so this holds with any cache.
_SCRIPT = """
import gc
import numba
import bethelab
from bethelab.cli.main import main
from bethelab.families.examples import EXAMPLES
from bethelab.variational.edge_weights import reweightings

def signatures():
    kernels = [each for each in gc.get_objects() if type(each) is numba.core.registry.CPUDispatcher]
    return {(kernel.__name__, types) for kernel in kernels for types in kernel.signatures}

assert main(["precompile"]) == 0
before = signatures()
assert before
for graph in (example.build() for example in EXAMPLES if example.name != "lattice"):
    if graph.application:
        bethelab.begin(graph, graph.settings).seek(10**12)
        bethelab.exact(graph, counter_seconds=0.1)
        continue
    for name in "belief_propagation", "exact", "mean_field", "kikuchi":
        getattr(bethelab, name)(graph)
    if graph.variable_count <= 200:
        for name in "exact", "mean_field", "kikuchi", "tree_reweighted", "bethe_minimum", "bounds":
            getattr(bethelab, name)(graph).factor_beliefs[:1]
        reweightings(graph, 2)
        bethelab.sample(graph, 2)
    bethelab.gibbs(graph, sweeps=120, chains=5)
    bethelab.estimate(graph, 0.1)
    for method in "gibbs", "estimate":
        run = bethelab.begin(graph, bethelab.RunSettings(method=method, max_sweeps=10))
        run.seek(3)
        run.snapshot()
# Too wide for the particles to hold every configuration.
wide = bethelab.families.ksat(100, 3.5), bethelab.families.grid(12, 12, model="potts", states=5)
for graph in *wide, bethelab.families.grid(40, 40, h=0.1, model="spin-glass"):
    bethelab.estimate(graph, 0.5)
print(sorted(name for name, _ in signatures() - before))
"""


def test_after_precompiling_the_examples_need_no_further_kernel():
    done = subprocess.run([sys.executable, "-c", _SCRIPT], capture_output=True, text=True)
    assert done.stdout.strip() == "[]", done.stderr
