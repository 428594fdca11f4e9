"""Parameter sweeps: one function at many points, on local cores or a Dask cluster, resumable."""

from bethelab.formats.export.csv_cells import Cell
from bethelab.sweeps.points import Point, Row, Work, grid
from bethelab.sweeps.runner import run_sweep
from bethelab.sweeps.table import Table

__all__ = ["Cell", "Point", "Row", "Table", "Work", "grid", "run_sweep"]
