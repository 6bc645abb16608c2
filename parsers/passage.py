"""A stretch of lines that the formats go through in turn. Each line is unwrapped once."""

from collections import defaultdict
from collections.abc import Sequence

from jobwatch.parsers.line import Line
from jobwatch.parsers.selection import Selection, Wanted

_LF = ord("\n")


class Passage:
    def __init__(self, selection: Selection, segments: Sequence[Wanted], span: range) -> None:
        block = selection.block
        self.block, self.claimed, self._span = block, selection.claimed, span
        block.move_to(span.start)
        self._opening = block.position
        self._lines: dict[int, Line | None] = {}
        """By their start in the block, the segments that were unwrapped so far."""
        self._successors: dict[int, Line] = {}
        """By offset. Several formats may follow the same lines."""
        self.wanted: dict[int, list[Line]] = defaultdict(list)
        """By format."""
        lines, wanted, line_at = self._lines, self.wanted, block.line
        for start, raw, formats in segments:
            line = lines[start] = line_at(start, raw)
            if line is not None:
                for number in formats:
                    wanted[number].append(line)

    def after(self, before: Line | None) -> Line | None:
        """The next line, wanted or not. None stands for the passage's start, and for its end."""
        offset = before.place.offset if before else -1
        if line := self._successors.get(offset):
            return line
        block, lines = self.block, self._lines
        at = block.breaks.find(_LF, offset - block.offset) + 1 if before else self._span.start
        while at < self._span.stop:
            end = block.breaks.find(_LF, at)
            if at not in lines and end > at:
                block.return_to(self._opening, at)
                lines[at] = block.line(at, block.raw[at:end])
            if line := lines.get(at):
                self._successors[offset] = line
                return line
            at = end + 1
        return None
