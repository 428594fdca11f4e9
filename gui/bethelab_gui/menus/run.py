"""The Run menu."""

from functools import partial

from PySide6.QtWidgets import QMenu

from bethelab.bp.steps import Step
from bethelab.run.methods import METHODS, STEPPED, method_of
from bethelab_gui.app.shell import Shell, submenu
from bethelab_gui.document import commands
from bethelab_gui.panels.transport import SCHEDULE_TITLES
from bethelab_gui.playback.player import FASTEST, SLOWEST


def build(shell: Shell) -> None:
    menu, workspace = shell.menu("&Run"), shell.workspace
    add, player = partial(shell.actions.add, menu), workspace.player

    def setting(parent: QMenu, words: str, key: str, value: object) -> None:
        shell.actions.add(
            parent,
            words,
            lambda: workspace.edit(commands.set_run(**{key: value})),
            checked=lambda: getattr(workspace.graph.settings, key) == value,
            name=f"{key} {value}".lower(),
        )

    def change(**settings: object) -> None:
        workspace.edit(commands.set_run(**settings))

    add("&Play or pause", player.toggle, "Space")
    add("Step &forward", player.step, "Right")
    add("Step &back", player.step_back, "Left")
    add("One sweep forward", partial(player.step, Step.SWEEP), "Shift+Right")
    add("One sweep back", partial(player.step_back, Step.SWEEP), "Shift+Left")
    add("Run to the &end", player.run_to_end, "End")
    add("Back to the &start", player.reset, "Home")
    add(
        "Send the selected &message",
        lambda: workspace.send(int(workspace.document.selection.messages[0])),
        ["Return", "Enter"],
        enabled=lambda: workspace.document.selection.message is not None,
        name="send message",
    )
    add("&Nudge", player.nudge, "N")
    menu.addSeparator()
    add("Faster", lambda: player.set_speed(min(player.speed * 2, FASTEST)), ["Up", "Shift+Up"])
    add("Slower", lambda: player.set_speed(max(player.speed / 2, SLOWEST)), ["Down", "Shift+Down"])
    units = submenu(menu, "One step is")
    for number, step in enumerate(Step, 1):
        shell.actions.add(
            units,
            f"A {step.value}",
            partial(player.set_unit, step),
            str(number),
            checked=partial(lambda unit: player.unit is unit, step),
        )
    methods = submenu(menu, "&Method")
    for name in STEPPED:
        setting(methods, METHODS[name].title, "method", name)
    schedules = submenu(menu, "S&chedule")
    for name, title in SCHEDULE_TITLES.items():
        setting(schedules, title.capitalize(), "schedule", name)
    starts = submenu(menu, "Start from")
    setting(starts, "Uniform messages", "start", "uniform")
    setting(starts, "Random messages", "start", "random")
    shell.actions.add(
        starts,
        "Other random messages",
        lambda: change(start="random", seed=workspace.graph.settings.seed + 1),
        "Shift+N",
    )
    limits = submenu(menu, "Give up after")
    for sweeps in (100, 1_000, 5_000, 10_000, 100_000):
        setting(limits, f"{sweeps:,} sweeps", "max_sweeps", sweeps)
    add(
        "Ma&x-product",
        lambda: change(max_product=not workspace.graph.settings.max_product),
        enabled=lambda: "max_product" in method_of(workspace.graph.settings).own_settings,
        checked=lambda: workspace.graph.settings.max_product,
    )
