import os
import shutil
import subprocess
import sys
from pathlib import Path

import bethelab

_CALLER = """from bethelab.compiled import kernel
from bethelab.middle import (
    scaled,
)

@kernel
def answer():
    return scaled(1)
"""
_MIDDLE = """from bethelab.compiled import inlined
from bethelab.model import far

@inlined
def scaled(value):
    return far.SCALE * value
"""
_SCRIPT = """from bethelab import caller, compiling
compiling.allowance.seconds_in_all = 0
print(caller.answer(), len(caller.answer.stats.cache_hits))
"""


def test_a_change_two_imports_away_recompiles_a_kernel_and_removes_the_old_one(tmp_path):
    engine = tmp_path / "bethelab"
    source = Path(bethelab.__file__).parent
    shutil.copytree(source, engine, ignore=shutil.ignore_patterns("__pycache__"))
    (engine / "caller.py").write_text(_CALLER)
    (engine / "middle.py").write_text(_MIDDLE)

    def answer_and_cache_hits():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "-c", _SCRIPT]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    (engine / "model/far.py").write_text("SCALE = 2\n")
    assert answer_and_cache_hits() == ["2", "0"]
    (engine / "unrelated.py").write_text("")
    assert answer_and_cache_hits() == ["2", "1"]
    (engine / "model/far.py").write_text("SCALE = 3\n")
    assert answer_and_cache_hits() == ["3", "0"]
    assert len(list(tmp_path.glob("cache/*/caller.*.nbi"))) == 1
