"""Compressed files: gzip, bzip2, xz, and a zip archive of one model."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Collection
from pathlib import Path, PurePosixPath
from typing import IO

from bethelab.errors import InputError
from bethelab.formats.parsing.source import FilePath, bytes_of, quoted
from bethelab.model import limits
from bethelab.progress import Progress

COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zip")

_MAGIC = re.compile(
    rb"(?P<gz>\x1f\x8b)|(?P<bz2>BZh[1-9])|(?P<xz>\xfd7zXZ\0)|(?P<zip>PK[\3\5][\4\6])"
)
_TAR_MAGIC = slice(257, 262)
_MOST_BYTES = 2**30  # A few megabytes can hold 1,000 times as much, and must not fill the memory.
_PIECE_BYTES = 2**20


def plain_name(path: FilePath) -> Path:
    """The path without the suffix of its compression.

    >>> plain_name("grid.uai.GZ").name
    'grid.uai'
    """
    file = Path(path)
    return file.with_suffix("") if file.suffix.lower() in COMPRESSED_SUFFIXES else file


def unpacked(path: FilePath, wanted: Collection[str], progress: Progress) -> tuple[bytes, str]:
    """A file's content, and the suffix of that in lower case.

    Of several files in a zip archive, it takes the one with a `wanted` suffix.
    """
    data, name = bytes_of(path), plain_name(path).name
    if magic := _MAGIC.match(data):
        try:
            if magic["zip"]:
                archive = zipfile.ZipFile(io.BytesIO(data))
                name = _member(archive, wanted)
                data = _within_limit(archive.open(name), progress)
            else:
                opener = gzip.open if magic["gz"] else bz2.open if magic["bz2"] else lzma.open
                data = _within_limit(opener(io.BytesIO(data)), progress)
        except InputError:
            raise
        except EOFError:
            raise InputError("the compressed data ends early; is the file cut off?") from None
        except (
            OSError,
            RuntimeError,
            ValueError,
            lzma.LZMAError,
            zipfile.BadZipFile,
            zlib.error,
        ) as error:
            raise InputError(f"cannot be decompressed: {error}") from None
    if data[_TAR_MAGIC] == b"ustar" and b"\0" in data[: _TAR_MAGIC.start]:
        raise InputError("this is a tar archive; unpack it, and open the model in it")
    return data, PurePosixPath(name).suffix.lower()


def _member(archive: zipfile.ZipFile, wanted: Collection[str]) -> str:
    """Hidden files, which macOS adds to an archive, do not count."""
    files = [PurePosixPath(each.filename) for each in archive.infolist() if not each.is_dir()]
    files = [file for file in files if not file.name.startswith(".")]
    names = [str(file) for file in [f for f in files if f.suffix.lower() in wanted] or files]
    if not names:
        raise InputError("the archive is empty")
    if len(names) > 1:
        raise InputError(
            f"the archive holds {len(names):,} files that could be meant,"
            f" {quoted(', '.join(names))}; unpack it, and open one of them"
        )
    return next(name for name in archive.namelist() if str(PurePosixPath(name)) == names[0])


def _within_limit(stream: IO[bytes] | io.BufferedIOBase, progress: Progress) -> bytes:
    limit, content = min(limits.FILE_BYTES, _MOST_BYTES), io.BytesIO()
    with stream:
        while piece := stream.read(_PIECE_BYTES):
            progress(0)
            if content.tell() + len(piece) > limit:
                raise InputError(f"decompressed, it passes the limit of {limit:,} bytes")
            content.write(piece)
    return content.getvalue()
