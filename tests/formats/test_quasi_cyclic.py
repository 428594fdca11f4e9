import pytest

from bethelab.formats import read_file
from bethelab.model import Kind

CODE = "4 2 3\n\n0 -1 1 2\n2 1 -1 0\n"
CHECKS = [(0, 7, 11), (1, 8, 9), (2, 6, 10), (2, 4, 9), (0, 5, 10), (1, 3, 11)]


@pytest.mark.parametrize(
    "text", [CODE, CODE.replace("\n", " "), CODE.replace("1 2", "4 32"), CODE.replace("4 2", "2 4")]
)
def test_each_block_is_the_identity_shifted_to_the_right(opened, text):
    graph = opened(".qc", text)
    assert [graph.factor(a).scope for a in range(graph.factor_count)] == CHECKS
    assert (graph.variable_count, graph.factor(0).kind) == (12, Kind.PARITY)


def test_punctured_bits_stay_in_the_code(tmp_path):
    (tmp_path / "a.qc").write_text(CODE + "\n1 1 1 0\n")
    reading = read_file(tmp_path / "a.qc")
    assert reading.graph.variable_count == 12
    assert "3 bits as punctured" in reading.notes[0]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("-1 0\n", "", "line 4: the file ends early"),
        ("0 -1", "0 -2", "line 3: a shift must be"),
        ("-1 0\n", "-1 0\n1 1", "line 5: more numbers follow"),
        ("-1 0\n", "-1 0\n1 1 2 0", "line 5: an entry of the puncturing pattern"),
        ("2 3", "2 9000000", "36,000,000 bits pass the limit"),
    ],
)
def test_fault_is_named_with_its_line(refusal, old, new, said):
    assert said in refusal(".qc", CODE.replace(old, new))
