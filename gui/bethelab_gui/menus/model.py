"""The Model menu: add, join, observe and arrange."""

from collections.abc import Callable
from functools import partial

import numpy as np

from bethelab import FactorGraph
from bethelab.arrays import Floats, Ints
from bethelab.layout import LAYOUTS, arrange
from bethelab.model import UNOBSERVED
from bethelab_gui.app.shell import Shell, submenu
from bethelab_gui.base.jobs import Job
from bethelab_gui.base.selection import Selection
from bethelab_gui.document import arranging, commands
from bethelab_gui.document.document import Command
from bethelab_gui.workspace import Workspace

_MOST_MADE_CONDITIONAL = 200


def build(shell: Shell) -> None:
    menu, workspace = shell.menu("&Model"), shell.workspace
    add, document, edit = partial(shell.actions.add, menu), workspace.document, workspace.edit

    def on_selection(command: Callable[[Selection], Command]) -> Callable[[], object]:
        return lambda: edit(command(document.selection))

    def variables(least: int = 1) -> Callable[[], bool]:
        return lambda: len(document.selection.variables) >= least

    def observed() -> Ints:
        return np.flatnonzero(workspace.graph.freeze().observed != UNOBSERVED)

    add("Add &variable", lambda: _add_variable(shell), "V", icon="plus-circle-outline")
    add("Add &factor", lambda: _add_factor(shell), "F", icon="plus-box-outline")
    add(
        "Add fie&lds",
        on_selection(lambda s: commands.add_fields(s.variables)),
        "H",
        enabled=variables(),
    )
    add(
        "&Attach or detach",
        lambda: _toggle_attachment(workspace),
        "A",
        enabled=lambda: len(document.selection.factors) == 1 and variables()(),
    )
    add(
        "Add &state",
        on_selection(lambda s: commands.add_state(s.variables[0])),
        enabled=lambda: document.selection.variable is not None,
    )
    add(
        "Make &tables conditional",
        on_selection(lambda s: commands.make_conditional(s.factors.tolist())),
        "P",
        enabled=lambda: 0 < len(document.selection.factors) <= _MOST_MADE_CONDITIONAL,
    )
    menu.addSeparator()
    add("&Observe the next state", lambda: _observe_next(workspace), "O", enabled=variables())
    add(
        "&Clear all observations",
        lambda: edit(commands.observe_state(observed(), None)),
        "Shift+O",
        enabled=lambda: len(observed()),
    )
    menu.addSeparator()

    layouts, job = submenu(menu, "La&y out"), Job(workspace.jobs, "Laying out")
    for layout in LAYOUTS:
        keys = "Ctrl+L" if layout.name == "auto" else ()
        shell.actions.add(
            layouts,
            layout.title,
            partial(_lay_out, shell, job, layout.name),
            keys,
            name=f"layout {layout.name}",
        )
    document.structure_changed.connect(job.drop)

    add = partial(shell.actions.add, submenu(menu, "A&rrange"))
    add(
        "Align in a &row",
        on_selection(partial(arranging.align_variables, axis=1)),
        "R",
        enabled=variables(2),
    )
    add(
        "Align in a &column",
        on_selection(partial(arranging.align_variables, axis=0)),
        "C",
        enabled=variables(2),
    )
    add("Space &evenly", on_selection(arranging.space_evenly), "E", enabled=variables(3))
    add("&Snap to grid", on_selection(arranging.snap_variables), enabled=variables())
    for way, shift in {"Left": (-1, 0), "Right": (1, 0), "Up": (0, -1), "Down": (0, 1)}.items():
        move = partial(_move, workspace, np.array(shift) * arranging.GRID)
        add(f"Move {way.lower()}", move, f"Alt+{way}", enabled=lambda: document.selection.nodes)
    shell.actions.add(
        menu,
        "Snap while &dragging",
        shell.interaction.toggle_snapping,
        "G",
        checked=lambda: shell.interaction.snapping,
    )


def _add_variable(shell: Shell) -> None:
    shell.workspace.edit(shell.canvas.scene.look.variable_command(shell.interaction.free_spot()))
    shell.canvas.reveal(shell.workspace.document.selection)


def _add_factor(shell: Shell) -> None:
    """On the selected variables; with none, a bare factor to drag variables onto."""
    scope = shell.workspace.document.selection.variables.tolist()
    shell.workspace.edit(
        shell.canvas.scene.look.factor_command(
            scope, None if scope else shell.interaction.free_spot()
        )
    )


def _toggle_attachment(workspace: Workspace) -> None:
    selection = workspace.document.selection
    factor, variables = int(selection.factors[0]), selection.variables.tolist()
    scope = workspace.graph.factor(factor).scope
    if outside := [variable for variable in variables if variable not in scope]:
        workspace.edit(commands.attach_variables(factor, outside))
    else:
        workspace.edit(commands.detach_variables(factor, variables))


def _observe_next(workspace: Workspace) -> None:
    """Through the states, and then free again."""
    graph, variables = workspace.graph, workspace.document.selection.variables
    state = int(graph.freeze().observed[variables[0]]) + 1
    exists = state < graph.structure.cardinalities[variables].min()
    workspace.edit(commands.observe_state(variables, state if exists else None))


def _move(workspace: Workspace, shift: Floats) -> None:
    workspace.edit(arranging.shift_nodes(workspace.graph, workspace.document.selection, shift))


def _lay_out(shell: Shell, job: Job, layout: str) -> None:
    def adopt(arranged: FactorGraph) -> None:
        shell.canvas.fit()
        shell.workspace.edit(arranging.adopt_layout(arranged))

    graph = shell.workspace.graph
    job.start(lambda task: arrange(graph, layout, progress=task), adopt)
