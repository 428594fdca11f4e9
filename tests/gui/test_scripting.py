"""Pictures, animations and the window from Python."""

import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import nbclient
import nbformat
import psutil
import pytest
from PIL import Image

import bethelab_gui
from bethelab import InputError, families
from oracle import enumerate_graph

NOTEBOOK = Path(__file__).parents[2] / "docs/notebook.ipynb"
WITH_NO_DISPLAY = {
    name: value
    for name, value in os.environ.items()
    if name not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
}


def texts(svg):
    return [each.strip() for each in ElementTree.fromstring(svg).itertext()]


def test_a_picture_shows_the_model_as_it_was_at_the_sweep_asked_for():
    chain = families.chain(5, J=0.7, h=0.3)
    truth = f"−{enumerate_graph(chain).ln_z:.4f}"
    end, start = bethelab_gui.picture(chain), bethelab_gui.picture(chain, sweeps=0)
    chain.beta = 2
    assert texts(end._repr_svg_()).count(truth) == 2
    assert texts(start._repr_svg_()).count(truth) == 1
    assert "sweeps" not in texts(bethelab_gui.picture(chain, plot=False)._repr_svg_())


def test_pictures_and_animations_are_saved_where_the_caller_is(tmp_path, monkeypatch):
    ring = families.ring(3, J=0.5, h=0.1)
    bethelab_gui.picture(ring).save(tmp_path / "first.png")
    monkeypatch.chdir(tmp_path)
    bethelab_gui.animation(ring, sweeps=1).save("ring.gif")
    with Image.open("first.png") as still, Image.open("ring.gif") as film:
        assert still.width == 2 * film.width
        assert film.n_frames > 10


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda ring: bethelab_gui.picture(ring, look="wires"), "no look 'wires'"),
        (lambda ring: bethelab_gui.picture(ring, sweeps=-1), "whole number"),
        (lambda ring: bethelab_gui.picture(ring).save("ring.gif"), "must end in .png"),
        (lambda ring: bethelab_gui.animation("ring.uai"), "needs a FactorGraph"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(InputError, match=cause):
        call(families.ring(3))


def test_a_look_that_cannot_show_the_model_is_refused():
    ring = families.ring(3)
    ring.add_parity([0, 1, 2])
    with pytest.raises(InputError, match="“edges” needs"):
        bethelab_gui.picture(ring, look="edges")._repr_svg_()


def test_a_script_needs_no_display_no_main_guard_and_no_qt_of_its_own(tmp_path):
    (tmp_path / "draw.py").write_text(
        "import sys, bethelab, bethelab_gui\n"
        "bethelab_gui.picture(bethelab.families.ring(3)).save('ring.svg')\n"
        "assert 'PySide6' not in sys.modules\n"
    )
    subprocess.run([sys.executable, "draw.py"], cwd=tmp_path, env=WITH_NO_DISPLAY, check=True)
    assert "sweeps" in texts((tmp_path / "ring.svg").read_bytes())


def test_at_a_prompt_show_returns_while_its_window_is_open(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "ps1", ">>> ", raising=False)
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    before = set(psutil.Process().children())
    bethelab_gui.show(families.ring(3))
    (window,) = set(psutil.Process().children()) - before
    assert window.status() != psutil.STATUS_ZOMBIE
    window.kill()
    window.wait()


def test_the_window_opens_on_the_model_that_show_is_given(tmp_path):
    script = """
import io, pickle, sys
from PySide6.QtCore import QTimer
from bethelab import families
from bethelab_gui import main, window
from bethelab_gui.app.application import application

def report():
    print(next(iter(window.open_windows)).workspace.graph.variable_count)
    application().exit()

sys.stdin = io.TextIOWrapper(io.BytesIO(pickle.dumps(families.ring(11))))
QTimer.singleShot(0, application(), report)
main.show_piped()
"""
    apart = os.environ | {"XDG_CONFIG_HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", script], env=apart).strip() == b"11"


def test_the_example_notebook_runs_on_a_kernel():
    notebook = nbformat.read(NOTEBOOK, 4)
    nbclient.NotebookClient(notebook).execute(env=WITH_NO_DISPLAY)
    still, playing, table, gap = (
        cell.outputs[-1].data for cell in notebook.cells if cell.cell_type == "code"
    )
    tree = families.cayley_tree(3, 2, J=0.7, h=0.1)
    assert texts(still["image/svg+xml"]).count(f"−{enumerate_graph(tree).ln_z:.4f}") == 2
    assert "data-run" in playing["text/html"]
    assert "converged" in table["text/html"]
    assert float(gap["text/plain"]) > 0
