"""The solutions of one model that quantities share. Each is found when first asked for."""

from typing import TYPE_CHECKING, cast

import bethelab
from bethelab.arrays import Floats
from bethelab.caching import cached_property
from bethelab.errors import InputError
from bethelab.families.applications import Application, application_of
from bethelab.model import FactorGraph
from bethelab.progress import Progress
from bethelab.result import Result, Status
from bethelab.run.methods import BP, KIKUCHI, MEAN_FIELD, Method, method_of
from bethelab.run.snapshot import RunSnapshot
from bethelab.run.verdict import Phase

if TYPE_CHECKING:
    from bethelab.analysis.loops.loop_series import LoopSeries
    from bethelab.analysis.temperature.thermodynamics import Thermodynamics
    from bethelab.bp.free_energy import BetheFreeEnergy
    from bethelab.bp.snapshot import Snapshot
    from bethelab.codes.decoding import DecoderComparison


class SolvedModel:
    """One model solved by each method, on demand. With no answer, an `InputError` says why.

    A method's numbers are those after `sweep` sweeps with the graph's settings, or else at its end.
    """

    def __init__(
        self, graph: FactorGraph, rival: FactorGraph | None, sweep: int | None, progress: Progress
    ) -> None:
        self.graph, self.rival, self.sweep, self.progress = graph, rival, sweep, progress

    @cached_property
    def exact_result(self) -> Result:
        return bethelab.exact(self.graph, progress=self.progress)

    @property
    def exact(self) -> Result:
        return _answered(self.exact_result)

    @cached_property
    def thermodynamics(self) -> "Thermodynamics":
        return bethelab.thermodynamics(self.graph, method="exact", progress=self.progress)

    @property
    def mean_field(self) -> Result:
        return self._checked(self._mean_field)

    @property
    def kikuchi(self) -> Result:
        return self._checked(self._kikuchi)

    @property
    def snapshot(self) -> "Snapshot":
        self._checked(self._snapshot.result(self.graph))
        return self._snapshot

    @cached_property
    def _mean_field(self) -> Result:
        return self._result(MEAN_FIELD)

    @cached_property
    def _kikuchi(self) -> Result:
        return self._result(KIKUCHI)

    @cached_property
    def _snapshot(self) -> "Snapshot":
        from bethelab.analysis.settling import settle

        if self.sweep is not None:
            return cast("Snapshot", self._stopped(BP, self.sweep))
        return settle(self.graph.freeze(), self.graph.settings, self.progress)

    def _result(self, method: Method) -> Result:
        if self.sweep is not None:
            return self._stopped(method, self.sweep).result(self.graph)
        return method.solve(self.graph, seed=self.graph.settings.seed, progress=self.progress)

    def _stopped(self, method: Method, sweep: int) -> RunSnapshot:
        run = method.begin(self.graph, memory=0, progress=self.progress)
        run.seek(sweep * run.sweep_length, self.progress)
        return run.snapshot()

    def _checked(self, result: Result) -> Result:
        """Refuse a result that did not converge, unless its run was stopped on purpose."""
        is_stopped = self.sweep is not None and result.status is not Status.CONTRADICTION
        return result if is_stopped else _answered(result)

    @property
    def bethe(self) -> "BetheFreeEnergy":
        if (found := self.snapshot.free_energy) is None:
            raise InputError("these messages have no free energy")
        return found

    @cached_property
    def loop_series(self) -> "LoopSeries":
        graph = self.graph
        series = bethelab.loop_series(graph, settings=graph.settings, progress=self.progress)
        if not series.complete:
            raise InputError("there are too many generalised loops to list them all")
        return series

    @property
    def last_beliefs(self) -> Floats:
        """Where the model's own run ends, at rest or not, as the window shows it."""
        settings = self.graph.settings
        sweep = settings.max_sweeps if self.sweep is None else self.sweep
        last = self._stopped(method_of(settings), sweep)
        if last.verdict.phase is Phase.CONTRADICTION:
            raise InputError(last.verdict.text)
        return last.beliefs

    @property
    def application(self) -> Application:
        if (found := application_of(self.graph)) is None:
            raise InputError("this model is not a picture, a track, a Sudoku or a map")
        return found

    @cached_property
    def decoding(self) -> "DecoderComparison":
        limit = {} if self.sweep is None else {"max_sweeps": self.sweep}
        return bethelab.codes.decode(self.graph, progress=self.progress, **limit)


def _answered(result: Result) -> Result:
    if result.status not in (Status.EXACT, Status.CONVERGED):
        raise InputError(result.note or result.status.value.replace("-", " "))
    return result
