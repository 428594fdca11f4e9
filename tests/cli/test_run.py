import json
import math
import shlex
import shutil
import subprocess
import sys
import sysconfig
from importlib.metadata import version
from pathlib import Path

import pytest

import bethelab
from bethelab import RunSettings, families, save

PAIR = "MARKOV\n2\n2 2\n1\n2 0 1\n4\n1 2 3 4\n"


@pytest.fixture
def grid(cli):
    assert cli("make", "grid", "rows=3", "columns=3", "J=0.5", "h=0.1", "-o", "g.bethe").code == 0
    return "g.bethe"


@pytest.mark.parametrize(
    ("method", "status", "free_energy"),
    [
        ("bp", "converged", -7.9617759117),
        ("exact", "exact", -8.0906794664),
        ("mean-field", "converged", -7.5920802038),
        ("kikuchi", "converged", -8.0902557408),
    ],
)
def test_each_method_prints_one_json_object(cli, grid, method, status, free_energy):
    answer = cli("run", grid, "--method", method, "--json", "--seed", 1).json
    assert (answer["method"], answer["status"]) == (method, status)
    assert answer["free_energy"] == -answer["ln_z"] == pytest.approx(free_energy, abs=1e-8)
    assert list(answer["marginals"]) == [f"x{i}" for i in range(1, 10)]


def test_bounds_enclose_ln_z(cli, grid):
    answer = cli("run", grid, "--method", "bounds", "--json").json
    assert answer["ln_z_lower"] - 1e-9 <= 8.0906794664 <= answer["ln_z_upper"] + 1e-9


def test_the_table_sets_bethe_against_exact(cli, grid):
    lines = [line.split() for line in cli("run", grid).out.splitlines()]
    assert [line[:2] for line in lines[1:4]] == [
        ["Bethe", "-7.9617759117"],
        ["exact", "-8.0906794664"],
        ["gap", "0.1289035547"],
    ]
    assert lines[5] == ["variable", "state", "Bethe", "exact"]


def test_too_large_exits_with_3_only_when_exact_was_asked_for(cli):
    cli("make", "grid", "rows=50", "columns=50", "J=0.1", "h=0.1", "-o", "big.uai")
    refused = cli("run", "big.uai", "--method", "exact", "--json")
    assert (refused.code, refused.json["status"], refused.json["ln_z"]) == (3, "too-large", None)
    assert cli("run", "big.uai").code == 0


def test_evidence_applies_only_when_named_and_a_contradiction_is_null(cli):
    Path("p.uai").write_text(PAIR.replace("4\n1", "4\n0"))
    Path("p.uai.evid").write_text("1 0 0")
    assert cli("run", "p.uai", "--json").json["ln_z"] == pytest.approx(math.log(9))
    named = "run", "p.uai", "--json", "--evidence", "p.uai.evid"
    assert cli(*named).json["ln_z"] == pytest.approx(math.log(2))
    outcome = cli(*named, "--observe", "1=0")
    assert (outcome.code, outcome.json["status"], outcome.json["ln_z"]) == (
        0,
        "contradiction",
        None,
    )


def test_states_are_observed_by_name_or_index_and_names_cannot_drive_the_terminal(cli):
    graph = bethelab.FactorGraph()
    graph.add_variable("a=b", ["<7", ">=7"])
    graph.add_variable("s\x1b[2J", ["−1", "+1"])
    graph.add_factor([0, 1], [[1, 2], [3, 4]])
    bethelab.save(graph, "m.bethe")
    for first, second in (("a=b=>=7", "s\x1b[2J=-1"), ("a=b=1", "s\x1b[2J=0")):
        answer = cli("run", "m.bethe", "--observe", first, "--observe", second, "--json").json
        assert answer["ln_z"] == pytest.approx(math.log(3))
    assert "\x1b" not in cli("run", "m.bethe").out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("run cut.uai", "cut.uai, line 7"),
        ("run none.uai", "none.uai"),
        ("run p.uai --observe z=1", "p.uai, --observe z=1: there is no variable 'z'"),
        ("run p.uai --observe 0=0 --observe 0=1", "two states"),
        ("run p.uai --damping 1 --method exact", "damping"),
        ("run p.uai --beta nan", "beta"),
        ("run p.uai --method guess", "invalid choice"),
        ("convert p.uai p.docx", ".docx"),
        ("convert cut.uai p.net", "read but not written"),
        ("convert p.uai ./p.uai --observe 0=1", "would replace the input"),
        ("make cube -o c.uai", "the families are chain"),
        ("make ring size=3 -o c.uai", "it has n, J"),
        ("make ksat n=2 K=3 -o c.uai", "K"),
        ("", "COMMAND"),
    ],
)
def test_bad_input_is_one_message_and_exit_code_2(cli, words, cause):
    Path("p.uai").write_text(PAIR)
    Path("cut.uai").write_text(PAIR[:-5])
    outcome = cli(*words.split())
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert cause in outcome.err


@pytest.mark.parametrize("suffix", ["uai", "fg"])
def test_convert_keeps_ln_z_and_says_what_it_drops(cli, grid, suffix):
    assert "names" in cli("convert", grid, f"g.{suffix}").err
    ln_z = cli("run", f"g.{suffix}", "--method", "exact", "--json").json["ln_z"]
    assert ln_z == pytest.approx(8.0906794664)


def test_the_installed_command_never_imports_qt(grid):
    program = shutil.which("bethelab-cli", path=sysconfig.get_path("scripts"))
    command = [sys.executable, "-X", "importtime", program, "run", grid, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["status"] == "converged"
    assert "bethelab.bp" in done.stderr
    assert "PySide" not in done.stderr


@pytest.mark.parametrize("beta", ["-1e-1", "-.1", "-0.1"])
def test_a_negative_number_is_a_value_however_it_is_written(cli, beta):
    cli("make", "chain", "n=2", "J=1", "-o", "pair.bethe")
    found = cli("run", "pair.bethe", "--beta", beta, "--json").json
    assert found["ln_z"] == pytest.approx(math.log(4 * math.cosh(0.1)))


def test_an_option_that_the_method_does_not_take_is_named(cli):
    cli("make", "chain", "-o", "chain.bethe")
    outcome = cli("run", "chain.bethe", "--method", "exact", "--max-sweeps", 3, "--json")
    assert (outcome.code, outcome.json["status"]) == (0, "exact")
    assert "no use for --max-sweeps" in outcome.err
    assert cli("run", "chain.bethe", "--max-sweeps", 3).err == ""


def test_kikuchi_uses_the_clusters_saved_with_the_model(cli):
    graph = families.grid(3, 3, h=0.1)
    graph.settings = RunSettings(clusters=(tuple(graph.names[:6]), tuple(graph.names[3:])))
    save(graph, "rows.bethe")
    found = cli("run", "rows.bethe", "--method", "kikuchi", "--tol", 0, "--max-sweeps", 3, "--json")
    assert (found.json["status"], found.json["sweeps"]) == ("exact", 3)
    assert found.json["ln_z"] == pytest.approx(8.0906794664, abs=1e-9)


def test_the_version_is_that_of_the_distribution(cli):
    assert cli("--version").out.split() == ["bethelab", version("bethelab")]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_under_the_output_gives_a_message():
    with Path("/dev/full").open("w") as full:
        program = Path(sysconfig.get_path("scripts"), "bethelab-cli")
        done = subprocess.run(
            [program, "--version"], stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "No space left" in done.stderr


def test_a_bethe_file_may_be_converted_in_place(cli):
    cli("make", "chain", "-o", "chain.bethe")
    assert cli("convert", "chain.bethe", "chain.bethe", "--observe", "x1=+1").code == 0
    assert cli("run", "chain.bethe", "--json").json["marginals"]["x1"] == [0, 1]


def test_the_defaults_in_the_help_of_make_can_be_pasted(cli, capsys):
    with pytest.raises(SystemExit):
        cli("make", "--help")
    listed = capsys.readouterr().out.split("defaults:\n")[1].split("\n\n")[0].splitlines()
    codes = [cli("make", *shlex.split(line), "-o", "a.bethe").code for line in listed]
    assert codes == [0] * len(families.FAMILIES)
