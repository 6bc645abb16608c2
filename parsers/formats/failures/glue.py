"""Finds a message that was printed right after a bar's frame, on the same line."""

import re

from jobwatch.parsers.line import Line
from jobwatch.parsers.wrappers import peel

_FRAME_END = re.compile(r"\[\d{1,6}:\d\d[<,:][^\]]{0,600}+\] *+")


def unglued(line: Line) -> Line:
    """What follows the line's last frame, with its own writer. The text may be empty."""
    text = line.text
    if "/s" not in text and "s/" not in text:
        return line
    end = max((frame.end() for frame in _FRAME_END.finditer(text)), default=0)
    if not end:
        return line
    rest, origin, time = peel(text[end:])
    if not origin.label:
        origin = line.place.origin
    return Line(rest, line.place._replace(origin=origin, time=time or line.place.time))
