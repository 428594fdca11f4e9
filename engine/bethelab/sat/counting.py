"""The Bethe count of a formula's solutions."""

from typing import TYPE_CHECKING

from bethelab.run.verdict import Phase

if TYPE_CHECKING:
    from bethelab.bp.snapshot import Snapshot

_AT_REST = (Phase.EXACT, Phase.CONVERGED, Phase.DRIFTING)


def ln_count(snapshot: "Snapshot") -> float | None:
    """ln Z_Bethe = −F where BP has come to rest, and None elsewhere.

    Solutions have no energy, so this is the Bethe entropy, and Z counts them.
    """
    if snapshot.verdict.phase not in _AT_REST or snapshot.free_energy is None:
        return None
    return 0.0 - snapshot.free_energy
