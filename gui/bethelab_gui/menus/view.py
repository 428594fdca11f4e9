"""The View menu."""

from functools import partial

from PySide6.QtCore import QPointF, QSettings
from PySide6.QtWidgets import QMenu

from bethelab.analysis.notation import Notation
from bethelab_gui.app.shell import Shell, submenu
from bethelab_gui.base.theme import appearance, theme
from bethelab_gui.canvas.looks import LOOKS
from bethelab_gui.document import commands
from bethelab_gui.workspace import Colouring, Workspace


def build(shell: Shell) -> None:
    menu, workspace, canvas = shell.menu("&View"), shell.workspace, shell.canvas
    add = partial(shell.actions.add, menu)
    add("&Fit", canvas.fit, ["0", "Ctrl+0"], icon="fit-to-screen-outline")
    add("Zoom &in", partial(canvas.zoom, 1.4), ["+", "=", "Ctrl++", "Ctrl+="])
    add("Zoom &out", partial(canvas.zoom, 1 / 1.4), ["-", "Ctrl+-"])
    pans = submenu(menu, "Pa&n")
    for way, (x, y) in {"Left": (1, 0), "Right": (-1, 0), "Up": (0, 1), "Down": (0, -1)}.items():
        shell.actions.add(
            pans, f"Pan {way.lower()}", partial(canvas.pan, QPointF(x, y) * 120), f"Ctrl+{way}"
        )
    menu.addSeparator()
    _add_looks(shell, submenu(menu, "&Look"))
    for words, layer, keys in (
        ("Show e&very message", "every_message", ["W"]),
        ("Show every factor's n&ame", "every_name", []),
        ("Show &pair beliefs", "pairs", []),
        ("Show fru&strated loops", "frustration", ["U"]),
    ):
        is_on = partial(lambda each: getattr(workspace.layers, each), layer)
        add(words, partial(_toggle_layer, workspace, layer), keys, checked=is_on)
    menu.aboutToShow.connect(shell.actions.refresh)
    colours = submenu(menu, "&Colour variables by")
    for colouring in Colouring:
        shell.actions.add(
            colours,
            colouring.value,
            partial(workspace.set_colouring, colouring),
            checked=partial(lambda each: workspace.colouring is each, colouring),
            name=f"colour by {colouring.value.lower()}",
        )
    notations = submenu(menu, "Write &messages as")
    for notation in Notation:
        shell.actions.add(
            notations,
            notation.value,
            partial(workspace.set_notation, notation),
            checked=partial(lambda each: workspace.notation is each, notation),
        )
    menu.addSeparator()
    add(
        "Plot the &belief form",
        workspace.toggle_belief_form,
        "B",
        checked=lambda: workspace.plots_belief_form,
    )
    add(
        "Plot the &residual",
        workspace.toggle_residual,
        "D",
        checked=lambda: workspace.plots_residual,
    )
    add(
        "&Hide the exact answer",
        lambda: workspace.hide_exact(not workspace.exact_hidden),
        "X",
        checked=lambda: workspace.exact_hidden,
    )
    menu.addSeparator()
    add(
        "&Dark theme",
        lambda: appearance().set_dark(theme().name != "dark"),
        "Ctrl+T",
        checked=lambda: theme().name == "dark",
    )
    player = workspace.player
    player.animated = not QSettings().value("reduced motion", False, bool)

    def toggle_motion() -> None:
        player.animated = not player.animated
        QSettings().setValue("reduced motion", not player.animated)

    add("Red&uced motion", toggle_motion, checked=lambda: not player.animated)


def _toggle_layer(workspace: Workspace, layer: str) -> None:
    workspace.choose_layers(**{layer: not getattr(workspace.layers, layer)})


def _add_looks(shell: Shell, menu: QMenu) -> None:
    workspace, add = shell.workspace, partial(shell.actions.add, menu)

    def switch(by: int) -> None:
        shown, graph = shell.canvas.scene.look, workspace.graph
        able = [look for look in reversed(LOOKS.values()) if look is shown or look.can_show(graph)]
        if shown in able:  # and not a view's own
            workspace.edit(commands.set_look(able[(able.index(shown) + by) % len(able)].name))

    add("&Next look", partial(switch, 1), "L")
    add("&Previous look", partial(switch, -1), "Shift+L")
    add(
        "&Automatic",
        partial(workspace.edit, commands.set_look(None)),
        enabled=lambda: workspace.graph.look,
        name="look automatic",
    )
    menu.addSeparator()
    for look in reversed(LOOKS.values()):
        add(
            look.title,
            partial(workspace.edit, commands.set_look(look.name)),
            enabled=partial(lambda each: each.can_show(workspace.graph), look),
            checked=partial(lambda each: shell.canvas.scene.look is each, look),
            name=f"look {look.name}",
        )
    menu.aboutToShow.connect(shell.actions.refresh)
