"""A lesson file cut into its headings and entries, each with its line. Nothing is built yet."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path

from bethelab import InputError
from bethelab.formats.parsing.source import bytes_of, naming_file, naming_place, quoted, text_of

FENCE = "```"
MOST_SCENES = 200
MOST_BYTES = 2**25
_MOST_ENTRIES = 500
_LONGEST = 20_000

_GRAPH_KEYS = ("variable", "factor", "table", "rename", "remove", "move")
MODEL_KEYS = (
    "model",
    "field",
    "coupling",
    "observe",
    "send",
    "beta",
    "run",
    "cluster",
    *_GRAPH_KEYS,
)
_DISPLAY_KEYS = ("show", "fade", "then", "camera", "colouring", "speed")
SETUP_KEYS = (
    "at",
    "step",
    "select",
    "view",
    "messages",
    "exact",
    "nudged_at",
    "sent_by_hand",
    "warm_start",
    *_DISPLAY_KEYS,
)
PROSE_KEYS = ("try", "question", "choice", "hint", "working")
KEYS = (*MODEL_KEYS, "rival", "look", *SETUP_KEYS, *PROSE_KEYS, "answer", "beat")
# Keys only in lower case and outside a paragraph of text, since a sentence may begin so.
_PLAIN_WORDS = ("look", *_DISPLAY_KEYS, "hint", "beat", *_GRAPH_KEYS)
_LISTED_KEYS = ("", "try", "working")
_ITEM = re.compile(r"(-|\d\d?\.)[ \t]+(.*)")
_FENCED_KEYS = ("model", "rival", "warm_start")
_KEYED = re.compile(r"([A-Za-z_]+)[ \t]*:(.*)")
HEADING = re.compile(r"(#{1,2})(?!#)\s*(.*)")


@dataclass
class LessonEntry:
    """A `key: value` line, or a paragraph of text, whose key is empty. `block` is fenced text.

    An item of a list has a `bullet`, and the key of the paragraph that it is under.
    """

    key: str
    value: str
    line: int
    block: str | None = None
    bullet: str = ""

    def blamed(self) -> AbstractContextManager[None]:
        return naming_place(f"line {self.line}")


@dataclass
class Section:
    """A heading and the entries under it."""

    title: str
    line: int
    entries: list[LessonEntry] = field(default_factory=list)

    def having(self, *keys: str) -> list[LessonEntry]:
        return [entry for entry in self.entries if entry.key in keys]

    def single(self, key: str) -> LessonEntry | None:
        found = self.having(key)
        if len(found) > 1:
            raise _fault(f"a scene can have only one “{key}:”", found[1].line)
        return found[0] if found else None

    def beats(self) -> list["Section"]:
        """The scene, cut before each `beat:` and each further `question:`."""
        parts = [Section(self.title, self.line)]
        for entry in self.entries:
            if entry.key == "beat" or (entry.key == "question" and parts[-1].having("question")):
                parts.append(Section(self.title, entry.line))
            parts[-1].entries.append(entry)
        return parts


@dataclass(frozen=True)
class Outline:
    """A lesson's title, its summary, and a section for each scene."""

    title: str
    summary: str
    scenes: list[Section]


def lesson_text(path: Path) -> str:
    with naming_file(path):
        if path.is_file() and path.stat().st_size > MOST_BYTES:
            raise InputError(f"a lesson may have {MOST_BYTES >> 20} MB at most")
        data = bytes_of(path)
        try:
            data.decode()
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise _fault("this is not UTF-8; save it as UTF-8", line) from None
        return text_of(data)


def outline(path: Path, text: str | None = None) -> Outline:
    """`text` is what the file is about to hold."""
    text = lesson_text(path) if text is None else text
    with naming_file(path):
        head, *scenes = _sections(text)
        for entry in head.entries:
            if entry.key:
                raise _fault("this belongs in a scene: put “## A title” above it", entry.line)
        if not scenes:
            raise _fault("the lesson has no scene; one begins with “## A title”", head.line)
    summary = " ".join(word for entry in head.entries for word in entry.value.split())
    return Outline(head.title, summary, scenes)


def _sections(text: str) -> list[Section]:
    sections: list[Section] = []
    running: LessonEntry | None = None  # the paragraph that a further line continues
    lines = enumerate((line.strip() for line in text.split("\n")), 1)
    for number, line in lines:
        if not line or line.startswith("//"):
            running = None
            continue
        heading = HEADING.fullmatch(line)
        if bool(heading and heading[1] == "#") == bool(sections):
            raise _fault("a lesson begins with its one “# Title”, and a scene with “##”", number)
        if heading:
            if len(sections) > MOST_SCENES:
                raise _fault(f"a lesson may have {MOST_SCENES} scenes at most", number)
            sections.append(Section(heading[2], number))
            running = None
        elif line.startswith(FENCE):
            _attach(sections[-1], _fenced(lines, number), number)
        elif entry := _entry(line, number, running):
            sections[-1].entries.append(entry)
            running = entry if entry.key in ("", *PROSE_KEYS) else None
            if len(sections[-1].entries) > _MOST_ENTRIES:
                raise _fault(f"a scene may have {_MOST_ENTRIES} entries at most", number)
    if not sections:
        raise _fault("the file is empty; a lesson begins with “# Title”", 1)
    return sections


def _entry(line: str, number: int, running: LessonEntry | None) -> LessonEntry | None:
    """None if the line only continues the running paragraph."""
    if len(line) > _LONGEST or (running and len(running.value) > _LONGEST):
        raise _fault(f"a paragraph may have {_LONGEST:,} characters at most", number)
    keyed = _KEYED.fullmatch(line)
    if keyed and _is_key(keyed[1], keyed[2].strip(), running):
        return LessonEntry(keyed[1].lower(), keyed[2].strip(), number)
    if (item := _ITEM.fullmatch(line)) and _begins_item(item[1], running):
        bullet = item[1].replace("-", "•")
        return LessonEntry(running.key if running else "", item[2], number, bullet=bullet)
    if running:
        running.value += f"\n{line}"
        return None
    if keyed and keyed[1].islower():
        raise _fault(f"there is no key {quoted(keyed[1])}; there are {', '.join(KEYS)}", number)
    return LessonEntry("", line, number)


def _is_key(word: str, value: str, running: LessonEntry | None) -> bool:
    if word.lower() not in _PLAIN_WORDS:
        return word.lower() in KEYS
    is_apart = running is None or (word == "hint" and running.key not in ("", "try"))
    return word.islower() and (is_apart or (word == "beat" and not value[:1].isalpha()))


def _begins_item(bullet: str, running: LessonEntry | None) -> bool:
    """Not within a formula, whose line may begin with a minus sign."""
    if running is None:
        return True
    in_formula = len(re.findall(r"(?<!\\)\$\$?", running.value)) % 2
    is_first_or_next = bullet in ("-", "1.") or bool(running.bullet)
    return running.key in _LISTED_KEYS and is_first_or_next and not in_formula


def _fenced(lines: Iterator[tuple[int, str]], start: int) -> str:
    kept: list[str] = []
    for _, line in lines:
        if line == FENCE:
            return "\n".join(kept)
        kept.append(line)
    raise _fault(f"this {FENCE} is never closed", start)


def _attach(section: Section, block: str, number: int) -> None:
    last = section.entries[-1] if section.entries else None
    if not last or last.key not in _FENCED_KEYS or last.value or last.block is not None:
        raise _fault(f"{FENCE} must follow a line with just a key, such as “model:”", number)
    last.block, last.line = block, number


def _fault(cause: str, line: int) -> InputError:
    return InputError(cause, place=f"line {line}")
