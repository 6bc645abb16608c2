"""Jumps over runs of routine lines, and tells the model what their numbers were.

Most of a long log is one or two kinds of line that differ only in their numbers. The skim reads a
few of them, learns from their events which number is which figure, and takes the figures of
those that follow straight from the text. It knows no format.
"""

from jobwatch.parsers.line_reader import LineReader
from jobwatch.parsers.skim.jumps import Jumps
from jobwatch.parsers.skim.lessons import Lessons
from jobwatch.parsers.skim.page import Page

_LEAD_ROWS = 2
# Each try may learn of one more shape. Where nothing is routine, the tries grow rare.
_TRIES = 6
_SHORTEST_REST, _LONGEST_REST = 8, 512


def skim(block: bytes, reader: LineReader) -> int:
    """Takes `reader` through `block`, up to the end of a last jump. Returns the bytes jumped."""
    began = reader.offset
    try:
        return _skim(block, reader)
    except Exception as error:
        reader.tell_of_fault("read some lines one by one", error)
        reader.feed(block[reader.offset - began :])
        return 0


def _skim(block: bytes, reader: LineReader) -> int:
    parser = reader.parser
    page = Page(block, reader.offset, parser.line_number)
    lessons = Lessons(page, reader)
    jumps = Jumps(page, lessons, parser)
    at, jumped, tries, rest = 0, 0, 0, _SHORTEST_REST

    def read(until: int) -> None:
        nonlocal at
        if at < until:
            reader.feed(page.text(at, at := until))

    while at < page.length:
        lessons.read(range(at, at := min(at + _LEAD_ROWS, page.length)))
        start, stop = at, jumps.reach(at) if lessons.allow_a_jump else at
        if jump := jumps.within(start, stop):
            rows, skimmed = jump
            read(rows.start)
            if lessons.allow_a_jump and reader.jump(page.text(at, rows.stop), skimmed):
                jumped += page.start_of(rows.stop) - page.start_of(at)
                at, tries, rest = rows.stop, 0, _SHORTEST_REST
                if stop == page.length and at > stop // 2:
                    return jumped
            else:  # a section may soon be ready for the rest
                stop = min(at + rest, stop)
        read(stop)
        jumps.passed(start, stop)
        if (tries := tries + 1) > _TRIES or not lessons.by_shape:
            read(min(at + rest, page.length))
            lessons.forget()
            tries, rest = 0, min(rest * 2, _LONGEST_REST)
    reader.feed(block[page.start_of(at) :])
    return jumped
