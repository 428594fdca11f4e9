import json
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bethelab
from bethelab import RunSettings
from bethelab.formats import from_text, to_text
from oracle import enumerate_graph, graphs

LINES, COLUMNS = (Path(__file__).with_name(f"version_1{end}.bethe") for end in ("", "_columns"))
TEXT = st.text(st.sampled_from('a ,"\\<&>é\n\r\0𝛽\ufffd\u2028\ud800'), min_size=1, max_size=5)


def strict(text):
    return json.loads(text, parse_constant=pytest.fail)


@pytest.mark.parametrize("path", [LINES, COLUMNS])
def test_version_1_opens(path, contents):
    graph = bethelab.load(path)
    assert enumerate_graph(graph).ln_z == pytest.approx(math.log((3**2 + 4**2) * 0.5**2))
    assert graph.observations == {"sky": "grey"}
    assert graph.settings == RunSettings("residual", 0.25, "random", 7, 1e-6, 50)
    assert (graph.labels[0], graph.factor_names[0]) == ("The sky", "link")
    assert graph.positions[0].tolist() == [0, -1.5]
    assert contents(graph) == contents(bethelab.load(LINES))


@given(graphs(), TEXT, st.floats(-1e6, 1e6), st.booleans())
def test_everything_survives(tmp_path_factory, contents, graph, text, number, large):
    index = graph.add_variable(text, [text, text + text], label=text, position=(number, 0.1))
    graph.add_factor([index], [5e-324, 1.7976931348623157e308], name=text, position=(0, number))
    graph.observe(index, 1)
    graph.beta, graph.settings = number, RunSettings(seed=np.int64(2**62), damping=1 / 3)
    if large:
        graph.add_variables(3000)
    path = tmp_path_factory.getbasetemp() / "round.bethe"
    bethelab.save(graph, path)
    assert ("columns" in strict(path.read_text("utf-8"))) == large
    assert contents(bethelab.load(path)) == contents(from_text(to_text(graph))) == contents(graph)


@pytest.mark.parametrize("path", [LINES, COLUMNS])
def test_version_2_adds_the_look(path, contents):
    graph = bethelab.load(path)
    assert graph.look is None and "look" not in strict(to_text(graph))
    graph.look = "edges"
    graph.remove(factors=[0])
    text = to_text(graph.copy())
    assert (strict(text)["version"], from_text(text).look) == (2, "edges")
    assert contents(from_text(text)) == contents(graph)


def test_one_table_spans_many_pieces(contents):
    graph = bethelab.FactorGraph()
    graph.add_factor(graph.add_variables(2, 250), np.random.default_rng(0).random((250, 250)))
    assert contents(from_text(to_text(graph))) == contents(graph)


def test_what_is_left_out_takes_its_default(contents):
    graph = from_text('{"format": "bethelab", "version": 1, "settings": {}, "beta": null}')
    assert contents(graph) == contents(from_text(to_text(bethelab.FactorGraph())))
    assert (graph.beta, graph.settings) == (1, RunSettings())


@pytest.mark.parametrize(
    ("path", "old", "new", "said"),
    [
        (
            LINES,
            '"version": 1',
            '"version": 3, "new": {"names": 1}',
            "format version 3, from a newer",
        ),
        (LINES, '"version": 1', '"version": 1, "look": "edges"', "unknown field"),
        (LINES, '"version": 1', '"version": 2, "look": "dots"', "look: there is no look 'dots'"),
        (LINES, '"bethelab"', '"other"', "not a Bethe Lab model"),
        (LINES, "\n  ]\n}", "", "the file ends early"),
        (LINES, '"beta": 2.0', '"beta": 2.0,', "line 4: this is not JSON"),
        (LINES, '"beta": 2.0', '"beta": 2.0, "beta": 1', "'beta' stands twice"),
        (LINES, '"beta": 2.0', '"beta": ' + "[" * 9999, "nested too deeply"),
        (LINES, "0.25,", "1.5,", "settings: damping must be"),
        (LINES, '"observed"', '"observe"', "variables[0]: unknown field 'observe'"),
        (LINES, '"states": 2', '"states": 100000000000', "variables[1]: 100,000,000,000 states"),
        (LINES, '["sky", "a"]', '["sky", "z"]', "factors[0]: there is no variable 'z'"),
        (LINES, '["sky", "a"]', '["a", "sky"]', "factors[0]: the table has shape (3, 2)"),
        (LINES, "3.0", "NaN", "factors[0]: a table entry must be finite"),
        (LINES, "3.0", '"3.0"', "factors[0]: each item of 'table' must be a number"),
        (COLUMNS, "[3, 2, 2]", "[3, 2]", "'cardinalities' needs 3 items"),
        (COLUMNS, "[3, 2, 2]", "[3, 2, 2.5]", "'cardinalities' must be a whole number"),
        (COLUMNS, "[0, 1, 0, 2]", "[0, 1, 0, 3]", "'kinds' must be from 0 to 2"),
        (COLUMNS, "[1, -1, -1]", "[3, -1, -1]", "'sky' has no state 3"),
        (COLUMNS, "[5.0, 0.0, 0.5]", "[5.0]", "need 7 table entries, not 5"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_fault_is_named_with_its_place(refusal, path, old, new, said):
    assert said in refusal(".bethe", path.read_text("utf-8").replace(old, new))


def test_example_in_the_manual_opens():
    manual = (Path(__file__).parents[2] / "docs" / "formats.md").read_text("utf-8")
    graph = from_text(manual.split("```json")[1].split("```")[0])
    assert enumerate_graph(graph).ln_z == pytest.approx(math.log(0.1 + 0.8))
