"""A sweep's CSV file, which grows a row at a time and can be resumed."""

import codecs
import csv
import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

from bethelab.errors import InputError
from bethelab.formats.atomic import atomic_write
from bethelab.formats.export.csv_cells import Cell, byte_order_mark, csv_cell, csv_line, read_cell
from bethelab.formats.parsing.source import FilePath, bytes_of, naming_file
from bethelab.sweeps.lock import locked
from bethelab.sweeps.points import Point, Row, described, plain

_MARK_COLUMN = "sweep"
_ADVICE = "; choose another name, or delete the file"


class Table:
    """The CSV file of a sweep. `columns` must include the points' own.

    `identity` tells all else that the rows depend on, and its digest ends every row. So a file of
    another model or other options, or any other file, is refused and left as it is. So is a file
    with a point that this sweep lacks, though a sweep can resume with more points. One sweep writes
    a file at a time.
    """

    def __init__(self, path: FilePath, columns: Sequence[str], identity: str) -> None:
        self.path, self.columns = Path(path), tuple(columns)
        self._mark = "s" + hashlib.sha256(identity.encode()).hexdigest()[:12]
        self._header = csv_line([*map(csv_cell, columns), _MARK_COLUMN])
        self._axes: list[str] = []
        self._rows: dict[tuple[Cell, ...], Row] = {}
        self._keys: set[tuple[Cell, ...]] = set()
        self._last_stamp: tuple[int, int] | None = None  # the file's stamp after the last write

    @contextmanager
    def opened(self, points: Sequence[Point]) -> Iterator[dict[int, Row]]:
        """The rows that are there already, by the index of their point.

        When the block ends well the rows are put in the points' order.
        """
        self._axes = list(points[0] if points else self.columns)
        keys = list(map(self._key, points))
        self._keys, self._rows = set(keys), {}
        with locked(self.path):
            existed = os.path.lexists(self.path)
            self._merge_file()
            try:
                yield {at: self._rows[key] for at, key in enumerate(keys) if key in self._rows}
            except BaseException:
                if not (existed or self._rows) and self._stamp() == self._last_stamp:
                    self.path.unlink(missing_ok=True)
                raise
            self._follow_changes()
            self._rows = {key: self._rows[key] for key in keys}
            self._rewrite()

    def add(self, row: Row) -> None:
        self._follow_changes()
        self._rows[self._key(row)] = row
        try:
            with self.path.open("ab") as file:
                file.write(self._line_of(row))
        except OSError as error:
            raise InputError(f"cannot be written: {error.strerror}", self.path) from error
        self._last_stamp = self._stamp()

    def _merge_file(self) -> None:
        """Join the file's rows to those held, and write them all."""
        with naming_file(self.path):
            rows = self._read(bytes_of(self.path)) if os.path.lexists(self.path) else []
        found = {self._key(row): row for row in rows}
        if foreign := [key for key in found if key not in self._keys]:
            point = described(dict(zip(self._axes, foreign[0], strict=True)))
            raise InputError(f"it holds another sweep, with the point {point}{_ADVICE}", self.path)
        self._rows = found | self._rows
        self._rewrite()

    def _follow_changes(self) -> None:
        """Merge in what others wrote: the lock binds only sweeps, and not on every drive."""
        if self._stamp() != self._last_stamp:
            try:
                self._merge_file()
            except InputError as error:
                cause = f"it was changed while the sweep ran: {error.cause}"
                raise InputError(cause, self.path) from error

    def _stamp(self) -> tuple[int, int] | None:
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size

    def _key(self, point: Point) -> tuple[Cell, ...]:
        return tuple(read_cell(csv_cell(plain(point[axis]))) for axis in self._axes)

    def _line_of(self, row: Row) -> bytes:
        return csv_line([*(csv_cell(row.get(column)) for column in self.columns), self._mark])

    def _rewrite(self) -> None:
        cells = (cell for row in self._rows.values() for cell in row.values())
        with atomic_write(self.path) as file:
            file.write(byte_order_mark(chain(self.columns, cells)) + self._header)
            file.writelines(map(self._line_of, self._rows.values()))
        self._last_stamp = self._stamp()

    def _read(self, data: bytes) -> list[Row]:
        data = data.removeprefix(codecs.BOM_UTF8)
        if self._header.startswith(data):
            return []
        header, *lines = data.splitlines()
        if header != self._header.rstrip():
            raise InputError("this file is there already, and is not this sweep's" + _ADVICE)
        rows = []
        for number, line in enumerate(lines, 2):
            cells = []
            with suppress(csv.Error):
                cells = next(csv.reader([line.decode(errors="replace")]))
            whole = len(cells) == len(self.columns) + 1 and len(cells[-1]) >= len(self._mark)
            if whole and cells[-1] == self._mark:
                rows.append(dict(zip(self.columns, map(read_cell, cells), strict=False)))
            elif whole:
                cause = "this row is of another model, or of other options"
                raise InputError(cause + _ADVICE, place=f"line {number}")
            elif line and (number <= len(lines) or data.endswith(b"\n")):
                raise InputError("this is not a row of the sweep" + _ADVICE, place=f"line {number}")
        return rows
