"""Builds a Job from bytes, and can be copied and resumed at any point."""

from collections.abc import Sequence
from copy import copy
from typing import Self

from jobwatch.model.job import Job
from jobwatch.model.section import clone
from jobwatch.parsers.format import Format
from jobwatch.parsers.line_reader import LineReader
from jobwatch.parsers.parser import Parser

SKIM_BYTES = 512 << 10
_HEAD_BYTES = 64 << 10
_LEAST_END_BYTES = 96 << 10
_PARTS_OF_THE_END = 4
# What is made of so much stays in the processor's cache, and needs no fresh pages.
_PIECE_BYTES = 128 << 10
# Looking for routine slows reading by a third, so where there is little it is done less often,
# and only in a block's last piece.
_PARTS_OF_A_YIELD = 16
_MOST_BLOCKS_PER_TRY = 16


class Reader:
    """Reads a log's head and its end line by line, and skims the blocks between.

    A block is skimmed only once it is all there, so the Job does not depend on how the bytes
    were cut. The end is read on a copy, and only when a snapshot needs it; where the skim
    has paid, whole parts of it are skimmed there too.
    """

    def __init__(
        self, user_formats: Sequence[Format] = (), *, prefilter: bool = True, skim: bool = True
    ) -> None:
        self._settled = LineReader(user_formats, prefilter=prefilter)
        self._skims = skim and prefilter
        self._end = b""
        self._ahead: LineReader | None = None
        """A copy of `_settled` that has read some of the end."""
        self._skimmed_ahead = 0
        self._skim_pays = False
        self._barren = 0
        """How many blocks have come since the skim last jumped a part worth its cost."""

    @property
    def offset(self) -> int:
        return self._settled.offset + len(self._end)

    @property
    def parser(self) -> Parser:
        return self._caught_up().parser

    def feed(self, data: bytes) -> None:
        settled = self._settled
        head = max(_HEAD_BYTES - settled.offset, 0) if self._skims else len(data)
        if head:
            settled.feed(data[:head])
        self._end += data[head:]
        while len(self._end) >= SKIM_BYTES + _LEAST_END_BYTES:
            began = settled.offset
            self._settle(self._end[:SKIM_BYTES])
            self._end, self._ahead = self._end[settled.offset - began :], None

    def snapshot(self) -> Job:
        """The Job as if the log ended here. Nothing will change it, and reading can go on."""
        return self._caught_up().snapshot()

    def settled(self) -> Self:
        """This reader without the end's bytes, to keep or to look at; both share their state.

        A copy that is fed from its own `offset` up to this one's, or beyond, equals this one.
        """
        earlier = copy(self)
        earlier._end, earlier._ahead = b"", None
        return earlier

    def shrink(self) -> None:
        """Frees the copy that has read the end, for a log that may never grow again."""
        self._ahead = None

    def _settle(self, block: bytes) -> None:
        tried = block
        if self._barren:
            due = self._barren.bit_count() == 1 or self._barren % _MOST_BLOCKS_PER_TRY == 0
            untried = len(block) - _PIECE_BYTES if due else len(block)
            for at in range(0, untried, _PIECE_BYTES):
                self._settled.feed(block[at : at + _PIECE_BYTES])
            tried = block[untried:]
        jumped = _skim(tried, self._settled) if tried else 0
        self._skim_pays = jumped > len(tried) // 2
        self._barren = 0 if jumped > len(tried) // _PARTS_OF_A_YIELD else self._barren + 1

    def _caught_up(self) -> LineReader:
        if not self._end:
            return self._settled
        spare = max(len(self._end) - _LEAST_END_BYTES, 0) if self._skim_pays else 0
        skimmed = spare - spare % (SKIM_BYTES // _PARTS_OF_THE_END)
        if self._ahead is None or skimmed != self._skimmed_ahead:
            self._ahead, self._skimmed_ahead = clone(self._settled), skimmed
            if skimmed:
                _skim(self._end[:skimmed], self._ahead)
        self._ahead.feed(self._end[self._ahead.offset - self._settled.offset :])
        return self._ahead


def _skim(block: bytes, reader: LineReader) -> int:
    from jobwatch.parsers.skim import skim  # a small log never needs it

    return skim(block, reader)
