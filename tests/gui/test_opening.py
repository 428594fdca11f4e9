"""Opening files that are compressed, ambiguous, doubtful or slow."""

import gzip
import threading

import pytest
from PySide6.QtWidgets import QFileDialog, QMessageBox

from bethelab import formats
from bethelab_gui.files import prompts
from bethelab_gui.main import launch

PAIR = b"MARKOV\n2\n2 2\n1\n2 0 1\n4\n1 2 3 4\n"
CHECKS_FIRST = "2 3\n2 2\n2 2\n1 2 1\n1 2\n2 3\n1\n1 2\n2\n"


def open_file(lab, path, content, *format):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    lab.window.files.open(path, *format)
    lab.settle()


@pytest.mark.parametrize(
    ("caption", "bits"), [("Checks first", 3), ("Bits first", 2), ("Cancel", 0)]
)
def test_an_ambiguous_file_is_settled_by_a_question(lab, monkeypatch, tmp_path, caption, bits):
    asked = []

    def click(box):
        asked.append(box.text())
        next(button for button in box.buttons() if button.text() == caption).click()

    monkeypatch.setattr(QMessageBox, "exec", click)
    open_file(lab, tmp_path / "code.alist", CHECKS_FIRST)
    assert len(asked) == 1 and "code.alist" in asked[0] and "2 bits and 3 checks" in asked[0]
    assert lab.graph.variable_count == bits


def test_a_compressed_model_offers_the_evidence_beside_it(lab, tmp_path):
    (tmp_path / "pair.uai.evid").write_text("1 0 1")
    open_file(lab, tmp_path / "pair.uai.gz", gzip.compress(PAIR))
    assert (lab.graph.observations, lab.window.files.stem) == ({}, "pair")
    lab.accept("Apply it")
    assert lab.graph.observations == {"0": "1"}
    open_file(lab, tmp_path / "other.evid.gz", gzip.compress(b"1 1 0"))
    assert lab.graph.observations == {"0": "1", "1": "0"}


def test_only_a_plain_bethe_file_is_saved_over(lab, tmp_path):
    open_file(lab, tmp_path / "misnamed.bethe", PAIR)
    assert (lab.graph.variable_count, lab.document.origin) == (2, None)
    text = formats.to_text(lab.graph).encode()
    open_file(lab, tmp_path / "a.bethe.gz", gzip.compress(text))
    assert (lab.document.title, lab.document.origin) == ("a.bethe.gz", None)
    open_file(lab, tmp_path / "a.bethe", text)
    assert lab.document.origin.path == tmp_path / "a.bethe"


def test_a_row_far_from_one_is_named(lab, tmp_path):
    text = "variable a {type discrete [2] {x, y};} probability (a) {table 1 3;}"
    open_file(lab, tmp_path / "a.bif", text)
    assert "In the table of 'a' (line 1), the entries sum to 4, not 1" in lab.notice


def test_the_dialog_lists_every_suffix_that_is_read(lab, monkeypatch):
    filters = []
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *a: filters.append(a[3]) or ("", ""))
    prompts.ask_for_model(lab.window, [])
    everything = filters[0].partition(")")[0].split()
    assert {f"*.{s}" for s in ("dne", "dsc", "qc", "LG", "xbif", "gz", "bz2", "xz", "zip")} <= set(
        everything
    )


def test_no_answers_show_until_the_first_file_has_opened(lab, monkeypatch, tmp_path):
    may_go_on, read_file = threading.Event(), formats.read_file
    monkeypatch.setattr(
        formats, "read_file", lambda *a, **k: may_go_on.wait() and read_file(*a, **k)
    )
    (tmp_path / "pair.uai").write_bytes(PAIR)
    lab.window.files.open(tmp_path / "pair.uai")
    readout, badge = lab.readout, lab.window.toolbar.badge
    try:
        lab.wait(lambda: len(lab.workspace.jobs.active) == 1 and lab.workspace.settled)
        assert [each.text() for each in (readout.bethe, readout.exact, readout.gap)] == ["–"] * 3
        assert (readout.verdict.text(), badge.isVisible()) == ("No model yet", False)
    finally:
        may_go_on.set()
    lab.settle()
    assert (badge.isVisible(), badge.text(), readout.gap.text()) == (True, "tree", "0.0000")


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("--format uai", "--format goes with a model's file"),
        ("a.lesson --format uai", "--format goes with a model's file"),
        ("a.uai --format png", "no format is named 'png'"),
    ],
)
def test_a_misplaced_format_is_refused_before_a_window_opens(capsys, words, said):
    assert launch(words.split()) == 2
    assert said in capsys.readouterr().err
