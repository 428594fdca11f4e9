"""`--format`, and what reading a file says on standard error."""

import gzip
import math
from pathlib import Path

import pytest

# Two checks on three bits, listed checks first: 2 codewords. The transpose has only one.
CODE = "2 3\n2 2\n2 2\n1 2 1\n1 2\n2 3\n1\n1 2\n2\n"


@pytest.mark.parametrize(
    "command",
    ["run", "loops", "thermo --beta 1", "convert out.uai", "sweep --workers 1 -o out.csv"],
)
def test_each_command_takes_the_format_of_an_ambiguous_file(cli, command):
    Path("code.txt.gz").write_bytes(gzip.compress(CODE.encode()))
    name, *rest = command.split()
    refused = cli(name, "code.txt.gz", *rest)
    assert refused.code == 2
    assert "code.txt.gz: " in refused.err and "--format alist-checks-first" in refused.err
    assert cli(name, "code.txt.gz", *rest, "--format", "alist-checks-first").code == 0


@pytest.mark.parametrize(("name", "z"), [("alist-checks-first", 2), ("alist-bits-first", 1)])
def test_the_format_decides_the_model(cli, name, z):
    Path("code.alist").write_text(CODE)
    outcome = cli("run", "code.alist", "--format", name, "--method", "exact", "--json")
    assert outcome.json["ln_z"] == pytest.approx(math.log(z))


def test_a_row_far_from_one_is_named_on_standard_error(cli):
    Path("a.bif").write_text("variable a {type discrete [2] {x, y};} probability (a) {table 1 3;}")
    outcome = cli("run", "a.bif", "--json")
    assert outcome.json["ln_z"] == pytest.approx(math.log(4))
    assert "a.bif: in the table of 'a' (line 1), the entries sum to 4, not 1" in outcome.err
