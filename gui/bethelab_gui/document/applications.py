"""The edit of a model that stands for an application."""

from typing import Any

from bethelab import FactorGraph
from bethelab.families.applications import change
from bethelab_gui.base.selection import NO_SELECTION, Selection
from bethelab_gui.document.document import Command

_WORK = {"pixels": "Paint", "given": "Edit the puzzle"}


def change_application(**fields: Any) -> Command:
    """Painting and entering clues are work. The other fields are dials."""

    def edit(graph: FactorGraph) -> Selection | None:
        before = graph.structure
        change(graph, **fields)
        return None if graph.structure is before else NO_SELECTION

    work = [words for field, words in _WORK.items() if field in fields]
    text = work[0] if work else f"Set {' and '.join(fields)}"
    return Command(text, edit, minor=not work)
