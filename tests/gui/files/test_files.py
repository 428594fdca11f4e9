import os
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QImage

import bethelab
from bethelab.formats import to_text
from bethelab_gui.document import recovery
from bethelab_gui.files import prompts
from bethelab_gui.files.file_actions import recent_files
from bethelab_gui.window import open_windows, report_unexpected

PAIR = "MARKOV\n2\n2 2\n1\n2 0 1\n4\n1 2 3 4\n"


@pytest.fixture
def edited(lab):
    lab.example("tree")
    lab.keys("V")
    assert lab.window.isWindowModified()
    return lab


def answer(monkeypatch, *, save=None, where=None):
    monkeypatch.setattr(prompts, "ask_to_save", lambda *_: save)
    monkeypatch.setattr(prompts, "ask_where_to_save", lambda *_: where)


def drop(lab, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path))])
    buttons = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    lab.window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, *buttons))
    lab.settle()


def test_a_saved_document_reopens_whole(edited, new_window, monkeypatch, tmp_path):
    answer(monkeypatch, where=tmp_path / "mine.bethe")
    edited.do("schedule residual")
    edited.keys("Ctrl+S")
    assert not edited.window.isWindowModified()
    assert recent_files() == [tmp_path / "mine.bethe"]
    other = new_window()
    drop(other, tmp_path / "mine.bethe")
    assert to_text(other.graph) == to_text(edited.graph)
    assert other.window.transport.schedule.currentText() == "residual"


def test_saving_to_another_format_is_an_export_that_says_so(edited, monkeypatch, tmp_path):
    answer(monkeypatch, where=tmp_path / "mine.uai")
    edited.do("save as")
    assert "names" in edited.notice
    assert edited.window.isWindowModified()
    assert bethelab.load(tmp_path / "mine.uai").variable_count == 8


@pytest.mark.parametrize(
    "content",
    [PAIR[:-4], PAIR.replace("3", "-3"), PAIR.replace("3", "nan"), PAIR.replace("0 1", "0 7")],
)
def test_a_bad_file_is_named_with_its_line_and_the_document_stays(edited, tmp_path, content):
    (tmp_path / "bad.uai").write_text(content)
    before = edited.graph
    drop(edited, tmp_path / "bad.uai")
    assert "bad.uai, line " in edited.notice
    assert edited.graph is before


def test_evidence_beside_a_model_is_offered_and_not_applied_unasked(lab, tmp_path):
    (tmp_path / "pair.uai").write_text(PAIR)
    (tmp_path / "pair.uai.evid").write_text("1 0 1")
    drop(lab, tmp_path / "pair.uai")
    assert lab.graph.observations == {}
    lab.window.notice.offers.itemAt(0).widget().click()
    assert lab.graph.observations == {"0": "1"}


def test_closing_asks_and_a_failed_save_keeps_the_window(edited, monkeypatch, tmp_path):
    answer(monkeypatch, save=None)
    assert not edited.window.close()
    answer(monkeypatch, save=True, where=tmp_path / "no such folder" / "mine.bethe")
    edited.window.close()
    edited.settle()
    assert "cannot be written" in edited.notice
    answer(monkeypatch, save=True, where=tmp_path / "mine.bethe")
    edited.window.close()
    edited.wait(lambda: not open_windows)
    assert bethelab.load(tmp_path / "mine.bethe").variable_count == 8
    assert recovery.drafts() == []


def test_an_example_sets_unsaved_work_aside_without_a_question(edited):
    mine = to_text(edited.graph)
    edited.example("grid")
    edited.window.notice.offers.itemAt(0).widget().click()
    edited.settle()
    assert to_text(edited.graph) == mine
    assert edited.window.isWindowModified()


def test_the_layout_is_remembered(lab, new_window):
    lab.window.splitter.setSizes([500, 780])
    sizes = lab.window.splitter.sizes()
    lab.window.close()
    assert new_window().window.splitter.sizes() == pytest.approx(sizes, abs=3)


DRAW_AND_WAIT = """
import sys
from pathlib import Path
from bethelab_gui.app.application import application
from bethelab_gui.document import commands, recovery
from bethelab_gui.window import MainWindow
recovery.folder = lambda: Path(sys.argv[1])
app, window = application(), MainWindow()
window.workspace.edit(commands.add_variable((3, 4)))
app.exec()
"""


def test_work_is_recovered_after_the_process_is_killed(lab, tmp_path):
    command = [sys.executable, "-c", DRAW_AND_WAIT, str(recovery.folder())]
    with subprocess.Popen(command, env=os.environ | {"XDG_CONFIG_HOME": str(tmp_path)}) as child:
        try:
            while not list(recovery.folder().glob("[!.]*.bethe")) and child.poll() is None:
                time.sleep(0.05)
            assert recovery.drafts() == []  # its window is still alive
        finally:
            child.kill()
    lab.window.files.offer_recovery()
    lab.window.notice.offers.itemAt(0).widget().click()
    lab.settle()
    assert lab.graph.positions.tolist() == [[3, 4]]


def bethelab_command(tmp_path, *arguments):
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    env = {name: value for name, value in os.environ.items() if name not in hidden}
    program = Path(sysconfig.get_path("scripts"), "bethelab")
    return subprocess.run(
        [program, *arguments], cwd=tmp_path, env=env, capture_output=True, text=True
    )


def test_a_picture_is_exported_with_no_display(tmp_path):
    (tmp_path / "pair.uai").write_text(PAIR)
    done = bethelab_command(tmp_path, "pair.uai", "--sweeps", "8", "--export", "out.png")
    assert (done.returncode, done.stderr) == (0, "")
    image = QImage(str(tmp_path / "out.png"))
    colours = {image.pixelColor(x, image.height() // 2 + 20).name() for x in range(image.width())}
    assert {"#1f78d1", "#f28e1c"} <= colours


def test_an_export_takes_the_format_of_an_ambiguous_file(tmp_path):
    (tmp_path / "code.alist").write_text("1 2\n2 1\n2\n1 1\n1 2\n1\n1\n")
    words = "code.alist", "--what", "marginals", "--export", "out.csv"
    assert "--format alist-checks-first" in bethelab_command(tmp_path, *words).stderr
    assert bethelab_command(tmp_path, *words, "--format", "alist-checks-first").returncode == 0
    assert "0.5" in (tmp_path / "out.csv").read_text()


def test_exporting_a_missing_file_fails_with_one_line(tmp_path):
    done = bethelab_command(tmp_path, "none.uai", "--export", "out.png")
    assert done.returncode == 2
    assert done.stderr.startswith("bethelab: none.uai")
    assert done.stderr.count("\n") == 1


def test_an_unexpected_error_is_a_message_and_the_document_stays(edited):
    before = edited.graph
    report_unexpected(ZeroDivisionError("in a slot"))
    assert "ZeroDivisionError: in a slot" in edited.notice
    assert edited.graph is before
    assert edited.window.isVisible()
