"""Which GPU a row is of, when it names none: a node's GPUs take turns, a row each."""

from itertools import pairwise
from statistics import multimode

from msgspec import Struct, field

from jobwatch import lazy_re as re

MOST_GPUS = 16
WINDOW = 64
PAUSE = 1e9
"""In place of a gap in seconds: something else came between two rows."""

_CLOCK = re.compile(
    r"(?:^20\d\d-?\d\d-?\d\d[_T -]?|(?=\d\d:\d\d:))(\d\d)[:_-]?(\d\d)[:_-]?(\d\d(?:\.\d{1,9})?)"
    r"|^(\d{1,19})(?:\.\d{1,20})?$"
)
_USUAL_NODES = (1, 2, 3, 4, 6, 8, 16)
# Seconds that may part two samples, and how many samples it takes to believe in each.
_PAUSES = ((0.4, 3), (0.09, 1), (0.015, 2))
_ALIKE = 4  # a GPU's figures are this many times nearer its own last ones than its neighbour's


class Turns(Struct):
    lone_sample: bool
    """Whether a few rows with no time may be one call. A script's own header is over a loop."""
    gaps: list[float | None] = field(default_factory=list)
    figures: list[float] = field(default_factory=list)
    seconds: float | None = None
    turn: int = -1

    def note(self, seconds: float | None, figure: float, *, paused: bool) -> None:
        gap = None if seconds is None or self.seconds is None else abs(seconds - self.seconds)
        self.seconds = seconds
        self.gaps.append(PAUSE if paused and gap is None else gap)
        self.figures.append(figure)
        del self.gaps[:-WINDOW], self.figures[:-WINDOW]

    def indexes(self, count: int) -> list[int]:
        """Those of the last `count` rows."""
        gpus, pause = self._rhythm()
        indexes = []
        for gap in self.gaps[-count:]:
            self.turn = 0 if (gap or 0) >= pause else (self.turn + 1) % gpus
            indexes.append(self.turn)
        return indexes

    def _rhythm(self) -> tuple[int, float]:
        """The number of GPUs, and the gap that begins a sample."""
        timed = any(gap not in (None, PAUSE) for gap in self.gaps)
        for pause, least in _PAUSES:
            runs = self._runs(pause)
            whole = runs[1:-1] or runs[:1]
            even = min(whole) == max(runs) <= MOST_GPUS
            if even and len(runs) >= least and (timed or len(runs) > 1):
                return whole[0], pause
        # With milliseconds, samples of unequal length are cut ones.
        if any(gap and gap % 1 for gap in self.gaps) and max(runs) <= MOST_GPUS:
            return max(multimode(runs)), pause
        if self.lone_sample and not timed and len(self.gaps) in _USUAL_NODES:
            return len(self.gaps), PAUSE
        return self._period(), PAUSE

    def _runs(self, pause: float) -> list[int]:
        starts = [at for at, gap in enumerate(self.gaps) if not at or (gap or 0) >= pause]
        return [end - start for start, end in pairwise([*starts, len(self.gaps)])]

    def _period(self) -> int:
        def change(lag: int) -> float:
            pairs = list(zip(self.figures, self.figures[lag:], strict=False))
            return sum(abs(a - b) for a, b in pairs) / len(pairs)

        lags = [lag for lag in _USUAL_NODES[1:] if 3 * lag <= len(self.figures)]
        return next((lag for lag in lags if change(lag) * _ALIKE < change(1)), 1)


def seconds_of(cells: list[str]) -> float | None:
    """By a time of day in any date, or a count of seconds. Only differences mean anything."""
    for cell in reversed(cells):
        if clock := _CLOCK.search(cell):
            if clock[1]:
                return int(clock[1]) * 3600 + int(clock[2]) * 60 + float(clock[3])
            return float(cell) / 10.0 ** max(len(clock[4]) - 10, 0)  # or of milliseconds
    return None
