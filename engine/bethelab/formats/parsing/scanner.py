"""A cursor over text made of words, quoted strings and brackets, as most network files are."""

import re
from collections.abc import Iterator

from bethelab.errors import InputError
from bethelab.formats.parsing.numbers import PARSED
from bethelab.formats.parsing.source import quoted
from bethelab.progress import Progress

STRING = r'"(?:[^"\\]|\\[\s\S])*+"'
C_COMMENT = r"//.*|/\*[\s\S]*?(?:\*/|\Z)"
BRACKETED = r'[(\[\]][^,()\[\]"]*+(?:,[^,()\[\]"]*+)++[)\]\[]'
"""A name with commas between brackets, as the interval `(0, 1.5]` is."""
NO_BRACKETS = str.maketrans("(),", "   ")
_HEADING = re.compile(rf'{STRING}(?=\s*+\{{)|[^"{{}};\n]++(?=\s*+\{{)')
_TOKEN = re.compile(rf'\s*+({STRING}|[^\s"(){{}}\[\]|,;=]+|\S|)')
_STATEMENT_PART = re.compile(rf'{STRING}|\{{[^{{}}]*+\}}|[^";{{}}]{{1,100000}}')
_SYMBOLS = frozenset('"(){}[]|,;=')


class Scanner:
    """A tokeniser. `comment` is a regular expression; comments outside quotes count as spaces."""

    def __init__(self, text: str, comment: str, progress: Progress) -> None:
        def blanked(match: re.Match[str]) -> str:
            progress(0)
            return match[0] if match[0].startswith('"') else " " + "\n" * match[0].count("\n")

        self._text = re.sub(f'{STRING}|"[\\s\\S]*|{comment}', blanked, text)
        self._progress = progress
        self._at, self.line = 0, 1
        self._peeked_at, self._peeked = -1, ""

    def _move_to(self, offset: int) -> None:
        self.line += self._text.count("\n", self._at, offset)
        self._at = offset
        self._progress(PARSED * (offset / (len(self._text) or 1)))

    def peek(self) -> str:
        """The next token, or nothing at the end. `line` is then that token's."""
        if self._peeked_at != self._at:
            token = _TOKEN.match(self._text, self._at)
            assert token
            if token[1] and token.start(1) > self._at:
                self._move_to(token.start(1))
            self._peeked_at, self._peeked = self._at, token[1]
        return self._peeked

    def accept(self, wanted: str) -> bool:
        """Move over the next token if it is this symbol or keyword, in any letter case."""
        token = self.peek()
        if found := token.lower() == wanted:
            self._at += len(token)
        return found

    def expect(self, wanted: str) -> None:
        if not self.accept(wanted):
            raise self.unexpected(repr(wanted))

    def name(self, what: str) -> str:
        token = self.peek()
        if not token or token in _SYMBOLS:
            raise self.unexpected(what)
        self._move_to(self._at + len(token))
        return unquoted(token)

    def heading(self, what: str) -> str:
        """The name before a block. It may hold spaces and brackets, even without quotes."""
        self.peek()
        for match in self.repeats(_HEADING, 1):
            return unquoted(match[0].strip())
        return self.name(what)

    def until(self, ends: str) -> str:
        """The text up to the next of these characters outside quotes, which is left to be read."""
        start = end = self._at
        while self._text[end : end + 1] not in ends and (
            part := _STATEMENT_PART.match(self._text, end)
        ):
            end = part.end()
        self._move_to(end)
        return self._text[start:end]

    def repeats(self, pattern: re.Pattern[str], most: int) -> list[re.Match[str]]:
        """Move over up to so many matches that follow each other."""
        matches: list[re.Match[str]] = []
        end = self._at
        while len(matches) < most and (match := pattern.match(self._text, end)):
            matches.append(match)
            end = match.end()
        self._move_to(end)
        return matches

    def statement(self) -> str:
        """The text up to the next semicolon. The last of a block may go without."""
        text = self.until(";}")
        if self.peek() != "}":
            self.expect(";")
        return text

    def block(self) -> Iterator[None]:
        """One turn for each statement between braces."""
        self.expect("{")
        while not self.accept("}"):
            if not self.peek():
                raise self.unexpected("'}'")
            if not self.accept(";"):
                yield

    def unexpected(self, wanted: str) -> InputError:
        token = self.peek()
        if not token:
            return self.error(f"the file ends early: {wanted} is missing")
        if token == '"':
            return self.error("this quotation mark is never closed")
        return self.error(f"expected {wanted}, not {quoted(token)}")

    def error(self, cause: str) -> InputError:
        return InputError(cause, place=f"line {self.line}")


def unquoted(token: str) -> str:
    if len(token) > 1 and token[0] == token[-1] == '"':
        return re.sub(r'\\(["\\])', r"\1", token[1:-1])
    return token
