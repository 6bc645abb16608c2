"""How a count rose over time: the evidence for a time left."""

from bisect import bisect_right
from collections.abc import Callable

from msgspec import Struct, field

from jobwatch.model import caps
from jobwatch.model.place import Place
from jobwatch.model.skimmed import Count

_LEAST_LEAP = 10
_LEAP_FACTOR = 5
_CLOCK_GRAIN = 1


class Tick(Struct, frozen=True, gc=False):
    done: float
    seconds: float | None
    """By the bar's own clock, else the line's timestamp; None when the log gives neither."""
    offset: int | None
    """Lets a Timeline supply the time that `seconds` lacks."""
    place: Place | None = None


class ProgressSamples(Struct, gc=False):
    """The first two ticks, then the last one of each percent (of each count, without a total)."""

    ticks: list[Tick] = field(default_factory=list)
    zero: float | None = 0
    """The count at which a bar opens. None once it is known whether this one leapt from there."""
    head_start: float = 0
    """How much an earlier attempt had done. The bar leapt over that, and counts it as its speed."""
    _opening_rate: float | None = None

    @property
    def may_have_leapt(self) -> bool:
        ticks = self.ticks
        opened = len(ticks) > 1 and ticks[0].done == self.zero
        return opened and ticks[1].done - ticks[0].done >= _LEAST_LEAP

    def note(self, tick: Tick, total: float | None, stated_rate: float | None = None) -> bool:
        """True if this tick shows that the bar began with a leap."""
        ticks = self.ticks
        last = ticks[-1] if ticks else None
        # A count keeps the time at which it was reached. Within a second, frames may be skipped.
        if (
            last
            and tick.done == last.done
            and (tick.seconds is None or tick.seconds != last.seconds)
        ):
            return False
        grain = total if len(ticks) > 2 else None
        if len(ticks) > 1 and _percent(ticks[-1].done, grain) == _percent(tick.done, grain):
            ticks[-1] = tick
        elif len(ticks) != 1 or ticks[0].done != tick.done:
            ticks.append(tick)
            if len(ticks) == 2:
                self._opening_rate = stated_rate
            elif len(ticks) > caps.PACE_POINTS:
                del ticks[1 : caps.PACE_POINTS // 2 : 2]
        return self.zero is not None and len(ticks) > 2 and self._judge_opening()

    def skim(self, count: Count, total: float, tick_at: Callable[[int], Tick]) -> None:
        """Note the last count of each percent."""
        values, at = count.values, 0
        while at < len(values):
            percent = _percent(values[at], total)
            # Rounding moves the border by one count at most.
            at = max(bisect_right(values, (percent + 0.5) * total / 100, at) - 1, at + 1)
            while at < len(values) and _percent(values[at], total) == percent:
                at += 1
            self.note(tick_at(at - 1), total)

    def _judge_opening(self) -> bool:
        """Work begins slower than it goes on, if anything."""
        opening, first, last = self.ticks[0], self.ticks[1], self.ticks[-1]
        if not self.may_have_leapt or first.seconds is None or last.seconds is None:
            self.zero = None
            return False
        span = last.seconds - first.seconds - _CLOCK_GRAIN
        if span <= 0:
            return False
        leap = first.done - opening.done
        took = max(first.seconds - (opening.seconds or 0), 0) + _CLOCK_GRAIN
        speed = max(leap / took, self._opening_rate or 0)
        self.zero = None
        if speed < _LEAP_FACTOR * (last.done - first.done) / span:
            return False
        self.head_start = leap
        del self.ticks[0]
        return True


def _percent(done: float, total: float | None) -> int:
    """Rounded exactly as tqdm does, so that the frames which a reader skips leave no gap."""
    return round(done / total * 100 if total else done)
