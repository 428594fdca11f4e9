import math
from typing import Annotated

import numpy as np
import pytest

from bethelab import InputError, families
from bethelab.families.examples import EXAMPLES
from bethelab.families.parameters import checked
from bethelab.formats import to_text
from bethelab.layout import ensure_positions
from bethelab.model import presets, topology
from oracle import enumerate_graph

BOND = math.log(2 * math.cosh(0.5))


@pytest.mark.parametrize(
    ("graph", "ln_z"),
    [
        (families.chain(10, J=0.5), 8.0125023682),
        (families.star(5, J=0.5), math.log(2) + 5 * BOND),
        (families.random_tree(9, J=0.5, seed=3), math.log(2) + 8 * BOND),
        (families.ring(5, J=0.5), 4.0871640932),
        (families.ring(3, J=-1), 2.7978461209),
        (families.ladder(3, J=0.5, h=0.1), 5.1921260852),
        (families.grid(3, 3, J=0.5, h=0.1), 8.0906794664),
        (families.complete(4, J=0.5, h=0.1), 3.9851925861),
        (families.curie_weiss(10, J=1.5, h=0.1), 8.651741304),
        (families.ring(4, J=1, model="potts"), math.log((math.e + 2) ** 4 + 2 * (math.e - 1) ** 4)),
        (families.hamming(3), math.log(16)),
    ],
)
def test_a_builder_gives_the_known_ln_z(graph, ln_z):
    assert enumerate_graph(graph).ln_z == pytest.approx(ln_z, abs=1e-9)


def test_a_torus_has_four_bonds_at_every_site():
    structure = families.torus(5, 3).structure
    assert set(structure.degrees) == {4}
    assert topology.loop_count(structure) == 16


def test_a_spin_glass_has_both_signs_and_depends_on_its_seed_alone():
    one, same, other = (families.grid(model="spin-glass", seed=seed) for seed in (1, 1, 2))
    couplings = [presets.recognise(one.factor(a))[1] for a in range(one.factor_count)]
    assert min(couplings) < 0 < max(couplings)
    assert to_text(one) == to_text(same) != to_text(other)


@pytest.mark.parametrize("seed", range(5))
def test_codes_and_formulas_have_the_degrees_asked_for(seed):
    code = families.regular_ldpc(12, 3, 6, seed=seed).structure
    assert (set(code.degrees), set(code.arities)) == ({3}, {6})
    mixed = families.irregular_ldpc(40, "2:0.5, 4:0.5", "6:1", seed=seed).structure
    assert np.bincount(mixed.degrees).tolist() == [0, 0, 20, 0, 20]
    assert families.ksat(4, 5, 4, seed=seed).structure.arities.tolist() == [4] * 20


@pytest.mark.parametrize("each", [*families.FAMILIES, *EXAMPLES], ids=lambda each: each.name)
def test_every_variable_has_a_place_of_its_own(each):
    is_random = each.name in ("random_regular", "erdos_renyi")
    positions = (ensure_positions(each.build()) if is_random else each.build()).positions
    assert np.isfinite(positions).all()
    assert len(np.unique(positions.round(1), axis=0)) == len(positions)


@pytest.mark.parametrize(
    ("name", "parameters", "words"),
    [
        ("regular_ldpc", {"n": 7}, "21 edges"),
        ("ksat", {"n": 2}, "needs n ≥ 3"),
        ("grid", {"rows": 10**6, "columns": 10**6}, "limit"),
        ("complete", {"n": 10**6}, "limit"),
        ("chain", {"J": "nan"}, "J must be"),
        ("chain", {"n": 2.5}, "whole number"),
    ],
)
def test_impossible_parameters_are_refused(name, parameters, words):
    with pytest.raises(InputError, match=words):
        families.make(name, **parameters)


def test_a_size_may_be_written_with_an_exponent():
    assert families.make("chain", n="1e3").variable_count == 1000


def test_a_new_builder_brings_its_own_parameters():
    @checked
    def wheel(spokes: Annotated[int, "Spokes", 3, 9] = 5):
        return families.star(spokes)

    family = families.Family(wheel, "Wheel", "")
    assert family.parameters == (families.Parameter("spokes", "Spokes", int, 5, 3, 9),)
    assert family.build(spokes="4").variable_count == 5
    with pytest.raises(InputError, match="spokes must be a whole number from 3 to 9"):
        wheel(2)
