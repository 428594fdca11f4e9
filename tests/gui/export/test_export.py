import csv
import os
import re
import runpy
import subprocess
import sys
import sysconfig
import threading
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageSequence
from PySide6.QtGui import QColor, QGuiApplication, QPen
from scipy.optimize import brentq

import bethelab
from bethelab import FactorGraph, families
from bethelab.bp.steps import Step
from bethelab_gui.base import text
from bethelab_gui.base.jobs import Task
from bethelab_gui.base.theme import theme
from bethelab_gui.document import commands
from bethelab_gui.export import films, kinds
from bethelab_gui.export.drawing import Drawing
from bethelab_gui.export.picture import image_of, pixels_of
from bethelab_gui.export.scene_workspace import SceneWorkspace
from bethelab_gui.export.sheet import Sheet
from bethelab_gui.files import prompts
from bethelab_gui.lessons.lesson import SHIPPED, shipped_lessons
from bethelab_gui.lessons.reading import read_lesson
from bethelab_gui.main import launch
from oracle import enumerate_graph

NAMES = ["<b>&amp;", "'''\n\"\\", "=1+1", "β\x01"]
SVG = "{http://www.w3.org/2000/svg}"

BETHELAB = Path(sysconfig.get_path("scripts"), "bethelab")


def odd_graph():
    graph = FactorGraph()
    for number, name in enumerate(NAMES):
        graph.add_variable(name, ["no", "')\n#"], position=(2 * (number % 2), 2 * (number // 2)))
    for pair in ((0, 1), (1, 3), (3, 2), (2, 0)):
        graph.add_factor(pair, [[3, 1], [0.7, 2 + pair[0] / 3]])
    graph.add_clause([0, 1, 2], [True, False, False])
    graph.add_variable("seen", 2, position=(4, 1))
    graph.add_parity([1, 3, 4], odd=True)
    graph.observe("seen", 1)
    graph.beta = 0.8
    return graph


@pytest.fixture
def export(lab, monkeypatch, tmp_path):
    def through_the_menu(kind, name, *, wait=True):
        monkeypatch.setattr(prompts, "ask_where_to_save", lambda *_: tmp_path / name)
        lab.do(f"export {kind}") if wait else lab.window.commands[f"export {kind}"].trigger()
        return tmp_path / name

    return through_the_menu


def go_to(lab, sweeps):
    lab.player.go_to_sweep(sweeps)
    lab.settle()


def texts(path):
    return [each.text.strip() for each in ElementTree.parse(path).iter(f"{SVG}text")]


def assert_reproduces(lab, names, tolerance=0):
    frame = lab.workspace.frame
    found = names["free_energy"]
    assert found == frame.free_energy or abs(found - frame.free_energy) <= tolerance
    assert np.abs(names["beliefs"].array - frame.beliefs).max() <= tolerance
    assert list(names["beliefs"]) == list(lab.graph.names)


def run_the_copied_script(lab):
    lab.do("copy as python")
    exec(QGuiApplication.clipboard().text(), names := {})
    return names


# Pictures


def test_svg_does_not_clip_the_tree_to_the_matrix_beside_it(lab, export):
    lab.show(families.regular_ldpc(24))
    page = ElementTree.parse(export("canvas", "matrix.svg"))
    outlines = {f"url(#{each.get('id')})": each[0].get("d") for each in page.iter(f"{SVG}clipPath")}
    clips = [
        outlines[group.get("clip-path")]
        for group in page.iterfind(f".//{SVG}g[@clip-path]")
        if any("The tree round" in each.text for each in group.iter(f"{SVG}text"))
    ]
    assert len(clips) == 1 and clips[0].startswith("M0,0 ")


def test_svg_is_vector_with_names_and_numbers_as_text(lab, export):
    lab.show(odd_graph())
    go_to(lab, 3)
    path = export("picture", "out.svg")
    shown = {NAMES[0], NAMES[2], lab.readout.bethe.text(), lab.readout.exact.text(), "sweeps"}
    assert shown <= set(texts(path))
    assert "<image" not in path.read_text("utf-8")
    assert "non-scaling-stroke" not in path.read_text("utf-8")


def test_pdf_has_fonts_and_a_bitmap_only_for_a_heat_map(lab, export):
    lab.example("tree")
    content = export("picture", "tree.pdf").read_bytes()
    assert b"/FontFile" in content
    assert b"/Subtype /Image" not in content
    lab.example("lattice")
    assert b"/Subtype /Image" in export("canvas", "lattice.pdf").read_bytes()


def test_a_plots_line_is_twice_as_many_pixels_wide_at_twice_the_size(lab):
    def paint(painter):
        pen = QPen(QColor("black"), 3)
        pen.setCosmetic(True)
        painter.setPen(pen)
        painter.scale(50, 0.1)
        painter.drawLine(0, 100, 1, 100)

    sheet = Sheet(lab.canvas.size(), "white", Drawing(paint))
    darkness = 1 - pixels_of(image_of(sheet, 2, lambda _: None))[:, 20, 0] / 255
    assert darkness.sum() == pytest.approx(6, abs=0.05)


def test_the_plot_keeps_its_options_and_a_hidden_answer_stays_hidden(lab, export):
    lab.example("loop")
    exact = lab.readout.exact.text()
    lab.keys("D", "B")
    lab.workspace.hide_exact(True)
    shown = texts(export("plot", "plot.svg"))
    assert {"residual", "belief form", "hidden"} <= set(shown)
    assert not {exact, "x₁"} & set(shown)
    assert "exact" not in export("marginals", "marginals.csv").read_text("utf-8")


def test_a_caption_keeps_its_size(lab, export):
    lab.example("loop")
    page = ElementTree.parse(export("plot", "plot.svg"))
    (caption,) = (each for each in page.iter(f"{SVG}text") if each.text == "Bethe")
    assert caption.get("font-size") == "12"


def test_the_canvas_is_fitted_or_as_on_screen(lab, export):
    lab.example("tree")
    lab.canvas.zoom(3)
    assert "x₇" in texts(export("canvas", "fitted.svg"))
    assert "x₇" not in texts(export("canvas as on screen", "zoomed.svg"))


def test_the_analysis_in_front_is_exported(lab, export):
    lab.example("loop")
    assert not lab.window.commands["export analysis"].isEnabled()
    lab.analyse("errors")
    path = export("analysis", "errors.svg")
    assert {"Marginal errors", "exact marginal"} <= set(texts(path))
    assert "<image" not in path.read_text("utf-8")


def test_ctrl_e_exports_what_is_in_front(lab, export):
    lab.example("loop")
    assert "sweeps" in texts(export("scene", "run.svg"))
    lab.analyse("errors")
    assert "Marginal errors" in texts(export("scene", "errors.svg"))
    lab.analyse("regions")
    assert "x₁" in texts(export("scene", "regions.svg"))


def test_a_picture_leaves_out_the_run_before_the_last_edit(lab, export):
    lab.example("loop")
    lab.workspace.edit(commands.set_beta(1.01))
    lab.settle()
    assert len(lab.player.ghost)
    assert not any("before" in each for each in texts(export("plot", "plot.svg")))


def test_a_picture_is_copied(lab, export):
    lab.example("tree")
    lab.do("copy picture")
    copied = pixels_of(QGuiApplication.clipboard().image())[..., :3]
    assert np.array_equal(copied, Image.open(export("picture", "out.png")))
    assert (copied == theme().state(0).getRgb()[:3]).all(axis=2).any()


def test_a_file_that_cannot_be_written_is_reported(lab, export):
    export("picture", "missing/out.png")
    assert "cannot be written" in lab.notice


def test_a_selected_messages_worked_formula_is_exported(lab, export):
    lab.do("lesson 3")
    assert not lab.window.commands["export formula"].isEnabled()
    lab.window.lesson.go_to(2, 1)
    lab.settle()
    source = export("formula", "formula.tex").read_text("utf-8")
    assert source.startswith("% Message x₂ → B\n\\begin{align*}")
    assert r"\propto \begin{pmatrix}0.519\\0.481\end{pmatrix}" in source  # 0.7 : 0.65
    picture = export("formula", "formula.svg")
    assert texts(picture) == ["Message x₂ → B"] and picture.read_text("utf-8").count("<path") > 40
    assert {"Message x₂ → B", "x₃"} <= set(texts(export("scene", "scene.svg")))


# Films


def test_a_gif_gives_back_its_pictures(tmp_path):
    pictures = np.full((4, 20, 30, 4), 255, np.uint8)
    pictures[1:3, 5:9, 7:20, :3] = np.arange(13 * 3).reshape(13, 3)
    with (tmp_path / "out.gif").open("wb") as file:
        films.write_gif(zip(pictures, (5, 1, 1, 25), strict=True), file)
    film = ImageSequence.all_frames(Image.open(tmp_path / "out.gif"))
    assert np.array_equal([each.convert("RGB") for each in film], pictures[..., :3])
    assert [each.info["duration"] for each in film] == [200, 40, 40, 1000]


def test_a_small_swatch_keeps_its_hue_among_thousands_of_greys(tmp_path):
    picture = np.random.default_rng(0).integers(200, 220, (100, 100, 4), np.uint8)
    picture[0, :3, :3] = (30, 120, 220), (20, 160, 110), (150, 150, 160)
    with (tmp_path / "out.gif").open("wb") as file:
        films.write_gif([(picture, 5)], file)
    found = Image.open(tmp_path / "out.gif").convert("RGB").getpixel((0, 0))
    assert found == pytest.approx((30, 120, 220), abs=5)


def test_messages_fly_in_a_gif_and_the_timeline_stays(lab, export):
    lab.example("tree")
    go_to(lab, 1)
    frame = lab.workspace.frame
    film = ImageSequence.all_frames(Image.open(export("animation", "out.gif")))
    # The first half sweep changes no message, so the first flight starts from the second picture.
    first, flying, last = (np.asarray(film[at].convert("RGB"), int) for at in (1, 9, -1))
    assert lab.workspace.frame is frame
    assert (first != flying)[:, :700].any()
    assert (first == flying)[:, 720:].all()
    assert (first != last)[:100, 720:].any()
    still = np.asarray(Image.open(export("picture", "out.png")).reduce(2), int)
    assert np.abs(still - last)[:, :720].mean() < 0.5 * np.abs(still - flying)[:, :720].mean()


def test_cancelling_a_film_keeps_the_old_file(lab, export, tmp_path, monkeypatch):
    write, cancelled = films.write_gif, threading.Event()
    monkeypatch.setattr(films, "write_gif", lambda *film: (write(*film), cancelled.wait()))
    lab.example("oscillation")
    (tmp_path / "out.gif").write_text("old")
    export("animation", "out.gif", wait=False)
    job = lab.workspace.jobs.active[-1]
    lab.wait(lambda: job.task.share > 0 and lab.window.activity.cancel.isVisible())
    lab.window.activity.cancel.click()
    cancelled.set()
    lab.wait(lambda: not list(tmp_path.glob(".*.tmp")))
    assert (tmp_path / "out.gif").read_text() == "old"


def test_a_closing_window_waits_for_its_export(lab, export):
    lab.example("tree")
    go_to(lab, 0.5)
    path = export("plot", "out.gif", wait=False)
    lab.window.close()
    lab.wait(lambda: lab.workspace.jobs.closed)
    assert Image.open(path).n_frames > 1


def test_an_mp4_plays(lab, export):
    av = pytest.importorskip("av")
    lab.example("tree")
    go_to(lab, 0.5)
    with av.open(export("plot", "out.mp4")) as video:
        frames = list(video.decode(video=0))
    assert len(frames) > 2 * films.RATE
    assert frames[0].to_image().getpixel((4, 4)) == pytest.approx((255, 255, 255), abs=3)


def test_without_the_extra_an_mp4_says_how_to_get_it(lab, export, monkeypatch):
    monkeypatch.setattr(kinds, "find_spec", lambda _: None)
    assert not export("animation", "out.mp4").exists()
    assert 'pip install ".[video]"' in lab.notice


# Numbers


def frustrated():
    """Parallel BP oscillates on it."""
    return families.complete(4, J=-1.0, h=0.1)


def metastable():
    """Uniform messages are a stable fixed point, and the ordered ones lie below it."""
    return families.torus(4, 4, model="potts", states=10, J=1.7)


def rows_of(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


def test_every_export_of_an_oscillating_run_says_so(lab, export, capsys):
    lab.show(frustrated())
    assert not any("Sweep" in line for line in texts(export("canvas", "start.svg")))
    lab.do("run to the end")
    for row in rows_of(export("marginals", "marginals.csv")):
        assert row["status"] == "not-converged" and "oscillating" in row["note"]
    assert rows_of(export("trace", "trace.csv"))[-1]["phase"] == "oscillating"
    for kind in ("picture", "canvas", "plot"):
        assert any("oscillating" in line for line in texts(export(kind, "out.svg"))), kind
    runpy.run_path(export("script", "script.py"))
    assert "oscillating" in capsys.readouterr().out
    lab.analyse("errors")
    assert any("oscillating" in line for line in texts(export("analysis", "out.svg")))
    for name in ("terms", "factorisation"):
        view = lab.analyse(name)
        view.moment.setCurrentIndex(1)
        view.refresh()
        lab.settle()
        assert any("oscillating" in line for line in texts(export("analysis", "out.svg"))), name


def test_exports_tell_of_a_lower_fixed_point_until_the_run_is_there(lab, export):
    lab.show(metastable())
    lab.do("run to the end")
    lower = f"another fixed point has F = {text.number(lab.workspace.lower.free_energy)}"
    assert lower in rows_of(export("marginals", "marginals.csv"))[0]["note"]
    for kind in ("picture", "canvas"):
        assert any(lower in line for line in texts(export(kind, "out.svg"))), kind
    lab.readout.cure.click()
    lab.settle()
    row = rows_of(export("marginals", "marginals.csv"))[0]
    assert (row["status"], row["note"]) == ("converged", "")
    assert not any("Sweep" in line for line in texts(export("canvas", "out.svg")))


@pytest.mark.parametrize("method", ["mean-field", "kikuchi"])
def test_another_methods_marginals_have_a_status_too(lab, export, method):
    lab.show(families.grid(3, 3, J=0.3, h=0.1))
    lab.do(f"method {method}")
    for sweeps, status in ((1, "not-converged"), (5000, "converged")):
        go_to(lab, sweeps)
        rows = rows_of(export("marginals", "marginals.csv"))
        assert [float(row["belief"]) for row in rows] == lab.workspace.beliefs.tolist()
        assert {row["status"] for row in rows} == {status}


def test_the_trace_follows_a_nudged_run_to_the_number_shown(lab, export):
    lab.example("unstable")
    lab.player.nudge()
    go_to(lab, 12)
    with export("trace", "trace.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert float(rows[-1]["message_form"]) == lab.workspace.frame.message_form
    assert len(rows) == 25
    assert_reproduces(lab, run_the_copied_script(lab))


@pytest.mark.parametrize(
    "settings",
    [
        {"schedule": "parallel", "damping": np.float64(0.3), "start": "random", "seed": 5},
        {"schedule": "residual"},
        {"schedule": "auto"},
        {"max_product": True},
        {"method": "mean-field", "seed": 2},
        {"method": "kikuchi", "clusters": (tuple(NAMES),)},
    ],
)
def test_the_copied_script_gives_the_numbers_shown(lab, settings):
    lab.show(odd_graph())
    lab.workspace.edit(commands.set_run(**settings))
    lab.settle()
    assert_reproduces(lab, run_the_copied_script(lab))
    go_to(lab, 1)
    lab.player.step(Step.MESSAGE)
    lab.settle()
    names = run_the_copied_script(lab)
    assert_reproduces(lab, names)
    assert names["exact"].ln_z == pytest.approx(lab.workspace.exact.ln_z, abs=1e-13)


@pytest.mark.parametrize("method", ["bp", "mean-field", "kikuchi"])
def test_the_script_follows_a_warm_start(lab, method):
    lab.show(odd_graph())
    lab.workspace.edit(commands.set_run(method=method))
    go_to(lab, 2)
    lab.player.start_from(lab.workspace.frame.snapshot)
    lab.settle()
    go_to(lab, 1)
    assert_reproduces(lab, run_the_copied_script(lab), 1e-13)


def test_a_large_models_script_loads_a_file_and_replaces_none(lab, export, tmp_path):
    lab.show(families.grid(15, 15, J=0.3, h=0.1))
    go_to(lab, 2)
    lab.player.start_from(lab.workspace.frame.snapshot)
    lab.settle()
    go_to(lab, 1)
    lab.do("copy as python")
    assert "too large to spell out" in lab.notice
    (tmp_path / "grid.bethe").write_text("mine")
    path = export("script", "grid.py")
    assert path.stat().st_size < 2000
    assert (tmp_path / "grid.bethe").read_text() == "mine"
    assert_reproduces(lab, runpy.run_path(path), 1e-11)


def test_a_saved_large_model_is_loaded_by_the_copied_script(lab, tmp_path):
    bethelab.save(families.grid(15, 15, J=0.3, h=0.1), tmp_path / "it's.bethe")
    lab.window.files.open(tmp_path / "it's.bethe")
    lab.settle()
    go_to(lab, 3)
    assert_reproduces(lab, run_the_copied_script(lab))


# The command line


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--export out.doc", "must end in .png"),
        ("--export out.png --what trace", "must end in .csv"),
        ("--export out.png --what analysis", "needs --view"),
        ("--export out.csv --what trace --view errors", "--view goes with"),
        ("--export out.png --theme pink", "invalid choice"),
        ("--export out.png --sweeps many", "whole number"),
        ("--scene 2 --export out.png", "goes with a .lesson"),
        ("my.lesson --scene 0", "count from 1"),
        ("--what plot", "go with --export"),
    ],
)
def test_bad_usage_gets_one_line_and_exit_code_2(arguments, cause, capsys):
    assert launch(arguments.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def exported_marginals(graph, path, *options):
    bethelab.save(graph, path)
    out = path.with_suffix(".csv")
    subprocess.run([BETHELAB, path, "--what", "marginals", "--export", out, *options], check=True)
    return rows_of(out)


def test_the_commands_marginals_are_those_of_auto_unless_a_run_was_chosen(tmp_path):
    graph = frustrated()
    rows = exported_marginals(graph, tmp_path / "k4.uai")
    truth = np.concatenate(enumerate_graph(graph).marginals)
    assert [float(row["exact"]) for row in rows] == pytest.approx(truth)
    assert {row["status"] for row in rows} == {"converged"}
    # By symmetry each cavity field is the root of c = h + 2 u(c), and a belief's is h + 3 u(c).
    bias = lambda cavity: np.arctanh(np.tanh(-1.0) * np.tanh(cavity))  # noqa: E731
    cavity = brentq(lambda c: 0.1 + 2 * bias(c) - c, -1, 1)
    assert float(rows[1]["belief"]) == pytest.approx((1 + np.tanh(0.1 + 3 * bias(cavity))) / 2)

    assert exported_marginals(graph, tmp_path / "k4.uai", "--sweeps", "3")[0]["note"]
    graph.settings = bethelab.RunSettings(damping=0.01)
    assert exported_marginals(graph, tmp_path / "k4.bethe")[0]["status"] == "not-converged"


def test_a_lessons_scene_is_exported_as_it_is_staged(tmp_path):
    command = [
        BETHELAB,
        Path(__file__).parents[1] / "lessons/captured_0.1.lesson",
    ]
    subprocess.run([*command, "--what", "both", "--export", tmp_path / "first.svg"], check=True)
    assert {"−2.8608", "hidden"} <= set(texts(tmp_path / "first.svg"))
    subprocess.run(
        [*command, "--scene", "3", "--what", "analysis", "--export", tmp_path / "third.svg"],
        check=True,
    )
    assert "Evidence" in texts(tmp_path / "third.svg")


def test_a_scene_exports_its_own_view_beside_its_graph(tmp_path):
    command = [BETHELAB, SHIPPED / "04-bethe.lesson"]
    subprocess.run([*command, "--scene", "4", "--export", tmp_path / "out.svg"], check=True)
    shown = set(texts(tmp_path / "out.svg"))
    assert {"Terms of F", "x₁"} <= shown and "sweeps" not in shown
    assert any(re.fullmatch("F = U − S = .* = −7.6914", each) for each in shown)
    subprocess.run([*command, "--scene", "3", "--export", tmp_path / "graph.svg"], check=True)
    assert "x₁" in (shown := set(texts(tmp_path / "graph.svg"))) and "sweeps" not in shown


def test_the_command_neither_reads_nor_writes_the_users_settings(tmp_path):
    saved = tmp_path / "config" / "Bethe Lab" / "Bethe Lab.conf"
    saved.parent.mkdir(parents=True)
    saved.write_text("[General]\ntheme=dark\n")
    folders = {"XDG_CONFIG_HOME": str(tmp_path / "config"), "XDG_DATA_HOME": str(tmp_path / "data")}
    command = [BETHELAB, "--example", "loop", "--view", "errors"]
    done = subprocess.run(
        [*command, "--export", tmp_path / "out.png"], env=os.environ | folders, capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert Image.open(tmp_path / "out.png").getpixel((0, 0)) == (255, 255, 255)
    assert saved.read_text() == "[General]\ntheme=dark\n"
    assert {path.name for path in tmp_path.rglob("*") if path.is_file()} == {saved.name, "out.png"}


def test_a_model_that_arrives_during_a_copy_stays_out_of_the_picture(lab):
    lab.example("grid")
    lab.analyse("regions")
    QGuiApplication.clipboard().clear()
    Task(lab.workspace.jobs).publish(lab.window.files.open_example, "triangle")
    lab.do("copy picture")
    assert not QGuiApplication.clipboard().image().isNull()


def test_a_picture_says_cancelled_where_the_window_does(lab, export):
    lab.example("tree")
    lab.workspace.edit(commands.set_beta(0.7))
    next(job for job in lab.workspace.jobs.active if job.title == "Solving exactly").cancel()
    lab.settle()
    assert "cancelled" in texts(export("picture", "out.svg"))


@pytest.mark.parametrize(("what", "code"), [("trace", 0), ("formula", 2)])
def test_an_export_hands_back_the_reporting_of_faults(qapp, tmp_path, what, code):
    before, path = sys.excepthook, tmp_path / ("out.svg" if code else "out.csv")
    assert launch(["--example", "tree", "--what", what, "--export", str(path)]) == code
    assert sys.excepthook is before


def test_a_fault_after_the_last_wait_of_an_export_is_not_lost(qapp):
    scene = read_lesson(shipped_lessons()[0]).scenes[0]
    with pytest.raises(ZeroDivisionError), SceneWorkspace(scene, "graph") as workspace:
        workspace.jobs.failed.emit(ZeroDivisionError())


def test_a_scene_that_decimates_is_exported_solved(qapp):
    scene = read_lesson(shipped_lessons()[-1]).scenes[1].beats[-1]
    with SceneWorkspace(scene, "scene") as workspace:
        graph = workspace.subject().scene.graph
        assert len(graph.observations) == graph.variable_count
        assert workspace.exact.ln_z == pytest.approx(0)
