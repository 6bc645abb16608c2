"""A stretch of lines that the formats go through in turn. Each line is unwrapped once."""

from collections import defaultdict
from collections.abc import Iterator

from jobwatch.parsers.framing import Block
from jobwatch.parsers.line import Line


class Passage:
    def __init__(self, block: Block, start: int) -> None:
        self.block, self.start, self.stop = block, start, len(block.raw)
        self.lines: dict[int, Line | None] = {}
        """By their start in the block, the segments that were unwrapped so far."""
        self.wanted: dict[int, list[Line]] = defaultdict(list)
        """By format."""
        self.runs: dict[int, int] = {}
        """From a frame's start to the end of the frames after it that were skipped."""
        self.claimed: set[int] = set()
        """Offsets in the log."""
        self.stands_for: dict[int, int] = {}
        """A skipped frame counts as claimed if the first of its run is."""
        block.move_to(start)
        self._opening = block.position

    def between(self, before: Line | None, after: Line | None) -> Iterator[Line]:
        """All lines, wanted or not. None is the passage's start, or its end."""
        block, lines, offset = self.block, self.lines, self.block.offset
        at, first, run_end = self.start, 0, 0
        if before:
            first = before.place.offset
            at, run_end = block.breaks.find(b"\n", first - offset) + 1, self.runs.get(first, 0)
        stop = after.place.offset - offset if after else self.stop
        while at < stop:
            end = block.breaks.find(b"\n", at)
            if at not in lines and end > at:
                block.return_to(self._opening, at)
                lines[at] = block.line(at, block.raw[at:end])
                if at < run_end:
                    self.stands_for[offset + at] = first
            if line := lines.get(at):
                yield line
                if offset + at in self.runs:
                    first, run_end = offset + at, self.runs[offset + at]
            at = end + 1
