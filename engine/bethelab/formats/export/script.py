"""A Python script that reproduces a run at one position. Names go into it only as literals."""

import hashlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from bethelab.formats import bethe
from bethelab.formats.atomic import atomic_write
from bethelab.formats.files import save
from bethelab.formats.parsing.source import FilePath
from bethelab.model import UNOBSERVED, FactorGraph, Kind, RunSettings
from bethelab.progress import Progress, silent, stage
from bethelab.run.interventions import Intervention, in_force
from bethelab.run.methods import method_of
from bethelab.run.snapshot import WarmStart, warm_numbers

_MOST_NODES, _MOST_NUMBERS, _MOST_PRINTED = 400, 8_000, 50


@dataclass(frozen=True)
class Recipe:
    """How to repeat a run: that of `graph.settings`, with interventions, stopped at `position`.

    `warm_start` is the snapshot that it began from, or its numbers.
    `belief_form` picks BP's form of F.
    """

    graph: FactorGraph
    position: int
    interventions: tuple[Intervention, ...] = ()
    warm_start: WarmStart | None = None
    belief_form: bool = False
    with_exact: bool = True


def needs_files(recipe: Recipe) -> bool:
    """Whether the model is too large to spell out."""
    graph, structure = recipe.graph, recipe.graph.structure
    numbers = graph.freeze().table_sizes.sum() + structure.message_start[-1]
    return graph.variable_count + graph.factor_count > _MOST_NODES or bool(numbers > _MOST_NUMBERS)


def script(recipe: Recipe, model_file: Path | None = None) -> str:
    """With a `model_file` that holds the graph, the script loads it."""
    return _script(recipe, repr(str(model_file)) if model_file else None, None)


def write_script(recipe: Recipe, path: FilePath, progress: Progress = silent) -> None:
    """A large model goes beside the script, named by its content so that it replaces no other."""
    path, model, start = Path(path), None, None
    if needs_files(recipe):
        digest = hashlib.sha256()
        for piece in bethe.write(recipe.graph.copy(), stage(progress, 0, 0.5)):
            digest.update(piece.encode(errors="backslashreplace"))
        if recipe.warm_start is not None:
            digest.update(warm_numbers(recipe.warm_start).tobytes())
        beside = path.with_name(f"{path.stem}-{digest.hexdigest()[:8]}.bethe")
        save(recipe.graph, beside, progress=stage(progress, 0.5, 1))
        model = f"Path(__file__).with_name({beside.name!r})"
        if recipe.warm_start is not None:
            with atomic_write(beside.with_suffix(".npy")) as file:
                np.save(file, warm_numbers(recipe.warm_start))
            start = f"np.load(Path(__file__).with_name({beside.with_suffix('.npy').name!r}))"
    with atomic_write(path) as file:
        file.write(_script(recipe, model, start).encode())


def _script(recipe: Recipe, model: str | None, start: str | None) -> str:
    """`model` and `start` are expressions for what lies in files."""
    graph, is_warm = recipe.graph, recipe.warm_start is not None
    needed = {
        "from math import inf": is_warm and not start,
        "from pathlib import Path": model and model.startswith("Path"),
        "import numpy as np": start,
        "import bethelab": True,
    }
    imports = [line for line, is_needed in needed.items() if is_needed]
    run = [f"settings = bethelab.RunSettings({_settings(graph.settings)})"]
    if recipe.warm_start is not None:
        run += [
            "# The run began from where an earlier one stood. Taking that up again may round.",
            f"start = {start or warm_numbers(recipe.warm_start).tolist()}",
        ]
    run.append(f"run = bethelab.begin(graph, settings{', warm_start=start' if is_warm else ''})")
    for position, message in in_force(recipe.interventions):
        action = "run.nudge()" if message is None else f"run.send({message})"
        run += [f"run.seek({position})", action]
    run += [f"run.seek({recipe.position})  # counted in updates", "now = run.snapshot()"]
    building = [f"graph = bethelab.load({model})"] if model else _spelled_out(graph)
    return "\n\n".join(map("\n".join, (imports, building, run, _report(recipe)))) + "\n"


def _spelled_out(graph: FactorGraph) -> Iterator[str]:
    yield "graph = bethelab.FactorGraph()"
    names = [str(name) for name in graph.names]
    for index, (name, states) in enumerate(zip(names, graph.state_names, strict=True)):
        listed = list(map(str, states)) if states else graph.cardinality(index)
        yield f"graph.add_variable({name!r}, {listed})"
    for factor in map(graph.factor, range(graph.factor_count)):
        scope = [names[variable] for variable in factor.scope]
        if factor.kind is Kind.PARITY:
            yield f"graph.add_parity({scope}, odd={sum(factor.negated) % 2 == 1})"
        elif factor.kind is Kind.CLAUSE:
            yield f"graph.add_clause({scope}, negated={list(map(bool, factor.negated))})"
        else:
            yield f"graph.add_factor({scope}, {factor.table().tolist()})"
    observed = graph.freeze().observed
    for index in np.flatnonzero(observed != UNOBSERVED).tolist():
        state = str(graph.state_name(index, observed[index]))
        yield f"graph.observe({names[index]!r}, {state!r})"
    if graph.beta != 1:
        yield f"graph.beta = {graph.beta!r}"


def _settings(settings: RunSettings) -> str:
    """The schedule, and whatever else is not the default."""
    usual = asdict(RunSettings()) | (
        {"schedule": None} if method_of(settings).has_schedules else {}
    )
    given = {name: value for name, value in asdict(settings).items() if value != usual[name]}
    return ", ".join(f"{name}={_plain(value)!r}" for name, value in given.items())


def _plain(value: object) -> object:
    if isinstance(value, tuple):
        return list(map(_plain, value))
    return value.item() if isinstance(value, np.generic) else value


def _report(recipe: Recipe) -> Iterator[str]:
    energy = "now.free_energy"
    if method_of(recipe.graph.settings).has_messages:
        energy += f" and now.free_energy.{'belief' if recipe.belief_form else 'message'}_form"
    yield f"free_energy = {energy}"
    yield "beliefs = bethelab.Marginals(graph, now.beliefs)"
    yield 'print(f"Sweep {now.sweeps:g}: {now.verdict.text}")'
    yield 'print("F =", free_energy)'
    if recipe.with_exact:
        yield "exact = bethelab.exact(graph)"
        yield 'print("exact -ln Z =", exact.free_energy if exact.ln_z is not None else exact.note)'
    few = recipe.graph.variable_count <= _MOST_PRINTED
    yield f"for name in {'beliefs' if few else f'list(beliefs)[:{_MOST_PRINTED}]'}:"
    yield "    print(repr(name), beliefs[name])"
