"""Exported web pages in a real browser, and PDF handouts."""

import math
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from pypdf import PdfReader
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

import bethelab
from bethelab import InputError, families
from bethelab.quantities.arithmetic import value_of
from bethelab_gui.files import prompts
from driver import PATIENCE
from oracle import enumerate_graph

MARKUP = "<img src=x onerror=alert(1)></script>&amp;"
LESSON = f"""# Rings {MARKUP}

## One loop {MARKUP}
model: ring n=4 J=0.6 h=0.2
look: auto

Words {MARKUP} and $Z$ = {{z}}.

question: What is ln Z?
answer: {{ln_z}} within 0.01
working: Sum the sixteen weights.

## Held back
at: end
exact: hidden

The truth is {{free_energy}}.

question: Which side is Bethe on?
choice: Too low | {{gap}} < 0
choice: Too high | {{gap}} > 0
working: The loop adds weight.

## A view
view: terms
at: end

beat:
beta: 2
- colder
- and longer

question: How many spins are there?
answer: {{variables}}
hint: Count the circles.
hint: Those are the factors too. | {{factors}}

question: Is there a loop?
choice: No | {{loops}} = 0
choice: Yes | {{loops}} > 0
hint: Follow the edges. | A
"""
RING = families.ring(4, J=0.6, h=0.2)
LN_Z = enumerate_graph(RING).ln_z
TRUTH = f"−{LN_Z:.4f}"
ARITHMETIC = {
    "2.6/4": 0.65,
    "–3·4 ÷ 8": -1.5,
    " −2^2 ": -4,
    "2**-1 × (1 + 007)": 4,
    "2^3^2 - 1 - 1": 510,
    "LN(exp(1.5e-1))/sqrt(4)": 0.075,
    ".5*tanh(1)": math.tanh(1) / 2,
}
NOT_ARITHMETIC = "", "0,5", "1/0", "(1", "2 3", "ln(-1)", "9^9^9", "alert(1)", "1 +", "nan"
NOT_ARITHMETIC += "1_000", "0x10", "1 # 2", "10else"


def export(*arguments):
    subprocess.run([Path(sys.executable).with_name("bethelab"), *arguments], check=True)


@pytest.fixture(scope="module")
def lesson(tmp_path_factory):
    path = tmp_path_factory.mktemp("handout") / "rings.lesson"
    path.write_text(LESSON, "utf-8")
    return path


@pytest.fixture(scope="module")
def page(lesson):
    export(lesson, "--export", lesson.with_suffix(".html"))
    return lesson.with_suffix(".html").as_uri()


@pytest.fixture(scope="module")
def chromium():
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("Chromium and its driver are not installed")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in ("headless", "disable-background-networking", "disable-component-update"):
        options.add_argument(f"--{flag}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as started:
        yield started


class Browser:
    def __init__(self, driver):
        self.driver = driver

    def open(self, address, width=1280):
        screen = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        self.driver.get(address)
        self.wait(lambda: self.find(".play").is_displayed())

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def words(self, selector):
        return self.find(selector).get_property("textContent")

    def wait(self, condition):
        WebDriverWait(self.driver, PATIENCE / 1000, 0.02).until(lambda _: condition())


@pytest.fixture
def browser(chromium):
    yield Browser(chromium)
    assert chromium.get_log("browser") == []


def test_a_run_plays_to_the_exact_value_and_scrubs_back(browser, tmp_path):
    chain = families.chain(3, J=0.6, h=0.2)
    chain.rename("x1", MARKUP)
    bethelab.save(chain, tmp_path / "chain.bethe")
    export(tmp_path / "chain.bethe", "--export", tmp_path / "run.html")
    browser.open((tmp_path / "run.html").as_uri())
    truth, end = f"−{enumerate_graph(chain).ln_z:.4f}", browser.words("output")
    browser.find("input").send_keys(webdriver.Keys.HOME)
    assert browser.words("output") == "sweep 0"
    assert browser.words("figure").count(truth) == 1
    browser.find(".step").click()
    browser.wait(lambda: browser.words("output") == "sweep 0.5")
    browser.find(".play").click()
    browser.wait(lambda: browser.words("output") == end)
    assert browser.words("figure").count(truth) == 2
    assert MARKUP[:6] in browser.words("figure")
    assert not browser.driver.find_elements("tag name", "img")


def test_a_lessons_words_stay_words_and_its_numbers_are_the_engines(browser, page):
    browser.open(page)
    assert browser.driver.title == browser.words("h1") == f"Rings {MARKUP}"
    assert f"Words {MARKUP} and" in browser.words("#scene-1 p")
    assert browser.words("#scene-1 .number") == f"{math.exp(LN_Z):.4f}"
    assert "Terms of F" in browser.words("#scene-3 figure")
    assert not browser.driver.find_elements("tag name", "img")


def test_a_typed_answer_is_checked_and_a_right_one_opens_the_working(browser, page):
    browser.open(page)
    box = browser.find("#scene-1 .question input")
    box.send_keys(f"{LN_Z + 0.02}\n")
    assert browser.words("#scene-1 .question output").startswith("✗")
    assert not browser.find("#scene-1 details").get_property("open")
    box.send_keys(" - 3/200\n")
    assert browser.words("#scene-1 .question output") == "✓ Right"
    assert browser.find("#scene-1 details").get_property("open")


def test_the_exact_answer_is_held_back_until_the_right_choice(browser, page):
    browser.open(page)
    browser.find("#scene-2 [data-right]").click()
    assert browser.words("#scene-2 .question output") == "✗ Not A"
    assert TRUTH not in browser.words("#scene-2")
    browser.find("#scene-2 .choice + .choice").click()
    browser.wait(lambda: browser.words("#scene-2 .number") == TRUTH)
    browser.wait(browser.find("#scene-2 .play").is_displayed)
    assert TRUTH in browser.words("#scene-2 figure")


def test_beats_have_their_pictures_and_each_question_its_hints(browser, page):
    def hints():
        found = browser.driver.find_elements("css selector", ".hint")
        return [each.text for each in found if each.is_displayed()]

    browser.open(page)
    assert len(browser.driver.find_elements("css selector", "#scene-3 figure")) == 2
    assert browser.words("#scene-3 li + li").endswith("and longer")
    assert hints() == [] and not browser.find("#scene-3 .choice").is_displayed()
    box = browser.find("#scene-3 input")
    for given, shown in ((8, ["Those are the factors too."]), (5, ["Count the circles."]), (4, [])):
        box.clear()
        box.send_keys(f"{given}\n")
        assert hints() == [f"Hint: {each}" for each in shown]
    browser.find("#scene-3 .choice").click()
    assert hints() == ["Hint: Follow the edges."]


def test_on_a_phone_the_plot_stands_under_the_graph_and_nothing_is_too_wide(browser, page):
    browser.open(page, width=360)
    graph, plot = browser.find(".panels > svg").rect, browser.find(".panels > svg + svg").rect
    assert plot["y"] >= graph["y"] + graph["height"] - 1
    assert browser.find("html").get_property("scrollWidth") <= 360


def test_the_page_and_the_window_read_arithmetic_alike(browser, page):
    browser.open(page)
    script = "const value = valueOf(arguments[0]); return Number.isNaN(value) ? null : value"
    for typed, value in ARITHMETIC.items():
        assert browser.driver.execute_script(script, typed) == pytest.approx(value)
    for typed in NOT_ARITHMETIC:
        assert browser.driver.execute_script(script, typed) is None


def test_the_windows_arithmetic():
    assert {typed: value_of(typed) for typed in ARITHMETIC} == pytest.approx(ARITHMETIC)
    for typed in (*NOT_ARITHMETIC, "__import__('os')", "(" * 199):
        with pytest.raises(InputError, match="not a number"):
            value_of(typed)


def test_the_window_writes_a_pdf_handout_with_its_answers_on_a_page_apart(
    lab, lesson, tmp_path, monkeypatch
):
    monkeypatch.setattr(prompts, "ask_where_to_save", lambda *_: tmp_path / "rings.pdf")
    lab.window.lesson.open(lesson)
    lab.settle()
    lab.do("handout")
    pages = PdfReader(tmp_path / "rings.pdf").pages
    *handout, key = ("".join(each.extract_text().split()) for each in pages)
    for words in ("Heldback", "Thetruthis?", "WhichsideisBetheon?", "TermsofF"):
        assert words in "".join(handout)
    assert "Answer" not in "".join(handout)
    assert key.startswith("Answerkey")
    assert f"{LN_Z:.4f}.Sumthesixteenweights." in key
    assert "B(Toohigh).Theloopaddsweight." in key


def test_a_handout_has_the_selected_table_and_no_player_for_a_run_out_of_sight(tmp_path):
    scene = "model: chain n=2 J=0.5\nview: graph\nfade: beliefs messages\n\nA bond.\n"
    (path := tmp_path / "bond.lesson").write_text(
        f"# T\n\n## S\n{scene}\nbeat:\nselect: f0\n\nLook.\n"
    )
    export(path, "--export", path.with_suffix(".html"))
    page = path.with_suffix(".html").read_text("utf-8")
    assert page.count(f">{math.exp(-0.5):.3f}<") == 2
    assert page.count("<figure>") == 2 and 'class="transport"' not in page


def test_cancelling_a_handout_leaves_no_file(lab, lesson, tmp_path, monkeypatch):
    (folder := tmp_path / "out").mkdir()
    monkeypatch.setattr(prompts, "ask_where_to_save", lambda *_: folder / "rings.html")
    lab.window.lesson.open(lesson)
    lab.settle()
    lab.window.commands["handout"].trigger()
    lab.wait(lambda: any(folder.iterdir()))
    next(job for job in lab.workspace.jobs.active if job.writes).cancel()
    lab.wait(lambda: not any(folder.iterdir()))


def test_with_a_scene_a_pdf_is_that_scenes_picture(lesson, tmp_path):
    export(lesson, "--scene", "3", "--export", tmp_path / "scene.pdf")
    (only,) = PdfReader(tmp_path / "scene.pdf").pages
    assert "Terms" in only.extract_text()
    assert "Rings" not in only.extract_text()
