"""The applications, against forms that know nothing of factor graphs."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import bethelab
from bethelab import InputError, families
from bethelab.analysis.decimation import Ending
from bethelab.analysis.puzzles import puzzle_steps
from bethelab.families.applications import Picture, application_of, change, pictures
from bethelab.families.examples import example
from bethelab.quantities import Meter, Request


def beliefs(graph, **settings):
    run = bethelab.begin(graph, replace(graph.settings, **settings))
    run.seek(10**12)
    return run.snapshot()


def hidden_markov_model(track):
    """The transitions and the densities of the readings, from their definitions."""
    places = np.arange(track.positions)
    moves = np.exp(-((places[:, None] - places) ** 2) / (2 * 1.5**2))
    misses = (track.readings[0][:, None] - places) / track.noise
    densities = np.exp(-(misses**2) / 2) / (track.noise * np.sqrt(2 * np.pi))
    return moves / moves.sum(axis=1, keepdims=True), densities


@pytest.mark.parametrize("seed", range(3))
def test_bp_on_a_track_is_forward_backward(seed):
    graph = families.tracking(25, positions=12, noise=2.5, seed=seed)
    moves, densities = hidden_markov_model(application_of(graph))
    forward, backward = [densities[0] / 12], [np.ones(12)]
    for now, later in zip(densities[1:], densities[:0:-1], strict=True):
        forward.append(forward[-1] @ moves * now)
        backward.insert(0, moves @ (later * backward[0]))
    found, likelihood = beliefs(graph), forward[-1].sum()
    assert found.beliefs == pytest.approx((np.array(forward) * backward).ravel() / likelihood)
    assert -float(found.free_energy) == pytest.approx(np.log(likelihood))


@pytest.mark.parametrize("seed", range(3))
def test_max_product_on_a_track_is_viterbi(seed):
    graph = families.tracking(seed=seed)
    track = application_of(graph)
    moves, densities = map(np.log, hidden_markov_model(track))
    best, pointers = densities[0], []
    for now in densities[1:]:
        pointers.append((best[:, None] + moves).argmax(axis=0))
        best = (best[:, None] + moves).max(axis=0) + now
    path = [best.argmax()]
    for back in reversed(pointers):
        path.insert(0, back[path[0]])
    assert track.guess(beliefs(graph, max_product=True).beliefs).tolist() == path
    assert track.guess(beliefs(graph).beliefs).tolist() != path


def test_a_second_chain_brings_loops_and_an_error_unless_it_is_uncoupled():
    def measure(quantity, **fields):
        return Meter(families.tracking(8, positions=8, **fields)).measure(Request.of([quantity]))

    assert (measure("loops"), measure("loops", chains=2)) == (0, 7)
    assert abs(measure("gap", chains=2, coupling=0)) < 1e-6 < 0.01 < abs(measure("gap", chains=2))


def test_the_model_of_a_picture_is_its_posterior():
    picture = Picture.from_array([[0, 0.5, 1], [0, 1, 1]], greys=3, noise=0.4, smoothness=0.7)
    marginals = np.zeros((6, 3))
    for greys in itertools.product(range(3), repeat=6):
        x = np.reshape(greys, (2, 3))
        agreeing = (x[0] == x[1]).sum() + (x[:, 1:] == x[:, :-1]).sum()
        weight = np.exp(0.7 * agreeing) * np.where(x == picture.noisy, 0.6, 0.2).prod()
        marginals[range(6), greys] += weight
    marginals /= marginals[0].sum()
    assert bethelab.exact(picture.build()).marginals.array == pytest.approx(marginals.ravel())
    assert picture.expected(marginals.ravel()) == pytest.approx(marginals @ [0, 0.5, 1])


@pytest.mark.parametrize("greys", [2, 4])
def test_bp_cleans_a_picture_only_with_some_smoothness(greys):
    graph = families.picture(80, greys=greys)
    before, after = (Meter(graph).measure(Request.of([f"errors_{w}"])) for w in ("before", "after"))
    assert before == pytest.approx(0.2 * 80**2, rel=0.08) and after < before / 5
    change(graph, smoothness=0)
    assert application_of(graph).errors(beliefs(graph).beliefs) == before


def test_an_image_is_shrunk_and_what_is_transparent_is_white(tmp_path):
    image = Image.new("RGBA", (800, 400), (0, 0, 0, 0))
    image.paste((0, 0, 0, 255), (0, 0, 400, 400))
    image.save(tmp_path / "half.png")
    picture = Picture.from_file(tmp_path / "half.png")
    assert picture.original.tolist() == [[0] * 100 + [1] * 100] * 100
    Image.linear_gradient("L").save(tmp_path / "ramp.jpg")
    assert np.unique(Picture.from_file(tmp_path / "ramp.jpg").original).tolist() == [0, 1, 2, 3]


def test_bad_images_are_refused_by_name(tmp_path):
    Image.new("1", (8000, 7000)).save(tmp_path / "huge.png")
    Image.new("L", (900, 2)).save(tmp_path / "thin.png")
    Image.new("L", (9, 9)).save(tmp_path / "script.png", "EPS")
    (tmp_path / "text.png").write_text("no image")
    for name, words in (
        ("huge", f"{pictures.MOST_FILE_PIXELS:,} pixels at most, and this has 8,000 × 7,000"),
        ("thin", "too thin"),
        ("script", "not an image"),
        ("text", "not an image"),
    ):
        with pytest.raises(InputError, match=f"{name}.png.*{words}"):
            Picture.from_file(tmp_path / f"{name}.png")
    with pytest.raises(InputError, match="2 to 1,000 pixels"):
        Picture.from_array(np.zeros((2, 1001)))


def test_decimation_fills_a_sudoku_by_its_rules_a_cell_at_a_time():
    graph = example("sudoku")
    puzzle = application_of(graph)
    steps = puzzle_steps(puzzle, graph)
    grid = puzzle.cells(steps.observed(steps.last)).reshape(9, 9) + 1
    boxes = grid.reshape(3, 3, 3, 3).swapaxes(1, 2).reshape(9, 9)
    assert steps.decimation.solved and steps.choices(steps.last) > steps.choices(0) == 0
    assert all(sorted(unit) == list(range(1, 10)) for unit in (*grid, *grid.T, *boxes))
    assert all(a in (".", str(b)) for a, b in zip(puzzle.given, grid.ravel(), strict=True))
    filled = [puzzle.filled(steps.observed(step)) for step in range(steps.last + 1)]
    assert set(np.diff(filled)) <= {0, 1} and filled[-1] == 81


def test_a_failure_is_stated_and_never_called_a_proof_unless_it_is_one():
    clash = bethelab.decimate(families.sudoku(given="11" + "." * 79))
    assert clash.ending is Ending.UNSATISFIABLE and clash.note.startswith("no solution")
    too_few = bethelab.decimate(families.complete(5, model="colouring", states=4))
    assert too_few.ending is Ending.CONTRADICTION and "may still be" in too_few.note


@pytest.mark.parametrize("seed", range(3))
def test_decimation_colours_a_map(seed):
    graph = families.map_colouring(seed=seed)
    found, borders = bethelab.decimate(graph), application_of(graph).island.borders
    assert found.solved and found.values[:2].tolist() == [0, 1] and found.values.min() >= 0
    assert len(borders) > 100 and all(found.values[a] != found.values[b] for a, b in borders)


@pytest.mark.parametrize("seed", range(30))
def test_decimation_of_any_model_agrees_with_enumeration(seed):
    random, graph = np.random.default_rng(seed), bethelab.FactorGraph()
    sizes = random.integers(2, 4, 5)
    for index, size in enumerate(sizes):
        graph.add_variable(f"x{index}", int(size))
    scopes = [random.choice(5, random.integers(2, 4), replace=False) for _ in range(5)]
    tables = [random.random(sizes[each]) * (random.random(sizes[each]) < 0.55) for each in scopes]
    for scope, table in zip(scopes, tables, strict=True):
        graph.add_factor(scope.tolist(), table)
    solutions = [
        x
        for x in itertools.product(*map(range, sizes))
        if all(t[tuple(np.take(x, s))] for s, t in zip(scopes, tables, strict=True))
    ]
    found = bethelab.decimate(graph)
    assert found.solved == (tuple(found.values) in solutions)
    assert not (solutions and found.ending is Ending.UNSATISFIABLE)


@pytest.mark.parametrize("name", ["picture", "tracking", "sudoku", "map_colouring"])
def test_an_application_survives_saving_and_a_new_factor_but_not_rewiring(name, tmp_path):
    graph = families.make(name, **({"size": 60} if name == "picture" else {}))
    bethelab.save(graph, tmp_path / "a.bethe")
    loaded = bethelab.load(tmp_path / "a.bethe")
    loaded.add_factor([0], np.ones(loaded.cardinality(0)))
    assert application_of(loaded) == application_of(graph) is not None
    loaded.remove(factors=[0])
    assert application_of(loaded) is None
    graph.application = {**graph.application, "kind": "later"}
    assert application_of(graph) is None


def test_a_change_gives_the_model_that_the_family_builds():
    for fields in ({"noise": 2.0}, {"chains": 2, "coupling": 0.5}):
        change(graph := families.tracking(9), **fields)
        fresh = families.tracking(9, **fields)
        assert application_of(graph) == application_of(fresh)
        assert float(beliefs(graph).free_energy) == pytest.approx(float(beliefs(fresh).free_energy))


def test_a_sudoku_is_read_as_people_write_it():
    given = application_of(example("sudoku")).given
    rows = [given[start : start + 9] for start in range(0, 81, 9)]
    for text in (
        "\ufeff" + "\r\n".join(rows),
        *(given.replace(".", empty) for empty in "0_*x"),
        *("".join(f"{gap.join(row)}\r\n" for row in rows).replace(".", "") for gap in "\t,;"),
        "\n───┼───\n".join("│".join(row) for row in rows),
        str([[int(cell) for cell in row.replace(".", "0")] for row in rows]),
    ):
        assert application_of(families.sudoku(given=text)).given == given
    with pytest.raises(InputError, match="cell 12 is 'l'"):
        families.sudoku(given=f"{rows[0]}\n..l")
