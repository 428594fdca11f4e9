import subprocess
import sys
import threading

import pytest

from bethelab import Cancelled, families, save
from bethelab.exact.answer import Meter


def test_a_cancel_also_ends_the_librarys_work():
    begun, ended = threading.Event(), threading.Event()

    def endless():
        try:
            begun.set()
            while True:
                sum(range(100))
        finally:
            ended.set()

    def cancel(share):
        if begun.is_set():
            raise Cancelled

    with pytest.raises(Cancelled):
        Meter(cancel).wait_for(endless)
    assert ended.wait(30)


def test_the_librarys_answer_or_error_comes_back():
    meter = Meter(lambda share: None)
    assert meter.wait_for(lambda: 7) == 7
    with pytest.raises(ZeroDivisionError):
        meter.wait_for(lambda: 1 / 0)


def test_the_command_does_not_wait_for_a_library_call_that_ctrl_c_has_left(tmp_path):
    script = """
import signal, sys, time
from bethelab.cli.main import main
from bethelab.exact import planar
signal.signal(signal.SIGINT, signal.default_int_handler)
planar._ln_determinant = lambda *_: (signal.raise_signal(signal.SIGINT), time.sleep(600))
sys.exit(main(["run", sys.argv[1], "--method", "exact"]))
"""
    save(families.grid(30, 30), path := tmp_path / "planar.bethe")
    ended = subprocess.run([sys.executable, "-c", script, path], timeout=300, check=False)
    assert ended.returncode == 130
