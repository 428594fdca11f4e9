"""A first launch, with an empty cache of compiled kernels, beside a later one."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.bench_window import scenario, x_server
from benchmarks.timing import heading, row

EXPORT = [sys.executable, "-m", "bethelab_gui", "--example", "tree", "--sweeps", "3", "--export"]


def export_seconds(env: dict[str, str], folder: str) -> float:
    start = time.perf_counter()
    subprocess.run([*EXPORT, "tree.png"], env=env, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    heading("The first launch", "what", "figure")
    with x_server() as display, tempfile.TemporaryDirectory() as folder:

        def with_cache(name: str) -> dict[str, str]:
            settings = dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME"), folder)
            screen = {"DISPLAY": display, "QT_QPA_PLATFORM": "xcb"}
            return os.environ | settings | screen | {"NUMBA_CACHE_DIR": str(Path(folder, name))}

        for what, value in scenario("first_launch", with_cache("window")).items():
            row(what, value)
        warm = with_cache("warm")
        background = subprocess.Popen(
            [sys.executable, "-m", "bethelab.cli.precompile"], env=warm, stdin=subprocess.DEVNULL
        )
        used = os.wait4(background.pid, 0)[2]
        row("background compiling, seconds of processor time", used.ru_utime + used.ru_stime)
        row("its peak memory in MB (target < 800)", used.ru_maxrss / 1024)
        times = [
            [export_seconds(env, folder) for env in (with_cache(f"cold{turn}"), warm)]
            for turn in range(3)
        ]
        row("seconds to export the tree, cold and warm", *map(min, zip(*times, strict=True)))
        for what, value in scenario("lessons", warm).items():
            row(what, value)


if __name__ == "__main__":
    main()
