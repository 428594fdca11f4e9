"""Any kind of export as a job, with progress and Cancel."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from bethelab import save
from bethelab_gui.base.jobs import Job, Jobs, Task
from bethelab_gui.base.selection import NO_SELECTION
from bethelab_gui.export import picture
from bethelab_gui.export.kinds import FILMS, STILLS, Kind
from bethelab_gui.export.sheet import RunLayout, Sheet, analysis_sheet
from bethelab_gui.export.subject import Subject, frozen
from bethelab_gui.playback.player import LARGE

if TYPE_CHECKING:
    from bethelab.formats.export.script import Recipe


def start(
    subject: Subject,
    kind: Kind,
    path: Path,
    done: Callable[[], object],
    failed: Callable[[Exception], object],
) -> None:
    """Write the subject as it is now, whatever happens to it meanwhile."""
    jobs: Jobs = subject.workspace.jobs
    subject, suffix = replace(subject, workspace=frozen(subject.workspace)), path.suffix.lower()
    layout: RunLayout | None = None
    work: Callable[[Task], None]
    if suffix in STILLS:
        work = partial(picture.write, sheet_of(subject, kind.what), path)
    elif suffix in FILMS:
        _ = subject.frame
        # What a view has lit belongs to one position.
        subject.workspace.lit, subject.workspace.underlays = NO_SELECTION, {}
        layout = RunLayout(subject, kind.what)
        is_small = subject.workspace.graph.structure.edge_count <= LARGE
        subject.workspace.player.want_messages(layout.shows_messages or is_small)  # sets the step
        work = partial(_write_film, subject, layout, path)
    else:
        work = partial(_WRITERS[kind.what], subject, path)

    def finish(then: Callable[..., object] = lambda: None, *values: object) -> None:
        if layout:
            layout.close()
        then(*values)

    job = Job(jobs, f"Writing {path.name}", finish, writes=True)
    job.start(work, lambda _: finish(done), partial(finish, failed))


def sheet_of(subject: Subject, what: str) -> Sheet:
    if what == "analysis":
        return analysis_sheet(subject)
    layout = RunLayout(subject, what)
    try:
        return layout.sheet()
    finally:
        layout.close()


def recipe_of(subject: Subject) -> "Recipe":
    from bethelab.formats.export.script import Recipe

    workspace, frame = subject.workspace, subject.frame
    return Recipe(
        workspace.graph,
        frame.position,
        workspace.player.nudges,
        workspace.player.start,
        belief_form=frame.uses_belief_form,
        with_exact=not workspace.exact_hidden,
    )


def _write_film(subject: Subject, layout: RunLayout, path: Path, task: Task) -> None:
    from bethelab_gui.export import animation

    animation.write(subject, layout, path, task)


def _write_trace(subject: Subject, path: Path, task: Task) -> None:
    from bethelab.analysis.run_tables import write_trace

    exact = subject.workspace.exact
    write_trace(subject.replay(task), path, stop=subject.stop, exact=exact, progress=task)


def _write_marginals(subject: Subject, path: Path, task: Task) -> None:
    from bethelab.analysis.run_tables import write_marginals

    graph = subject.workspace.graph
    result = subject.frame.snapshot.result(graph)
    if subject.lower_free_energy is not None:
        result = replace(result, note=subject.verdict)
    write_marginals(graph, result, path, exact=subject.workspace.exact, progress=task)


def _write_tikz(subject: Subject, path: Path, task: Task) -> None:
    save(subject.workspace.graph, path, progress=task)


def _write_script(subject: Subject, path: Path, task: Task) -> None:
    from bethelab.formats.export.script import write_script

    write_script(recipe_of(subject), path, progress=task)


_WRITERS = {
    "trace": _write_trace,
    "marginals": _write_marginals,
    "tikz": _write_tikz,
    "script": _write_script,
}
