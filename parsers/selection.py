"""Picks the segments of a block that some format has to see."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, islice
from typing import NamedTuple

from jobwatch import lazy_re as re
from jobwatch.model import caps
from jobwatch.parsers.format import Format
from jobwatch.parsers.framing import Block
from jobwatch.parsers.scanner import Scanner, scanner_for

Wanted = tuple[int, bytes, tuple[int, ...]]
"""A segment's start, its bytes, and the numbers of the formats that want it."""

_BETWEEN_FRAMES = 2
# So much is searched at a time, which spares most of a long run of frames the search.
_REACH = 4096
# Kubernetes cuts long lines into pieces marked P, and marks the last piece F.
_CRI_LITERALS = (" stdout P ", " stderr P ")
_NO_TIME = b"2000-00-00T00:00:00Z"
_CRI = re.compile(rb"\S{20,40} (stdout|stderr) ([PF]) ?")


class Selection(NamedTuple):
    block: Block
    segments: list[Wanted]
    claimed: set[int]
    """The offsets of the lines that formats have claimed so far."""


class Selector:
    def __init__(self, formats: Sequence[Format], *, prefilter: bool) -> None:
        self._formats = formats
        self._literals = (
            *(each.literals if prefilter or each.literals_decide else () for each in formats),
            _CRI_LITERALS,
        )
        self._mutes = tuple(word for each in formats for word in each.mutes)
        self._piece = 1 << len(formats)
        self._unmuted = sum(1 << n for n, each in enumerate(formats) if each.needs_every_frame)
        self._skipping = 0
        if prefilter and not self._unmuted:
            skips = (each.redundant_frames or each.redrawn_frames for each in formats)
            self._skipping = sum(1 << n for n, pattern in enumerate(skips) if pattern)
        self.pieces: dict[bytes, bytes] = {}
        """By stream, the beginning of a line that Kubernetes cut."""

    @cached_property
    def scanner(self) -> Scanner:
        return scanner_for(self._literals, self._mutes, self._unmuted | self._piece)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "scanner"}

    def select(self, block: Block) -> Selection:
        raw, pieces, piece, skipping = block.raw, self.pieces, self._piece, self._skipping
        segments: list[Wanted] = []
        claimed: set[int] = set()
        at = before = run_end = frames = searched = 0
        while searched < len(raw):
            begin, searched = searched, block.breaks.find(b"\n", searched + _REACH) + 1 or len(raw)
            for start, end, mask in self.scanner.hits(block.breaks[begin:searched]):
                start, end = begin + start, begin + end
                if start < run_end and (not frames or mask == frames):
                    pass  # a frame that adds nothing
                elif pieces or mask >= piece:
                    segments += self._rest_of_pieces(block, at, start)
                    segments.append(self._joined(start, raw[start:end]))
                else:
                    segments.append((start, raw[start:end], bits(mask)))
                    # Not from a bar's first frame, as its first two counts tell of a resume.
                    drawing = start - at <= _BETWEEN_FRAMES and mask & before & skipping
                    if drawing and start >= run_end:
                        run_end, frames = self._run_at(block, start, mask, claimed)
                at, before = end + 1, mask
            if run_end > searched and not frames:
                at = searched = run_end
        segments += self._rest_of_pieces(block, at, len(raw))
        return Selection(block, segments, claimed)

    def last_pieces(self) -> bytes:
        """What would end the lines that are still in pieces."""
        return b"".join(b"%b %b F \n" % (_NO_TIME, stream) for stream in self.pieces)

    def _run_at(self, block: Block, start: int, mask: int, claimed: set[int]) -> tuple[int, int]:
        """Where it ends, and its frames' mask if it holds other lines."""
        for number in bits(mask & self._skipping):
            each = self._formats[number]
            if each.redundant_frames and (run := each.redundant_frames.match(block.raw, start)):
                if each.claims:
                    claimed.update(_later_offsets(block, start, run.end()))
                return run.end(), 0
            if each.redrawn_frames and (run := each.redrawn_frames.match(block.raw, start)):
                return run.end(), mask
        return 0, 0

    def _rest_of_pieces(self, block: Block, at: int, until: int) -> list[Wanted]:
        segments = []
        while at < until and self.pieces:
            end = block.breaks.find(b"\n", at)
            if end > at:
                segments.append(self._joined(at, block.raw[at:end]))
            at = end + 1
        return segments

    def _joined(self, start: int, raw: bytes) -> Wanted:
        """The whole line once its last piece is here; until then nothing."""
        if piece := _CRI.match(raw):
            earlier = self.pieces.pop(piece[1], None)
            raw = earlier + raw[piece.end() :] if earlier else raw
            if piece[2] == b"P" and len(raw) < caps.LINE_BYTES:
                self.pieces[piece[1]] = raw
                return start, b"", ()
        else:  # a bar's frames follow a CR, and show that the piece before was whole
            self.pieces.clear()
        raw = raw[: caps.LINE_BYTES]
        return start, raw, bits(self.scanner.mask(raw) & ~self._piece)


def _later_offsets(block: Block, start: int, end: int) -> Iterator[int]:
    """Of the segments between these, but for the first."""
    sizes = map(len, block.breaks[start:end].splitlines(keepends=True)[:-1])
    return islice(accumulate(sizes, initial=block.offset + start), 1, None)


@lru_cache(maxsize=1024)
def bits(mask: int) -> tuple[int, ...]:
    return tuple(number for number in range(mask.bit_length()) if mask >> number & 1)
