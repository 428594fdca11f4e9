import math

import pytest

from bethelab.errors import AmbiguousFormat
from bethelab.model import Kind
from oracle import enumerate_graph

# The third check is the sum of the others, so the rank is 2.
PADDED = "# code\n4 3\n2 3\n2 2 2 2\n2 3 3\n1 2\n1 3\n2 3\n2 3\n1 2 0\n1 3 4\n2 3 4\n"


@pytest.mark.parametrize("text", [PADDED, PADDED.replace(" 0", "")])
def test_checks_become_parity_factors(opened, text):
    graph = opened(".alist", text)
    assert [graph.factor(a).scope for a in range(3)] == [(0, 1), (0, 2, 3), (1, 2, 3)]
    assert {graph.factor(a).kind for a in range(3)} == {Kind.PARITY}
    assert enumerate_graph(graph).ln_z == pytest.approx(2 * math.log(2))


def test_more_checks_than_bits_must_be_settled(opened):
    checks_first = "3 4\n3 2\n2 3 3\n2 2 2 2\n1 2 0\n1 3 4\n2 3 4\n1 2\n1 3\n2 3\n2 3\n"
    with pytest.raises(AmbiguousFormat, match=r"3 bits and 4 checks.*--format alist-checks-first"):
        opened(".alist", checks_first)
    graph = opened(".alist", checks_first, format="alist-checks-first")
    assert [graph.factor(a).scope for a in range(3)] == [(0, 1), (0, 2, 3), (1, 2, 3)]
    transposed = opened(".alist", checks_first, format="alist-bits-first")
    assert [transposed.factor(a).scope for a in range(4)] == [(0, 1), (0, 2), (1, 2), (1, 2)]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("1 2 0", "1 3 0", "line 10: check 1 lists bit 3, but that bit does not list the check"),
        ("1 2 0", "1 1 0", "line 10: check 1 lists bit 1 twice"),
        ("1 2 0", "1 5 0", "line 10: a bit's number"),
        ("2 3 3", "2 3 4", "line 5: the bits' degrees add up to 8"),
        ("2 3 4\n", "2", "line 12: the file ends early"),
    ],
)
def test_fault_is_named_with_its_line(refusal, old, new, said):
    assert said in refusal(".alist", PADDED.replace(old, new))
