"""Opening and saving, so that nothing is ever lost."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QSettings, QTimer, Signal
from PySide6.QtWidgets import QWidget

from bethelab import FactorGraph, InputError, formats
from bethelab.errors import AmbiguousFormat
from bethelab.families.applications import Picture, application_of
from bethelab.families.applications.pictures import IMAGE_SUFFIXES
from bethelab.families.examples import EXAMPLES
from bethelab.layout import ensure_positions
from bethelab.progress import stage
from bethelab_gui.base import text
from bethelab_gui.base.jobs import Job, Task
from bethelab_gui.document import recipes, recovery
from bethelab_gui.document.document import UNTITLED, Command
from bethelab_gui.document.origin import Origin
from bethelab_gui.document.recovery import Draft, Recovery
from bethelab_gui.files import prompts
from bethelab_gui.workspace import Workspace

_MOST_RECENT = 12
_MENU = "File ▸ Unsaved work"


def recent_files() -> list[Path]:
    saved = QSettings().value("recent", [], list)
    return [Path(name) for name in saved] if isinstance(saved, list) else []


class FileActions(QObject):
    """New, Open, Save and Export for one window, and the recovery of unsaved work."""

    opened = Signal()  # a model, from a file
    application_opened = Signal()  # by the user, who then needs its view

    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        super().__init__(window)
        self._window, self._workspace = window, workspace
        self._document, self._notices = workspace.document, workspace.notices
        self.jobs = workspace.jobs
        self._opening = Job(workspace.jobs, "Opening")
        self._writers: dict[Path, Job] = {}
        self._documents_opened = 0
        self._unwritten: dict[Draft, FactorGraph] = {}  # set aside, but not on disk
        self._last_seen: Origin | None = None  # the version on disk that the user was told of
        # Files that are not models, by suffix.
        self.openers: dict[str, Callable[[Path], object]] = {".evid": self.apply_evidence}
        self.openers |= dict.fromkeys(IMAGE_SUFFIXES, self.open_picture)
        # What the command line does to the first model that opens.
        self.prepare_first: Callable[[FactorGraph], FactorGraph] | None = None
        # Asks about unsaved work that is not a model, and then goes on.
        self.if_rest_saved: Callable[[Callable[[], object]], object] = lambda then: then()
        self.recovery = Recovery(workspace.document, workspace.jobs)
        self.recovery.failed.connect(self._warn_of_no_recovery)

    @property
    def stem(self) -> str:
        """The title, without a suffix. In "α = 4.2" there is none."""
        return re.sub(r"(?i)(\.[a-z]+)?\.(gz|bz2|xz|zip)$|\.[a-z]+$", "", self._document.title)

    # Opening

    def new(self) -> None:
        self.if_saved(partial(self._replace, FactorGraph(), UNTITLED))

    def show_model(self, graph: FactorGraph, title: str, hint: str = "") -> None:
        """Show a model without asking to save: unsaved work is set aside instead."""
        self._swap(graph, title)
        self._notices.set_hint(hint)

    def open_example(self, name: str) -> None:
        graph = recipes.example(name)
        about = next(each for each in EXAMPLES if each.name == name)
        self.show_model(graph, about.title, about.hint)
        self.announce_application()

    def open_picture(self, path: Path) -> None:
        """As a noisy picture to clean."""

        def show(graph: FactorGraph) -> None:
            self.show_model(graph, path.name)
            self._workspace.player.run_to_end()
            self.opened.emit()
            self.announce_application()

        self._opening.title = f"Opening {path.name}"
        self._opening.start(lambda _: Picture.from_file(path).build(), show)

    def announce_application(self) -> None:
        if application_of(self._document.graph):
            self.application_opened.emit()

    def choose_file(self) -> None:
        if path := prompts.ask_for_model(self._window, list(self.openers)):
            self.open(path)

    def open(self, path: Path, format: str | None = None) -> None:
        """The document is touched only once the file has been read whole."""
        if not format and (opener := self.openers.get(formats.plain_name(path).suffix.lower())):
            opener(path)
            return

        def read(task: Task) -> tuple[Origin, formats.Reading, Path | None]:
            return Origin.now(path), _read_file(path, task, format), formats.evidence_beside(path)

        def failed(error: Exception) -> None:
            if not isinstance(error, AmbiguousFormat):
                self.jobs.failed.emit(error)
            elif dialect := prompts.ask_for_dialect(self._window, path.name, error):
                self.open(path, dialect)

        self._opening.title = f"Opening {path.name}"
        self._opening.start(
            read, lambda read: self.if_saved(partial(self._opened, path, *read)), failed
        )

    def _opened(
        self, path: Path, origin: Origin, reading: formats.Reading, evidence: Path | None
    ) -> None:
        if origin != self._document.origin == Origin.now(path):
            return  # the user has just saved the document over what was read
        kind = reading.format
        saves_back = kind and kind.keeps_everything and path.suffix.lower() in kind.suffixes
        self._replace(reading.graph, path.name, origin if saves_back else None)
        remarks = (*reading.warnings, *reading.notes)
        self._notices.set_hint(" ".join(f"{text.sentence(remark)}." for remark in remarks))
        self._workspace.player.run_to_end()  # so that the file's answers show
        self.opened.emit()
        self.announce_application()
        remember(path)
        if evidence:
            offer = {"Apply it": partial(self.apply_evidence, evidence)}
            self._notices.tell(
                f"There is an evidence file beside this model: {evidence.name}", offer
            )
        self.offer_recovery(origin.path if self._documents_opened > 1 or evidence else None)

    def _replace(
        self, graph: FactorGraph, title: str, origin: Origin | None = None, *, unsaved: bool = False
    ) -> None:
        self._opening.drop()
        self._documents_opened += 1
        self.recovery.close()
        self._notices.hint = ""
        self._notices.dismiss()
        prepare, self.prepare_first = self.prepare_first, None
        try:
            graph = prepare(graph) if prepare else graph
        except InputError as error:
            QTimer.singleShot(0, self, partial(self._notices.report, error))
        self._document.replace(graph, title, origin, unsaved=unsaved)

    def notice_changes_on_disk(self) -> None:
        origin = self._document.origin
        if origin and self._is_outdated(origin) and Origin.now(origin.path) != self._last_seen:
            self._last_seen = Origin.now(origin.path)
            words = f"Another window or program has changed “{origin.path.name}”."
            self._notices.tell(words, {"Reload": partial(self._reload, origin.path)})

    def _reload(self, path: Path) -> None:
        def read(task: Task) -> tuple[FactorGraph, str, Origin]:
            origin = Origin.now(path)
            return read_model(path, task), path.name, origin

        self._opening.title = f"Opening {path.name}"
        self._opening.start(read, lambda read: self._swap(*read))

    def choose_evidence(self) -> None:
        if path := prompts.ask_for_evidence(self._window):
            self.apply_evidence(path)

    def apply_evidence(self, path: Path) -> None:
        self._workspace.edit(Command("Apply evidence", partial(formats.apply_evidence, path=path)))

    # Unsaved work

    def drafts(self) -> list[Draft]:
        held = {draft.file for draft in self._unwritten}
        return [*self._unwritten, *(each for each in recovery.drafts() if each.file not in held)]

    def offer_recovery(self, path: Path | None = None) -> None:
        """Offer the work that a crash cut short: on this file, or else on any."""
        lost = [
            draft
            for draft in recovery.drafts()
            if not draft.set_aside and path in (None, draft.origin and draft.origin.path)
        ]
        if lost:
            more = f" There is more under {_MENU}." if len(lost) > 1 else ""
            self._notices.tell(
                f"Bethe Lab closed with unsaved work: “{lost[0].title}”.{more}",
                {
                    "Recover": partial(self.recover, lost[0]),
                    "Discard": partial(self._discard, lost[:1]),
                },
            )

    def recover(self, draft: Draft) -> None:
        if draft in self._unwritten:
            self._restore(draft, self._unwritten[draft])
        else:
            self._opening.title = "Recovering"
            self._opening.start(partial(read_model, draft.file), partial(self._restore, draft))

    def _restore(self, draft: Draft, graph: FactorGraph) -> None:
        self._unwritten.pop(draft, None)
        self._swap(graph, draft.title, draft.origin, unsaved=True)
        self.recovery.adopt(draft)

    def _swap(
        self, graph: FactorGraph, title: str, origin: Origin | None = None, *, unsaved: bool = False
    ) -> None:
        """Replace the document, and keep its unsaved work for good."""
        self._workspace.commit()
        old = self._document.graph
        draft = self.recovery.new_draft() if self._document.modified else None
        self._replace(graph, title, origin, unsaved=unsaved)
        if draft is None:
            return
        self._unwritten[draft] = old
        words, offer = f"Your unsaved “{draft.title}”", partial(self._restore, draft, old)
        self._notices.tell(
            f"{words} is kept under {_MENU}.", {"Bring it back": offer}, is_aside=True
        )
        Job(self.jobs, writes=True).start(
            lambda _: draft.write(old),
            lambda _: self._unwritten.pop(draft, None),
            lambda _: self._notices.tell(
                f"{words} could not be put on disk. It is under {_MENU} until this window closes.",
                {"Bring it back": offer},
            ),
        )

    def discard_drafts(self) -> None:
        drafts = self.drafts()
        if prompts.confirm_discard(self._window, text.counted(len(drafts), "unsaved model")):
            self._discard(drafts)

    def _discard(self, drafts: list[Draft]) -> None:
        """Delete these drafts, except those that a window has recovered meanwhile."""
        for draft in set(drafts) & set(self.drafts()):
            self._unwritten.pop(draft, None)
            draft.discard()

    def _warn_of_no_recovery(self) -> None:
        words = f"Unsaved work would not outlive a crash: {recovery.folder()} cannot be written."
        self._notices.tell(words, {"Save": self.save})

    def if_saved(self, then: Callable[[], object]) -> None:
        """Go on once the user has saved the document or given it up."""
        if not self._document.modified:
            then()
        elif (save := prompts.ask_to_save(self._window, self._document.title)) is not None:
            self.save(partial(self.if_saved, then)) if save else then()

    def if_all_saved(self, then: Callable[[], object]) -> None:
        """As `if_saved`, but also for work set aside that could not be put on disk."""
        titles = ", ".join(f"“{draft.title}”" for draft in self._unwritten)
        if not titles or prompts.confirm_discard(self._window, f"your unsaved {titles}"):
            self.if_rest_saved(partial(self.if_saved, then))

    # Saving

    def save(self, then: Callable[[], object] | None = None) -> None:
        origin = self._document.origin
        if origin is None:
            self.save_as(then)
        elif not self._is_outdated(origin):
            self.write(origin.path, then)
        elif (both := prompts.ask_to_keep_both(self._window, origin.path.name)) is not None:
            self.save_as(then) if both else self.write(origin.path, then)

    def _is_outdated(self, origin: Origin) -> bool:
        """A file that this window is writing just now has not been changed by another."""
        writer = self._writers.get(origin.path)
        return not (writer and writer.task) and origin.is_outdated

    def save_as(self, then: Callable[[], object] | None = None) -> None:
        self._ask_and_write("Save as", _kinds(exports_only=False), then)

    def export(self) -> None:
        self._ask_and_write("Export model", _kinds(exports_only=True))

    def _ask_and_write(
        self, title: str, kinds: dict[str, str], then: Callable[[], object] | None = None
    ) -> None:
        folder = self._document.path and self._document.path.parent
        if path := prompts.ask_where_to_save(self._window, title, self.stem, kinds, folder):
            self.write(path, then)

    def write(self, path: Path, then: Callable[[], object] | None = None) -> None:
        """Only a format that keeps everything counts as saving; any other is an export."""
        graph, opened = self._document.graph, self._documents_opened
        saves = formats.format_of(path).keeps_everything

        def work(task: Task) -> tuple[Origin, list[str]]:
            formats.save(graph, path, progress=task)
            return Origin.now(path), formats.losses(graph, path)

        def done(outcome: tuple[Origin, list[str]]) -> None:
            origin, losses = outcome
            if not saves:
                lost = f" It cannot hold the {', '.join(losses)}." if losses else ""
                self._notices.tell(
                    f"Exported {path.name}.{lost} Only a .bethe file saves the document."
                )
                return
            remember(path)
            if opened == self._documents_opened:
                self._document.mark_saved(graph, origin)
                self._notices.tell(f"Saved {path.name}.")
                if then:
                    then()

        def failed(error: Exception) -> None:
            self._notices.report(error, {"Save elsewhere…": self.save_as} if saves else {})

        writer = Job(self.jobs, f"Writing {path.name}", writes=True)
        self._writers.setdefault(path, writer).start(work, done, failed)


def read_model(path: Path, task: Task) -> FactorGraph:
    return _read_file(path, task).graph


def _read_file(path: Path, task: Task, format: str | None = None) -> formats.Reading:
    reading = formats.read_file(path, format=format, progress=stage(task, 0, 0.5))
    graph = ensure_positions(reading.graph, progress=stage(task, 0.5, 1))
    graph.freeze()
    return replace(reading, graph=graph)


def _kinds(*, exports_only: bool) -> dict[str, str]:
    """Suffix → name, for the dialog. The formats that save everything come first."""
    writable = [each for each in formats.FORMATS if each.writable]
    exports = {each.suffixes[0]: each.name for each in writable if not each.keeps_everything}
    if exports_only:
        return exports
    saves = {each.suffixes[0]: each.name for each in writable if each.keeps_everything}
    return saves | {suffix: f"Export: {name}" for suffix, name in exports.items()}


def remember(path: Path) -> None:
    recent = dict.fromkeys([path.resolve(), *recent_files()])
    QSettings().setValue("recent", [str(each) for each in recent][:_MOST_RECENT])
