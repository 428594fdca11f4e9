"""One message's update in LaTeX: the rule, and the rule with its numbers filled in."""

import itertools
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from bethelab import FactorGraph
from bethelab.analysis.notation import Notation
from bethelab.arrays import Floats
from bethelab.model import Kind, presets
from bethelab_gui.base import naming, text

if TYPE_CHECKING:
    from bethelab.bp.snapshot import Snapshot
    from bethelab.bp.working import Working

_MOST_TERMS, _MOST_STATES = 4, 6
_LETTERS = {"x": "XYZUVWABCDEGKLMNPQRST", "f": "φψχξζηωθκλμπ"}


class UpdateFormula:
    """The LaTeX of one message's update, with short letters standing in for long names."""

    def __init__(self, graph: FactorGraph, snapshot: "Snapshot", work: "Working") -> None:
        self._graph, self._snapshot, self._work = graph, snapshot, work
        self.stand_ins: dict[str, str] = {}  # a letter for each name that LaTeX cannot take
        self._symbols: dict[tuple[str, int], str] = {}
        edges = (work.used[: _MOST_TERMS + 1] % graph.structure.edge_count).tolist()
        near = [work.variable, *graph.factor(work.factor).scope[: _MOST_TERMS + 2]]
        self._taken = {graph.names[variable] for variable in near} | {
            graph.factor_name(a) for a in [work.factor, *graph.structure.edge_factor[edges]]
        }
        self._x, self._f = self._variable(work.variable), self._factor(work.factor)
        if work.to_factor:
            self._senders = [self._factor(graph.structure.edge_factor[edge]) for edge in edges]
            self._route, self._receiver = rf"{self._x}\to {self._f}", self._x
        else:
            self._senders = [self._variable(graph.structure.edge_variable[edge]) for edge in edges]
            self._route, self._receiver = rf"{self._f}\to {self._x}", self._f

    @property
    def is_up_to_date(self) -> bool:
        """Whether the message has the value that its update would give it."""
        return np.allclose(self._work.current, self._work.result, rtol=1e-6, atol=0)

    @property
    def key(self) -> str:
        """What the stand-in letters of `lines` mean."""
        return ",  ".join(f"{letter}\xa0is\xa0{name}" for letter, name in self.stand_ins.items())

    def lines(self, notation: Notation) -> list[str]:
        work = self._work
        lines = self._in_numbers(notation) or (
            self._from_variable() if work.to_factor else self._from_factor()
        )
        if work.damping:
            kept, fresh = _number(work.damping), _number(1 - work.damping)
            mix = f"{{{_vector(work.current)}}}^{{{kept}}} {{{_vector(work.result)}}}^{{{fresh}}}"
            lines.append(rf"\text{{damped: }} {mix} \propto {_vector(work.damped)}")
        return lines

    # As probabilities

    def _from_variable(self) -> list[str]:
        work, x = self._work, self._x
        terms = [rf"m_{{{a}\to {x}}}({x})" for a in self._senders]
        vectors = [_vector(values) for values in work.inputs[: _MOST_TERMS + 1]]
        if work.observed is not None:
            terms.insert(0, rf"[{x}\text{{ as observed}}]")
            vectors.insert(0, _vector(np.eye(1, len(work.result), work.observed)[0]))
        rule = rf"m_{{{self._route}}}({x}) \propto " + (_joined(terms, r"\,") or "1")
        return [rule, self._evaluated(_joined(vectors, r" \odot ") if len(vectors) > 1 else "")]

    def _from_factor(self) -> list[str]:
        work, f, others = self._work, self._f, _joined(self._senders, ",")
        scope = self._graph.factor(work.factor).scope[: _MOST_TERMS + 1]
        power = "" if self._graph.beta == 1 else r"^{\beta}"
        function = f"{f}({_joined([self._variable(v) for v in scope], ',')}){power}"
        total = r"\max" if self._snapshot.max_product else r"\sum"
        incoming = _joined([rf"m_{{{x}\to {f}}}({x})" for x in self._senders], r"\,")
        body = rf"{total}_{{{others}}} {function}\, {incoming}" if others else function
        rule = rf"m_{{{self._route}}}({self._x}) \propto {body}"
        if work.table is None or not others or len(work.result) > _MOST_STATES:
            return [rule, self._evaluated("")]
        table = np.moveaxis(work.table, work.axis, 0)
        if table.ndim == 2 and table.shape[1] <= _MOST_TERMS and not self._snapshot.max_product:
            return [rule, self._evaluated(_matrix(table) + _vector(work.inputs[0]))]
        return [rule, "= " + _rows(self._sum(part) for part in table), self._evaluated("")]

    def _sum(self, weights: Floats) -> str:
        terms = []
        for states in itertools.islice(np.ndindex(weights.shape), _MOST_TERMS + 1):
            values = [
                values[state] for values, state in zip(self._work.inputs, states, strict=True)
            ]
            terms.append(
                _joined([_number(v, 2) for v in (float(weights[states]), *values)], r"{\cdot}")
            )
        return (
            rf"\max({_joined(terms, ',')})" if self._snapshot.max_product else _joined(terms, " + ")
        )

    def _evaluated(self, product: str) -> str:
        work = self._work
        raw = None if work.unnormalised is None else _vector(work.unnormalised)
        steps = [f"= {step}" for step in (product, raw) if step]
        result = _vector(work.result)
        return " ".join(steps if raw == result else [*steps, rf"\propto {result}"])

    # As fields or log-likelihood ratios

    def _in_numbers(self, notation: Notation) -> list[str]:
        work, h = self._work, notation.symbol
        result = notation.number(work.log_result)
        inputs = [
            notation.of_message(self._snapshot, m) for m in work.used[: _MOST_TERMS + 1].tolist()
        ]
        if result is None or None in inputs:
            return []
        symbols = [rf"{h}_{{{sender}\to {self._receiver}}}" for sender in self._senders]
        values = [_number(value) for value in inputs if value is not None]
        rule, filled = (
            self._rule(notation, terms, named)
            for terms, named in ((symbols, True), (values, False))
        )
        return [
            f"{h}_{{{self._route}}} = {rule}",
            f"= {filled} = {_number(result)}" if filled != _number(result) else f"= {filled}",
        ]

    def _rule(self, notation: Notation, inputs: list[str], symbolic: bool) -> str:
        work, is_field = self._work, notation is Notation.FIELD
        if work.to_factor and work.observed is None:
            return _joined(inputs, " + ").replace("+ -", "- ") or "0"
        factor = self._graph.factor(work.factor)
        preset, strength = presets.recognise(factor)
        if (
            work.to_factor
            or self._snapshot.max_product
            or not (preset is presets.COUPLING or factor.kind is Kind.PARITY)
        ):
            pair = ("m(0)", "m(1)") if symbolic else tuple(map(_number, work.result))
            top, bottom = pair[::-1] if is_field else pair
            return (r"\frac{1}{2}" if is_field else "") + rf"\ln\frac{{{top}}}{{{bottom}}}"
        # A ratio is −2 times a field, and an even check is a coupling of infinite strength.
        terms = [
            rf"\tanh({value})" if is_field else rf"\tanh\frac{{{value}}}{{2}}" for value in inputs
        ]
        flips = len(factor.scope) * (is_field != (preset is presets.COUPLING)) + sum(factor.negated)
        if preset is presets.COUPLING:
            coupling = (
                r"\beta J"
                if symbolic
                else rf"{_number(self._graph.beta)}{{\cdot}}{_number(strength)}"
            )
            terms.insert(0, rf"\tanh({coupling})")
        product = _joined(terms, r"\,") or "1"
        sign, scale = "-" if flips % 2 else "", "" if is_field else "2"
        return rf"{sign}{scale}\,\mathrm{{atanh}}\left({product}\right)"

    def _variable(self, index: int) -> str:
        return self._symbol("x", index, self._graph.names[index])

    def _factor(self, index: int) -> str:
        return self._symbol("f", index, self._graph.factor_name(index))

    def _symbol(self, kind: str, index: int, name: str) -> str:
        """Only letters and digits of a user's name ever reach LaTeX."""
        if match := re.fullmatch(r"([A-Za-z]?)_?([0-9]{0,8})", name):
            return (match[1] or kind) + (f"_{{{match[2]}}}" if match[2] else "")
        if re.fullmatch(r"[A-Za-z0-9]{1,6}", name):
            return rf"\text{{{name}}}"
        if (kind, index) not in self._symbols:
            free = (c for c in _LETTERS[kind] if c not in self.stand_ins and c not in self._taken)
            letter = self._symbols[kind, index] = next(free)
            self.stand_ins[letter] = naming.shown(name)
        return self._symbols[kind, index]


def belief_line(heard: Sequence[Floats], belief: Floats) -> str:
    """The product of the messages that a variable has heard."""
    product = _joined([_vector(values) for values in heard], r" \odot ") or "1"
    return rf"{product} \propto {_vector(belief)}"


def _number(value: float, digits: int = 3) -> str:
    shown = text.short(value, digits).replace("−", "-").replace("∞", r"\infty")
    return re.sub(r"e(-?\d+)", r"{\\times}10^{\1}", shown)


def _joined(terms: Sequence[str], sign: str) -> str:
    return sign.join(
        terms if len(terms) <= _MOST_TERMS else [*terms[: _MOST_TERMS - 1], r"\cdots "]
    )


def _rows(rows: Iterable[str]) -> str:
    return r"\begin{pmatrix}" + r"\\".join(rows) + r"\end{pmatrix}"


def _vector(values: Floats) -> str:
    shown = [_number(value) for value in values[:_MOST_STATES].tolist()]
    return _rows(shown if len(values) <= _MOST_STATES else [*shown[:-1], r"\vdots"])


def _matrix(values: Floats) -> str:
    return _rows(" & ".join(map(_number, line)) for line in values.tolist())
