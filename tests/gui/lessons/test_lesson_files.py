"""The format of lessons: what it says, and what a broken one is told."""

import re
from pathlib import Path

import pytest

import bethelab
from bethelab import InputError, families
from bethelab.quantities import QUANTITIES, Meter
from bethelab_gui.lessons import models, reading
from bethelab_gui.lessons.formulas import TypesetFormula
from bethelab_gui.lessons.prose import Words
from bethelab_gui.lessons.reading import read_lesson

MANUAL = (Path(__file__).parents[3] / "docs" / "lessons.md").read_text("utf-8")
START = "# Title\n## LessonScene\nmodel: ring n=4\n"


@pytest.fixture
def read(qapp, tmp_path):
    def read(text, **options):
        (tmp_path / "mine.lesson").write_text(text, **{"encoding": "utf-8"} | options)
        return read_lesson(tmp_path / "mine.lesson")

    return read


@pytest.mark.parametrize("options", [{}, {"encoding": "utf-8-sig", "newline": "\r\n"}])
def test_the_manuals_example_loads(read, options):
    ring, chord = read(re.search("~~~lesson\n(.*?)~~~", MANUAL, re.DOTALL)[1], **options).scenes
    assert (ring.graph.factor_count, chord.graph.factor_count) == (4, 5)
    assert (ring.setup.view, chord.setup.view) == ("loop_series", None)
    for scene, right, wrong in ((ring.beats[1], 1.083, 1.1), (chord, 1, 0)):
        values = {each: Meter(scene.graph).measure(each) for each in scene.requests}
        assert scene.question.accepts(right, values) and not scene.question.accepts(wrong, values)


def test_the_manual_lists_every_quantity():
    usages = [" ".join([name, *each.arguments]) for name, each in QUANTITIES.items()]
    assert [words for words in usages if f"`{words}`" not in MANUAL] == []


def test_text_stays_text(read):
    [paragraph] = read(START + r"<b>5 * 3</b> costs \$2 \{x\} C:\new" + "\n  *now*").scenes[0].text
    assert "".join(span.text for span in paragraph) == r"<b>5 * 3</b> costs $2 {x} C:\new now"
    assert paragraph[-1] == Words("now", stressed=True)


def test_a_sentence_that_begins_like_a_key_of_the_picture_is_text(read):
    [paragraph] = read(START + "Look: it settles. And\nthen: it stays.").scenes[0].text
    assert "".join(span.text for span in paragraph) == "Look: it settles. And then: it stays."


def test_a_model_can_lie_beside_the_lesson_or_inside_it(read, tmp_path):
    bethelab.save(families.chain(3), tmp_path / "my chain.uai")
    inside = bethelab.formats.to_text(families.star(4))
    text = f'# T\n## A\nmodel: file "my chain.uai"\n## B\nmodel:\n```json\n{inside}```\nbeta: 2\n'
    first, second = read(text).scenes
    assert (first.graph.variable_count, second.graph.variable_count, second.graph.beta) == (3, 5, 2)


@pytest.mark.parametrize(
    "latex", [r"\left( 1 + \sum_C r \right)", r"e^{-\frac{x^2}{2\sigma^2}}", r"\overline{ab}"]
)
def test_ordinary_formulas_are_set_in_one_colour(qapp, latex):
    svg = TypesetFormula.of(latex, displayed=True).whole.coloured("#ffeedd")
    assert b"<path" in svg and set(re.findall(rb'fill="(.*?)"', svg)) == {b"#ffeedd"}


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", 1, "empty"),
        ("Hello", 1, "# Title"),
        ("# Title\n", 1, "no scene"),
        ("# Title\nmodel: ring\n## A", 2, "belongs in a scene"),
        ("# Title\n\n## A\nWords.", 3, "needs a “model:”"),
        ("# T\n## A\nmodel: rung n=4", 3, "no family"),
        ("# T\n## A\nmodel: ring n=many", 3, "whole number"),
        ("# T\n## A\nmodel: file absent.uai", 3, "absent.uai: cannot be read"),
        ("# T\n## A\nmodel: file ../other.uai", 3, "lesson's folder"),
        ('# T\n## A\nmodel:\n```\n{\n"a" 1\n}\n```', 6, "not JSON"),
        ("# T\n## A\nmodel:\n```\n{}", 4, "never closed"),
        (START + "# Again", 4, "its one"),
        (START + "model: chain", 4, "only one"),
        (START + "veiw: ladder", 4, "no key 'veiw'"),
        (START + "view: ladders", 4, "must be one of"),
        (START + "look: round", 4, "auto, "),
        (START + "show: arrows", 4, "messages, names"),
        (START + "then: step", 4, "step 2"),
        (START + "at: sweep -1", 4, "sweep 3"),
        (START + "nudged_at: soon", 4, "whole number"),
        (START + "warm_start:\n```\n0 zero\n```", 5, "list of numbers"),
        (START + "run: method=mean-field\nwarm_start:\n```\n0.5 0.5\n```", 6, "does not fit"),
        (START + "beta: 0,5", 4, "not a number"),
        (START + "run: damping=2", 4, "below 1"),
        (START + "run: speed=2", 4, "no setting"),
        (START + "select: x1 -> f1", 4, "no edge"),
        (START + "observe: x7=+1", 4, "x7"),
        (START + 'select: "x1', 4, "quotation mark"),
        (START + "send: bec 0.3", 4, "check"),
        (START + "One\ntwo {gaps}", 5, "try gap"),
        (START + "One $a\n+ b$\nand {marginal x1}", 6, "VARIABLE STATE"),
        (START + "It costs $5", 4, "no partner"),
        (START + r"$\frac{a}$", 4, "cannot be typeset"),
        (START + r"$x^{2$", 4, "braces"),
        (START + r"$\newcommand{\a}{\a\a}\a$", 4, "no command"),
        (START + r"$\hspace{9999999em}$", 4, "no command"),
        (START + "$" + r"\sqrt{" * 30 + "x" + "}" * 30 + "$", 4, "too deeply"),
        (START + "$" + "x+" * 300 + "x$", 4, "500 characters"),
        (START + "answer: {gap}", 4, "no “question:”"),
        (START + "question: Why?", 4, "needs one"),
        (START + "question: Why?\nanswer: 3", 5, "a quantity"),
        (START + "question: Why?\nchoice: Yes\nchoice: No", 5, "when a choice is right"),
        (START + "## More\n" * 200, 203, "200 scenes"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_fault_is_named_with_its_line(read, text, line, cause):
    with pytest.raises(InputError, match=re.escape(cause)) as caught:
        read(text)
    assert (caught.value.file.name, caught.value.place) == ("mine.lesson", f"line {line}")


def test_a_model_past_the_limit_is_refused_before_it_is_laid_out(read, monkeypatch):
    monkeypatch.setattr(reading, "MOST_EDGES", 7)
    monkeypatch.setattr(models, "ensure_positions", None)
    with pytest.raises(InputError, match="7 edges at most"):
        read(START)


def test_another_encoding_is_refused_rather_than_garbled(read):
    with pytest.raises(InputError, match="line 4: this is not UTF-8"):
        read(START + "Mézard", encoding="latin-1")


def test_an_ambiguous_file_is_read_by_the_standard_unless_the_lesson_names_a_dialect(
    read, tmp_path
):
    # Two lists of one column and four rows: a check on four bits, or a bit in four checks.
    (tmp_path / "code.alist").write_text("1 4\n4 1\n4\n1 1 1 1\n1 2 3 4\n1\n1\n1\n1\n")
    for words, bits in ("", 1), (" alist-checks-first", 4):
        [scene] = read(f"# Title\n## LessonScene\nmodel: file code.alist{words}\nText.").scenes
        assert scene.graph.variable_count == bits
