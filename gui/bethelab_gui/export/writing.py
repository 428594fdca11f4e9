"""Writing an export of any kind, as a job with progress and Cancel."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from pathlib import Path
from typing import TYPE_CHECKING

from bethelab import save
from bethelab.formats import atomic_write
from bethelab_gui.base.jobs import Job, Jobs, Task
from bethelab_gui.export import picture
from bethelab_gui.export.kinds import FILMS, PAGES, STILLS, ExportKind
from bethelab_gui.export.run_sheet import RunLayout
from bethelab_gui.export.sheet import Sheet
from bethelab_gui.export.subject import Subject
from bethelab_gui.export.view_sheet import (
    analysis_sheet,
    formula_sheet,
    has_picture,
    worked_formula,
)

if TYPE_CHECKING:
    from bethelab.formats.export.script import Recipe


def start(
    jobs: Jobs,
    subject: Subject,
    kind: ExportKind,
    path: Path,
    done: Callable[[], object],
    failed: Callable[[Exception], object],
) -> None:
    suffix = path.suffix.lower()
    layout: RunLayout | None = None
    work: Callable[[Task], None]
    if suffix in STILLS:
        work = partial(picture.write, sheet_of(subject, kind.what), path)
    elif suffix in FILMS | PAGES:
        _ = subject.frame  # refuses now if there is no run
        layout = RunLayout(subject, kind.what)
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
    if what == "formula":
        return formula_sheet(worked_formula(subject))
    if what == "scene":
        return reduce(Sheet.beside, scene_sheets(subject))
    layout = RunLayout(subject, what)
    try:
        return layout.sheet(subject)
    finally:
        layout.close()


def scene_sheets(subject: Subject) -> list[Sheet]:
    """The graph, and beside it the view in front, the message in focus, or else the run's plot."""
    if subject.view and not subject.view.follows_model:
        return [analysis_sheet(subject)]
    if subject.view:
        graph = sheet_of(subject, "canvas")
        return [graph, analysis_sheet(subject)] if has_picture(subject.view) else [graph]
    if subject.shows_run:
        return [sheet_of(subject, "both" if subject.scene.layers.plot else "canvas")]
    return [sheet_of(subject, "canvas"), formula_sheet(worked_formula(subject))]


def recipe_of(subject: Subject) -> "Recipe":
    from bethelab.formats.export.script import Recipe

    state, frame = subject.state, subject.frame
    return Recipe(
        state.graph,
        frame.position,
        subject.interventions,
        subject.start,
        belief_form=frame.uses_belief_form,
        with_exact=not state.exact_hidden,
    )


def _write_film(subject: Subject, layout: RunLayout, path: Path, task: Task) -> None:
    from bethelab_gui.export import animation
    from bethelab_gui.export.pages import run_page

    (run_page if path.suffix.lower() in PAGES else animation).write(subject, layout, path, task)


def _write_trace(subject: Subject, path: Path, task: Task) -> None:
    from bethelab.analysis.run_tables import write_trace

    exact = subject.state.exact
    write_trace(subject.replay(task), path, stop=subject.stop, exact=exact, progress=task)


def _write_marginals(subject: Subject, path: Path, task: Task) -> None:
    from bethelab.analysis.run_tables import write_marginals

    graph = subject.state.graph
    result = subject.frame.snapshot.result(graph)
    if subject.state.lower_free_energy is not None:
        result = replace(result, note=subject.verdict)
    write_marginals(graph, result, path, exact=subject.state.exact, progress=task)


def _write_tikz(subject: Subject, path: Path, task: Task) -> None:
    save(subject.state.graph, path, progress=task)


def _write_formula(subject: Subject, path: Path, task: Task) -> None:
    formula = worked_formula(subject)
    remarks = [f"% {words}\n" for words in (formula.title, formula.key) if words]
    lines = " \\\\\n".join(f"  & {line}" for line in formula.latex)
    with atomic_write(path) as file:
        file.write("".join([*remarks, "\\begin{align*}\n", lines, "\n\\end{align*}\n"]).encode())


def _write_script(subject: Subject, path: Path, task: Task) -> None:
    from bethelab.formats.export.script import write_script

    write_script(recipe_of(subject), path, progress=task)


_WRITERS = {
    "trace": _write_trace,
    "marginals": _write_marginals,
    "formula": _write_formula,
    "tikz": _write_tikz,
    "script": _write_script,
}
