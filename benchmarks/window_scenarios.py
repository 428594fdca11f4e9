"""What `bench_window` does in the window. Each scenario has a process of its own."""

import json
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, QPoint, QPointF, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QWidget

import bethelab
from bethelab import FactorGraph, families
from bethelab.layout import ensure_positions
from bethelab_gui.app.application import application
from bethelab_gui.app.precompiling import Precompiler
from bethelab_gui.canvas.looks import with_look
from bethelab_gui.document import commands
from bethelab_gui.lessons.lesson import shipped_lessons
from bethelab_gui.window import MainWindow

app = application()
window = MainWindow(engine_waits_for_paint=True)
workspace, player, canvas = window.workspace, window.workspace.player, window.canvas
next_look = window.commands["next look"].trigger
turns: list[float] = []  # of each `run_until`, the most processor time between two ticks


def run_until(
    done: Callable[[], object], each_tick: Callable[[], object] = lambda: None, tick: int = 4
) -> float:
    """Run the event loop, and return its longest stall in milliseconds."""
    loop, beats = QEventLoop(), [(time.perf_counter(), time.thread_time())]

    def beat() -> None:
        beats.append((time.perf_counter(), time.thread_time()))
        loop.quit() if done() else each_tick()

    timer = QTimer(interval=tick, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(beat)
    timer.start()
    loop.exec()
    timer.stop()
    stall, computed = np.diff(beats, axis=0).max(axis=0).tolist()
    turns.append(computed)
    return 1000 * stall


def run_for(seconds: float, each_tick: Callable[[], object] = lambda: None, tick: int = 4) -> float:
    end = time.perf_counter() + seconds
    return run_until(lambda: time.perf_counter() > end, each_tick, tick)


def settle(action: Callable[[], object] = lambda: None) -> float:
    """The longest stall from an action until all the work that follows from it is done."""
    started = []
    QTimer.singleShot(10, lambda: started.append(action()))
    return run_until(lambda: started and not workspace.jobs.active and workspace.settled)


def rate(
    signal, seconds: float, each_tick: Callable[[], object] = lambda: None, tick: int = 4
) -> float:
    count = []
    connection = signal.connect(lambda: count.append(0))
    run_for(seconds, each_tick, tick)
    signal.disconnect(connection)
    return len(count) / seconds


def show(graph: FactorGraph) -> None:
    window.files.show_model(ensure_positions(graph), "Model")
    settle()


def first_launch() -> dict[str, float]:
    """The window has just been shown, and Space is pressed at once."""
    start, compiler = time.perf_counter(), Precompiler(app)
    window.files.open_example("tree")
    stall = run_until(lambda: player.flight, lambda: player.playing or player.play())
    seconds = time.perf_counter() - start
    stall = max(stall, run_for(5))
    compiler.stop()
    return {
        "seconds until the first message moves (target ≤ 3)": seconds,
        "longest stall in ms (target ≤ 100)": stall,
    }


def lessons() -> dict[str, float]:
    """Every beat of every lesson, in turn. A view that samples for ever gets five seconds."""
    from numba.core import event

    def wait(action: Callable[[], object]) -> None:
        action()
        end = time.perf_counter() + 5
        run_until(lambda: not workspace.jobs.active or time.perf_counter() > end)

    compiler = Precompiler(app)
    with event.install_listener("numba:compile", timer := event.TimingListener()):
        for path in shipped_lessons():
            settle(partial(window.lesson.open, path))
            for index in range(len(window.lesson.lesson.scenes)):
                wait(partial(window.lesson.go_to, index))
                for beat in range(1, len(window.lesson.beats)):
                    wait(partial(window.lesson.go_to, index, beat))
    compiler.stop()
    seconds = timer.duration if timer.done else 0.0
    return {"seconds that all the lessons then wait on the compiler (target 0)": seconds}


def network(layers: int, width: int) -> FactorGraph:
    """A Bayesian network in which each variable has two parents in the layer above."""
    graph, random = FactorGraph(), np.random.default_rng(0)
    for index in range(layers * width):
        graph.add_variable(f"x{index}")
    children = np.arange(width, layers * width)
    parents = children - width, children // width * width - width + (children + 1) % width
    graph.add_factors(np.arange(width)[:, None], random.dirichlet([1, 1], width))
    tables = random.dirichlet([0.3, 0.3], (len(children), 2, 2))
    graph.add_factors(np.column_stack([*parents, children]), tables)
    for leaf in children[-width:].tolist():
        graph.observe(leaf, leaf % 2)
    return graph


def frame_cost(seconds: float, each_tick: Callable[[], object] = lambda: None) -> float:
    """Milliseconds that the window's thread computes for each picture of the canvas."""
    start = time.thread_time()
    frames = seconds * rate(canvas.painted, seconds, each_tick, tick=16)
    return 1000 * (time.thread_time() - start) / frames


def looks() -> dict[str, float]:
    """Each look at 10⁴ edges. Sixty frames a second leave 16.7 ms for each."""
    lattice = families.grid(45, 45, J=3, h=0.05, model="spin-glass")
    formula, results, stalls = families.ksat(n=850, alpha=4), {}, []
    for look, name, graph in (
        ("factors", "lattice", lattice),
        ("factors", "3-SAT", formula),
        ("edges", "lattice", lattice),
        ("pixels", "lattice", lattice),
        ("cards", "network", network(48, 70)),
        ("matrix", "3-SAT", formula),
    ):
        show(with_look(ensure_positions(graph), look))
        what = f"{look}, {name} of {graph.structure.edge_count:,} edges"
        turns.clear()
        run_until(lambda: not canvas._cache.unfinished)
        player.set_speed(256 if look == "pixels" else 1.25)  # Nothing flies in a heat map.
        player.play()
        results[f"ms a frame playing, {what} (target ≤ 16.7)"] = frame_cost(3)
        settle(player.pause)
        results[f"ms a frame panning, {what}"] = frame_cost(1, lambda: canvas.pan(QPointF(1, 0)))
        for action in [partial(canvas.zoom, 1.5)] * 8 + [canvas.fit, next_look]:
            QTimer.singleShot(10, action)
            run_for(0.3)
        stalls.append(1000 * max(turns))
    return results | {"most ms in one turn, with zooms and changes of look (≤ 100)": max(stalls)}


def heat_map() -> dict[str, float]:
    show(families.grid(500, 500, J=0.345, h=0.001))
    player.set_speed(256)
    results = {}
    for colouring in ("belief", "residual"):
        window.commands[f"colour by {colouring}"].trigger()
        settle(player.reset)
        player.play()
        what = f"new frames a second, 500×500 heat map of {colouring}s (target 30)"
        results[what] = rate(canvas.painted, 2)
        player.pause()
    player.set_speed(2)
    player.reset()
    player.play()
    middle, stalls = QPointF(canvas.rect().center()), []
    for _ in range(26):
        QTimer.singleShot(10, lambda: canvas.zoom(1.2, middle))
        stalls.append(run_for(0.15))
    return results | {
        "longest stall in ms, zooming from there to messages (target ≤ 100)": max(stalls)
    }


def slider() -> dict[str, float]:
    show(families.grid(100, 100, J=0.35, h=0.002))
    results = dragged(window.toolbar.beta.slider, "β", "100×100")
    for greys in (2, 4):
        show(families.picture(greys=greys))
        noise = window.side.open_analysis("applications").dials.dials["noise"].slider
        results |= dragged(noise, "noise", f"a 200×200 picture in {greys} greys")
    return results


def sampler() -> dict[str, float]:
    show(families.grid(200, 200, J=0.44))
    view = window.side.open_analysis("configurations")
    settle()
    player.toggle()
    run_for(1)
    seen = set()
    canvas.painted.connect(lambda: seen.add(view.moment.chain.sweeps))
    run_for(4)
    return {"new pictures a second, Gibbs sampling of 200×200 (target 30)": len(seen) / 4}


def dragged(knob: QWidget, name: str, model: str) -> dict[str, float]:
    start = time.perf_counter()

    def where() -> QPoint:
        return QPoint(
            round(knob.width() * (0.28 + 0.15 * np.sin(2 * (time.perf_counter() - start)))), 5
        )

    models = set()
    workspace.answers_changed.connect(lambda: workspace.frame and models.add(workspace.frame.flat))
    QTest.mousePress(knob, Qt.MouseButton.LeftButton, pos=where())
    stall = run_for(4, lambda: QTest.mouseMove(knob, where()))
    shown = len(models)
    QTest.mouseRelease(knob, Qt.MouseButton.LeftButton, pos=where())
    return {
        f"values of {name} shown a second, dragged on {model}": shown / 4,
        f"longest stall in ms during the drag on {model} (target ≤ 100)": stall,
    }


def long_work() -> dict[str, float]:
    show(families.grid(4, 4))
    stalls, cancels = {}, []

    def cancel(action: Callable[[], object], title: str) -> None:
        from bethelab_gui.base.jobs import busy_threads

        action()
        run_for(0.4)
        assert any(job.title.startswith(title) for job in workspace.jobs.active), title
        start = time.perf_counter()
        for job in list(workspace.jobs.active):
            job.cancel()
        run_until(lambda: not busy_threads())
        cancels.append(1000 * (time.perf_counter() - start))

    with tempfile.TemporaryDirectory() as folder:
        lattice, formula = Path(folder, "lattice.uai"), Path(folder, "formula.uai")
        bethelab.save(families.grid(500, 500, J=0.3, h=0.01, model="spin-glass"), lattice)
        bethelab.save(families.ksat(n=5000, alpha=3), formula)
        stalls["loading and running a 500×500 lattice"] = settle(lambda: window.files.open(lattice))
        stalls["editing it"] = settle(lambda: workspace.edit(commands.toggle_observation(7, 1)))
        stalls["saving it"] = settle(lambda: window.files.write(Path(folder, "saved.bethe")))
        cancel(lambda: workspace.edit(commands.set_beta(9)), "Running")
        stalls["setting it aside"] = settle(lambda: window.files.open_example("tree"))
        stalls["loading and laying out 3-SAT, n = 5,000"] = settle(
            lambda: window.files.open(formula)
        )
        cancel(window.commands["layout force"].trigger, "Laying")
        cancel(lambda: window.files.open(lattice), "Opening")
    grid = families.grid(24, 24, J=0.4, h=0.1)
    stalls["solving 24×24 exactly"] = settle(lambda: window.files.show_model(grid, "Grid"))
    cancel(lambda: workspace.edit(commands.set_beta(2)), "Solving")
    results = {f"longest stall in ms, {what} (target ≤ 100)": ms for what, ms in stalls.items()}
    return results | {
        "slowest Cancel in ms, until the worker has stopped (target < 200)": max(cancels)
    }


def long_play() -> dict[str, float]:
    """As many sweeps as an hour of play at 16 steps a second, on a model that never settles."""
    graph = families.grid(100, 100, J=3, h=0.01, model="spin-glass")
    graph.settings = bethelab.RunSettings(max_sweeps=3600 * 8, tol=0)
    show(families.grid(100, 100))
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    show(graph)
    settle(player.run_to_end)
    assert workspace.frame.sweeps == 3600 * 8
    growth = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024
    return {"MB gained over 28,800 sweeps of 100×100 (the budget is 256)": growth}


if __name__ == "__main__":
    window.resize(1600, 900)
    window.show()
    print(json.dumps(globals()[sys.argv[1]](), ensure_ascii=False), flush=True)
    os._exit(0)
