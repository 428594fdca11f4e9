"""The canvas's tooltips."""

from bethelab.model import presets
from bethelab_gui.base import naming, text
from bethelab_gui.base.selection import Selection
from bethelab_gui.canvas.scene import Scene


def describe(scene: Scene, part: Selection) -> str:
    graph, frame, structure = scene.graph, scene.frame, scene.graph.structure
    if part.variable is not None:
        lines = [text.pretty(graph.names[part.variable])]
        if scene.beliefs is not None:
            lines += naming.by_state(
                graph, part.variable, scene.beliefs[structure.states_of(part.variable)]
            )
        return "\n".join([*lines, "Drag it onto another variable to join them"])
    if part.factor is not None:
        preset, value = presets.recognise(graph.factor(part.factor))
        detail = f", {preset.symbol} = {text.short(value)}" if preset.symbol else ""
        return f"{text.pretty(graph.factor_name(part.factor))}: {preset.title}{detail}"
    if part.message is None:
        return ""
    lines = [naming.message(graph, part.message)]
    if frame and frame.bp and frame.messages:
        if part.message in frame.unsent:
            lines[0] += ", not sent yet"
        if (number := scene.notation.of_message(frame.bp, part.message)) is not None:
            lines.append(text.number(number))
        else:
            variable = structure.edge_variable[part.message % structure.edge_count]
            lines += naming.by_state(graph, variable, scene.message(frame.messages, part.message))
        lines.append("Click for its formula, and double-click to send it")
    return "\n".join(lines)
