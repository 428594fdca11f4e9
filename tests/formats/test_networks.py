"""One small network, with no symmetry to hide a wrong table order, in every dialect."""

import itertools
import re

import numpy as np
import pytest

from bethelab.errors import InputWarning

CHILD = np.array([[[0.1, 0.9], [0.2, 0.8], [0.3, 0.7]], [[0.4, 0.6], [0.55, 0.45], [1, 0]]])
ENTRIES = " ".join(map(str, CHILD.ravel()))

BIF = """network "n" { property note "a; b // c"; }
variable A { type discrete [2] { <5, 12+ }; property position = (0, 0); }
variable B { type discrete[3] { (0_1], very high, "x, y" }; property "position = (100, 0)"; }
variable C { /* two */ type discrete [2] { no yes }; property position = (0, 100); }
probability ( A ) { table 0.25, 0.75; }
probability ( B ) { default 0.2 0.3 0.5; } // no commas
probability ( C | A, B ) {
  (12+, very high) 0.55, 0.45;
  (<5, (0_1]) 0.1, 0.9;
  default 1, 0;
  (<5, "x, y") 0.3, 0.7; (<5, very high) 0.2, 0.8; (12+, (0_1]) 0.4, 0.6;
}"""
JAVA_BAYES = (
    BIF[: BIF.index("probability ( C")]
    + 'probability ( "C" "A" "B" ) { table .1 .2 .3 .4 .55 1 .9 .8 .7 .6 .45 0; }'
)
HUGIN = """net { name = "100% n"; }
node A { label = "First"; states = ("<5" "12+"); position = (0 100); }
discrete node B { states = ("(0_1]" "very high" "x, y"); position = (100 100); }
node C { states = (no yes); position = (0 0); }
potential (A |) { data = (1 3); }
potential (B) { data = (2 3 5); experience = (10); }
potential (C | A B) { data
  = (((1 9) % A = "<5"; (1 2)
      (2 8) (3 7)) ((4 6) (11 9) (5 0))); }"""
XMLBIF = f"""<?xml version="1.0"?>
<!DOCTYPE BIF [<!ELEMENT BIF (NETWORK)*>]>
<BIF VERSION="0.3"><NETWORK>
<VARIABLE TYPE="nature"><NAME>A</NAME><OUTCOME>&lt;5</OUTCOME><OUTCOME>12+</OUTCOME>
  <PROPERTY>position = (0, 0)</PROPERTY></VARIABLE>
<VARIABLE><NAME> B </NAME><OUTCOME>(0_1]</OUTCOME><OUTCOME>very high</OUTCOME>
  <OUTCOME>x, y</OUTCOME><PROPERTY/><PROPERTY>position = (1e2, 0)</PROPERTY></VARIABLE>
<variable><name>C</name><outcome>no</outcome><outcome>yes</outcome>
  <!- misspelt comment -><property>position = (0, 100)</property></variable>
<DEFINITION><FOR>A</FOR><TABLE>0.25 0.75</TABLE></DEFINITION>
<DEFINITION><FOR>B</FOR><TABLE>0.2 <!-- so --> 0.3 0.5</TABLE></DEFINITION>
<DEFINITION><FOR>C</FOR><GIVEN>A</GIVEN><GIVEN>B</GIVEN><TABLE>{ENTRIES}</TABLE></DEFINITION>
</NETWORK></BIF>"""
GENIE_CHILD = f"""<cpt id="C"><state id="no"/><state id="yes"/><parents>A B</parents>
  <probabilities>{ENTRIES}</probabilities></cpt>"""
GENIE = f"""<smile><nodes>
<cpt id="A"><state id="&lt;5"/><state id="12+"/><probabilities>0.25 0.75</probabilities></cpt>
<cpt id="B"><state id="(0_1]"/><state id="very high"/><state id="x, y"/>
  <probabilities>0.2 0.3 0.5</probabilities></cpt>
{GENIE_CHILD}
</nodes><extensions><genie>
<node id="A"><name>First</name><position>-10 -5 10 5</position></node>
<node id="B"><name>B</name><position>70 -5 130 5</position></node>
<node id="C"><position>-10 95 10 105</position></node>
</genie></extensions></smile>"""
NETICA = """// ~->[DNET-1]->~
bnet n { comment = "a; } // b";
visual V1 { nodefont = font {shape= "Arial"; size= 9;}; NodeSet Node {Color = 0xc0c0c0;}; };
node A { kind = NATURE; discrete = TRUE; statetitles = ("<5", "12+"); parents = ();
  probs = (0.25, 0.75); title = "Fi\\
      rst"; evidence = #1; visual V1 { center = (0, 0); }; };
node B { statetitles = ("(0_1]", "very high", "x, y"); probs = (0.2, 0.3, 0.5); belief = (1, 0, 0);
  visual V1 { center = (100, 0); link 1 { path = ((1, 2), (3, 4)); }; }; };
node C { chance = CHANCE; states = (no, yes); inputs = (, b); parents = (A, B); probs =
  // no  yes      // A B
  (((0.1, 0.9), (0.2, 0.8), (0.3, 0.7)), /* 12+ */ ((0.4, 0.6), (0.55, 0.45), (1, 0))); // last ;
  visual V1 { center = (0, 100); }; };
}"""
DSC = """diagnostic network "n"
properties { type cost = real, "what; it costs"; }
node A { name: "First"; type: discrete[2] = { "<5", "12+" }; position: (0, 0); }
node B { type : discrete [ 3 ] = { "(0_1]", "very high", "x, y" }; position = (100, 0); }
node C { type is discrete[2] choice of { "no", "yes" }; cost = 2; position is (0, 100); }
probability(A) { 0.25, 0.75; }
probability ( B ) { default: 0.2, 0.3, 0.5; } // all rows
probability(C | A, B) {
  (1, 1) : 0.55, 0.45; (0,0): 0.1, 0.9;
  default = 1, 0;
  ("<5", "x, y"): 0.3, 0.7; (0, 1) = 0.2, 0.8; (1, 0) : 0.4, 0.6;
}"""
ENCLOSED = BIF.replace('c"; }', 'c";')
TEXTS = {".bif": BIF, ".net": HUGIN, ".xml": XMLBIF, ".xdsl": GENIE, ".dne": NETICA, ".dsc": DSC}
DIALECTS = [
    *TEXTS.items(),
    (".Bif", ENCLOSED),
    (".biF", ENCLOSED + "}"),
    (".BIF", JAVA_BAYES),
    (".hugin", f"class n {{ a = (); {HUGIN} }}"),
]


@pytest.mark.parametrize(("suffix", "text"), DIALECTS, ids=dict(DIALECTS))
@pytest.mark.parametrize(("start", "line_end"), [("", "\n"), ("\ufeff", "\r\n"), ("\n\n", "\r")])
def test_every_dialect_gives_the_same_network(opened, suffix, text, start, line_end):
    graph = opened(suffix, start + text.replace("\n", line_end))
    assert list(graph.state_names) == [("<5", "12+"), ("(0_1]", "very high", "x, y"), ("no", "yes")]
    assert list(graph.factor_names) == ["P(A)", "P(B)", "P(C | A, B)"]
    assert graph.factor(2).scope == (0, 1, 2)
    for index, table in enumerate([[0.25, 0.75], [0.2, 0.3, 0.5], CHILD]):
        assert graph.factor(index).weights == pytest.approx(np.array(table))
    assert graph.positions.tolist() == [[0, 0], [1, 0], [0, 1]]
    assert np.isnan(graph.factor_positions).all()


@pytest.mark.parametrize("suffix", TEXTS)
def test_every_cut_is_refused(refusal, suffix):
    for length in range(0, len(TEXTS[suffix]), 3):
        assert refusal(suffix, TEXTS[suffix][:length])


@pytest.mark.parametrize("suffix", [".net", ".xdsl", ".dne", ".dsc"])
def test_display_name_is_a_label(opened, suffix):
    assert list(opened(suffix, TEXTS[suffix]).labels) == ["First", None, None]


def test_positions_on_one_spot_are_dropped(opened):
    assert np.isnan(opened(".bif", BIF.replace("100", "0")).positions).all()


def test_comments_may_be_in_any_encoding_but_names_may_not(opened, refusal):
    assert opened(".net", HUGIN.replace("% A", "% ø").encode("latin-1")).variable_count == 3
    latin = HUGIN.replace("very", "très").encode("latin-1")
    assert "line 3: a name here is not UTF-8" in refusal(".net", latin)


def test_xml_follows_its_declared_encoding(opened):
    text = '<?xml version="1.0" encoding="ISO-8859-1"?>' + GENIE.replace("very", "très")
    assert opened(".xdsl", text.encode("latin-1")).states("B")[1] == "très high"


def test_hugin_names_unlabelled_states_and_defaults_to_uniform(opened):
    graph = opened(
        ".net",
        'node a { subtype = interval; states = ("" ""); state_values = (0 1 inf); }'
        'node b { subtype = boolean; states = ("" ""); } potential (a) {} potential (b | a) {}',
    )
    assert list(graph.state_names) == [("0 to 1", "1 to inf"), ("false", "true")]
    assert graph.factor(1).weights.tolist() == [[0.5, 0.5]] * 2


def test_genie_deterministic_node(opened):
    node = """<deterministic id="C"><state id="no"/><state id="yes"/><parents>A B</parents>
        <resultingstates>no yes yes no no no</resultingstates></deterministic>"""
    table = opened(".xdsl", GENIE.replace(GENIE_CHILD, node)).factor(2).weights
    assert table[..., 1].tolist() == (1 - table[..., 0]).tolist() == [[0, 1, 1], [0, 0, 0]]


@pytest.mark.parametrize("strengths", ["<strengths>1 0 2 0 1</strengths>", ""])
def test_genie_noisy_max_is_the_strongest_of_independent_causes(opened, strengths):
    off, leak = [0, 0, 1], [0.01, 0.04, 0.95]
    by_a, by_b = [off, [0.5, 0.3, 0.2]], [[0.1, 0.6, 0.3], off, [0.7, 0.2, 0.1]]
    rows = [by_a[1], by_a[0], by_b[2], by_b[0], by_b[1], leak]
    rows = rows if strengths else [*by_a, *by_b, leak]
    node = f"""<noisymax id="C"><state id="bad"/><state id="mild"/><state id="none"/>
        <parents>A B</parents>{strengths}
        <parameters>{" ".join(map(str, np.ravel(rows)))}</parameters></noisymax>"""
    expected = np.zeros((2, 3, 3))
    for a, b, x, y, z in itertools.product(range(2), *[range(3)] * 4):
        expected[a, b, min(x, y, z)] += by_a[a][x] * by_b[b][y] * leak[z]
    table = opened(".xdsl", GENIE.replace(GENIE_CHILD, node)).factor(2).weights
    assert table == pytest.approx(expected)


@pytest.mark.parametrize(
    ("suffix", "old", "new", "said"),
    [
        (
            ".bif",
            "default 1, 0;",
            "",
            "line 7: in the table of 'C', the row (12+, x, y) is missing",
        ),
        (".bif", "default 1, 0;", "property function max;", "line 10: 'C' is a noisy-max node"),
        (
            ".bif",
            "(12+, very",
            "(<5, very",
            "line 11: in the table of 'C', the row (<5, very high)",
        ),
        (".bif", "(12+, very", "(13, very", "line 8: in the table of 'C', '13' is none of"),
        (".bif", "0.55, 0.45", "0.55", "line 8: in the table of 'C', 2 entries are needed"),
        (".bif", "0.55", "NaN", "line 8: expected a number"),
        (".bif", "0.25", "-0.25", "line 5: in the table of 'A', a table entry must be"),
        (".bif", "C | A, B", "C | A, D", "line 7: there is no variable 'D'"),
        (".bif", "( B )", "( B | C )", "the arrows form a cycle"),
        (".bif", "( B )", "( A )", "line 6: 'A' has a second table"),
        (".bif", "discrete[3]", "discrete[5]", "line 3: expected 5 states"),
        (".bif", "discrete[3]", "continuous", "line 3: 'B' is a continuous node"),
        (".bif", "variable B", "variable A", "line 3: two variables cannot both be named 'A'"),
        (".net", "discrete node", "continuous node", "line 3: 'B' is a continuous node"),
        (".net", "discrete node", "decision", "line 3: 'B' is a decision node"),
        (".net", "(1 3)", "(-1 -3)", "line 5: in the table of 'A', an entry cannot be negative"),
        (".net", "(11 9)", "(11 x)", "line 9: in the table of 'C', expected a number"),
        (".net", "data = (1 3)", "model_data = (Binomial (1, 0.3))", "only an expression"),
        (".net", "data = (1 3)", "date = (1 3)", "'data' is missing"),
        (".xml", '"nature"', '"utility"', "line 4: 'A' is a utility node"),
        (".xml", "0.25 0.75", "1", "line 10: in the table of 'A', 2 entries are needed"),
        (".xml", "</FOR><TABLE>0.25", "<TABLE>0.25", "line 10: this is not well-formed XML"),
        (".xml", "<!ELEMENT BIF (NETWORK)*>", '<!ENTITY a "aa">', "line 2: XML entities are not"),
        (".xml", "<NETWORK>", "<a>" * 200, "line 3: elements are nested deeper"),
        (".xdsl", "cpt", "noisyadder", "line 2: 'A' is a noisyadder node"),
        (".xdsl", 'cpt id="B"', 'cpt id="B" dynamic="plate"', "line 3: 'B' is a temporal node"),
        (".xdsl", "<genie>", '<genie app="aGrUM 3.3.1">', "line 5: aGrUM wrote this file"),
        (".dsc", "(1, 1) :", "(1, 3) :", "line 9: in the table of 'C', '3' is none of"),
        (".dsc", "(1, 1) :", "(0, 0) :", "line 9: in the table of 'C', the row (0,0) stands twice"),
        (".dsc", "default = 1, 0;", "", "line 8: in the table of 'C', the row (12+, x, y) is"),
        (".dsc", "default = 1, 0;", "1, 0;", "line 10: expected a row"),
        (".dsc", "default = 1, 0;", "function: max;", "line 10: 'C' is a noisy-max node"),
        (".dsc", "discrete [ 3 ]", "continuous", "line 4: 'B' is a continuous node"),
        (".net", "(C | A B)", "(C A | B)", "line 7: 'C A' is not one variable"),
        (".xdsl", "smile", "svg", "line 1: expected the element <smile>"),
    ],
)
def test_fault_is_named_with_its_line(refusal, suffix, old, new, said):
    assert said in refusal(suffix, TEXTS[suffix].replace(old, new))


def test_default_row_cannot_ask_for_a_huge_table(refusal):
    names = [f"v{i}" for i in range(40)]
    text = "".join(f"variable {name} {{ type discrete [2] {{ a, b }}; }}" for name in names)
    text += f"probability ( v0 | {', '.join(names[1:])} ) {{ default 1, 0; }}"
    assert "entries in the table of 'v0' pass the limit" in refusal(".bif", text)


def test_bif_rows_may_name_intervals_and_the_last_needs_no_semicolon(opened):
    text = """variable a { type discrete [2] { [0;1[, (1;2) }; } probability (a) { table 1 0 }
    variable b { type discrete [2] { x, y }; }
    probability (b | a) { ((1;2)) 0.2, 0.8; ([0;1[) 0.3, 0.7 }"""
    assert opened(".bif", text).factor(1).weights.tolist() == [[0.3, 0.7], [0.2, 0.8]]


@pytest.mark.parametrize("suffix", [".bif", ".net", ".xdsl", ".dsc"])
@pytest.mark.parametrize("name", ["A B C", "age (years)", "x[1]", "a=b"])
def test_a_name_may_hold_spaces_and_brackets(opened, suffix, name):
    graph = opened(suffix, re.sub(r"\bB\b", name, TEXTS[suffix]).replace(f"A {name}", f"A, {name}"))
    assert (graph.names[1], graph.factor(2).scope) == (name, (0, 1, 2))


@pytest.mark.parametrize("gap", [", ", ",", " "])
def test_states_may_be_intervals_without_quotes(opened, gap):
    low, high = "(-inf, 0.5]", "[0.5, 1)"
    rows = [
        f"( {a}{gap}{b} ) {p}, {1 - p};"
        for p, (b, a) in zip(
            [0, 0.25, 0.5, 1], itertools.product([low, high], repeat=2), strict=True
        )
    ]
    text = "".join(f"variable {v} {{ type discrete [2] {{ {low}{gap}{high} }}; }}" for v in "abc")
    text += "probability (a) { table 1 0; } probability (b) { table 1 0; }"
    graph = opened(".bif", text + f"probability (c | a, b) {{ {' '.join(rows)} }}")
    assert graph.states("a") == (low, high)
    assert graph.factor(2).weights[..., 0].tolist() == [[0, 0.5], [0.25, 1]]
    hugin = f"node a {{ states = ({low}{gap}{high}); }} potential (a) {{ data = (1 0); }}"
    assert opened(".net", hugin).states("a") == (low, high)


def test_dsc_rows_count_states_even_where_those_are_named_by_numbers(opened):
    text = DSC.replace('"<5", "12+"', '"1", "0"').replace('("<5"', '("1"')
    assert opened(".dsc", text).factor(2).weights == pytest.approx(CHILD)


def test_dsc_rows_that_all_have_one_label_must_be_equal(opened, refusal):
    head = DSC[: DSC.index("(1, 1)")]
    assert (
        opened(".dsc", head + "(0, 0): 0.2, 0.8;" * 6 + "}").factor(2).weights == [0.2, 0.8]
    ).all()
    assert "stands twice" in refusal(".dsc", head + "(0, 0): 0.2, 0.8;" * 5 + "(0, 0): 1, 0; }")


def test_genie_file_by_agrum_is_read_in_the_order_named(opened):
    first_fastest = " ".join(map(str, CHILD.transpose(1, 0, 2).ravel()))
    text = GENIE.replace("<genie>", '<genie app="aGrUM 3.3.1">')
    for name, entries in ("xdsl-agrum", first_fastest), ("xdsl-standard", ENTRIES):
        graph = opened(".xdsl", text.replace(ENTRIES, entries), format=name)
        assert graph.factor(2).weights == pytest.approx(CHILD)


@pytest.mark.parametrize(
    ("suffix", "row"),
    [(".bif", "default 1, 0"), (".net", "(5 0"), (".xml", "1.0 0.0"), (".dne", "0.45), (1, 0")],
)
def test_an_entry_that_rounding_left_below_zero_is_zero(opened, refusal, suffix, row):
    def with_last_entry(entry):
        return TEXTS[suffix].replace(row, f"{row.rpartition(' ')[0]} {entry}")

    table = opened(suffix, with_last_entry("-1.19209e-07")).factor(2).weights
    assert table[1, 2].tolist() == [1, 0]
    assert "in the table of 'C'" in refusal(suffix, with_last_entry("-1e-3"))


@pytest.mark.parametrize("suffix", [".bif", ".xml", ".xdsl", ".dne", ".dsc"])
def test_a_row_far_from_one_is_named_and_stays_as_written(opened, recwarn, suffix):
    assert opened(suffix, TEXTS[suffix].replace("0.55", "0.54")).factor(2).weights[1, 1, 0] == 0.54
    assert not recwarn
    said = r"table of 'C' \(line \d+\), the row \(12\+, very high\) sums to 5\.95, not 1"
    with pytest.warns(InputWarning, match=said):
        graph = opened(suffix, TEXTS[suffix].replace("0.55", "5.5"))
    assert graph.factor(2).weights[1, 1, 0] == 5.5


@pytest.mark.filterwarnings("ignore::bethelab.errors.InputWarning")
def test_a_fault_among_thousands_of_bif_rows_is_named_with_its_line(opened, refusal):
    names = [f"s{state}" for state in range(70)]
    heads = [f"variable {name} {{ type discrete [70] {{ {', '.join(names)} }}; }}" for name in "ab"]
    heads += [f"probability ({name}) {{ table {'1 ' * 70}; }}" for name in "ab"]
    heads += ["variable c { type discrete [2] { no, yes }; }", "probability (c | a, b) {"]
    rows = [f"(s{a}, s{b}) {a}, {b};" for b in range(70) for a in range(70)]
    text = "\n".join([*heads, *rows, "}"])
    assert opened(".bif", text).factor(2).table()[3, 68].tolist() == [3, 68]
    line = len(heads) + 68 * 70 + 4
    for fault in ("(s3, s68) 3, x;", "(s3, s68) 3;", "(s3, s70) 3, 68;", "(s2, s68) 3, 68;"):
        assert f"line {line}:" in refusal(".bif", text.replace("(s3, s68) 3, 68;", fault))
