"""The Bethe free energy of a set of messages, F ≈ −ln Z, and its terms.

`textbook.py` has the same sums in plain numpy.
"""

from dataclasses import replace
from typing import Self

from bethelab.arrays import Floats, Ints
from bethelab.bp.logs.node_terms import Forms, NodeTerms, node_terms, normalised
from bethelab.bp.messages import Messages
from bethelab.caching import cached_property
from bethelab.model import FlatGraph

ALMOST_ZERO = 1e-100


class BetheFreeEnergy(float):
    """The Bethe free energy: a number that also holds both of its forms, and their terms.

        belief form    F = Σₐ Σ bₐ ln(bₐ/fₐ^β) + Σᵢ (1−dᵢ) Σ bᵢ ln bᵢ = βU − S
        message form   F = −(Σₐ ln Zₐ + Σᵢ ln Zᵢ − Σ_(i,a) ln Zᵢₐ)

    The two agree at a fixed point and nowhere else, and neither is a bound. At a fixed point the
    number is the message form, whose error is of second order. Elsewhere that can run off to ±∞,
    and the number is the belief form. The terms are worked out when first asked for.
    """

    message_form: float
    belief_form: float
    _messages: Messages

    @classmethod
    def of(cls, messages: Messages, forms: Forms, at_fixed_point: bool) -> Self:
        value = cls(forms.message_form if at_fixed_point else forms.belief_form)
        value.message_form, value.belief_form, value._messages = *forms, messages
        return value

    @cached_property
    def _terms(self) -> NodeTerms:
        return self._terms_for(self._messages.flat)

    def _terms_for(self, flat: FlatGraph) -> NodeTerms:
        logs, starts = self._messages.logs().answered(), flat.structure.message_start
        both_ways = normalised(logs.to_factor, starts), normalised(logs.to_variable, starts)
        return node_terms(flat, *both_ways)

    @property
    def energy(self) -> float:
        """U = Σₐ Uₐ."""
        return float(self.factor_energies.sum())

    @property
    def entropy(self) -> float:
        """S = Σₐ Sₐ + Σᵢ (1−dᵢ) Sᵢ."""
        return self._terms.entropy()

    @cached_property
    def factor_energies(self) -> Floats:
        """Uₐ = −Σ bₐ ln fₐ. The kernel gives βUₐ, so at β = 0 it is asked at a tiny β."""
        flat = self._messages.flat
        if abs(flat.beta) >= ALMOST_ZERO:
            return self._terms.factor_beta_energies / flat.beta
        return self._terms_for(replace(flat, beta=ALMOST_ZERO)).factor_beta_energies / ALMOST_ZERO

    @property
    def factor_entropies(self) -> Floats:
        """Sₐ = −Σ bₐ ln bₐ."""
        return self._terms.factor_entropies

    @property
    def variable_entropies(self) -> Floats:
        """Sᵢ = −Σ bᵢ ln bᵢ."""
        return self._terms.variable_entropies

    @property
    def counting_numbers(self) -> Ints:
        """1 − dᵢ for each variable. Every factor counts once."""
        return self._terms.counting_numbers

    @property
    def factor_ln_z(self) -> Floats:
        """ln Zₐ = ln Σ fₐ ∏ m(i→a), with messages that sum to 1."""
        return self._terms.factor_ln_z

    @property
    def variable_ln_z(self) -> Floats:
        """ln Zᵢ = ln Σ ∏ m(a→i)."""
        return self._terms.variable_ln_z

    @property
    def edge_ln_z(self) -> Floats:
        """ln Zᵢₐ = ln Σ m(i→a) m(a→i)."""
        return self._terms.edge_ln_z
