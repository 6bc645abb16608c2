"""Looks for a line that costs more than linear time, by pumping the formats' own examples."""

import re
import time
from collections.abc import Iterator
from itertools import islice
from random import Random
from typing import NamedTuple

from jobwatch.model import caps
from jobwatch.parsers.formats import built_in_formats
from jobwatch.parsers.reader import Reader

_LONG = caps.LINE_BYTES - 400
_FILLERS = (" ", "1", "a", "1.", "a ", "[", "(", "|", ":", ",", "=", "-", "'", "/", "a=1 ", "━")
_LINES = 50_000
_RETIMED = 20


class Pumped(NamedTuple):
    before: str
    piece: str
    after: str

    def seconds(self, size: int) -> float:
        repeats = size // len(self.piece.encode())
        log = f"{self.before}{self.piece * repeats}{self.after}\n".encode()
        reader, began = Reader(), time.process_time()
        reader.feed(log)
        return time.process_time() - began


def _pumped(chance: Random) -> Iterator[Pumped]:
    examples = [each.log for format_ in built_in_formats() for each in format_.examples]
    while True:
        log = chance.choice(examples)
        edges = [0, *(edge.start() for edge in re.finditer(r"\b", log)), len(log)]
        first = chance.randrange(len(edges))
        start, end = edges[first], edges[min(first + chance.choice([1, 2, 4, 40]), len(edges) - 1)]
        own = re.sub(r"[\r\n]", " ", log[start:end])
        piece = own if own and chance.random() < 0.5 else chance.choice(_FILLERS)
        yield Pumped(log[:start], piece, chance.choice([log[start:], "!"]))


def _retimed(line: Pumped) -> tuple[float, float]:
    """The long and the short line take turns, since a machine's speed drifts."""
    long, short = zip(
        *((line.seconds(_LONG), line.seconds(_LONG // 4)) for _ in range(15)), strict=True
    )
    return min(long), min(short)


def dearest_line() -> dict[str, float]:
    """In linear time, a line four times as long costs at most four times as much."""
    lines = islice(_pumped(Random(0)), _LINES)
    suspects = sorted(lines, key=lambda line: line.seconds(_LONG))[-_RETIMED:]
    long, short = max(map(_retimed, suspects))
    return {"the dearest, ms": long * 1000, "times that of a quarter of it": long / short}
