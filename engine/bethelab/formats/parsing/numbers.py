"""Files that are one long run of numbers: read into one array, and written from one.

numpy keeps the GIL while it turns text into numbers, so the work goes piece by piece.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice

import numpy as np

from bethelab.arrays import Floats, Ints, starts_of
from bethelab.errors import InputError
from bethelab.formats.parsing.source import quoted
from bethelab.progress import Progress

PIECE = 2**14
"""How many numbers or records are handled between two calls of `progress`."""

PARSED = 0.8
"""The share of loading that is done once the text has been parsed."""

HASH_COMMENT = re.compile("#.*")
LINE_END = re.compile("\n")
_PIECE_CHARACTERS = 2**17
_WORD = re.compile(r"\S+")
_SPACE = re.compile(r"\s")
_NUMBER = re.compile(r"[+-]?(\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?", re.ASCII)
_TINY_EXPONENT = re.compile(r"-(?<=[eE]-)0*[1-9]\d\d")


def number(word: str) -> float:
    """One decimal number, which float64 must be able to hold."""
    match = _NUMBER.fullmatch(word)
    if not match:
        hint = "; decimals take a point" if re.fullmatch(r"-?\d+,\d+", word) else ""
        raise InputError(f"expected a number, not {quoted(word)}{hint}")
    value = float(word)
    if abs(value) == np.inf or (value == 0 and match[1].strip("0.")):
        raise InputError(f"{quoted(word)} is beyond the range of 64-bit floats")
    return value


def numbers_in(text: str, first_line: int, progress: Progress) -> Floats:
    """The numbers of one table within a file."""
    if len(text) < 200:  # numpy would take longer to get ready
        return _word_by_word(text, first_line)
    return Numbers(text, progress, comment=None, first_line=first_line).values


class Numbers:
    """All the numbers of a text, in `values`, and a cursor that moves through them."""

    def __init__(
        self,
        text: str,
        progress: Progress,
        *,
        comment: re.Pattern[str] | None = HASH_COMMENT,
        first_line: int = 1,
    ) -> None:
        self.position = 0
        self._pieces: list[tuple[int, str]] = []
        arrays, line, done = [np.empty(0)], first_line, 0
        for piece in _pieces(text, comment):
            self._pieces.append((line, piece))
            arrays.append(_parsed(piece, line))
            line, done = line + piece.count("\n"), done + len(piece)
            progress(PARSED * (done / len(text)))
        self._piece_start = starts_of(np.array([len(array) for array in arrays[1:]], np.int64))
        self.values: Floats = np.concatenate(arrays)

    @property
    def remaining(self) -> int:
        return len(self.values) - self.position

    def count_on_line(self) -> int:
        """How many numbers stand on the line of the next one, from that one on."""
        if not self.remaining:
            return 0
        which = bisect_right(self._piece_start, self.position) - 1
        piece, index = self._pieces[which][1], self.position - self._piece_start[which]
        word = next(islice(_WORD.finditer(piece), index, None))
        return len(piece[word.start() :].partition("\n")[0].split())

    def take(self, count: int, what: str) -> range:
        """Move over so many numbers, and return where they are."""
        if count > self.remaining:
            raise self.cut_off(what)
        self.position += count
        return range(self.position - count, self.position)

    def whole(self, what: str, low: int, high: int) -> int:
        return int(self.wholes(1, what, low, high)[0])

    def wholes(self, count: int, what: str, low: int, high: int | Ints) -> Ints:
        taken = self.take(count, what)
        return self.wholes_at(np.arange(taken.start, taken.stop), what, low, high)

    def wholes_at(self, indices: Ints, what: str, low: int, high: int | Ints) -> Ints:
        """The numbers at these indices, which must be whole and from `low` to `high`."""
        values = self.values[indices]
        good = (values >= low) & (values <= high) & (values == np.floor(values))
        if not good.all():
            bad = int(good.argmin())
            most = int(np.broadcast_to(high, len(values))[bad])
            wanted = f"a whole number from {low:,} to {most:,}" if most > low else str(low)
            raise self.error(indices[bad], f"{what} must be {wanted}, not {values[bad]:.15g}")
        return values.astype(np.int64)

    def records(
        self, count: int, kinds: Sequence[tuple[str, int]], width: int, progress: Progress
    ) -> tuple[Ints, Ints]:
        """Move over records that are each a length n and then `width` × n numbers.

        There are `count` rounds of one record of each kind, a kind being the name of its length
        and the most that it may be. Returns where each record starts, and its n.
        """
        values, at, total = self.values.data, self.position, count * len(kinds)
        batches, end = [np.empty(0, np.int64)], len(values)
        for done in range(0, total, PIECE):
            progress(PARSED)
            batch = []
            for _ in range(min(PIECE, total - done)):
                if at >= end:
                    break
                batch.append(at)
                at += 1 + width * abs(int(values[at]))
            batches.append(np.array(batch, np.int64))
            if at >= end:
                break
        starts = np.concatenate(batches)
        for which, (what, most) in enumerate(kinds):
            self.wholes_at(starts[which :: len(kinds)], what, 0, most)
        if len(starts) < total or at > end:
            raise self.cut_off(f"the rest of the {count:,} factors")
        self.position = at
        return starts, self.values[starts].astype(np.int64)

    def check_weights(self, indices: Ints, advice: str = "") -> None:
        for index in indices[self.values[indices] < 0][:1]:
            cause = f"a table entry cannot be negative: {self.values[index]:.15g}"
            raise self.error(index, cause + advice)

    def finish(self, last: str) -> None:
        if self.remaining:
            raise self.error(self.position, f"more numbers follow {last}; is a count too small?")

    def cut_off(self, what: str) -> InputError:
        return self.error(len(self.values) - 1, f"the file ends early: {what} is missing")

    def error(self, index: int, cause: str) -> InputError:
        """An error on the line of the number with this index."""
        if index < 0:
            return InputError(cause)
        which = bisect_right(self._piece_start, index) - 1
        line, piece = self._pieces[which]
        return _at_word(cause, line, piece, index - self._piece_start[which])

    @contextmanager
    def placing_factors(self, index_of: Callable[[int], int]) -> Iterator[None]:
        """Turn the factor that the model finds at fault into a line of the file."""
        try:
            yield
        except InputError as error:
            if error.factor is None:
                raise
            raise self.error(index_of(error.factor), error.cause) from None


def _pieces(text: str, comment: re.Pattern[str] | None) -> Iterator[str]:
    """The text without its comments, cut at line ends, or at spaces where a line is long."""
    for lines in cut(text, LINE_END):
        yield from cut(comment.sub("", lines) if comment else lines, _SPACE, 2 * _PIECE_CHARACTERS)


def cut(text: str, boundary: re.Pattern[str], length: int = _PIECE_CHARACTERS) -> Iterator[str]:
    """The text in pieces, each ending at the first boundary after so many characters."""
    start = 0
    while start < len(text):
        found = boundary.search(text, start + length)
        end = found.end() if found else len(text)
        yield text[start:end]
        start = end


def _parsed(piece: str, line: int) -> Floats:
    if piece.isspace():
        return np.empty(0)
    try:
        values = np.loadtxt([piece.replace("\n", " ")], comments=None, ndmin=1)
        if np.isfinite(values).all() and (values.all() or not _TINY_EXPONENT.search(piece)):
            return values
    except ValueError:
        pass
    return _word_by_word(piece, line)


def _word_by_word(piece: str, line: int) -> Floats:
    """The slow way, which knows where the fault is."""
    values = []
    try:
        for word in piece.split():
            values.append(number(word))
    except InputError as error:
        raise _at_word(error.cause, line, piece, len(values)) from None
    return np.array(values)


def _at_word(cause: str, first_line: int, piece: str, index: int) -> InputError:
    word = next(islice(_WORD.finditer(piece), index, None))
    line = first_line + piece.count("\n", 0, word.start())
    return InputError(cause, place=f"line {line}")


def spelled(values: Floats, line_ends: Ints, progress: Progress) -> Iterator[str]:
    """The shortest text that reads back as `values`, with a line end after each index given."""
    breaks = np.bincount(line_ends, minlength=len(values))
    gaps = np.array(["\n" * count or " " for count in range(breaks.max() + 1)], object)
    for start in range(0, len(values), PIECE):
        progress(start / len(values))
        piece = slice(start, start + PIECE)
        words = map(str.__add__, map(repr, values[piece].tolist()), gaps[breaks[piece]].tolist())
        yield "".join(words).replace(".0 ", " ").replace(".0\n", "\n")
