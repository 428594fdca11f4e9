"""Reading model files against numpy and pyAgrum, and how long the GIL is kept."""

import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

import bethelab
from benchmarks.timing import against, heading, race, row, use_one_core
from bethelab.model.tables import SPIN_STATES

TARGET = 3


def lattice(side: int, states: int = 2, digits: int = 17) -> bethelab.FactorGraph:
    random = np.random.default_rng(side)
    graph, sites = bethelab.FactorGraph(), np.arange(side**2).reshape(side, side)
    graph.add_variables(
        side**2,
        SPIN_STATES if states == 2 else states,
        positions=np.indices((side, side)).reshape(2, -1).T,
    )
    pairs = np.concatenate(
        [np.stack([grid[:-1].ravel(), grid[1:].ravel()], axis=1) for grid in (sites, sites.T)]
    )
    for scopes in (sites.reshape(-1, 1), pairs):
        shape = (len(scopes), *[states] * scopes.shape[1])
        graph.add_factors(scopes, random.uniform(1, 9, shape).round(digits - 1))
    return graph


def write_formula(path: Path, variables: int) -> None:
    random = np.random.default_rng(0)
    clauses = np.zeros((4 * variables, 4), int)
    clauses[:, :3] = random.integers(1, variables + 1, (len(clauses), 3))
    clauses *= random.choice([-1, 1], clauses.shape)
    np.savetxt(path, clauses, "%d", header=f"p cnf {variables} {len(clauses)}", comments="")


def write_code(path: Path, bits: int) -> None:
    """A (3, 6) code: three random partitions of the bits into sixes."""
    random = np.random.default_rng(0)
    by_check = np.concatenate([random.permutation(bits) for _ in range(3)])
    by_bit = np.argsort(by_check, kind="stable") // 6
    with path.open("w") as file:
        file.write(f"{bits} {bits // 2}\n3 6\n{'3 ' * bits}\n{'6 ' * (bits // 2)}\n")
        np.savetxt(file, by_bit.reshape(-1, 3) + 1, "%d")
        np.savetxt(file, by_check.reshape(-1, 6) + 1, "%d")


def write_network(path: Path, nodes: int, states: int, parents: int) -> None:
    random, names = np.random.default_rng(0), [f"s{state}" for state in range(states)]
    lines = ["network random {\n}"]
    for node in range(nodes):
        lines.append(
            f"variable v{node} {{\n  type discrete [ {states} ] {{ {', '.join(names)} }};\n}}"
        )
    for node in range(nodes):
        given = [f"v{each}" for each in random.choice(node, min(node, parents), replace=False)]
        lines.append(f"probability ( v{node}{' | ' * bool(given)}{', '.join(given)} ) {{")
        for label in product(names, repeat=len(given)):
            entries = ", ".join(f"{p:.7f}" for p in random.dirichlet(np.ones(states)))
            lines.append(f"  ({', '.join(label)}) {entries};" if given else f"  table {entries};")
        lines.append("}")
    path.write_text("\n".join(lines) + "\n")


def against_agrum(folder: Path) -> None:
    import pyagrum

    heading("Reading a BIF file", "nodes", "states", "parents", "MB", "ms", "pyAgrum, ms", "ratio")
    for sizes in (40, 3, 2), (1000, 5, 2), (100, 6, 4), (400, 12, 2):
        write_network(path := folder / "network.bif", *sizes)
        network = pyagrum.loadBN(str(path))  # its tables die with it
        peers = network.cpt("v9").toarray()
        assert np.allclose(
            np.sort(peers, None), np.sort(bethelab.load(path).factor(9).weights, None)
        )
        ours, peer = race(partial(bethelab.load, path), partial(pyagrum.loadBN, str(path)))
        row(*sizes, path.stat().st_size / 1e6, 1000 * ours, 1000 * peer, against(peer / ours, 2))


def against_numpy(folder: Path) -> None:
    heading("Reading a UAI file", "model", "MB", "load, s", "numpy's parsing, s", "ratio")
    for title, build in (
        ("binary 200×200, 17 digits", partial(lattice, 200)),
        ("binary 290×290, 6 digits", partial(lattice, 290, 2, 6)),
        ("binary 370×370, 1 digit", partial(lattice, 370, 2, 1)),
        ("8 states 100×100, 6 digits", partial(lattice, 100, 8, 6)),
    ):
        graph, path = build(), folder / "model.uai"
        bethelab.save(graph, path)
        assert np.array_equal(bethelab.load(path).freeze().weights, graph.freeze().weights)
        numbers = path.read_text().removeprefix("MARKOV").replace("\n", " ")
        ours, *numpys = race(
            partial(bethelab.load, path),
            partial(np.fromstring, numbers, sep=" "),
            partial(np.loadtxt, [numbers]),
            repeats=3,
        )
        ratio = ours / min(numpys)
        verdict = f"{ratio:.1f}× (at most {TARGET}×{'' if ratio <= TARGET else ', missed'})"
        row(title, path.stat().st_size / 1e6, ours, min(numpys), verdict)


def longest_stall(work: Callable[[], object]) -> tuple[float, float]:
    """The processor time of work on a thread, and the most of it spent while this one waited."""
    worker, longest = threading.Thread(target=work), 0.0
    start = last = time.process_time()
    worker.start()
    while worker.is_alive():
        time.sleep(0.001)
        now = time.process_time()
        longest, last = max(longest, now - last), now
    return last - start, longest


def at_a_million_edges(folder: Path) -> None:
    heading("A million edges", "work", "MB", "seconds", "longest hold of the GIL, ms")

    def report(verb: str, path: Path, work: Callable[[], object]) -> None:
        seconds, stall = longest_stall(work)
        row(f"{verb} {path.suffix}", path.stat().st_size / 1e6, seconds, 1000 * stall)

    write_formula(folder / "model.cnf", 85_000)
    write_code(folder / "model.alist", 336_000)
    for suffix in (".bethe", ".uai", ".fg", ".cnf", ".alist"):
        path = folder / f"model{suffix}"
        graph = bethelab.load(path) if path.exists() else lattice(450)
        report("save", path, partial(bethelab.save, graph, path))
        report("load", path, partial(bethelab.load, path))


def main() -> None:
    use_one_core()
    with tempfile.TemporaryDirectory() as folder:
        against_numpy(Path(folder))
        against_agrum(Path(folder))
        at_a_million_edges(Path(folder))


if __name__ == "__main__":
    main()
