"""Model files: `load` and `save` go through one of `FORMATS`."""

from bethelab.formats.atomic import atomic_write
from bethelab.formats.bethe import from_text, to_text
from bethelab.formats.evidence import apply_evidence, evidence_beside
from bethelab.formats.files import FORMATS, format_of, load, losses, read_file, save
from bethelab.formats.format import Format, Reading
from bethelab.formats.parsing.compression import COMPRESSED_SUFFIXES, plain_name

__all__ = [
    "COMPRESSED_SUFFIXES",
    "FORMATS",
    "Format",
    "Reading",
    "apply_evidence",
    "atomic_write",
    "evidence_beside",
    "format_of",
    "from_text",
    "load",
    "losses",
    "plain_name",
    "read_file",
    "save",
    "to_text",
]
