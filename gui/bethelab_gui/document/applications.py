"""The edit of a model that stands for an application."""

from functools import partial
from typing import Any

from bethelab.families.applications import change
from bethelab_gui.document.document import Command

_WORK = {"pixels": "Paint", "given": "Edit the puzzle"}


def change_application(**fields: Any) -> Command:
    """Painting and entering clues are work. The other fields are dials."""
    work = [words for field, words in _WORK.items() if field in fields]
    text = work[0] if work else f"Set {' and '.join(fields)}"
    return Command(text, partial(change, **fields), minor=not work)
