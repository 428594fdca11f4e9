"""What only Netica's files have. `test_networks` covers the rest."""

import pytest

NET = """// ~->[DNET-1]->~
define node chance_node { kind = NATURE; discrete = TRUE; };
bnet n {
define node boolean (chance_node) { states = (True, False); probs = (0.5, 0.5); };
node Title { kind = CONSTANT; discrete = FALSE; parents = (); title = "A; {b}"; };
node A (boolean) { probs = (0.1, 0.9); };
node B { levels = (7, 3, 5); probs = #1; };
node C { FIELDS };
};"""


def with_node(fields):
    return NET.replace("FIELDS", fields)


def test_fields_are_inherited_and_constants_are_no_variables(opened):
    graph = opened(".dne", NET.replace("C { FIELDS }", "C (chance_node, boolean) {}"))
    assert list(graph.state_names) == [("True", "False"), ("7", "3", "5"), ("True", "False")]
    tables = [graph.factor(a).weights.tolist() for a in range(3)]
    assert tables == [[0.1, 0.9], [0, 1, 0], [0.5, 0.5]]


@pytest.mark.parametrize(
    ("fields", "states", "results"),
    [
        ("states = (x, y); functable = ((y, x, x), (y, y, x));", ("x", "y"), [1, 0, 0, 1, 1, 0]),
        ("numstates = 2; functable = (#1, #0, #0, #1, 1, 0);", ("0", "1"), [1, 0, 0, 1, 1, 0]),
        ("levels = (1, 0); functable = (0, 1, 1, 0, 0.0, #0);", ("1", "0"), [1, 0, 0, 1, 1, 0]),
        (
            'statetitles = ("a b", "c"); probs = (1, 0); functable = (#1, #0, #0, #1, #1, #0);',
            ("a b", "c"),
            [1, 0, 0, 1, 1, 0],
        ),
        (
            "discrete = FALSE; levels = (0, 0, 2, INFINITY); functable = (0, 1, 2, 9e9, #1, 0);",
            ("0 to 0", "0 to 2", "2 to inf"),
            [0, 1, 2, 2, 1, 0],
        ),
        (
            "discrete = FALSE; states = (hi, lo); levels = (4, 2, 0); functable = (4,2,0,1,3,lo);",
            ("hi", "lo"),
            [0, 0, 1, 1, 0, 1],
        ),
    ],
)
def test_deterministic_node(opened, fields, states, results):
    graph = opened(".dne", with_node(f"chance = DETERMIN; parents = (A, B); {fields}"))
    rows = graph.factor(2).weights.reshape(6, -1)
    assert graph.states("C") == states
    assert rows.tolist() == [[float(k == result) for k in range(len(states))] for result in results]


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ("kind = DECISION; states = (x, y);", "'C' is a decision node"),
        ("kind = UTILITY; discrete = FALSE;", "'C' is a utility node"),
        ("discrete = FALSE;", "'C' is a continuous node without levels"),
        ("states = (x, y);", "'C' has no table"),
        ('states = (x, y); equation = "C (A) = A";', "'C' has only an equation"),
        ("states = (x, y); probs = (@undef, @undef);", "'C', some probabilities are not filled in"),
        ("states = (x, y); probs = (0.5, 0.2, 0.3);", "'C', 2 entries are needed"),
        ("states = (x, y); functable = z;", "'C', the result 'z' is no state"),
        ("states = (x, y); levels = (1, 2, 3);", "'C' has 2 states, but levels for 3"),
        ("states = (x, y); parents = (, A);", "'C' has a disconnected link"),
        ("states = (x, y); parents = (Title);", "'C' has the constant 'Title' as a parent"),
        ("states = (x, y); parents = (A); delays = ((1));", "'C' has a link with a time delay"),
        ("numstates = 999999999;", "pass the limit"),
        ("a {" * 200, "nested deeper"),
    ],
)
def test_what_cannot_be_read_is_named(refusal, fields, said):
    message = refusal(".dne", with_node(fields))
    assert "line 8: " in message and said in message


def test_doubtful_inheritance_is_refused(refusal):
    assert "'other', which is not defined" in refusal(
        ".dne", NET.replace("C { FIELDS", "C (other) {")
    )
    text = NET.replace("C { FIELDS", "C (boolean, A) {")
    assert "'C' inherits two different values of 'probs'" in refusal(".dne", text)
