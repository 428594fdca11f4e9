"""Tries an installed Bethe Lab from an empty folder: its commands, exports and second processes.

python -P check.py         after installing a wheel
bethelab-cli -P check.py   in the self-contained application, which needs no Python
"""

import csv
import os
import shutil
import subprocess
import sys
import sysconfig
import time
from contextlib import chdir
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import bethelab
from bethelab import families
from bethelab.cli.main import SUBCOMMANDS
from bethelab.sweeps import grid, run_sweep

_PLACES = os.pathsep.join([str(Path(sys.executable).parent), sysconfig.get_path("scripts")])
_PATIENCE_SECONDS = 300


def run(program, *words):
    command = [shutil.which(program, path=_PLACES), *words]
    done = subprocess.run(command, input="", capture_output=True, encoding="utf-8")
    assert done.returncode == 0 and "Traceback" not in done.stderr, (command, done.stderr)
    return done.stdout


def rows(name):
    return list(csv.DictReader(Path(name).read_text("utf-8-sig").splitlines()))


def command_line():
    for name in SUBCOMMANDS:
        run("bethelab-cli", name, "--help")
    run("bethelab-cli", "make", "grid", "rows=3", "columns=3", "J=0.5", "h=0.1", "-o", "β 3.bethe")
    said = run("bethelab-cli", "run", "β 3.bethe")
    assert "7.9617" in said, said


def bethe_meets_exact_on_a_tree():
    # The application has a program with no console too, except on Linux.
    program = "Bethe Lab" if shutil.which("Bethe Lab", path=_PLACES) else "bethelab"
    run(program, "--example", "tree", "--what", "trace", "--export", "trace.csv")
    last = rows("trace.csv")[-1]
    assert abs(float(last["message_form"]) - float(last["exact"])) < 1e-9, last


def exports():
    marks = {"png": b"PNG", "svg": b"<svg", "pdf": b"%PDF", "gif": b"GIF8", "html": b"<html"}
    for suffix, mark in (marks | ({"mp4": b"ftyp"} if find_spec("av") else {})).items():
        run("bethelab", "--example", "loop", "--sweeps", "1", "--export", f"loop.{suffix}")
        assert mark in Path(f"loop.{suffix}").read_bytes()[:500], suffix


def lesson():
    from bethelab_gui.lessons.lesson import SHIPPED

    run("bethelab", min(SHIPPED.glob("*.lesson")), "--export", "handout.pdf")
    assert Path("handout.pdf").read_bytes().count(b"/Type /Page\n") > 1


def every_view_loads():
    from bethelab_gui.analyses import ANALYSES

    for analysis in ANALYSES.values():
        assert import_module(f"bethelab_gui.analyses.{analysis.module}").View


def drawing_process():
    import bethelab_gui

    bethelab_gui.picture(families.grid(2, 2), sweeps=1).save("grid.png")
    assert b"PNG" in Path("grid.png").read_bytes()[:8]


def _process_of(caller, mark, point, progress):
    """The caller waits for the other worker. It would do all the work if that failed to start."""
    if os.getpid() != caller:
        mark.touch()
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not mark.exists():
        assert time.monotonic() < deadline, "the second worker did not start"
        time.sleep(0.05)
    return {"process": os.getpid(), "ln_z": bethelab.exact(families.ring(point["n"])).ln_z}


def sweep_on_two_workers():
    run("bethelab-cli", "sweep", "ring", "--beta", "0.1:2:20", "--workers", "2", "-o", "ring.csv")
    assert len({row["beta"] for row in rows("ring.csv")}) == 20
    work = partial(_process_of, os.getpid(), Path("started").resolve())
    assert len({row["process"] for row in run_sweep(work, grid(n=[3, 4]), workers=2)}) == 2


def model_counter():
    note = bethelab.exact(families.ksat(80, 3.9), marginals=False).note
    assert "Ganak" in note, note


CHECKS = [command_line, bethe_meets_exact_on_a_tree, exports, lesson, every_view_loads]
CHECKS += [drawing_process, sweep_on_two_workers, *[model_counter] * bool(find_spec("pyganak"))]

if __name__ == "__main__":
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder, chdir(folder):
        for check in CHECKS:
            check()
            print("passed:", check.__name__.replace("_", " "), flush=True)
