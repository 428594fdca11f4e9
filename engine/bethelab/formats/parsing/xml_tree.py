"""XML as a tree whose elements know their lines. Entities are refused, and nothing is fetched."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from xml.parsers.expat import ErrorString

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import ParseError, XMLParser

from bethelab.arrays import Floats
from bethelab.errors import InputError
from bethelab.formats.parsing.numbers import PARSED, numbers_in
from bethelab.formats.parsing.source import quoted
from bethelab.model import limits
from bethelab.progress import Progress

_PIECE_BYTES = 2**16
# Some releases of aGrUM write comments with single dashes.
_MISSPELT_COMMENT = re.compile(rb"<!- [^<>\n]*->")


@dataclass
class Element:
    """An XML element. Its tag and attribute names are in lower case, without a namespace."""

    tag: str
    attributes: dict[str, str]
    line: int
    children: list["Element"] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip()

    def all(self, *tags: str) -> list["Element"]:
        return [child for child in self.children if child.tag in tags]

    def one(self, tag: str) -> "Element":
        found = self.all(tag)
        if len(found) != 1:
            raise self.error(f"<{self.tag}> needs one <{tag}>, but has {len(found)}")
        return found[0]

    def words(self, tag: str) -> list[str]:
        return [word for child in self.all(tag) for word in child.text.split()]

    def attribute(self, name: str) -> str:
        if name not in self.attributes:
            raise self.error(f"<{self.tag}> needs the attribute {name!r}")
        return self.attributes[name]

    def numbers(self, progress: Progress) -> Floats:
        text = "".join(self.pieces).replace(", ", "  ")
        return numbers_in(text, self.line, lambda _: progress(PARSED))

    def error(self, cause: str) -> InputError:
        return InputError(cause, place=f"line {self.line}")


class _Builder:
    """Builds the tree of elements from the parser's events."""

    def __init__(self, line: Callable[[], int]) -> None:
        self._line = line
        self._open = [Element("", {}, 0)]

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        named = {_plain(name): value for name, value in attributes.items()}
        element = Element(_plain(tag), named, self._line())
        if len(self._open) > limits.XML_DEPTH:
            raise element.error(f"elements are nested deeper than the limit of {limits.XML_DEPTH}")
        self._open[-1].children.append(element)
        self._open.append(element)

    def data(self, text: str) -> None:
        self._open[-1].pieces.append(text)

    def end(self, tag: str) -> None:
        self._open.pop()

    def close(self) -> Element:
        return self._open[0].children[0]


def _plain(name: str) -> str:
    return name.rpartition("}")[2].lower()


def parsed(data: bytes, root_tag: str, progress: Progress) -> Element:
    # XML allows nothing before its declaration, but pasted files often start with a blank line.
    body = _MISSPELT_COMMENT.sub(b"", data.lstrip())
    skipped = data[: len(data) - len(data.lstrip())].count(b"\n")

    def line() -> int:
        return skipped + int(expat.CurrentLineNumber)

    parser = XMLParser(target=_Builder(line))
    expat, fed = parser.parser, False
    try:
        for start in range(0, len(body), _PIECE_BYTES):
            progress(PARSED * start / len(body))
            parser.feed(body[start : start + _PIECE_BYTES])
        fed = True
        root: Element = parser.close()
    except InputError:
        raise
    except ParseError as error:
        cause = f"this is not well-formed XML: {ErrorString(error.code)}"
        raise InputError(
            "the file ends early" if fed else cause, place=f"line {skipped + error.position[0]}"
        ) from None
    except DefusedXmlException:
        raise InputError("XML entities are not allowed", place=f"line {line()}") from None
    except (LookupError, ValueError):
        raise InputError("the declared encoding cannot be read; save the file as UTF-8") from None
    if root.tag != root_tag:
        raise root.error(f"expected the element <{root_tag}>, not {quoted(root.tag)}")
    return root
