"""The Present menu: full screen, and the lecturer's tools on the stage."""

from functools import partial

from bethelab_gui.app.shell import Shell
from bethelab_gui.stage.ink import Tool
from bethelab_gui.stage.switch import StageSwitch


def build(shell: Shell, switch: StageSwitch) -> None:
    menu, presenting = shell.menu("&Present"), shell.presenting
    add = partial(shell.actions.add, menu)
    on_stage = partial(add, enabled=lambda: presenting.is_on)

    def add_tool(words: str, tool: Tool, keys: str, icon: str) -> None:
        on_stage(
            words,
            lambda: switch.stage.ink.toggle(tool),
            keys,
            icon=icon,
            checked=lambda: presenting.is_on and switch.stage.ink.tool is tool,
        )

    add(
        "&Present",
        presenting.toggle,
        ["F5", "Shift+F5"],
        icon="presentation",
        checked=lambda: presenting.is_on,
    )
    menu.addSeparator()
    add_tool("Pe&n", Tool.PEN, "Ctrl+P", "pencil-outline")
    add_tool("P&ointer", Tool.POINTER, "Ctrl+Shift+P", "record-circle-outline")
    on_stage("&Erase the ink", lambda: switch.stage.ink.erase(), "Ctrl+Backspace")
    on_stage(
        "&Controls",
        lambda: switch.stage.toggle_controls(),
        "T",
        icon="tune",
        checked=lambda: presenting.is_on and switch.stage.shows_controls,
    )
