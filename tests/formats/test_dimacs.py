import math

import pytest

from bethelab.model import Kind
from oracle import enumerate_graph


@pytest.mark.parametrize(
    ("text", "z"),
    [
        ("c hello\np cnf 3 2\n1 -2\n\nc between\n0 2 3\n0", 4),
        ("p cnf 3 1\n1 0\n%\n0\n", 4),
        ("p cnf 2 2\n1 1 2 0\n2 -2 0\n", 3),
        ("p cnf 2 1\n1 2\n", 3),
        ("p cnf 2 1\n1 2 0 c why\n", 3),
        ("p cnf 2 2\n1 2 0\n0\n", 0),
        ("p cnf 3 0\n", 8),
        ("p cnf 2 1\n1 2 0\n-1 0\n", 1),
        ("p cnf 2 1\n1 2 0\n0\n", 3),
        ("p cnf 2 2\nx1 2 0\n1 0\nc p weight 2 0.25 0", 0.75),
        ("p cnf 2 2\nx -1 2 0\n1 0\nc p weight 2 0.25 0", 0.25),
        ("p cnf 2 1\nc p show 1 2 0\n1 0\nc p weight 1 1/8 0\nc p weight -1 5 0", 0.25),
        ("c weights 2 3 5 7\np cnf 2 1\n1 -2 0\n", 2 * 5 + 2 * 7 + 3 * 7),
        ("c weights are not given\np cnf 1 0\n", 2),
        ("p cnf 3 2\nw 1 0.2\nw 2 -1\n-1 0\n3 0\n", 0.8 * 2 * 0.5),
        ("p wcnf 3 1\nw 1 0.2 0\nw -1 3 0\nw 2 4 0\n-1 0\n", 3 * 5 * 2),
        ("p wcnf 2 1\nw 1 0.2\n-1 0\n", 1 * 2),
        ("p wcnf 2 0\nw 1 1.5 0\n", 2.5 * 2),
    ],
)
def test_z_is_the_weighted_count(opened, text, z):
    assert math.exp(enumerate_graph(opened(".cnf", text)).ln_z) == pytest.approx(z)


def test_long_clause_has_no_table(opened):
    graph = opened(".wcnf", f"p cnf 90 1\n-1 {' '.join(map(str, range(2, 91)))} 0")
    assert graph.factor(0).kind is Kind.CLAUSE
    assert graph.factor(0).negated[:2] == (True, False)
    assert (graph.names[0], graph.states("90")) == ("1", ("false", "true"))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("1 2 0", "'p cnf VARIABLES CLAUSES' is missing"),
        ("c\np cnf 100000000000 1\n1 0", "line 2: 100,000,000,000 variables pass the limit"),
        ("p cnf 2 1\nc\n\n1 3 0", "line 4: a literal must be a whole number from -2 to 2"),
        ("p cnf 2 2\n1 2 0\n", "promises 2 clauses, but there are 1"),
        ("p cnf 2 1\n1 2 0\n2\n", "there are 2, and one of them is empty or lacks its 0"),
        ("p cnf 2 1\n1 2 0 0\n2 0\n", "there are 3, and one of them is empty"),
        ("p cnf 3 1\n1 2", "line 2: the file ends early"),
        ("p cnf 2 1\n1 x 0", "line 2: expected a number"),
        ("p cnf 2 1\na 1 0\n1 0", "line 2: a line cannot start with 'a'"),
        ("p wcnf 2 1\n2 1 0", "line 1: 'p wcnf' without 'w' lines is a MaxSAT"),
        ("p dnf 2 1\n2 1 0", "line 1: expected 'p cnf"),
        ("p cnf 2 0\nc p show 1 0", "line 2: 'c p show' asks for a projected count"),
        ("p cnf 2 0\nc p weight 1 -2 0", "line 2: the weight of literal 1 cannot be negative"),
        ("p cnf 2 0\nc p weight 1 1/0 0", "line 2: the weight '1/0' is not finite"),
        ("p cnf 2 0\nc p weight 2 3 0", "variable 2: one literal has a weight above 1"),
        ("p cnf 2 0\nc weights 1 2 3", "line 2: 'c weights' needs two weights for each"),
        ("p cnf 1 0\nc weights 1 2\nw 1 0.5", "line 3: weights are given both"),
        ("p cnf 1 0\nw 1 0.3 0", "counters disagree"),
    ],
)
def test_fault_is_named_with_its_line(refusal, text, said):
    assert said in refusal(".cnf", text)


@pytest.mark.parametrize("fault", ["9 0", "w 9 1"])
def test_line_is_right_deep_in_a_long_file(refusal, fault):
    assert "line 60002:" in refusal(".cnf", "p cnf 2 30000\n" + "c note\n1 -2 0\n" * 30000 + fault)
