"""When each part of a log was written."""

from bisect import bisect_right

from msgspec import Struct, field

_MAX_MARKS = 4_096


class Arrivals(Struct):
    """Marks of (end offset, time): the bytes before that offset were there by that time."""

    ends: list[int] = field(default_factory=list)
    times: list[float] = field(default_factory=list)
    start: int = 0
    """Bytes before this offset were there before anyone watched, so their time is unknown."""
    cap: int = _MAX_MARKS

    def mark(self, end: int, time: float) -> None:
        self.ends.append(end)
        self.times.append(max(time, self.times[-1]) if self.times else time)
        if len(self.ends) > self.cap:
            # Recent marks give the job's rhythm, so only the older half is thinned.
            older = slice(1, self.cap // 2, 2)
            del self.ends[older], self.times[older]

    def time_at(self, offset: int | None) -> float | None:
        """When the byte at `offset` arrived, if anyone saw it arrive."""
        if offset is None:
            return None
        at = bisect_right(self.ends, offset)
        return self.times[at] if offset >= self.start and at < len(self.times) else None

    def until(self, end: int) -> "Arrivals":
        """A copy that knows only the first `end` bytes."""
        count = bisect_right(self.ends, end - 1) + 1 if end else 0
        return Arrivals(self.ends[:count], self.times[:count], self.start, self.cap)
