"""The questions that go with opening and saving."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QPushButton, QWidget

from bethelab.errors import AmbiguousFormat
from bethelab.formats import COMPRESSED_SUFFIXES, FORMATS
from bethelab_gui.base.text import sentence

_Answer = TypeVar("_Answer")
_Role = QMessageBox.ButtonRole


def ask_for_model(parent: QWidget, other_suffixes: list[str]) -> Path | None:
    suffixes = {f.name: f.suffixes for f in FORMATS if f.readable}
    suffixes["Compressed"] = COMPRESSED_SUFFIXES
    kinds = {name: " ".join(f"*{s}" for s in each) for name, each in suffixes.items()}
    # Some systems' dialogs tell capitals from small letters, and this suffix is written in them.
    kinds = {name: ends.replace("*.lg", "*.LG *.lg") for name, ends in kinds.items()}
    everything = " ".join([*kinds.values(), *(f"*{suffix}" for suffix in other_suffixes)])
    kinds = {"All that Bethe Lab opens": everything, **kinds}
    return _ask_to_open(
        parent, "Open", ";;".join(f"{name} ({ends})" for name, ends in kinds.items())
    )


def ask_for_evidence(parent: QWidget) -> Path | None:
    ends = " ".join(f"*.evid{suffix}" for suffix in ("", *COMPRESSED_SUFFIXES))
    return _ask_to_open(parent, "Apply evidence", f"UAI evidence ({ends})")


def ask_for_dialect(parent: QWidget, name: str, doubt: AmbiguousFormat) -> str | None:
    """One of the error's choices, or None to cancel."""
    question = f"In which order is “{name}” written? The two give different models."
    box = _box(parent, f"{question}\n\n{sentence(doubt.cause)}.")
    box.setEscapeButton(box.addButton("Cancel", _Role.RejectRole))
    answers = {
        box.addButton(sentence(title), _Role.AcceptRole): key
        for key, title in doubt.choices.items()
    }
    box.setDefaultButton(next(iter(answers)))
    return _answer(box, answers)


def _ask_to_open(parent: QWidget, title: str, filters: str) -> Path | None:
    name, _ = QFileDialog.getOpenFileName(parent, title, _folder(), f"{filters};;All files (*)")
    return _noted(Path(name)) if name else None


def ask_where_to_save(
    parent: QWidget, title: str, stem: str, kinds: Mapping[str, str], folder: Path | None = None
) -> Path | None:
    """`kinds` maps suffixes to names. A file name without one of them gets the chosen kind's."""
    filters = {f"{name} (*{suffix})": suffix for suffix, name in kinds.items()}
    suggestion = (folder or Path(_folder())) / re.sub(r'[\\/:*?"<>|]', "-", stem)
    name, chosen = QFileDialog.getSaveFileName(parent, title, str(suggestion), ";;".join(filters))
    if not name:
        return None
    path = Path(name)
    if path.suffix.lower() not in kinds:
        path = path.with_name(path.name + filters.get(chosen, next(iter(kinds))))
        question = f"{path.name} exists already. Replace it?"
        if path.exists() and _ask(parent, question, risky="&Replace") is None:
            return None
    return _noted(path)


def ask_to_save(parent: QWidget, title: str) -> bool | None:
    """Save, discard, or None to cancel."""
    return _ask(parent, f"Save the changes to “{title}”?", safe="&Save", risky="&Discard")


def ask_to_keep_both(parent: QWidget, name: str) -> bool | None:
    """Save under another name, overwrite, or None to cancel."""
    question = f"Another window or program has changed “{name}”. Saving would overwrite that."
    return _ask(parent, question, safe="Save &as…", risky="&Overwrite")


def confirm_discard(parent: QWidget, what: str) -> bool:
    return _ask(parent, f"Discard {what} for good?", risky="&Discard") is not None


def _ask(parent: QWidget, question: str, *, risky: str, safe: str = "") -> bool | None:
    """True for the safe button, False for the risky one, None for Cancel. Enter risks nothing."""
    box = _box(parent, question)
    default = cancel = box.addButton("Cancel", _Role.RejectRole)
    answers = {box.addButton(risky, _Role.DestructiveRole): False}
    if safe:
        answers[default := box.addButton(safe, _Role.AcceptRole)] = True
    box.setDefaultButton(default)
    box.setEscapeButton(cancel)
    return _answer(box, answers)


def _box(parent: QWidget, words: str) -> QMessageBox:
    box = QMessageBox(QMessageBox.Icon.NoIcon, "Bethe Lab", words, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    return box


def _answer(box: QMessageBox, answers: Mapping[QPushButton, _Answer]) -> _Answer | None:
    box.exec()
    box.deleteLater()
    return next((answer for each, answer in answers.items() if each is box.clickedButton()), None)


def _folder() -> str:
    return str(QSettings().value("folder", str(Path.cwd())))


def _noted(path: Path) -> Path:
    QSettings().setValue("folder", str(path.parent))
    return path
