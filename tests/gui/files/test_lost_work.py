"""The ways in which work could be lost, and is not."""

import threading

import pytest
from PySide6.QtCore import QSettings, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import bethelab
from bethelab import InputError, families
from bethelab_gui.base.jobs import Job
from bethelab_gui.document import recovery
from bethelab_gui.document.origin import Origin
from bethelab_gui.files import prompts
from bethelab_gui.window import open_windows


@pytest.fixture
def file(tmp_path):
    bethelab.save(families.chain(3), tmp_path / "mine.bethe")
    return tmp_path / "mine.bethe"


def opened(lab, path):
    lab.window.files.open(path)
    lab.settle()
    return lab


def size(path):
    return bethelab.load(path).variable_count


def press(caption):
    """This button of the next question."""

    def click():
        buttons = QApplication.activeModalWidget().buttons()
        next(each for each in buttons if each.text().replace("&", "") == caption).click()

    QTimer.singleShot(0, click)


@pytest.mark.parametrize(
    ("answer", "sizes"), [("Cancel", [5]), ("Overwrite", [4]), ("Save as…", [5, 4])]
)
def test_saving_over_another_windows_work_asks_first(new_window, file, monkeypatch, answer, sizes):
    monkeypatch.setattr(prompts, "ask_where_to_save", lambda *_: file.with_stem("other"))
    first = opened(new_window(), file)
    opened(new_window(), file).keys("V", "Ctrl+S", "V", "Ctrl+S")
    first.do("add variable")
    press(answer)
    first.do("save")
    assert [size(each) for each in sorted(file.parent.glob("*.bethe"))] == sizes


def test_a_change_on_disk_is_offered_and_reloading_keeps_unsaved_work(new_window, file):
    lab = opened(new_window(), file)
    lab.keys("V")
    new_window()
    bethelab.save(families.chain(9), file)
    lab.activate()
    lab.accept("Reload")
    assert (lab.graph.variable_count, lab.window.isWindowModified()) == (9, False)
    lab.accept("Bring it back")
    assert lab.graph.variable_count == 4
    press("Cancel")
    lab.do("save")
    assert size(file) == 9


def test_opening_the_open_file_and_saving_first_does_not_bring_back_the_old_one(lab, file):
    opened(lab, file).keys("V")
    lab.window.files.open(file)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(prompts, "ask_to_save", lambda *_: True)
        lab.settle()
    assert lab.graph.variable_count == size(file) == 4


def test_work_lost_in_a_crash_is_offered_with_its_file(lab, file):
    recovery.folder().mkdir()
    draft = recovery.Draft(recovery.folder() / "a.bethe", file.name, Origin.now(file), 0, False)
    draft.write(families.chain(6))
    lab.example("tree")
    opened(lab, file).accept("Recover")
    lab.do("save")
    assert size(file) == 6


def test_discarding_a_draft_spares_it_once_another_window_has_recovered_it(new_window):
    recovery.folder().mkdir()
    draft = recovery.Draft(recovery.folder() / "a.bethe", "Lost", None, 0, False)
    draft.write(families.chain(6))
    first, second = new_window(), new_window()
    for lab in (first, second):
        lab.window.files.offer_recovery()
    second.accept("Recover")
    first.accept("Discard")
    assert size(draft.file) == 6


def test_a_half_typed_name_is_saved(lab, file):
    opened(lab, file).select(variables=0)
    lab.keys("I", "Ctrl+A")
    QTest.keyClicks(QApplication.focusWidget(), "rain")
    lab.keys("Ctrl+S")
    assert bethelab.load(file).names[0] == "rain"


def test_a_half_typed_name_outlives_a_click_on_a_table(lab, file):
    opened(lab, file).select(variables=0)
    lab.keys("I", "Ctrl+A")
    QTest.keyClicks(QApplication.focusWidget(), "rain")
    lab.click_cell(lab.page.states, 1)
    assert list(lab.graph.observations) == ["rain"]
    assert lab.canvas.hasFocus()


def test_a_half_typed_cell_counts_as_unsaved_work(lab, file):
    opened(lab, file).select(factors=0)
    lab.click_cell(lab.page.editor.grid, 0)
    QTest.keyClick(lab.page.editor.grid, Qt.Key.Key_7)
    press("Cancel")
    assert not lab.window.close()
    assert lab.graph.factor(0).table().flat[0] == 7


@pytest.mark.parametrize("fails", [False, True])
def test_closing_waits_for_a_file_and_gives_up_if_that_fails(lab, file, fails):
    opened(lab, file)
    go_on = threading.Event()

    def write(_):
        go_on.wait()
        if fails:
            raise InputError("the disk is full")

    Job(lab.workspace.jobs, "Writing", writes=True).start(write, lambda _: None)
    assert not lab.window.close()
    assert "will close" in lab.notice
    go_on.set()
    lab.wait(lambda: not lab.workspace.jobs.writing)
    if fails:
        assert "disk is full" in lab.notice
        lab.do("save")
    assert len(open_windows) == fails


def test_a_failed_save_offers_another_place(lab, file, monkeypatch):
    opened(lab, file).keys("V")
    file.unlink()
    file.mkdir()
    lab.window.files.write(file)
    lab.settle()
    monkeypatch.setattr(prompts, "ask_where_to_save", lambda *_: file.with_stem("other"))
    lab.accept("Save elsewhere…")
    assert size(file.with_stem("other")) == 4


def test_with_no_data_folder_work_is_kept_in_memory_and_the_warning_comes_once(lab):
    recovery.folder().write_text("not a folder")
    lab.keys("V")
    lab.wait(lambda: "outlive a crash" in lab.notice)
    lab.workspace.notices.dismiss()
    lab.keys("V")
    QTest.qWait(600)
    lab.settle()
    assert lab.notice == ""
    lab.example("tree")
    lab.example("loop")
    press("Cancel")
    assert not lab.window.close()
    lab.window.files.recover(*lab.window.files.drafts())
    assert lab.graph.variable_count == 2


def test_the_layout_is_remembered_without_closing(lab, new_window):
    lab.window.splitter.moveSplitter(500, 1)
    lab.wait(lambda: QSettings().contains("columns"))
    sizes = new_window().window.splitter.sizes()
    assert sizes == pytest.approx(lab.window.splitter.sizes(), abs=3)


def test_word_of_work_set_aside_covers_no_view_or_stage_and_goes_at_an_edit(lab):
    lab.example("tree")
    lab.keys("V")
    lab.example("oscillation")
    card = lab.window.notice
    lab.do("present")
    assert card.isHidden()
    lab.do("present")
    lab.analyse("fixed_point_map")
    assert card.isHidden()
    lab.do("back to the run")
    assert card.isVisible() and "Unsaved work" in lab.notice
    lab.keys("V")
    assert card.isHidden() and len(lab.window.files.drafts()) == 1
