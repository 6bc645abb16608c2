"""Cuts a stream of bytes into lines and bar frames, once for all formats."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import count

from msgspec import Struct

from jobwatch import lazy_re as re
from jobwatch.model import caps
from jobwatch.model.place import NO_ORIGIN, Origin, Place
from jobwatch.parsers.escapes import decode, plain
from jobwatch.parsers.line import Line
from jobwatch.parsers.wrappers import peel

Position = tuple[int, int, bytes | None]

_LF = ord("\n")
_WRAPPER_BYTES = 400
_BYTES_ABOVE = 4096
# `gh run view --log` puts a job and a step first; the tabs are gone once the line is plain.
_GH_COLUMNS = re.compile(r"[^\t]{1,120}\t[^\t]{1,200}\t\ufeff?(?=20\d\d-\d\d-\d\dT)")


def unwrap(raw: bytes) -> tuple[str, Origin, float | None, int]:
    """A line's plain text, writer, time and nesting."""
    text = decode(raw, False)
    depth = 0
    if not text.isprintable():
        depth = text.count("\x1b[A")
        if "\t" in text and (columns := _GH_COLUMNS.match(text)):
            text = text[columns.end() :]
        text = plain(text)
    text, origin, time = peel(text.rstrip())
    return text, origin, time, depth


@lru_cache(maxsize=4)  # each frame of a bar asks
def _writer_of(line_start: bytes) -> Origin:
    return unwrap(line_start)[1]


class Block:
    """Whole segments, which are what lies between CRs and LFs. Lines are asked for in order,
    unless `return_to` is called first.
    """

    # A Struct's attributes are slower to set, and these are set for every line.
    __slots__ = ("_cursor", "before", "breaks", "line_start", "number", "offset", "raw")

    def __init__(self, raw: bytes, breaks: bytes, framer: "Framer") -> None:
        self.raw = raw
        self.breaks = breaks
        """`raw` with an LF wherever a segment ends."""
        self.offset, self._cursor = framer.offset, 0
        self.number = framer.number
        """The number of the line that `_cursor` is in."""
        self.line_start = framer.line_start
        """How that line began, if not at `_cursor`: frames after a CR have no wrappers."""
        self.before = framer.before
        """The last of what came before it."""

    def line(self, start: int, raw: bytes) -> Line | None:
        """The segment `raw`, which begins at `start`, unless it is blank."""
        if start and self.raw[start - 1] == _LF and self._cursor < start:  # no frame, as a rule
            self.number += self.raw.count(_LF, self._cursor, start)
            self._cursor, self.line_start = start, None
        else:
            self.move_to(start)
        text, origin, time, depth = unwrap(raw)
        if not text:
            return None
        if self.line_start and origin is NO_ORIGIN:
            origin = _writer_of(self.line_start)
        return Line(text, Place(self.number, self.offset + start, time, origin), depth)

    def lines_above(self, place: Place, past_blanks: bool = False) -> Iterator[Line]:
        """The nearest first, up to a blank line, a bar or another writer's."""
        raw, offset = self.up_to(place.offset - self.offset), place.offset
        if not raw.endswith(b"\n"):
            return
        whole, end = len(raw) < _BYTES_ABOVE, len(raw) - 1
        for back in count(1):
            start = raw.rfind(_LF, 0, end) + 1
            if end < 0 or not (start or whole):  # the first may be cut
                return
            each, end = raw[start:end], start - 1
            offset -= len(each) + 1
            text, origin, time, _ = unwrap(own := each.rstrip(b"\r"))
            if past_blanks and not text:
                continue
            if not text or b"\r" in own or origin != place.origin:
                return
            yield Line(text, Place(place.line - back, offset, time, origin))

    def up_to(self, end: int) -> bytes:
        return (self.before + self.raw[max(end - _BYTES_ABOVE, 0) : end])[-_BYTES_ABOVE:]

    @property
    def position(self) -> Position:
        return self._cursor, self.number, self.line_start

    def return_to(self, earlier: Position, start: int) -> None:
        """So that the segment at `start` can be asked for, although later ones have been."""
        if start < self._cursor:
            self._cursor, self.number, self.line_start = earlier

    def move_to(self, start: int) -> None:
        raw, begin = self.raw, self._cursor
        self._cursor = start
        if newlines := raw.count(b"\n", begin, start):
            self.number += newlines
            self.line_start = None
            begin = raw.rfind(b"\n", begin, start) + 1
        if self.line_start is None and begin < start:
            end = self.breaks.find(b"\n", begin)
            self.line_start = raw[begin : min(end, begin + _WRAPPER_BYTES)]


class Framer(Struct):
    """Holds back the unterminated last segment. Any cutting of the bytes gives the same ones."""

    pending: bytes = b""
    offset: int = 0
    number: int = 1
    line_start: bytes | None = None
    before: bytes = b""

    def take(self, data: bytes) -> Block:
        raw = self.pending + data
        breaks = _break_long_segments(raw.replace(b"\r", b"\n"))
        end = breaks.rfind(b"\n") + 1
        self.pending = raw[end:]
        return Block(raw[:end], breaks[:end], self)

    def passed(self, block: Block) -> None:
        block.move_to(len(block.raw))
        self.offset += len(block.raw)
        self.before = block.up_to(len(block.raw))
        self.number, self.line_start = block.number, block.line_start


def _break_long_segments(breaks: bytes) -> bytes:
    """Bounds what a pattern is ever run on. The break falls on a space where there is one."""
    start = 0
    while (limit := start + caps.LINE_BYTES) < len(breaks):
        end = breaks.rfind(b"\n", start, limit + 1)
        if end < 0:
            end = breaks.rfind(b" ", limit - 256, limit + 1)
            end = limit if end < 0 else end
            breaks = breaks[:end] + b"\n" + breaks[end + 1 :]
        start = end + 1
    return breaks
