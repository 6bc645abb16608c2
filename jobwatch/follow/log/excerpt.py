"""The few lines of a log that someone without the log needs: a traceback, or its last words."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

from jobwatch import lazy_re as re
from jobwatch import units
from jobwatch.model import caps
from jobwatch.model.endings import Cause
from jobwatch.model.place import Origin
from jobwatch.parsers.formats.failures.traceback_lines import (
    HEADER,
    StackFrame,
    frame_in,
)
from jobwatch.parsers.framing import unwrap

Read = Callable[[int, int], bytes]

# Other ranks' lines may lie between those of one traceback.
_WINDOW = 1 << 20
_LAST_LINES = 10
_MOST_OWN_FRAMES = 10
_INNERMOST = 2
_GUTTER = " |+│"
_MARKED_SOURCE = re.compile(r"❱ *\d+[ │]*(.*?)[ │]*$")
_PACKAGE = re.compile(r"(?:site|dist)-packages/(\w+)")


class Excerpt(NamedTuple):
    title: str
    lines: list[str]


class _Call(NamedTuple):
    frame: StackFrame
    source: str | None


def excerpt(read: Read, end: int, cause: Cause | None) -> Excerpt:
    if cause is None or cause.place is None:
        return Excerpt("Last lines", [text for text, _ in _lines_before(read, end)[-_LAST_LINES:]])
    writer = cause.place.origin.label
    before = _lines_before(read, cause.place.offset)
    own = [text for text, origin in before if origin.label == writer]
    if calls := _calls(_without_a_margin(own)):
        return Excerpt("Traceback", [f"{HEADER}:", *_useful(calls), cause.text])
    return Excerpt("Lines up to the cause", [*own[1 - _LAST_LINES :], cause.text])


def _lines_before(read: Read, end: int) -> list[tuple[str, Origin]]:
    """Of a line that was drawn over, the last frame."""
    start = max(end - _WINDOW, 0)
    whole = read(start, end - start).split(b"\n")[bool(start) :]
    lines = (unwrap(raw.rstrip().rpartition(b"\r")[2][: 2 * caps.TEXT]) for raw in whole)
    return [(text, origin) for text, origin, _, _ in lines if text]


def _without_a_margin(lines: list[str]) -> list[str]:
    """A logger may put its prefix before each line of a traceback, as vLLM's does."""
    header = next((line for line in reversed(lines) if HEADER in line), HEADER)
    width = header.index(HEADER)
    mark = header[max(width - 2, 0) : width]
    if not mark.strip(_GUTTER + "─"):
        return lines
    return [line[width:] if line[:width].endswith(mark) else line for line in lines]


def _calls(lines: list[str]) -> list[_Call]:
    """Of the traceback that `lines` end with, if they do; the outermost first."""
    calls: list[_Call] = []
    below: list[str] = []
    for line in reversed(lines):
        text = line.lstrip(_GUTTER)
        if frame := frame_in(text):
            call = _Call(frame, _source_in(below[::-1]))
            if not calls or calls[-1].frame != frame:  # recursion, or ranks without labels
                calls.append(call)
            below = []
        elif HEADER in text:
            break
        elif len(below) > 4 * _LAST_LINES or (not calls and line == text and text[:1] != "╰"):
            break  # what is flush left has ended that traceback, unless it closes rich's box
        else:
            below.append(line)
    return calls[::-1]


def _source_in(lines: list[str]) -> str | None:
    if marked := next(filter(None, map(_MARKED_SOURCE.search, lines)), None):
        return marked[1]
    return lines[0].lstrip(_GUTTER) or None if lines and "   " in lines[0][:8] else None


def _useful(calls: list[_Call]) -> Iterator[str]:
    """The user's own frames and the innermost; the libraries between them are only counted."""
    own = [number for number, call in enumerate(calls) if call.frame.is_the_users]
    kept = {*own[-_MOST_OWN_FRAMES:], *range(len(calls) - _INNERMOST, len(calls))}
    for shown, numbered in groupby(enumerate(calls), key=lambda each: each[0] in kept):
        group = [call for _, call in numbered]
        if shown or len(group) == 1:
            for (path, number, function, _), source in group:
                yield f'  File "{path}", line {number}' + (f", in {function}" if function else "")
                yield from [f"    {source}"] if source else []
        else:
            found = (_PACKAGE.search(call.frame.path) for call in group)
            packages = ", ".join(dict.fromkeys(each[1] for each in found if each))
            yield f"  [{units.counted(len(group), 'frame')}{packages and ' in '}{packages}]"
