import pytest

import bethelab
from bethelab.errors import InputWarning
from bethelab.formats import apply_evidence, evidence_beside

MODEL = "MARKOV\n3\n2 3 1\n2\n2 1 0\n1 2\n6\n1 2 3 4 5 6\n1\n0.5\n"


def test_last_variable_runs_fastest(opened):
    graph = opened(".uai", MODEL)
    assert list(graph.names) == ["0", "1", "2"]
    assert graph.factor(0).scope == (1, 0)
    assert graph.factor(0).weights.tolist() == [[1, 2], [3, 4], [5, 6]]


def test_bayes_is_not_normalised_and_comments_go_anywhere(opened):
    with pytest.warns(InputWarning, match="the entries sum to 7"):
        graph = opened(".uai", "# about\n\nbayes # type\n1 2 1 1 0 2 # size\n3 4E0")
    assert graph.factor(0).weights.tolist() == [3, 4]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("MARKOV", "ISING", "line 1: expected MARKOV or BAYES"),
        ("MARKOV\n3", "MARKOV\n100000000000", "line 2: the number of variables must be"),
        ("2 3 1", "2 0 1", "line 3: a variable's number of states"),
        ("2 1 0", "2 1 3", "line 5: a variable must be a whole number from 0 to 2, not 3"),
        ("2 1 0", "2 1 0.5", "line 5: a variable must be"),
        ("2 1 0", "-2 1 0", "line 5: the size of a scope"),
        ("6\n1 2", "5\n1 2", "line 7: table 0 must start with its size, 6"),
        ("3 4", "-3 4", "line 8: a table entry cannot be negative"),
        ("3 4", "nan 4", "line 8: expected a number, not 'nan'"),
        ("3 4", "1e999 4", "line 8: '1e999' is beyond the range"),
        ("3 4", "1e-999 4", "line 8: '1e-999' is beyond the range"),
        ("0.5", "0,5", "line 10: expected a number, not '0,5'; decimals take a point"),
        ("0.5\n", "", "line 9: the file ends early"),
        ("0.5", "0.5\n7", "line 11: more numbers follow"),
    ],
)
def test_fault_is_named_with_its_line(refusal, old, new, said):
    assert said in refusal(".uai", MODEL.replace(old, new))


def test_huge_table_is_refused_from_its_scope(refusal):
    scope = " ".join(map(str, range(40)))
    assert "line 2: 1,099,511,627,776 entries" in refusal(
        ".uai", f"MARKOV 40 {'2 ' * 40} 1\n40 {scope}"
    )


@pytest.mark.parametrize("gap", ["\n", " "])
@pytest.mark.parametrize("fault", ["-1", "x"])
def test_line_is_right_deep_in_a_long_file(refusal, gap, fault):
    count = 200_000
    text = f"MARKOV 1 {count} 1 1 0 {count} # note\n" + f"0.25{gap}" * (count - 1) + fault
    assert f"line {text.count(chr(10)) + 1}:" in refusal(".uai", text)


@pytest.mark.parametrize(
    ("text", "observed"),
    [
        ("2 0 1 1 2", {"0": "1", "1": "2"}),
        ("1\n2 0 1 1 2", {"0": "1", "1": "2"}),
        ("1\n1 2", {"1": "2"}),
        ("1 1 1 2", {"1": "2"}),
        ("0", {}),
        ("1\n0", {}),
    ],
)
def test_evidence_syntax_is_told_by_count(opened, tmp_path, text, observed):
    (tmp_path / "e").write_text(text)
    assert opened(".uai", MODEL, evidence=tmp_path / "e").observations == observed


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("2 0 1\n3 0", "line 2: an observed variable"),
        ("2 1 2\n0 2", "line 2: an observed state must be a whole number from 0 to 1"),
        ("2 0 1\n0 0", "line 2: variable 0 is observed in two states"),
        ("2\n1 0 1\n1 0 0", "2 samples"),
        ("3 0 1", "needs 6 numbers"),
        ("", "empty"),
    ],
)
def test_bad_evidence_changes_nothing(opened, tmp_path, text, said):
    graph = opened(".uai", MODEL)
    (tmp_path / "bad.evid").write_text(text)
    with pytest.raises(bethelab.InputError, match=f"bad.evid.*{said}"):
        apply_evidence(graph, tmp_path / "bad.evid")
    assert graph.observations == {}


def test_evidence_beside_is_found_but_not_applied(opened, tmp_path):
    (tmp_path / "model.uai.evid").write_text("0")
    assert evidence_beside(tmp_path / "model.uai") is None
    (tmp_path / "model.evid").write_text("1 0 1")
    assert evidence_beside(tmp_path / "model.uai") == tmp_path / "model.evid"
    assert evidence_beside(tmp_path / "model.bif") is None
    assert opened(".uai", MODEL).observations == {}
