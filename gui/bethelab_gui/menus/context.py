"""The menu of a right click on the canvas."""

from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu

from bethelab.layout import LAYOUTS
from bethelab.model.presets import PRESETS
from bethelab_gui.app.shell import Shell, submenu
from bethelab_gui.base import naming, text
from bethelab_gui.canvas.looks import LOOKS
from bethelab_gui.document import commands

_MOST_LISTED = 30


def show(shell: Shell, where: QPoint) -> None:
    menu, selection = QMenu(shell.window), shell.workspace.document.selection
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    shell.actions.refresh()

    def offer(*names: str, under: QMenu = menu) -> None:
        under.addActions([shell.actions[name] for name in names if shell.actions[name].isEnabled()])
        under.addSeparator()

    if selection.message is not None:
        menu.addAction("Send this message", shell.actions["send message"].trigger)
        menu.addAction("Cut this edge", shell.actions["delete"].trigger)
    elif not selection:
        offer("add variable", "add factor", "paste")
        offer(*(f"layout {layout.name}" for layout in LAYOUTS), under=submenu(menu, "Lay out"))
        offer(*(f"look {name}" for name in reversed(LOOKS)), under=submenu(menu, "Look"))
        offer("show every message", "show frustrated loops")
        offer("fit", "select all", "clear all observations")
    else:
        if selection.variable is not None:
            submenu(menu, "Observe", partial(_list_states, shell))
        if len(selection.variables):
            offer(
                *(["add factor"] if len(selection.variables) > 1 else []),
                "add fields",
                "add state",
                "attach or detach",
            )
        else:
            submenu(menu, "Turn into", partial(_list_presets, shell))
        if selection.factor is not None:
            submenu(menu, "Detach", partial(_list_scope, shell))
        offer("align in a row", "align in a column", "space evenly")
        offer("rename", "cut", "copy", "duplicate", "delete")
    menu.popup(where)


def _list_states(shell: Shell, menu: QMenu) -> None:
    graph, variable = shell.workspace.graph, int(shell.workspace.document.selection.variables[0])
    for state in range(min(graph.cardinality(variable), _MOST_LISTED)):
        observe = partial(shell.workspace.edit, commands.toggle_observation(variable, state))
        action = menu.addAction(text.caption(graph.state_name(variable, state)), observe)
        action.setCheckable(True)
        action.setChecked(bool(graph.freeze().observed[variable] == state))


def _list_presets(shell: Shell, menu: QMenu) -> None:
    factors = shell.workspace.document.selection.factors
    shapes = shell.workspace.graph.structure.by_shape(factors)
    for preset in PRESETS:
        if all(map(preset.fits, shapes)):
            command = commands.set_preset(factors, preset, preset.default)
            menu.addAction(preset.title, partial(shell.workspace.edit, command))


def _list_scope(shell: Shell, menu: QMenu) -> None:
    graph, factor = shell.workspace.graph, int(shell.workspace.document.selection.factors[0])
    for variable in graph.factor(factor).scope[:_MOST_LISTED]:
        detach = partial(shell.workspace.edit, commands.detach_variables(factor, [variable]))
        menu.addAction(text.caption(naming.variable(graph, variable)), detach)
