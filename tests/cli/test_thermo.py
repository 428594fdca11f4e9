import pytest


@pytest.fixture
def grid(cli):
    cli("make", "grid", "J=0.25", "h=0.05", "-o", "grid.uai")
    return "grid.uai"


def test_json_holds_the_exact_totals(cli, grid):
    found = cli("thermo", grid, "--beta", 2, "--json").json
    expected = {"ln_z": 15.0309975204, "energy": -9.2436702413 / 2, "entropy": 5.7873272790}
    expected |= {"heat_capacity": 11.7015414218, "method": "exact", "status": "exact"}
    assert {key: found[key] for key in expected} == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("method", ["bp", "mean-field", "kikuchi"])
def test_each_method_has_the_ln_z_of_run(cli, grid, method):
    thermo, run = (
        cli(command, grid, "--beta", 2, "--method", method, "--json").json
        for command in ("thermo", "run")
    )
    assert thermo["ln_z"] == pytest.approx(run["ln_z"], abs=1e-9)


def test_the_table_keeps_the_two_free_energies_apart(cli, grid):
    lines = [" ".join(line.split()) for line in cli("thermo", grid, "--beta", 2).out.splitlines()]
    assert "free energy F = −ln Z -15.030998" in lines
    assert "thermodynamic −T ln Z -7.515499" in lines


def test_exit_codes(cli, grid):
    cli("make", "grid", "rows=40", "columns=40", "h=0.1", "-o", "large.uai")
    large = cli("thermo", "large.uai", "--json")
    assert (large.code, large.json["status"], large.json["energy"]) == (3, "too-large", None)
    auto = cli("thermo", "large.uai", "--json", "--method", "auto", "--beta", 0.1, "--seconds", 0.5)
    assert (auto.code, auto.json["method"], auto.json["status"]) == (0, "estimate", "estimated")
    assert 0 < auto.json["ln_z_error"] < 0.1
    assert cli("thermo", grid, "--beta", "nan").code == 2


def test_the_budget_is_the_whole_commands_and_the_cost_is_stated(cli):
    cli("make", "grid", "rows=19", "columns=19", "h=0.1", "-o", "wide.uai")
    whole = cli("thermo", "wide.uai", "--json").json
    short = cli("thermo", "wide.uai", "--json", "--seconds", 0.1).json
    assert short["ln_z"] == pytest.approx(whole["ln_z"], abs=1e-9)
    assert (short["energy"], short["heat_capacity"]) == (None, None)
    assert short["note"].endswith("need a budget of 1 s, not 0.1 s")
    assert cli("thermo", "wide.uai", "--json", "--seconds", 1).json == pytest.approx(whole)
    assert cli("thermo", "wide.uai", "--seconds", 0).code == 2
