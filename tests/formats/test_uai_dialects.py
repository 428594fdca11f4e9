"""UAI files as other programs write them. The network has no symmetry to hide a wrong order."""

import math
import pickle

import numpy as np
import pytest

import bethelab
from bethelab.errors import AmbiguousFormat, InputWarning
from bethelab.formats import read_file
from oracle import enumerate_graph

STATES = [2, 3, 4, 2]
SCOPES = [(0,), (0, 1), (2,), (2, 0, 1, 3)]
RANDOM = np.random.default_rng(0)
TABLES = [RANDOM.dirichlet(np.ones(STATES[s[-1]]), [STATES[v] for v in s[:-1]]) for s in SCOPES]
JOINT = np.einsum("a,ab,c,cabd->abcd", *TABLES)


def words(numbers):
    return " ".join(map(str, np.ravel(numbers).tolist()))


def plain(kind, scopes, tables, states=STATES):
    """In pgmpy's layout, which many others share."""
    head = [kind, len(states), words(states), len(scopes), *(words([len(s), *s]) for s in scopes)]
    return "\n".join(map(str, [*head, "", *(f"{t.size}\n{words(t)}" for t in tables)]))


def by_pgmpy(scopes=SCOPES, tables=TABLES, states=STATES):
    turned = [(*scope[-2::-1], scope[-1]) for scope in scopes]
    return plain("BAYES", turned, [np.moveaxis(table, -1, 0) for table in tables], states)


def by_agrum(tables=TABLES):
    text = f"BAYES\n4\n{words(STATES)} \n4\n"
    text += "".join(f"{words([len(s), *s])}   # node {s[-1]}\n" for s in SCOPES) + "\n"
    for table in tables:
        rows = np.moveaxis(table.T, 0, -1).reshape(-1, table.shape[-1])
        text += f"\n{table.size}\n" + "".join(f"  {words(row)} \n" for row in rows)
    return text


def joint(graph):
    factors = map(graph.factor, range(graph.factor_count))
    operands = [each for f in factors for each in (f.table(), list(f.scope))]
    return np.einsum(*operands, list(range(graph.variable_count)))


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("text", "writer"),
    [(plain("BAYES", SCOPES, TABLES), None), (by_pgmpy(), "pgmpy"), (by_agrum(), "aGrUM")],
    ids=["standard", "pgmpy", "aGrUM"],
)
def test_each_writer_gives_the_same_network(tmp_path, text, writer, line_end):
    (path := tmp_path / "a.uai").write_text(text, newline=line_end)
    reading = read_file(path)
    assert joint(reading.graph) == pytest.approx(JOINT)
    assert [writer in note for note in reading.notes] == [True] * bool(writer)
    assert not reading.warnings


def test_pgmpy_may_round(opened):
    text = by_pgmpy(tables=[table.round(2) for table in TABLES])
    assert joint(opened(".uai", text)) == pytest.approx(JOINT, abs=0.01)


def test_agrum_orders_a_markov_table_by_the_variables_numbers(opened):
    table = RANDOM.uniform(size=(2, 3, 4))
    text = "MARKOV\n3 # nbr Nodes\n2 3 4 \n1 # nbr Factors \n3 1 0 2 \n\n24 # {0, 1, 2}\n"
    assert joint(opened(".uai", text + words(table.T))) == pytest.approx(table)


def test_names_after_the_scopes_are_ambiguous_in_another_layout(opened):
    text = by_agrum().replace("   #", " #")
    with pytest.raises(AmbiguousFormat, match=r"model\.uai: .*aGrUM.*--format uai-agrum") as caught:
        opened(".uai", text)
    assert list(caught.value.choices) == ["uai-agrum", "uai-standard"]
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    assert joint(opened(".uai", text, format="uai-agrum")) == pytest.approx(JOINT)
    as_written = opened(".uai", text, format="uai-standard")
    assert words(as_written.factor(3).weights) == words(np.moveaxis(TABLES[3].T, 0, -1))


def test_nothing_is_asked_where_the_order_makes_no_difference(opened):
    text = by_agrum([*TABLES[:3], np.full((4, 2, 3, 2), 0.5)]).replace("   #", " #")
    assert joint(opened(".uai", text))[..., 0] == pytest.approx(JOINT.sum(axis=-1) / 2)


def test_other_comments_leave_a_file_standard(opened):
    text = plain("BAYES", SCOPES, TABLES).replace("\n", " # so\n").replace("3 # so", "3 # P(d | a)")
    assert joint(opened(".uai", text)) == pytest.approx(JOINT)


def test_a_network_in_both_orders_is_ambiguous_only_in_pgmpys_layout(opened):
    prior, shift = np.array([0.2, 0.3, 0.5]), np.roll(np.eye(3), 1, axis=1)
    text = by_pgmpy([(0,), (0, 1)], [prior, shift], [3, 3])
    with pytest.raises(AmbiguousFormat, match="uai-pgmpy"):
        opened(".uai", text)
    assert opened(".uai", text, format="uai-pgmpy").factor(1).weights.tolist() == shift.tolist()
    assert (
        opened(".uai", text.replace("\n9", "\n\n9")).factor(1).weights.tolist() == shift.T.tolist()
    )


def test_a_network_with_the_child_first_is_not_taken_for_pgmpys(opened):
    scopes = [(scope[-1], *scope[:-1]) for scope in SCOPES]
    text = plain("BAYES", scopes, [np.moveaxis(table, -1, 0) for table in TABLES])
    assert joint(opened(".uai", text)) == pytest.approx(JOINT)


def test_a_network_in_neither_order_stays_as_written_and_names_the_table(opened):
    tables = [TABLES[0], TABLES[1] * [[1], [0.5]], *TABLES[2:]]
    with pytest.warns(InputWarning, match=r"table 1, .* the row \(1\) sums to 0\.5, not 1\."):
        graph = opened(".uai", plain("BAYES", SCOPES, tables))
    assert joint(graph)[1] == pytest.approx(JOINT[1] / 2)


def test_comment_lines_may_start_with_c(opened, refusal):
    text = "c two coins\nc\nMARKOV\n2\n2 2\nc 1 2 3\n1\n2 0 1\n  C their table\n4\n1 2 3 4\n"
    assert opened(".uai", text).factor(0).weights.tolist() == [[1, 2], [3, 4]]
    assert "line 11: expected a number, not 'c3'" in refusal(".uai", text.replace("3 4", "c3 4"))


def test_logarithms(opened, refusal):
    text = plain("MARKOV", SCOPES, [np.log(table) for table in TABLES])
    assert joint(opened(".LG", text)) == pytest.approx(JOINT)
    assert joint(opened(".uai", text, format="lg")) == pytest.approx(JOINT)
    assert "suffix .LG" in refusal(".uai", text)


@pytest.mark.parametrize(
    ("entries", "ln_z"),
    [
        ("-inf 2", 2),
        ("5000 4999", 5000 + math.log1p(1 / math.e)),
        ("-Infinity -3000", -3000),
        ("-1000 0", 0),
    ],
)
def test_logarithms_beyond_the_range_of_floats(opened, entries, ln_z):
    graph = opened(".uai.LG", f"MARKOV 1 2 1 1 0 2 {entries}")
    assert enumerate_graph(graph).ln_z == pytest.approx(ln_z, abs=1e-9)
    assert bethelab.exact(graph).ln_z == pytest.approx(ln_z, abs=1e-9)


def test_logarithms_too_far_apart_are_refused(refusal):
    assert "line 2: the logarithms of table 0" in refusal(".LG", "MARKOV 1 2 1 1 0\n2 0 -1e5")
