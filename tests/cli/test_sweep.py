import csv
import math
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest


def rows(name="out.csv"):
    return list(csv.DictReader(Path(name).read_text().splitlines()))


def test_a_file_is_swept_over_beta(cli):
    cli("make", "chain", "n=10", "-o", "chain.uai")
    ran = cli("sweep", "chain.uai", "--beta", "0.1:0.5:5", "--method", "exact", "-o", "out.csv")
    assert (ran.code, ran.out, ran.err) == (0, "out.csv: 5 exact\n", "")
    assert [row["beta"] for row in rows()] == ["0.1", "0.2", "0.3", "0.4", "0.5"]
    assert list(rows()[0])[:4] == ["beta", "method", "status", "ln_z"]
    for row in rows():
        coupling = float(row["beta"]) / 2
        assert float(row["ln_z"]) == pytest.approx(math.log(2**10 * math.cosh(coupling) ** 9))
        assert float(row["energy"]) == pytest.approx(-4.5 * math.tanh(coupling))


def test_a_family_is_swept_over_lists_ranges_and_seeds(cli):
    words = "ring n=3:5 J=-1:1:2 model=ising,potts --seed 7,9 --method bp -o out.csv"
    assert cli("sweep", *words.split()).code == 0
    points = [tuple(row[key] for key in ("n", "J", "model", "seed")) for row in rows()]
    assert len(set(points)) == 24 and points[0] == ("3", "-1.0", "ising", "7")


def test_text_parameters_stay_text(cli):
    words = "irregular_ldpc n=12 bit_degrees=2:1;2:0.5,3:0.5 --method bp -o out.csv"
    assert cli("sweep", *words.split()).code == 0
    assert [row["bit_degrees"] for row in rows()] == ["'2:1", "'2:0.5,3:0.5"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("ring --beta 0:1:0", "beta takes a number"),
        ("ring --beta 0.5:2", "not '0.5:2'"),
        ("ring --beta inf", "not 'inf'"),
        ("ring --beta 0:1:1e9", "more than 1,000,000 values"),
        ("ring n=3:4:3", "n must be a whole number"),
        ("ring out=3", "no parameter 'out'"),
        ("ring seed=1 --seed 2", "seed is given twice"),
        ("ring --observe x1=0", "observations need a model file"),
        ("ring states=5", "states=5: spins have 2 states"),
        ("missing.uai", "missing.uai: cannot be read"),
    ],
)
def test_bad_input_gets_one_message(cli, words, cause):
    ran = cli("sweep", *words.split(), "-o", "out.csv")
    assert ran.code == 2 and cause in ran.err and ran.err.count("\n") == 1


def test_a_dash_does_not_become_a_file(cli):
    assert cli("sweep", "ring", "-o", "-").code == 2 and not Path("-").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a POSIX signal")
def test_an_interrupted_sweep_resumes_to_the_file_of_an_unbroken_one(cli):
    words = ["sweep", "grid", "h=0.1", "--beta", "0:1:400", "--method", "bp"]
    script = "import sys; from bethelab.cli.main import main; sys.exit(main())"
    with subprocess.Popen(
        [sys.executable, "-c", script, *words, "-o", "out.csv"],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not (Path("out.csv").exists() and len(rows()) > 3):
            time.sleep(0.002)
        process.send_signal(signal.SIGINT)
        assert "the same command goes on" in process.stderr.read()
    assert process.returncode == 130 and 3 <= len(rows()) < 400
    assert cli(*words, "-o", "out.csv").code == cli(*words, "-o", "whole.csv").code == 0
    assert Path("out.csv").read_bytes() == Path("whole.csv").read_bytes()


def test_a_sweep_begun_by_release_0_2_goes_on(cli):
    begun = Path(__file__).with_name("sweep_0.2.csv").read_text()
    Path("out.csv").write_text(begun)
    Path("pair.uai").write_text("MARKOV 2 2 3 1 2 0 1 6 1 2 3 4 5 6")
    assert cli("sweep", "pair.uai", "--beta", "1,2", "--method", "exact", "-o", "out.csv").code == 0
    assert Path("out.csv").read_text().startswith(begun)
    assert [float(row["ln_z"]) for row in rows()] == pytest.approx([math.log(21), math.log(91)])
