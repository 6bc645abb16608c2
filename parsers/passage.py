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
        self.wanted: dict[int, list[Line]] = defaultdict(list)
        """By format."""
        lines, wanted, line_at = self._lines, self.wanted, block.line
        for start, raw, formats in segments:
            line = lines[start] = line_at(start, raw)
            if line is not None:
                for number in formats:
                    wanted[number].append(line)

    def next_line(self, before: Line | None, after: Line | None) -> Line | None:
        """The first between them, wanted or not. None is the passage's start, or its end."""
        block, lines, offset = self.block, self._lines, self.block.offset
        at = (
            block.breaks.find(_LF, before.place.offset - offset) + 1 if before else self._span.start
        )
        stop = after.place.offset - offset if after else self._span.stop
        while at < stop:
            end = block.breaks.find(_LF, at)
            if at not in lines and end > at:
                block.return_to(self._opening, at)
                lines[at] = block.line(at, block.raw[at:end])
            if line := lines.get(at):
                return line
            at = end + 1
        return None
