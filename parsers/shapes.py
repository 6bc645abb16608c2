"""Groups a log's lines by shape: their words, without numbers, paths, ids and dates."""

import zlib
from collections import Counter
from itertools import accumulate

from msgspec import Struct

from jobwatch import lazy_re as re
from jobwatch.model import caps
from jobwatch.model.place import Place
from jobwatch.parsers.framing import Block, Framer
from jobwatch.parsers.line import Line

_KEPT = 3_000
"""Of each of: the first shapes, the latest ones, and the latest that sound like trouble."""
_REMEMBERED_BYTES = 2 << 20
_FREE_LOOKS = 10_000
_BYTES_FOR_A_LOOK = 4_096
_BEGINNING = 12
_SEEN_BITS = 1 << 23
_TELLING_CHARACTERS = 300
_FRAME_LINES = 12
_DIGITS = b"0123456789"
_WORD = re.compile(r"(?<![\w/\\.-])[^\W\d]++(?:[.-][^\W\d]++)*+(?![\w/\\]|[.-]\w)")
_VOLATILE = frozenset(
    re.findall(
        r"\w+",
        "Mon Tue Wed Thu Fri Sat Sun Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec AM PM"
        " UTC GMT CET CEST BST EST EDT CST CDT MST MDT PST PDT IST JST KST"
        " B kB KB MB GB KiB MiB GiB s ms us seconds",
    )
)
_TROUBLE = re.compile(rb"rror|RROR|arning|ARN|ailed|xception|atal|ATAL|illed|ould not|annot")
_ALARMING = re.compile(
    r"error|exception|warn|fail|fatal|abort|kill|unable|invalid|missing|mismatch|unexpected"
    r"|timeout|timed out|retry|skip|overflow|fall(?:ing)? ?back|disabl|unavailable|unsupported"
    r"|\b(?:no|not|cannot|can't|couldn't|nan|inf|oom|out of)\b",
    re.IGNORECASE,
)


def shape_of(line: Line) -> int | None:
    """None for a line without words."""
    words = [w for w in _WORD.findall(line.message[:_TELLING_CHARACTERS]) if w not in _VOLATILE]
    return zlib.crc32(" ".join(words).encode(errors="replace")) if words else None


class Shape(Struct):
    text: str
    """Of its first line."""
    place: Place
    alarming: bool
    is_code: bool
    """It is the source that a traceback's frame quotes."""
    count: int = 0


class Seen:
    """A set of shapes of fixed size. Now and then it holds one that was never added."""

    def __init__(self) -> None:
        self._bits = bytearray(_SEEN_BITS // 8)

    def add(self, shape: int) -> None:
        self._bits[shape % _SEEN_BITS >> 3] |= 1 << (shape & 7)

    def __contains__(self, shape: int) -> bool:
        return bool(self._bits[shape % _SEEN_BITS >> 3] & 1 << (shape & 7))

    def update(self, other: "Seen") -> None:
        both = int.from_bytes(self._bits) | int.from_bytes(other._bits)
        self._bits = bytearray(both.to_bytes(len(self._bits)))


class Shapes:
    """Lines that differ only in their digits are counted in bulk; one of them is looked at."""

    def __init__(self) -> None:
        self.offset = 0
        self.seen = Seen()
        self.kept: dict[int, Shape] = {}
        self._latest: tuple[dict[int, None], dict[int, None]] = ({}, {})
        """The calm shapes and the alarming ones that may yet be dropped, oldest first."""
        self._framer = Framer()
        self._by_letters: dict[bytes, int | None] = {}
        self._remembered = self._looked_at = 0
        self._last: list[bytes] = []

    def feed(self, data: bytes) -> None:
        self.offset += len(data)
        block = self._framer.take(data)
        if self._remembered > _REMEMBERED_BYTES:
            self._by_letters, self._remembered = {}, 0
        letters = block.breaks.translate(None, _DIGITS).split(b"\n")
        counts = Counter(letters)
        if new := [each for each in counts if each and each not in self._by_letters]:
            self._learn(block, letters, self._affordable(new))
        for each, count in counts.items():
            if (shape := self._by_letters.get(each)) is not None and shape in self.kept:
                self.kept[shape].count += count
        self._last = [*self._last, *letters[-_FRAME_LINES - 1 : -1]][-_FRAME_LINES:]
        self._framer.passed(block)

    def finish(self) -> None:
        self.feed(b"\n")
        self._by_letters = {}

    def _affordable(self, new: list[bytes]) -> list[bytes]:
        """In endless free text every line is new; trouble and unusual beginnings then go first."""
        allowed = _FREE_LOOKS + self.offset // _BYTES_FOR_A_LOOK - self._looked_at
        self._looked_at += min(len(new), allowed)
        if len(new) <= allowed:
            return new
        beginnings = Counter(each[:_BEGINNING] for each in new)
        urgent = sorted(new, key=lambda it: (not _TROUBLE.search(it), beginnings[it[:_BEGINNING]]))
        chosen = set(urgent[:allowed])
        return [each for each in new if each in chosen]

    def _learn(self, block: Block, letters: list[bytes], new: list[bytes]) -> None:
        lengths = [0, *accumulate(map(len, block.breaks.split(b"\n")))]
        at = 0
        for each in new:
            at = letters.index(each, at)
            line = block.line(start := lengths[at] + at, block.raw[start : lengths[at + 1] + at])
            shape = self._by_letters[each] = shape_of(line) if line else None
            self._remembered += len(each) + 100
            if line and shape is not None and shape not in self.kept:
                before = [*self._last, *letters[max(at - _FRAME_LINES, 0) : at]][-_FRAME_LINES:]
                self._keep(shape, line, is_code=b'File "' in b"".join(before))

    def _keep(self, shape: int, line: Line, *, is_code: bool) -> None:
        self.seen.add(shape)
        text = line.text[: caps.TEXT]
        alarming = bool(_ALARMING.search(text, 0, _TELLING_CHARACTERS))
        if len(self.kept) >= _KEPT:
            latest = self._latest[alarming]
            latest[shape] = None
            if len(latest) > _KEPT:
                oldest = next(iter(latest))
                del latest[oldest], self.kept[oldest]
        self.kept[shape] = Shape(text, line.place, alarming, is_code and text.startswith("    "))
