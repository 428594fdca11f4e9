"""The HTML tables that a Jupyter notebook shows for a result."""

from itertools import islice
from typing import TYPE_CHECKING

from bethelab.markup import LEFT, MOST_ITEMS, MOST_ROWS, cell, escaped, number, table

if TYPE_CHECKING:
    from bethelab.result import Marginals, Result

_LONGEST_NOTE = 300
_BAR = "background:linear-gradient(to right,#1f78d144 {0:.0%},transparent {0:.0%})"


def result_table(result: "Result") -> str:
    facts = {"method": result.method, "status": result.status.value, "solver": result.solver}
    numbers = {"ln Z": result.ln_z, "F = −ln Z": result.free_energy}
    numbers |= {
        name.replace("ln_z", "ln Z").replace("_", " "): v for name, v in vars(result).items()
    }
    facts |= {name: number(v, 12) for name, v in numbers.items() if isinstance(v, float)}
    facts |= {"sweeps": f"{result.sweeps:,}" if result.sweeps else "", "note": result.note}
    rows = [
        f"<th {LEFT}>{name}</th>{cell(escaped(fact, _LONGEST_NOTE))}"
        for name, fact in facts.items()
        if fact
    ]
    beliefs = marginals_table(result.marginals) if result.marginals else ""
    return table((), rows, len(rows)) + beliefs


def marginals_table(marginals: "Marginals") -> str:
    """A row for each variable. Of many states, the likeliest are shown."""
    rows, widest = [], 1
    for name in islice(marginals, MOST_ROWS):
        shares, states = marginals[name], marginals.states(name)
        shown = sorted((-shares).argsort(kind="stable")[:MOST_ITEMS].tolist())
        cells = [cell(escaped(name))] + [
            f'<td style="text-align:left;padding:2px 10px;{_BAR.format(shares[state])}">'
            f"{escaped(states[state])}: <b>{number(shares[state], 4)}</b></td>"
            for state in shown
        ]
        if len(shares) > len(shown):
            cells.append(cell(f"and {len(shares) - len(shown):,} more"))
        rows.append("".join(cells))
        widest = max(widest, len(cells) - 1)
    heading = f'<th {LEFT}>variable</th><th colspan="{widest}" {LEFT}>marginal</th>'
    return table([heading], rows, len(marginals))
