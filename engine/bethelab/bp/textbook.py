"""Belief propagation as the lecture has it: the two updates, the beliefs, and the free energy.

Read this file first. It is plain numpy, slow, and unguarded against underflow. The rest of the
package computes the same numbers quickly and at any range, and is tested against it.

The model is p(x) = (1/Z) ∏ₐ fₐ(xₐ). A variable is `i` or `j`, and a factor `a` or `b`. ∂a is the
set of variables of a factor, and ∂i the set of factors at a variable.

>>> from bethelab.families import grid
>>> model = Model.of(grid(3, 3, J=0.5, h=0.1))
>>> to_variable = uniform_messages(model)
>>> for _ in range(60):
...     to_variable = sweep(model, to_variable)
>>> round(belief_form(model, to_variable), 6), round(message_form(model, to_variable), 6)
(-7.961776, -7.961776)
"""

from dataclasses import dataclass

import numpy as np

from bethelab.arrays import Floats
from bethelab.model import UNOBSERVED, FactorGraph

EdgeMessages = dict[tuple[int, int], Floats]
"""A message for each edge (i, a), all in one direction. Each is a distribution over xᵢ."""


@dataclass(frozen=True)
class Model:
    """A factor graph as lists."""

    tables: list[Floats]  # fₐ, raised to the power β, with an axis for each variable of ∂a
    scopes: list[tuple[int, ...]]  # ∂a
    factors_at: list[list[int]]  # ∂i
    allowed: list[Floats]  # 1 for each state of xᵢ; if it is observed, 0 for all the others

    @classmethod
    def of(cls, graph: FactorGraph) -> "Model":
        factors = [graph.factor(a) for a in range(graph.factor_count)]
        tables = [factor.table() for factor in factors]
        tables = [np.power(f, graph.beta, out=np.zeros(f.shape), where=f > 0) for f in tables]
        scopes = [factor.scope for factor in factors]
        factors_at, allowed = [], []
        for i, observed in enumerate(graph.freeze().observed):
            factors_at.append([a for a, scope in enumerate(scopes) if i in scope])
            states = np.arange(graph.cardinality(i))
            allowed.append(1.0 * ((observed == UNOBSERVED) | (states == observed)))
        return cls(tables, scopes, factors_at, allowed)


# The two updates


def variable_to_factor(model: Model, to_variable: EdgeMessages, i: int, a: int) -> Floats:
    """m(i→a)(xᵢ) ∝ ∏_{b∈∂i∖a} m(b→i)(xᵢ)"""
    return _normalised(_product_at_variable(model, to_variable, i, without=a))


def factor_to_variable(model: Model, to_factor: EdgeMessages, i: int, a: int) -> Floats:
    """m(a→i)(xᵢ) ∝ Σ_{xₐ∖xᵢ} fₐ(xₐ) ∏_{j∈∂a∖i} m(j→a)(xⱼ)"""
    other_axes = tuple(axis for axis, j in enumerate(model.scopes[a]) if j != i)
    return _normalised(_product_at_factor(model, to_factor, a, without=i).sum(other_axes))


def uniform_messages(model: Model) -> EdgeMessages:
    edges = [(i, a) for a, scope in enumerate(model.scopes) for i in scope]
    return {(i, a): _normalised(np.ones_like(model.allowed[i])) for i, a in edges}


def replies(model: Model, to_variable: EdgeMessages) -> EdgeMessages:
    """All the messages to factors that follow from these messages to variables."""
    return {(i, a): variable_to_factor(model, to_variable, i, a) for i, a in to_variable}


def sweep(model: Model, to_variable: EdgeMessages) -> EdgeMessages:
    """One parallel sweep: every variable answers its factors, and then every factor answers."""
    to_factor = replies(model, to_variable)
    return {(i, a): factor_to_variable(model, to_factor, i, a) for i, a in to_factor}


# The beliefs


def variable_belief(model: Model, to_variable: EdgeMessages, i: int) -> Floats:
    """bᵢ(xᵢ) ∝ ∏_{a∈∂i} m(a→i)(xᵢ)"""
    return _normalised(_product_at_variable(model, to_variable, i))


def factor_belief(model: Model, to_factor: EdgeMessages, a: int) -> Floats:
    """bₐ(xₐ) ∝ fₐ(xₐ) ∏_{i∈∂a} m(i→a)(xᵢ)"""
    return _normalised(_product_at_factor(model, to_factor, a))


# The Bethe free energy. Its two forms agree at a fixed point, where F ≈ −ln Z.


def belief_form(model: Model, to_variable: EdgeMessages) -> float:
    """F = Σₐ Σ bₐ ln(bₐ/fₐ) + Σᵢ (1−dᵢ) Σ bᵢ ln bᵢ, where dᵢ = |∂i|"""
    to_factor, total = replies(model, to_variable), 0.0
    for a, table in enumerate(model.tables):
        belief = factor_belief(model, to_factor, a)
        total += _average_log(belief, belief) - _average_log(belief, table)
    for i, factors in enumerate(model.factors_at):
        belief = variable_belief(model, to_variable, i)
        total += (1 - len(factors)) * _average_log(belief, belief)
    return total


def message_form(model: Model, to_variable: EdgeMessages) -> float:
    """F = −Σₐ ln Zₐ − Σᵢ ln Zᵢ + Σ_(i,a) ln Zᵢₐ

    Zₐ = Σ fₐ ∏ m(i→a),    Zᵢ = Σ ∏ m(a→i),    Zᵢₐ = Σ m(i→a) m(a→i)
    """
    to_factor = replies(model, to_variable)
    z_a = [_product_at_factor(model, to_factor, a).sum() for a in range(len(model.tables))]
    z_i = [_product_at_variable(model, to_variable, i).sum() for i in range(len(model.allowed))]
    z_ia = [to_factor[edge] @ to_variable[edge] for edge in to_variable]
    return float(-np.log(z_a).sum() - np.log(z_i).sum() + np.log(z_ia).sum())


def _product_at_variable(
    model: Model, to_variable: EdgeMessages, i: int, without: int | None = None
) -> Floats:
    """∏ m(b→i) over the factors b at i, but for one."""
    product = model.allowed[i]
    for b in model.factors_at[i]:
        if b != without:
            product = product * to_variable[i, b]
    return product


def _product_at_factor(
    model: Model, to_factor: EdgeMessages, a: int, without: int | None = None
) -> Floats:
    """fₐ ∏ m(j→a) over the variables j of a, but for one. Each message lies along its own axis."""
    product, scope = model.tables[a], model.scopes[a]
    for j in scope:
        if j != without:
            product = product * to_factor[j, a].reshape([-1 if k == j else 1 for k in scope])
    return product


def _normalised(weights: Floats) -> Floats:
    return np.asarray(weights / weights.sum())


def _average_log(belief: Floats, values: Floats) -> float:
    """Σ b ln(values), where 0 ln 0 = 0."""
    return float(belief[belief > 0] @ np.log(values[belief > 0]))
