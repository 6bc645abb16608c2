"""Finds the next row that has to be read, among those that no lesson is about."""

from collections.abc import Set
from itertools import compress, count
from operator import not_

from jobwatch.model.section import clone
from jobwatch.parsers.format import CLAIMED, Format
from jobwatch.parsers.parser import Parser
from jobwatch.parsers.skim.page import Page

_FIRST_LOOK = 16


class Strangers:
    """A literal may be in a row by chance, so the row is first tried on copies of the formats."""

    def __init__(self, page: Page, parser: Parser) -> None:
        self._page, self._parser = page, parser
        self._known: set[bytes] = set()
        self._found = -1
        self._copies: dict[str, Format] = {}

    def first(self, start: int, known: Set[bytes]) -> int:
        if start > self._found or known != self._known:
            self._known, self._copies = set(known), {}
            self._found = self._search(start)
        return self._found

    def first_of_all(self, start: int, known: Set[bytes]) -> int:
        """Whether or not it holds a literal."""
        shapes = self._page.shapes
        rows = range(start, self._page.length)
        return next((row for row in rows if shapes[row] not in known), self._page.length)

    def _search(self, start: int) -> int:
        page, scanner, size = self._page, self._parser.scanner, _FIRST_LOOK
        while start < page.length:
            known = map(self._known.__contains__, page.shapes[start : start + size])
            rows = list(compress(count(start), map(not_, known)))
            lines = b"\n".join([*map(page.lines.__getitem__, rows), b""])
            at = passed = 0
            for begin, _, mask in scanner.hits(lines):
                at, passed = at + lines.count(b"\n", passed, begin), begin
                if self._matters(rows[at], mask):
                    return rows[at]
            start, size = start + size, size * 4
        return page.length

    def _matters(self, row: int, mask: int) -> bool:
        """Whether a format makes anything of it, or remembers it."""
        formats, line, claimed = self._parser.formats_in(mask), self._page.line(row), False
        if mask >> len(self._parser.formats):  # a piece of a line, which the parser has to join
            return True
        for real in formats if line.text else ():
            if claimed and real.general:
                continue
            copy = self._copies.get(real.name) or self._copies.setdefault(real.name, clone(real))
            try:
                said = list(copy.parse(line))
            except Exception:  # the parser will tell of it
                return True
            if any(event is not CLAIMED for event in said) or vars(copy) != vars(real):
                return True
            claimed |= bool(said)
        return False
