"""Words and number formats that several views share."""

import math

from bethelab import Result, Status
from bethelab_gui.base import text
from bethelab_gui.workspace import Workspace

PENDING, HIDDEN = "…", "hidden"
AT_REST = "at the fixed point"

_LARGEST_LOG = 700


def full_sentence(words: str) -> str:
    """From a note or an error of the engine.

    >>> full_sentence("exact needs 34 GB"), full_sentence("")
    ('Exact needs 34 GB.', '')
    """
    is_closed = not words or words.endswith((".", "…"))
    return text.sentence(words if is_closed else f"{words}.")


def signed(count: int) -> str:
    return f"{count:+}".replace("-", "−") if count else "0"


def too_large(note: str) -> tuple[str, str]:
    """For a tile of an exact value: what stands in for the number, and why."""
    return "too large", note.removeprefix("exact ")


def why_no_exact(workspace: Workspace) -> tuple[str, str] | None:
    """As `too_large`, for any reason. None if the exact answer is there to be shown."""
    if (exact := workspace.exact) is None:
        return HIDDEN if workspace.exact_hidden else PENDING, ""
    if exact.status is Status.TOO_LARGE:
        return ("cancelled", "") if workspace.reference.cancelled else too_large(exact.note)
    return None


def why_no_marginals(workspace: Workspace) -> tuple[str, str] | None:
    """They can come later than ln Z, or be out of reach where it is not."""
    exact, reference = workspace.exact, workspace.reference
    if exact is None or len(exact.marginals) or exact.status is Status.TOO_LARGE:
        return why_no_exact(workspace)
    if exact.status is Status.CONTRADICTION:
        return "Z = 0", ""
    if reference.is_solving or reference.cancelled:
        return PENDING if reference.is_solving else "cancelled", ""
    return too_large(exact.note)


def free_energy(result: Result | None) -> str:
    if result is None:
        return PENDING
    if result.free_energy is not None:
        return text.number(result.free_energy)
    return {Status.CONTRADICTION: "Z = 0", Status.TOO_LARGE: "too large"}.get(result.status, "+∞")


def exact_free_energy(workspace: Workspace) -> tuple[str, str]:
    """For a tile."""
    return why_no_exact(workspace) or (free_energy(workspace.exact), "−ln Z")


def exact_level(workspace: Workspace) -> float:
    """For a plot, where NaN leaves the line out."""
    exact = workspace.exact
    return math.nan if exact is None or exact.free_energy is None else exact.free_energy


def gives_exact_away(result: Result, workspace: Workspace) -> bool:
    """Whether its note would tell the room that this is the hidden answer."""
    return workspace.exact_hidden and result.status is Status.EXACT


def exponential(logarithm: float | None, *, whole: bool = False, digits: int = 4) -> str:
    """e to this power, also far outside the range of a float.

    >>> exponential(math.log(85), whole=True), exponential(-2000 * math.log(2))
    ('85', '8.710e−603')
    """
    if logarithm is None:
        return text.NOTHING
    if _LARGEST_LOG < abs(logarithm) < math.inf:
        carry = 0.22 * 10.0**-digits  # 9.9996 must not round to 10.000
        power = math.floor(logarithm / math.log(10) + carry)
        mantissa = math.exp(logarithm - power * math.log(10))
        return f"{mantissa:.{digits - 1}f}e{power}".replace("-", "−")
    value = math.exp(logarithm)
    is_whole = (whole or value >= 10 ** (digits - 1)) and value < 5e8
    return f"{value:,.0f}" if is_whole else text.short(value, digits)
