"""A whole lesson as a handout: a web page or a PDF."""

from pathlib import Path

from bethelab.progress import Progress
from bethelab_gui.export.kinds import PAGES
from bethelab_gui.export.pages.lesson_page import lesson_page
from bethelab_gui.export.pages.lesson_pdf import lesson_pdf
from bethelab_gui.lessons.reading import read_lesson


def handout(lesson: Path, suffix: str, progress: Progress) -> bytes:
    """It needs an application that has no window, as it waits for each scene in turn."""
    return (lesson_page if suffix.lower() in PAGES else lesson_pdf)(read_lesson(lesson), progress)
