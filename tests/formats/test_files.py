"""Loading and saving as such: suffixes, failures of the system, cancelling, and being killed."""

import os
import subprocess
import sys
import time

import numpy as np
import pytest

import bethelab
from bethelab import InputError
from bethelab.formats import FORMATS, atomic_write

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files and limits")


def chain(length):
    graph = bethelab.FactorGraph()
    variables = graph.add_variables(length)
    graph.add_factors(np.stack([variables[:-1], variables[1:]], axis=1), [[2, 1], [1, 3]])
    return graph


def cancel(share):
    raise bethelab.Cancelled


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("a.neta", "save the network as .dne"),
        ("a.uai.evid", "give this file as its evidence"),
        ("a.uai", "cannot be read"),
        ("a.dot", "written but not read"),
    ],
)
def test_what_cannot_be_loaded(tmp_path, name, said):
    with pytest.raises(InputError, match=said):
        bethelab.load(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("a.txt", "names no known format"),
        ("a.uai.gz", "leave out .gz"),
        ("a.net", "read but not written"),
        ("no/a.uai", "cannot be written"),
        ("dir.fg", "ordinary"),
    ],
)
def test_what_cannot_be_saved(tmp_path, name, said):
    (tmp_path / "dir.fg").mkdir()
    with pytest.raises(InputError, match=said):
        bethelab.save(chain(2), tmp_path / name)


@pytest.mark.parametrize("suffix", [each.suffixes[0] for each in FORMATS if each.readable])
@pytest.mark.parametrize("content", [b"", bytes(range(256)), "MARKOV 0 0".encode("utf-16")])
def test_empty_and_binary_files_are_refused(refusal, suffix, content):
    assert refusal(suffix, content)


@pytest.mark.parametrize("suffix", [".bethe", ".uai", ".fg"])
def test_progress_rises_and_can_cancel(tmp_path, suffix):
    path, saving, loading = tmp_path / f"a{suffix}", [], []
    bethelab.save(chain(30_000), path, progress=saving.append)
    with pytest.raises(bethelab.Cancelled):
        bethelab.save(chain(2), path, progress=cancel)
    with pytest.raises(bethelab.Cancelled):
        bethelab.load(path, progress=cancel)
    assert bethelab.load(path, progress=loading.append).variable_count == 30_000
    assert list(tmp_path.iterdir()) == [path]
    for shares in (saving, loading):
        assert shares == sorted(shares) and 0 <= shares[0] < shares[-1] <= 1


@posix_only
def test_link_is_followed_and_permissions_stay(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_text("old")
    real.chmod(0o640)
    link.symlink_to(real)
    with atomic_write(link) as file:
        file.write(b"new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (
        True,
        "new",
        0o640,
    )


@posix_only
def test_write_that_fails_halfway_leaves_the_old_file(tmp_path):
    import resource

    path, large = tmp_path / "a.bethe", chain(30_000)
    bethelab.save(chain(2), path)
    soft, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, hard))
    try:
        with pytest.raises(InputError, match=r"a\.bethe: cannot be written"):
            bethelab.save(large, path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (soft, hard))
    assert bethelab.load(path).variable_count == 2
    assert list(tmp_path.iterdir()) == [path]


SAVE_FOR_EVER = """
import itertools, sys, bethelab
graphs = [bethelab.FactorGraph(), bethelab.FactorGraph()]
for graph, count in zip(graphs, (20_000, 30_000)):
    graph.add_variables(count)
for graph in itertools.cycle(graphs):
    bethelab.save(graph, sys.argv[1])
    print(flush=True)
"""


@pytest.mark.parametrize("delay", [0.001, 0.004, 0.009, 0.017])
def test_killed_save_leaves_a_whole_file(tmp_path, delay):
    path = tmp_path / "a.bethe"
    command = [sys.executable, "-c", SAVE_FOR_EVER, path]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        time.sleep(delay)
        child.kill()
    assert bethelab.load(path).variable_count in (20_000, 30_000)


def test_small_files_need_no_heavy_library(tmp_path):
    script = (
        "import sys, bethelab\n"
        "bethelab.save(bethelab.load(sys.argv[1]), sys.argv[1] + '.bethe')\n"
        "print({'numba', 'scipy', 'networkx'} & set(sys.modules))"
    )
    bethelab.save(chain(3), tmp_path / "a.uai")
    command = [sys.executable, "-c", script, tmp_path / "a.uai"]
    assert subprocess.check_output(command, text=True).strip() == "set()"
