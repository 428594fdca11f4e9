import os
import re
import socket
import sys
import time

import pytest

from bethelab import Cancelled, InputError, families, save, sweep
from bethelab.cli.main import main
from bethelab.sweeps import grid, run_sweep

distributed = pytest.importorskip("distributed")

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 100}


@pytest.fixture(scope="module")
def scheduler():
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster:
        yield cluster.scheduler_address


def test_a_killed_worker_loses_no_point(scheduler, tmp_path):
    def work(point, progress):
        if point["n"] == 20 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return {"twice": 2 * point["n"], "process": os.getpid()}

    rows = run_sweep(work, grid(n=range(40)), scheduler=scheduler)
    assert (tmp_path / "died").exists()
    assert [row["twice"] for row in rows] == list(range(0, 80, 2))
    assert os.getpid() not in {row["process"] for row in rows}


def test_an_error_on_the_cluster_reaches_the_caller(scheduler):
    def work(point, progress):
        raise InputError("no good", "model.uai")

    with pytest.raises(InputError, match=r"model\.uai: no good"):
        run_sweep(work, grid(n=range(4)), scheduler=scheduler)


def test_a_module_that_the_cluster_lacks_is_named(scheduler):
    with pytest.raises(InputError, match="part of the cluster lacks only_at_home"):
        run_sweep(lambda *_: __import__("only_at_home"), grid(n=[1]), scheduler=scheduler)


def test_the_points_named_for_dying_workers_include_the_guilty_one(scheduler):
    def work(point, progress):
        return os._exit(1) if point["n"] == 57 else {}

    with pytest.raises(InputError, match="workers kept dying") as caught:
        run_sweep(work, grid(n=range(100)), scheduler=scheduler)
    named = [int(n) for n in re.findall(r"n=(\d+)", str(caught.value))]
    assert named[0] <= 57 <= named[-1]


def test_cancelling_drops_the_points_that_have_not_begun(scheduler, tmp_path):
    def work(point, progress):
        (tmp_path / str(point["n"])).touch()
        time.sleep(0.3)
        return {}

    def cancel(row):
        raise Cancelled

    with pytest.raises(Cancelled):
        run_sweep(work, grid(n=range(100)), scheduler=scheduler, on_row=cancel)
    run_sweep(lambda point, progress: {}, grid(n=range(4)), scheduler=scheduler)
    assert len(list(tmp_path.iterdir())) < 20


def test_a_scheduler_that_goes_away_is_reported():
    cluster = distributed.LocalCluster(n_workers=0, processes=True, **LOOPBACK)
    with cluster, pytest.warns(UserWarning, match="no workers yet") as said:

        def close_once_connected(share):
            if any("no workers" in str(warning.message) for warning in said):
                cluster.close()

        with pytest.raises(InputError, match="connection to the Dask scheduler was lost"):
            address = cluster.scheduler_address
            run_sweep(dict, grid(n=[1]), scheduler=address, progress=close_once_connected)


@pytest.mark.parametrize(
    ("scheme", "listens"), [("tcp", False), ("tcp", True), ("tls", False), ("bogus", False)]
)
def test_an_address_where_no_scheduler_answers_is_named(scheme, listens, tmp_path, monkeypatch):
    monkeypatch.setattr("bethelab.sweeps.cluster._CONNECT_SECONDS", 0.3)
    with socket.socket() as held:  # bound, so that the port is nobody else's
        held.bind(("127.0.0.1", 0))
        if listens:
            held.listen()
        address = f"{scheme}://127.0.0.1:{held.getsockname()[1]}"
        with pytest.raises(InputError, match=f"{address}: no Dask scheduler answers"):
            sweep("ring", scheduler=address, out=tmp_path / "out.csv")
    assert not any(tmp_path.iterdir())


def test_without_dask_the_message_says_how_to_get_it(scheduler, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r'pip install "\.\[cluster\]"'):
        run_sweep(dict, grid(n=[1]), scheduler=scheduler)


def test_the_cluster_writes_the_very_file_that_this_computer_does(scheduler, tmp_path):
    save(families.grid(3, 3, h=0.1, model="spin-glass"), tmp_path / "glass.uai")
    command = ["sweep", str(tmp_path / "glass.uai"), "--beta", "0:2:5", "seed=1,2"]
    command += [f"--method={name}" for name in ("bp", "exact", "estimate", "gibbs")]
    command += ["--seconds=0.2", "--max-sweeps=500"]
    assert main([*command, "-o", str(tmp_path / "here.csv")]) == 0
    assert main([*command, "-o", str(tmp_path / "there.csv"), "--scheduler", scheduler]) == 0
    here = (tmp_path / "here.csv").read_text()
    assert here.count("\n") == 41 and (tmp_path / "there.csv").read_text() == here
