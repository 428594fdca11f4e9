"""The real window on a real X server (Xvfb), at display scales 1 and 2."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.timing import heading, row

EMPTY_WINDOW = """
import os, pyqtgraph as pg
app, plot = pg.mkQApp(), pg.PlotWidget()
plot.resize(1280, 720)
class Painted(pg.QtCore.QObject):
    def eventFilter(self, watched, event):
        if event.type() == event.Type.Paint:
            pg.QtCore.QTimer.singleShot(0, lambda: os._exit(0))
        return False
plot.viewport().installEventFilter(painted := Painted())
plot.show()
app.exec()
"""
OUR_WINDOW = """
import os
from bethelab_gui import main, window
window.MainWindow._start_engine = lambda self: os._exit(0)
main.launch([])
"""


@contextmanager
def x_server() -> Iterator[str]:
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "3200x1800x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield f":{int(server.stdout.readline())}"
        finally:
            server.terminate()


def first_paint(env: dict[str, str]) -> float:
    """Our time from launch to first paint, over that of an empty pyqtgraph window."""
    # As after a real installation, both have their bytecode at hand.
    env = env | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": env["XDG_DATA_HOME"]}
    best = dict.fromkeys((OUR_WINDOW, EMPTY_WINDOW), float("inf"))
    for script in [OUR_WINDOW, EMPTY_WINDOW] * 6:
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", script], env=env, check=True)
        best[script] = min(best[script], time.perf_counter() - start)
    return best[OUR_WINDOW] / best[EMPTY_WINDOW]


def scenario(name: str, env: dict[str, str]) -> dict[str, float]:
    command = [sys.executable, "-m", "benchmarks.window_scenarios", name]
    return json.loads(subprocess.run(command, env=env, check=True, stdout=subprocess.PIPE).stdout)


def main() -> None:
    results: dict[str, list[float]] = {}
    with x_server() as display, tempfile.TemporaryDirectory() as folder:
        for scale in "12":
            home = str(Path(folder, scale))
            env = os.environ | {
                "DISPLAY": display,
                "QT_QPA_PLATFORM": "xcb",
                "QT_SCALE_FACTOR": scale,
            }
            env |= {"XDG_CONFIG_HOME": home, "XDG_DATA_HOME": home}
            measured = {
                "first paint ÷ an empty pyqtgraph window's (target ≤ 1.5)": first_paint(env)
            }
            for name in ("looks", "heat_map", "slider", "sampler", "long_work", "long_play"):
                measured |= scenario(name, env)
            for what, value in measured.items():
                results.setdefault(what, []).append(float(value))
    heading("The window, 1600×900", "what", "scale 1", "scale 2")
    for what, values in results.items():
        row(what, *values)


if __name__ == "__main__":
    main()
