import csv
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, nullcontext
from types import SimpleNamespace

import psutil
import pytest

from bethelab import Cancelled, InputError
from bethelab.sweeps import Table, grid, run_sweep
from bethelab.sweeps.local import default_workers


def square(point, progress):
    return {"square": point["n"] ** 2 / 7}


def until_shared(folder, in_worker=lambda point: None):
    """Work that holds the calling process at its first point until a worker has done another."""
    home = os.getpid()

    def work(point, progress):
        if os.getpid() != home:
            in_worker(point)
            (folder / "shared").touch()
        while not (folder / "shared").exists():
            progress(0.0)
            time.sleep(0.01)
        return {"square": point["n"] ** 2 / 7, "process": os.getpid()}

    return work


def test_rows_come_in_the_order_of_the_points_and_progress_reaches_one():
    shares, heard = [], []
    rows = run_sweep(square, grid(n=range(50)), on_row=heard.append, progress=shares.append)
    assert rows == heard == [{"n": n, "square": n**2 / 7} for n in range(50)]
    assert shares == sorted(shares) and shares[-1] == 1
    assert run_sweep(square, []) == []


def test_a_quick_sweep_stays_in_the_calling_process():
    rows = run_sweep(lambda point, progress: {"process": os.getpid()}, grid(n=range(20)))
    assert {row["process"] for row in rows} == {os.getpid()}


def test_a_killed_worker_loses_no_point_also_when_called_from_a_thread(tmp_path):
    def die_once(point):
        if not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGTERM)

    rows, work = [], until_shared(tmp_path, die_once)
    thread = threading.Thread(
        target=lambda: rows.extend(run_sweep(work, grid(n=range(30)), workers=2))
    )
    thread.start()
    thread.join(60)
    assert (tmp_path / "died").exists()
    assert [row["square"] for row in rows] == [n**2 / 7 for n in range(30)]
    assert len({row["process"] for row in rows}) == 2


def test_a_point_that_kills_every_worker_is_named(tmp_path):
    work = until_shared(tmp_path, lambda point: os._exit(1))
    with pytest.raises(InputError, match="n=1: its worker died 3 times"):
        run_sweep(work, grid(n=range(5)), workers=2)


def test_the_point_that_kills_is_named_also_from_the_middle_of_a_batch(tmp_path):
    home = os.getpid()

    def work(point, progress):
        while os.getpid() == home:
            progress(0.0)
            time.sleep(0.01)
        return os._exit(1) if point["n"] == 17 else {}

    with pytest.raises(InputError, match="n=17: its worker died"):
        run_sweep(work, grid(n=range(30)), workers=2)


@pytest.mark.skipif(sys.platform == "win32", reason="it sends POSIX signals")
@pytest.mark.parametrize("how", ["killed mid-point", "interrupted as the worker starts"])
def test_a_stopped_sweep_leaves_no_worker_and_no_traceback(tmp_path, how):
    (tmp_path / "slow.py").write_text("import time\nopen('busy', 'w').close()\ntime.sleep(60)")
    if "starts" in how:
        (tmp_path / "sitecustomize.py").write_text(
            "import sys\nif '--process-name' in sys.orig_argv: import slow"
        )
    (tmp_path / "script.py").write_text(
        "import os, signal, sys, time\n"
        "from bethelab.sweeps import grid, run_sweep\n"
        "home = os.getpid()\n"
        "def work(point, progress):\n"
        "    time.sleep(60) if os.getpid() == home else __import__('slow')\n"
        "signal.signal(signal.SIGINT, lambda *_: sys.exit(time.sleep(0.3)))\n"
        "run_sweep(work, grid(n=range(4)), workers=2)\n"
    )
    with subprocess.Popen(
        [sys.executable, "script.py"],
        env=os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])},
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as process:
        while process.poll() is None and not (tmp_path / "busy").exists():
            time.sleep(0.01)
        if "killed" in how:
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGINT)
        said, _ = process.communicate(timeout=15)  # A worker that lives on keeps the pipe open.
    assert (tmp_path / "busy").exists() and "Traceback" not in said


@pytest.mark.parametrize(("gigabytes", "workers"), [(1, 1), (8, 5), (64, 16)])
def test_workers_are_as_many_as_cores_and_memory_allow(monkeypatch, gigabytes, workers):
    monkeypatch.setattr("loky.cpu_count", lambda: 16)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=gigabytes * 2**30))
    assert default_workers() == workers


def test_an_error_in_a_worker_reaches_the_caller(tmp_path):
    def refuse(point):
        raise InputError("no good", "model.uai")

    with pytest.raises(InputError, match=r"model\.uai: no good"):
        run_sweep(until_shared(tmp_path, refuse), grid(n=range(5)), workers=2)


def test_cancelling_ends_a_worker_in_the_middle_of_its_point(tmp_path):
    def hang(point):
        (tmp_path / str(os.getpid())).touch()
        time.sleep(100)

    def cancel_once_busy(share):
        if any(tmp_path.iterdir()):
            raise Cancelled

    with pytest.raises(Cancelled):
        work = until_shared(tmp_path, hang)
        run_sweep(work, grid(n=range(5)), workers=2, progress=cancel_once_busy)
    [worker] = (int(path.name) for path in tmp_path.iterdir())
    deadline = time.monotonic() + 20
    while psutil.pid_exists(worker) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert not psutil.pid_exists(worker)


def test_a_script_needs_no_main_guard(tmp_path):
    (tmp_path / "script.py").write_text(
        "import os, time\n"
        "from bethelab.sweeps import grid, run_sweep\n"
        "print('started')\n"
        "home = os.getpid()\n"
        "def work(point, progress):\n"
        "    if os.getpid() != home: open('shared', 'w').close()\n"
        "    while not os.path.exists('shared'): time.sleep(0.01)\n"
        "    return {'process': os.getpid()}\n"
        "print(len({row['process'] for row in run_sweep(work, grid(n=range(4)), workers=2)}))\n"
    )
    ran = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, timeout=60
    )
    assert (ran.stdout, ran.stderr) == ("started\n2\n", "")


@pytest.mark.parametrize("options", [{"workers": 0}, {"workers": 1.5}, {"scheduler": " "}])
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        run_sweep(square, grid(n=[1]), **options)


def test_a_grid_past_the_limit_is_refused():
    with pytest.raises(InputError, match="points pass the limit"):
        grid(a=range(10**4), b=range(10**4))


def table_at(path, identity="squares"):
    return Table(path, ["n", "square"], identity)


def test_each_row_is_in_the_file_when_it_is_announced(tmp_path):
    path, lengths = tmp_path / "out.csv", []

    def count(row):
        lengths.append(len(path.read_text().splitlines()))

    run_sweep(square, grid(n=range(3)), table=table_at(path), on_row=count)
    assert lengths == [2, 3, 4]


def test_a_file_cut_at_any_byte_resumes_to_the_same_file(tmp_path):
    path, points = tmp_path / "out.csv", grid(n=range(3))
    rows = run_sweep(square, points, table=table_at(path))
    whole = path.read_bytes()
    for length in range(len(whole) + 1):
        path.write_bytes(whole[:length])
        computed = []

        def work(point, progress, computed=computed):
            computed.append(point["n"])
            return square(point, progress)

        assert run_sweep(work, points, table=table_at(path)) == rows
        assert path.read_bytes() == whole
        assert computed == [0, 1, 2][max(0, whole[: length + 1].count(b"\n") - 1) :]


def test_more_points_extend_a_finished_file(tmp_path):
    path = tmp_path / "out.csv"
    run_sweep(square, grid(n=[2, 1]), table=table_at(path))
    assert len(run_sweep(square, grid(n=[0, 1, 2]), table=table_at(path))) == 3
    with pytest.raises(InputError, match="another sweep, with the point n=0"):
        run_sweep(square, grid(n=[1, 2, 3]), table=table_at(path))
    assert [row["n"] for row in csv.DictReader(path.read_text().splitlines())] == list("012")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: b"my,results\n1,2\n", "not this sweep's"),
        (lambda data: b"notes", "not this sweep's"),
        (lambda data: b"\xff\0\xfe", "not this sweep's"),
        (lambda data: data + b"a remark\n", "line 3: this is not a row"),
        (lambda data: data[:-3] + b"zz\n", "line 2: this row is of another model"),
        (lambda data: data[:-3] + b"zz", "line 2: this row is of another model"),
    ],
)
def test_a_file_that_is_not_this_sweeps_is_left_alone(tmp_path, spoil, cause):
    path = tmp_path / "out.csv"
    run_sweep(square, grid(n=[1]), table=table_at(path))
    path.write_bytes(before := spoil(path.read_bytes()))
    with pytest.raises(InputError, match=cause):
        run_sweep(square, grid(n=[1, 2]), table=table_at(path))
    assert path.read_bytes() == before


@pytest.mark.parametrize("identity", ["squares", "cubes"])
def test_a_second_sweep_is_refused_even_before_the_first_has_a_row(tmp_path, identity):
    path, points = tmp_path / "out.csv", grid(n=[1])

    def work(point, progress):
        with pytest.raises(InputError, match="another sweep is writing this file"):
            run_sweep(square, points, table=table_at(path, identity))
        return square(point, progress)

    rows = run_sweep(work, points, table=table_at(path), workers=1)
    assert run_sweep(pytest.fail, points, table=table_at(path)) == rows
    assert list(tmp_path.iterdir()) == [path]


HOLD = """
import sys
from bethelab.sweeps import Table
with Table(sys.argv[1], ["n", "square"], "cubes").opened([{"n": 1}]):
    print(flush=True)
    sys.stdin.read()
"""


def test_another_process_holds_the_file_until_it_is_killed(tmp_path):
    path, pipes = tmp_path / "out.csv", dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", HOLD, path], **pipes) as other:
        other.stdout.readline()
        with pytest.raises(InputError, match="another sweep is writing this file"):
            run_sweep(square, grid(n=[1]), table=table_at(path))
        other.kill()
    assert len(run_sweep(square, grid(n=[1]), table=table_at(path))) == 1
    assert list(tmp_path.iterdir()) == [path]


def test_on_a_drive_without_locks_the_sweep_that_comes_second_fails(tmp_path, monkeypatch):
    monkeypatch.setattr("bethelab.sweeps.table.locked", nullcontext)
    path, points = tmp_path / "out.csv", grid(n=[1])
    with pytest.raises(InputError, match="changed while the sweep ran"), ExitStack() as stack:
        stack.enter_context((slow := table_at(path, "cubes")).opened(points))
        rows = run_sweep(square, points, table=table_at(path))
        slow.add({"n": 1, "square": 1})
    assert run_sweep(pytest.fail, points, table=table_at(path)) == rows


@pytest.mark.parametrize("after", [0, 2])
def test_a_file_that_is_replaced_during_a_sweep_is_left_alone(tmp_path, after):
    path = tmp_path / "out.csv"

    def replace(row):
        if row["n"] == after:
            path.write_text("my notes")

    with pytest.raises(InputError, match="changed while the sweep ran"):
        run_sweep(square, grid(n=range(3)), table=table_at(path), on_row=replace, workers=1)
    assert path.read_text() == "my notes"


def test_a_file_that_is_deleted_during_a_sweep_comes_back_whole(tmp_path):
    path, lengths = tmp_path / "out.csv", []

    def delete(row):
        lengths.append(len(path.read_text().splitlines()))
        path.unlink()

    run_sweep(square, grid(n=range(3)), table=table_at(path), on_row=delete)
    assert [*lengths, len(path.read_text().splitlines())] == [2, 3, 4, 4]


def test_text_stays_text_in_a_spreadsheet_and_on_resuming(tmp_path):
    texts = ["=1+1", "+1", "-x", "@a", "\t=1", "007", "3:1", "nan", "'q", 'a,"b"', "", "é"]
    path, points = tmp_path / "out.csv", grid(text=texts)
    run_sweep(lambda point, progress: {}, points, table=Table(path, ["text"], ""))
    cells = [row["text"] for row in csv.DictReader(path.read_text("utf-8-sig").splitlines())]
    assert all(cell[0] == "'" or cell[0].isalpha() for cell in cells)
    assert run_sweep(pytest.fail, points, table=Table(path, ["text"], "")) == points
