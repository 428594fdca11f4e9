"""Models from matrices, dense or scipy-sparse: Ising couplings, and parity checks."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from bethelab.errors import InputError
from bethelab.families.parameters import check_size, lecture_names
from bethelab.model import FactorGraph, Kind, tables

_ROUNDING = 1e-12
_NOT_REAL = TypeError, ValueError, OverflowError


def ising(J: ArrayLike, h: ArrayLike = 0.0) -> FactorGraph:
    """The spins x1, x2, … with E = −Σ_{i<j} J[i, j] sᵢsⱼ − Σ h[i] sᵢ.

    `J` is symmetric, and its diagonal plays no part. `h` is one field for all, or one for each.
    Couplings and fields of 0 get no factor.

    >>> ising([[0, 0.5, 0], [0.5, 0, -1], [0, -1, 0]], h=[0.1, 0, 0])
    <FactorGraph: 3 variables, 3 factors>
    """
    couplings = _matrix(J, "J")
    count = couplings.shape[0]
    if couplings.shape != (count, count):
        raise InputError(f"J must be square, but has shape {couplings.shape}")
    excess = (abs(couplings - couplings.T) - _ROUNDING * abs(couplings)).tocoo()
    for at in np.flatnonzero(excess.data > 0)[:1]:
        i, j = excess.row[at], excess.col[at]
        raise InputError(
            f"J must be symmetric, but J[{i}, {j}] = {couplings[i, j]:.12g} and J[{j}, {i}] ="
            f" {couplings[j, i]:.12g}; if it holds each coupling once, pass J + J.T"
        )
    try:
        fields = np.broadcast_to(_real(h).astype(float), count)
    except _NOT_REAL:
        raise InputError(f"h must be one real number, or {count} of them in a row") from None
    bonds, biased = sparse.triu(couplings, 1, "csr").tocoo(), np.flatnonzero(fields)
    check_size(count, bonds.nnz + len(biased), 2 * bonds.nnz + len(biased), 4 * bonds.nnz)
    graph = FactorGraph()
    graph.add_variables(lecture_names(count), tables.SPIN_STATES)
    graph.add_factors(np.column_stack([bonds.row, bonds.col]), tables.coupling(bonds.data))
    graph.add_factors(biased[:, None], tables.field(fields[biased]))
    return graph


def from_parity_checks(H: ArrayLike) -> FactorGraph:
    """The code H x = 0 (mod 2), on the bits x1, x2, …: a row of zeros and ones for each check.

    >>> from_parity_checks([[1, 1, 0], [0, 1, 1]])
    <FactorGraph: 3 variables, 2 factors>
    """
    checks = _matrix(H, "H")
    for at in np.flatnonzero(checks.data != 1)[:1]:
        place = f"H[{checks.indptr.searchsorted(at, 'right') - 1}, {checks.indices[at]}]"
        raise InputError(f"H must hold zeros and ones, but {place} = {checks.data[at]:g}")
    check_size(checks.shape[1], checks.shape[0], checks.nnz)
    graph = FactorGraph()
    graph.add_variables(lecture_names(checks.shape[1]), 2)
    arities = np.diff(checks.indptr)
    graph.add_packed(Kind.PARITY, arities, checks.indices, np.zeros(checks.nnz, bool))
    return graph


def _real(given: ArrayLike) -> NDArray[Any]:
    """An array of real numbers stays as it is, since a copy in floats may be far larger."""
    if (values := np.asarray(given)).dtype.kind == "c":
        raise TypeError
    return values if values.dtype.kind in "biuf" else values.astype(float)


def _matrix(given: ArrayLike, name: str) -> sparse.csr_array:
    """A copy with no stored zeros, and its entries in order."""
    try:
        values = given if sparse.issparse(given) else _real(given)
        if np.iscomplexobj(values) or np.ndim(values) != 2:
            raise TypeError
        matrix = sparse.csr_array(values, dtype=float, copy=True)
    except _NOT_REAL:
        raise InputError(f"{name} must be a matrix of real numbers") from None
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    if not np.isfinite(matrix.data).all():
        raise InputError(f"{name} must hold finite numbers")
    return matrix
