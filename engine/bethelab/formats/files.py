"""The list of formats, and loading and saving through it."""

import re
import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from bethelab.errors import AmbiguousFormat, InputError, InputWarning
from bethelab.formats import (
    alist,
    bethe,
    bif,
    dimacs,
    dsc,
    genie,
    hugin,
    libdai,
    netica,
    quasi_cyclic,
    uai,
    xmlbif,
)
from bethelab.formats.atomic import atomic_write
from bethelab.formats.evidence import apply_evidence
from bethelab.formats.export import dot, tikz
from bethelab.formats.format import Format, Reader, Reading, Writer
from bethelab.formats.parsing.compression import COMPRESSED_SUFFIXES, plain_name, unpacked
from bethelab.formats.parsing.source import FilePath, naming_file, quoted
from bethelab.model import FactorGraph
from bethelab.model.variables import Observations
from bethelab.progress import Progress, silent

FORMATS: tuple[Format, ...] = (
    bethe.FORMAT,
    uai.FORMAT,
    uai.LOG_FORMAT,
    libdai.FORMAT,
    bif.FORMAT,
    xmlbif.FORMAT,
    hugin.FORMAT,
    genie.FORMAT,
    netica.FORMAT,
    dsc.FORMAT,
    dimacs.FORMAT,
    alist.FORMAT,
    quasi_cyclic.FORMAT,
    dot.FORMAT,
    tikz.FORMAT,
)
READ_SUFFIXES = ", ".join(each.suffixes[0] for each in FORMATS if each.readable)
WRITTEN_SUFFIXES = ", ".join(each.suffixes[0] for each in FORMATS if each.writable)
FORMAT_NAMES = ", ".join(
    name
    for each in FORMATS
    if each.readable
    for name in (each.suffixes[0][1:], *(dialect.name for dialect in each.dialects))
)

_BY_SUFFIX = {suffix: each for each in FORMATS for suffix in each.suffixes}
_NOT_MODELS = {
    ".evid": "this is evidence; name the model, and give this file as its evidence",
    ".neta": "Netica's binary files cannot be read; have Netica save the network as .dne",
    **{
        s: f"{f.name} files can be written but not read"
        for s, f in _BY_SUFFIX.items()
        if not f.read
    },
}
_HEAD_BYTES = 2**18
_COMMENTS = re.compile(r"(?:\s++|(?:#|%|//|[cC](?!\w)).*+|/\*[\s\S]*?\*/)*+")


def format_of(path: FilePath) -> Format:
    """The format that a file's suffix stands for, in any letter case."""
    suffix = Path(path).suffix.lower()
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    if suffix in COMPRESSED_SUFFIXES:
        raise InputError(f"compressed files are read but not written; leave out {suffix}", path)
    raise InputError(f"{_unknown(suffix)}; {WRITTEN_SUFFIXES} are written", path)


def _unknown(suffix: str) -> str:
    return f"the suffix {suffix} names no known format" if suffix else "the name has no suffix"


def writer_of(path: FilePath) -> Writer:
    """The writer for a file name. Ask early, to refuse a bad name before any work."""
    chosen = format_of(path)
    if chosen.write is None:
        cause = f"{chosen.name} files can be read but not written; use {WRITTEN_SUFFIXES}"
        raise InputError(cause, path)
    return chosen.write


def load(
    path: FilePath,
    evidence: FilePath | Observations | None = None,
    *,
    format: str | None = None,
    progress: Progress = silent,
) -> FactorGraph:
    """Read a model, and observe `evidence`: a UAI evidence file, or a dictionary of states.

    The file may be compressed. `format` names its format or dialect, for a file whose suffix and
    content leave that open. What looks like a mistake in the file gives an `InputWarning`.
    """
    reading = read_file(path, evidence, format=format, progress=progress)
    for warning in reading.warnings:
        warnings.warn(f"{path}: {warning}", InputWarning, stacklevel=2)
    return reading.graph


def read_file(
    path: FilePath,
    evidence: FilePath | Observations | None = None,
    *,
    format: str | None = None,
    progress: Progress = silent,
) -> Reading:
    """As `load`, but it returns its notes and warnings with the model."""
    with naming_file(path):
        named = None if format is None else reader_named(format)
        if not named and (cause := _NOT_MODELS.get(plain_name(path).suffix.lower())):
            raise InputError(cause)
        data, suffix = unpacked(path, _BY_SUFFIX.keys() - _NOT_MODELS.keys(), progress)
        chosen, read = named or _recognised(data, suffix)
        try:
            reading = replace(read(data, progress), format=chosen)
        except InputError as error:
            if not (named or suffix in chosen.suffixes or isinstance(error, AmbiguousFormat)):
                error.cause += f" (read as {chosen.name}, going by how the file starts)"
            raise
    if isinstance(evidence, Mapping):
        reading.graph.observe(evidence)
    elif evidence is not None:
        apply_evidence(reading.graph, evidence)
    return reading


def reader_named(name: str) -> tuple[Format, Reader]:
    """The format and reader with this suffix, name or dialect, in any letter case."""
    wanted = str(name).lower().removeprefix(".")
    for each in FORMATS:
        if each.read and (f".{wanted}" in each.suffixes or wanted == each.name.lower()):
            return each, each.read
        for dialect in each.dialects:
            if wanted == dialect.name:
                return each, dialect.read
    raise InputError(f"no format is named {quoted(name)}; choose from {FORMAT_NAMES}")


def _recognised(data: bytes, suffix: str) -> tuple[Format, Reader]:
    """The suffix's format, unless the file opens with the keywords of another."""
    head = re.sub(r"\r\n?", "\n", data[:_HEAD_BYTES].decode("utf-8-sig", "replace"))
    head = _COMMENTS.sub("", head, count=1)

    def fits(candidate: Format) -> bool:
        return bool(candidate.opening and re.match(candidate.opening, head, re.IGNORECASE))

    chosen = _BY_SUFFIX.get(suffix)
    if not (chosen and (head[:1].isdigit() or fits(chosen))):
        chosen = next(filter(fits, FORMATS), chosen)
    if chosen is None or chosen.read is None:
        raise InputError(
            f"{_unknown(suffix)}, and the content is not recognised. Give the file the suffix of"
            f" its format ({READ_SUFFIXES}), or name the format with --format"
        )
    return chosen, chosen.read


def save(graph: FactorGraph, path: FilePath, *, progress: Progress = silent) -> None:
    """Write a model. If that fails or is cancelled, a file already there stays as it was."""
    write = writer_of(path)
    with naming_file(path), atomic_write(path) as file:
        for piece in write(graph.copy(), progress):
            # Half a surrogate pair, which UTF-8 cannot hold, becomes its JSON escape.
            file.write(piece.encode(errors="backslashreplace"))


def losses(graph: FactorGraph, path: FilePath) -> list[str]:
    """In plain words, what saving this graph under that name would drop."""
    dropped = format_of(path).losses
    return dropped(graph) if dropped else []
