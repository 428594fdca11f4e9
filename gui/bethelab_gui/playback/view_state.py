"""The view state: what a window shows of its run at one moment, as a frozen value."""

from dataclasses import dataclass

from bethelab import FactorGraph, Result
from bethelab.run.frames import Curve, Frame
from bethelab.run.snapshot import RunSnapshot


@dataclass(frozen=True)
class ViewState:
    """All that the headline numbers and the free energy plot are drawn from.

    `Workspace.view_state` makes one. An export keeps it while the window moves on.
    """

    graph: FactorGraph
    frame: Frame | None
    problem: str  # why there is no frame
    curve: Curve
    previous_curve: Curve  # of the run before the last edit
    lower_free_energy: float | None  # of a fixed point below the frame's, if one is known
    bethe_minimum: float | None  # its F, if BP has failed to settle on this model
    exact: Result | None  # None while it is hidden, as `band` and `sampled` are
    band: tuple[float, float] | None
    sampled: RunSnapshot | None  # the estimate so far, where exact is too large
    widest_error: float  # that it has had
    is_sampling: bool
    exact_hidden: bool
    exact_cancelled: bool
    is_bayesian_network: bool
    plots_belief_form: bool
    plots_residual: bool

    @property
    def sampled_error(self) -> float | None:
        """None unless there is a sampled line that can be trusted."""
        return self.sampled.ln_z_error if self.sampled else None
